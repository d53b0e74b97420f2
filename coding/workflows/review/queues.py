"""Which responses a coder is shown next."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from coding.domain.changes import Edit
from coding.domain.codebook import Code
from coding.domain.decisions import Status
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress
from coding.models.kinds.quick.code_similarity import descriptions_of
from coding.stats.selection import teaching_order
from coding.store import audits, blinding, responses
from coding.store.database import Connection, Database
from coding.store.responses import UNDECIDED, WITH_TEXT, Entry, Filter
from coding.workflows.review import second_look
from coding.workflows.review.blind_view import BlindView
from coding.workflows.suggestions.stored_models import active_model, read_active_model
from coding.workflows.suggestions.text_vectors import TextVectors

POOL = 3000
"""Distinct uncoded answers among which the most instructive are sought."""
_TAUGHT, _CHUNK = 200, 200
_OPEN, _CODED = Filter(statuses=(Status.OPEN,)), Filter(statuses=(Status.CODED,))


class Order(StrEnum):
    TEACH = "teach"
    REPEATED = "repeated"
    LEAST_SURE = "least-sure"
    MOST_SURE = "most-sure"
    RANDOM = "random"
    FILE = "file"
    ONE_CODE = "one-code"
    NEW_CODE = "new-code"
    SECOND_LOOK = "second-look"
    BLIND = "blind"
    DISPUTES = "disputes"
    SEEN = "seen"

    @classmethod
    def named(cls, name: str) -> "Order":
        if name not in list(cls):
            raise SurveyCoderError(f"There is no queue called “{name}”. Choose from {format_names(cls, most=20)}.")
        return cls(name)


@dataclass(frozen=True)
class Queue:
    order: Order = Order.TEACH
    code: int | None = None
    """For one code at a time, and for a new code."""
    propagate: bool = True
    """Identical answers are decided once."""

    @classmethod
    def remembered(cls, db: Connection, group: Group, coder: str) -> Self:
        """One that is remembered for no coder in particular serves those who have not chosen."""
        fields = json.loads(db.fact(f"queue of {group.id} for {coder}") or db.fact(f"queue of {group.id} for ") or "{}")
        queue = cls(**fields | {"order": Order(fields.get("order", cls.order))})
        gone = queue.order in (Order.ONE_CODE, Order.NEW_CODE) and queue.code not in group.codebook.ids
        return cls(propagate=queue.propagate) if gone else queue

    def remember(self, db: Connection, group: Group, coder: str) -> None:
        db.set_fact(f"queue of {group.id} for {coder}", json.dumps(asdict(self)))

    def asks(self, group: Group) -> tuple[int, ...]:
        """The codes that it asks about, if not all: a new code, with the others that came from the same split."""
        if self.order is not Order.NEW_CODE or self.code not in group.codebook.ids:
            return ()
        splits = [c.new for c in group.changes if c.edit is Edit.SPLIT and not c.undone and self.code in c.new]
        return tuple(code for code in group.codebook.ids if code in (splits[0] if splits else [self.code]))

    def waiting(self) -> Filter:
        if self.order is Order.NEW_CODE:
            return Filter(statuses=(Status.CODED,), unknown=self.code, automatic=False)
        if self.order in (Order.BLIND, Order.DISPUTES):
            return Filter(statuses=WITH_TEXT if self.order is Order.BLIND else (Status.DISPUTED,))
        return _CODED if self.order is Order.SECOND_LOOK else _OPEN


def remembered_queue(database: Database, group: Group, coder: str) -> Queue:
    """Return the queue that the coder last chose in this group, or else the group's default."""
    with database.read() as db:
        return Queue.remembered(db, group, coder)


def remember_queue(database: Database, group: Group, coder: str, queue: Queue) -> None:
    """Store the coder's choice of queue. An empty `coder` sets the default for coders who have not chosen."""
    with database.write() as db:
        queue.remember(db, group, coder)


def prepare_queue(database: Database, group: Group, queue: Queue, progress: Progress = no_progress) -> None:
    """Do the work that a queue needs before it is opened: the second-look queue needs its doubts found."""
    if queue.order is Order.SECOND_LOOK:
        second_look.find_doubts(database, group, progress)


def count_unjudged_codes(db: Connection, group: Group) -> dict[Code, int]:
    """Codes that coded responses have no yes or no for, with how many."""
    counts = responses.count_judged(db, group.id)
    found = {code: sum(count for judged, count in counts if code.id not in judged) for code in group.codebook}
    return {code: count for code, count in found.items() if count}


def next_in_queue(database: Database, group: Group, queue: Queue, limit: int, blind_view: BlindView) -> list[Entry]:
    """In a queue of uncoded responses, disputes come after them, and then those skipped longest ago.

    What the coder is to code blind is in the blind queue alone.
    """
    if queue.order is Order.BLIND:
        return _blind(database, group, limit, blind_view)
    if queue.order is Order.SEEN:
        with database.read() as db:
            seen = Filter(keys=tuple(blinding.undecided_shown_to(db, group.id, blind_view.coder)))
            return blind_view.visible(responses.entries(db, group.id, seen, by_last_decision=True))[:limit]
    chosen: list[Entry] = []
    once = queue.propagate and queue.order is not Order.SECOND_LOOK
    with database.read() as db:
        put_off = {
            response.answer for response in responses.distinct_answers(db, group.id, Filter(statuses=(Status.SKIPPED,)))
        }
    answers = set()
    for entry in _candidates(database, group, queue, limit):
        status, answer = entry.standing.status, entry.response.answer
        twin = (answer in answers and status is not Status.DISPUTED) or (answer in put_off and status is Status.OPEN)
        if not (once and twin) and entry.response.key not in blind_view.hidden:
            chosen.append(entry)
            answers.add(answer)
        if len(chosen) == limit:
            break
    return chosen


