"""How a codebook's codes are used: how often, on which answers, and how well by the model."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from coding.domain.code_tree import all_nodes
from coding.domain.codebook import Code
from coding.domain.decisions import CodeIds
from coding.domain.groups import Group
from coding.store import responses
from coding.store.counts import responses as response_counts
from coding.store.database import Database
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.workflows.suggestions.stored_models import StoredModel, read_active_model

_ANSWERS_SHOWN = 5
_MAX_BORDERLINE_DISTANCE = 0.35  # from a probability of a half


class Use(NamedTuple):
    """How many responses have a code or, for a category, any code under it."""

    given: int
    suggested: int
    """Of the responses that nobody has decided."""


def count_uses(database: Database, group: Group) -> dict[str, Use]:
    """Return the use of each code and heading, by its name. A parent counts each response once."""
    with database.read() as db:
        sets = [response_counts.count_given_sets(db, group.id), response_counts.count_suggested_sets(db, group.id)]
    nodes = all_nodes(group.codebook)
    counted_under = {node.code.id: {each.name for each in node.path} for node in nodes if node.code}

    def count(by_set: Counter[CodeIds]) -> Counter[str]:
        by_name: Counter[str] = Counter()
        for codes, times in by_set.items():
            for name in set().union(*(counted_under.get(code, ()) for code in codes)):
                by_name[name] += times
        return by_name

    given, suggested = map(count, sets)
    return {node.name: Use(given[node.name], suggested[node.name]) for node in nodes}


class Examples(NamedTuple):
    """Distinct answers that show where a code begins and ends, each with the model's probability, if it has one."""

    typical: list[tuple[Entry, float | None]]
    """Those that have the code, given or suggested, and of which the model is surest."""
    borderline: list[tuple[Entry, float | None]]
    """Those whose probability is nearest to a half."""


def find_examples(database: Database, group: Group, code: Code, hidden: Collection[int] = ()) -> Examples:
    """Return a code's typical and borderline answers, from the stored suggestions. `hidden` keys are left out."""
    visible = Filter(statuses=WITH_TEXT, without=tuple(hidden))
    with database.read() as db:
        model = read_active_model(database, db, group)
        with_code = responses.keys(db, group.id, Filter(code=code.id, statuses=WITH_TEXT, without=tuple(hidden)))
        keys, all_probabilities = responses.stored_probabilities(db, group.id, visible)
        columns = [column for column, code_id in enumerate(model.code_ids if model else ()) if code_id == code.id]
        probabilities: dict[int, float] = {}
        if columns and len(keys):
            probabilities = dict(zip(keys.tolist(), all_probabilities[:, columns].max(axis=1).tolist(), strict=True))

        def read(ranked: list[int]) -> list[tuple[Entry, float | None]]:
            chosen = _one_of_each(ranked, hashes)[:_ANSWERS_SHOWN]
            by_key = {each.response.key: each for each in responses.entries(db, group.id, Filter(keys=tuple(chosen)))}
            return [(by_key[key], probabilities.get(key)) for key in chosen]

        hashes = dict(
            zip(responses.keys(db, group.id, Filter()), responses.answer_hashes(db, group.id).tolist(), strict=True)
        )
        typical = read(sorted(with_code, key=lambda key: -probabilities.get(key, 0)))
        shown = {hashes[entry.response.key] for entry, _ in typical}
        distances = {
            key: abs(probability - 0.5) for key, probability in probabilities.items() if hashes[key] not in shown
        }
        near = [key for key, distance in distances.items() if distance <= _MAX_BORDERLINE_DISTANCE]
        return Examples(typical, read(sorted(near, key=distances.__getitem__)))


def _one_of_each(keys: list[int], answer_hashes: dict[int, int]) -> list[int]:
    """Return the first key of each answer, in order."""
    first: dict[int, int] = {}
    for key in keys:
        first.setdefault(answer_hashes[key], key)
    return list(first.values())


class ModelRecord(NamedTuple):
    """How a model did on one code, on the held-out responses."""

    held_out: int
    """How many of them have the code."""
    precision: float | None
    recall: float | None
    confused_with: dict[str, int]
    """How often each other code was suggested in its place, or the other way round. The commonest comes first."""


def read_model_record(group: Group, model: StoredModel, code: Code) -> ModelRecord | None:
    """Return the model's record on a code, or None if it was not tested on the code as it is now."""
    columns = [column for column, code_id in enumerate(model.code_ids) if code_id == code.id]
    if model.about.evaluation is None or len(columns) != 1:
        return None
    confused: Counter[str] = Counter()
    for confusion in model.about.evaluation.confusions:
        pair = frozenset(filter(None, [model.code_ids[confusion.missed], model.code_ids[confusion.suggested]]))
        for name in group.codebook.names_of(pair - {code.id}) if code.id in pair else ():
            confused[name] += confusion.times
    score = model.about.codes[columns[0]]
    return ModelRecord(score.held_out, score.precision, score.recall, dict(confused.most_common()))
