"""Stepping through a group's responses, or only those on which models, or a model and a person, disagree."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

from coding.domain.decisions import CodeIds, Status
from coding.domain.groups import Group
from coding.models.trained.predictor import Predictor
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import WITH_TEXT, Entry, Filter

_READ_AT_ONCE = 16
_MAX_READ = 800  # responses that the models read for one step


class Among(StrEnum):
    """Which responses to step through. The values are what the app shows."""

    ALL = "All responses"
    MODELS_DISAGREE = "Where the models disagree"
    PERSON_DISAGREES = "Where a model and a person disagree"


class Step(NamedTuple):
    """Where one step ended."""

    key: int | None
    """The response to show, or None if none is left in that direction."""
    matches: bool = True
    """False if the search gave up for now at this response, so that the next step goes on from there."""


def step_to_response(
    database: Database,
    group: Group,
    predictors: Sequence[Predictor],
    among: Among,
    start: int,
    *,
    backward: bool = False,
    words: str = "",
    hidden: Collection[int] = (),
) -> Step:
    """Return the nearest response after the key `start`, or before it, that has the words and is among those wanted."""
    by_people = among is Among.PERSON_DISAGREES
    only = Filter(
        words, statuses=(Status.CODED,) if by_people else WITH_TEXT, by_people=by_people, without=tuple(hidden)
    )
    with database.read() as db:
        keys = responses.keys(db, group.id, only)
    ahead = keys[: bisect_left(keys, start)][::-1] if backward else keys[bisect_right(keys, start) :]
    if among is Among.ALL:
        return Step(ahead[0] if ahead else None)
    for first in range(0, min(len(ahead), _MAX_READ), _READ_AT_ONCE):
        with database.read() as db:
            entries = list(responses.entries(db, group.id, Filter(keys=tuple(ahead[first : first + _READ_AT_ONCE]))))
        entries.sort(key=lambda entry: entry.response.key, reverse=backward)
        for entry, *suggested in zip(entries, *(_suggest(each, entries) for each in predictors), strict=True):
            if _disagree(entry, suggested, predictors, with_person=by_people):
                return Step(entry.response.key)
    return Step(ahead[_MAX_READ - 1], matches=False) if len(ahead) > _MAX_READ else Step(None)


def _suggest(predictor: Predictor, entries: Sequence[Entry]) -> list[CodeIds]:
    read = [entry.response for entry in entries]
    code_sets, _ = predictor.suggester.suggest(read, predictor.probabilities(read))
    return [frozenset(code.id for code in predictor.suggester.codes_of(code_set)) for code_set in code_sets]


def _disagree(
    entry: Entry, suggested: Sequence[CodeIds], predictors: Sequence[Predictor], *, with_person: bool
) -> bool:
    """Return whether there is a difference on any code that all concerned know."""
    known = frozenset.intersection(*(frozenset(each.suggester.codebook.ids) for each in predictors))
    if with_person:
        return any((codes ^ entry.standing.codes) & known & entry.standing.judged for codes in suggested)
    return len({codes & known for codes in suggested}) > 1