def _blind(database: Database, group: Group, limit: int, blind_view: BlindView) -> list[Entry]:
    with database.read() as db:
        passed = responses.last_skipped(db, blind_view.waiting)
        keys = sorted(blind_view.waiting, key=lambda key: key in passed)[:limit]
        found = {entry.response.key: entry for entry in responses.entries(db, group.id, Filter(keys=tuple(keys)))}
        return [blind_view.masked(db, found[key]) for key in keys]


def _candidates(database: Database, group: Group, queue: Queue, limit: int) -> Iterator[Entry]:
    if queue.order is Order.SECOND_LOOK:
        keys = np.array([doubt.key for doubt in second_look.open_doubts(database, group)], dtype=np.intp)
    else:
        model = active_model(database, group)
        with database.read() as db:
            state = responses.count(db, group.id), model and model.id
        keys = _ordered(database.folder, group, Queue(queue.order, queue.code), state)
    with database.read() as db:
        keys = keys[np.isin(keys, responses.keys(db, group.id, queue.waiting()))]
    skipped = []
    for start in range(0, min(len(keys), 100 * _CHUNK), _CHUNK):
        some = keys[start : start + _CHUNK].tolist()
        with database.read() as db:
            found = {e.response.key: e for e in responses.entries(db, group.id, Filter(keys=tuple(some)))}
            passed = responses.last_skipped(db, some) if queue.order is Order.NEW_CODE else set()
        skipped += [found[key] for key in some if key in passed]
        yield from (found[key] for key in some if key not in passed)
    yield from skipped
    for status in (
        (Status.DISPUTED, Status.SKIPPED) if queue.waiting() == _OPEN and queue.order is not Order.REPEATED else ()
    ):
        with database.read() as db:
            later = list(responses.entries(db, group.id, Filter(statuses=(status,)), limit, by_last_decision=True))
        yield from later


@lru_cache(maxsize=8)
def _ordered(folder: Path, group: Group, queue: Queue, state: object) -> np.ndarray:
    """Every response's key, those to show first at the front. It holds until the model or the `state` changes."""
    database = Database(folder)
    with database.read() as db:
        by_confidence = queue.order in (Order.LEAST_SURE, Order.MOST_SURE)
        keys = np.array(responses.keys(db, group.id, Filter(), by_confidence), dtype=np.intp)
        if queue.order is Order.REPEATED:
            times = responses.distinct_answers(db, group.id, Filter(statuses=WITH_TEXT))
            coded = {response.answer for response in responses.distinct_answers(db, group.id, _CODED)}
            new = [response for response in times if times[response] > 1 and response.answer not in coded]
            return np.array([response.key for response in sorted(new, key=lambda r: -times[r])], dtype=np.intp)
    if queue.order is Order.MOST_SURE:
        return keys[::-1]
    if queue.order in (Order.RANDOM, Order.TEACH):
        keys = np.random.default_rng(group.id).permutation(keys)
    first: list[int] = []
    if queue.order is Order.TEACH:
        first = _instructive(database, group)
    elif queue.order in (Order.ONE_CODE, Order.NEW_CODE) and queue.code in group.codebook.ids:
        first = _likeliest(database, group, queue)
        with database.read() as db:
            audited = {key for audit in audits.of_group(db, group.id) for key in audit.sample if queue.asks(group)}
        first = [*sorted(audited), *(key for key in first if key not in audited)]  # an audit waits for these
    return np.append(np.array(first, dtype=np.intp), keys[~np.isin(keys, first)])


def _instructive(database: Database, group: Group) -> list[int]:
    with database.read() as db:
        pool = {r.key: r.text for r in responses.distinct_answers(db, group.id, Filter(statuses=UNDECIDED), POOL)}
        coded = [
            r.text
            for r in responses.distinct_answers(db, group.id, Filter(statuses=(Status.CODED,), by_people=True), POOL)
        ]
        model = read_active_model(database, db, group)
        keys, chances = responses.stored_probabilities(db, group.id, Filter(keys=tuple(pool)))
    if model is None or not len(keys):
        return []
    texts = [*(pool[key] for key in keys), *coded]
    vectors = TextVectors.of(database, group, texts).vectors(texts)
    given = np.array([code.coded for code in model.about.codes], dtype=np.float64)
    order = teaching_order(vectors[: len(keys)], chances.astype(np.float64), vectors[len(keys) :], given, _TAUGHT)
    return [int(keys[row]) for row in order]


def _likeliest(database: Database, group: Group, queue: Queue) -> list[int]:
    """By the model, or by likeness to the code's own words and responses where the model does not know it."""
    wanted = queue.asks(group) or (queue.code,)
    with database.read() as db:
        model = read_active_model(database, db, group)
        if model and set(wanted) <= set(model.code_ids):
            keys, chances = responses.stored_probabilities(db, group.id, queue.waiting())
            scores = chances[:, [code in wanted for code in model.code_ids]].max(axis=1) if len(keys) else keys
            return [int(key) for key in keys[np.argsort(-scores, kind="stable")]]
        pool = list(responses.distinct_answers(db, group.id, queue.waiting(), 10 * POOL))
        having = [
            r.text
            for r in responses.distinct_answers(db, group.id, Filter(code=queue.code, statuses=(Status.CODED,)), 30)
        ]
    described = [text for code in group.codebook if code.id in wanted for text in descriptions_of(code)]
    meanings = TextVectors.of(database, group, texts := [response.text for response in pool])
    likeness = meanings.vectors(texts) @ meanings.vectors([*described, *having]).mean(axis=0) if pool else np.zeros(0)
    return [pool[row].key for row in np.argsort(-likeness, kind="stable")]
