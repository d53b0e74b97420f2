"""Ranking responses for a queue, with the help of the model and of text vectors."""

from collections.abc import Sequence

import numpy as np

from coding.domain.decisions import Status
from coding.domain.groups import Group
from coding.models.kinds.quick.code_similarity import descriptions_of
from coding.stats.selection import teaching_order
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import UNDECIDED, Filter
from coding.workflows.suggestions.stored_models import read_active_model
from coding.workflows.suggestions.text_vectors import TextVectors

_TEACHING_PICKS = 200  # responses put in teaching order; the rest of the queue is random
_MAX_COMPARED = 30_000  # distinct answers compared with a code that the model does not know
_MAX_EXAMPLES = 30  # coded answers that stand for such a code, beside its own words


def rank_by_teaching_value(database: Database, group: Group, pool_size: int) -> list[int]:
    """Return the keys of the undecided responses that would teach the model most, or none if there is no model.

    At most `pool_size` distinct undecided answers are weighed against as many coded ones.
    """
    coded_by_people = Filter(statuses=(Status.CODED,), by_people=True)
    with database.read() as db:
        undecided = responses.distinct_answers(db, group.id, Filter(statuses=UNDECIDED), pool_size)
        text_by_key = {response.key: response.text for response in undecided}
        coded = responses.distinct_answers(db, group.id, coded_by_people, pool_size)
        model = read_active_model(database, db, group)
        keys, probabilities = responses.stored_probabilities(db, group.id, Filter(keys=tuple(text_by_key)))
    if model is None or not len(keys):
        return []
    texts = [text_by_key[key] for key in keys] + [response.text for response in coded]
    vectors = TextVectors.of(database, group, texts).vectors(texts)
    times_given = np.array([code.coded for code in model.about.codes], dtype=np.float64)
    order = teaching_order(
        vectors[: len(keys)], probabilities.astype(np.float64), vectors[len(keys) :], times_given, _TEACHING_PICKS
    )
    return [int(keys[row]) for row in order]


def rank_for_code(database: Database, group: Group, code: int, asked: Sequence[int], only: Filter) -> list[int]:
    """Return the keys of the responses that pass the filter, the likeliest to get one of the `asked` codes first.

    `asked` holds `code`, and any codes that are asked about with it. If the model does not know them all, the
    responses are ranked by their similarity to those codes' own words and to the answers that have `code`.
    """
    with database.read() as db:
        model = read_active_model(database, db, group)
        if model and set(asked) <= set(model.code_ids):
            keys, probabilities = responses.stored_probabilities(db, group.id, only)
            if not len(keys):
                return []
            scores = probabilities[:, [code_id in asked for code_id in model.code_ids]].max(axis=1)
            return [int(key) for key in keys[np.argsort(-scores, kind="stable")]]
        pool = list(responses.distinct_answers(db, group.id, only, _MAX_COMPARED))
        examples = responses.distinct_answers(db, group.id, Filter(code=code, statuses=(Status.CODED,)), _MAX_EXAMPLES)
    if not pool:
        return []
    code_texts: list[str] = []
    for known in group.codebook:
        if known.id in asked:
            code_texts += descriptions_of(known)
    code_texts += [response.text for response in examples]
    texts = [response.text for response in pool]
    text_vectors = TextVectors.of(database, group, texts)
    similarity = text_vectors.vectors(texts) @ text_vectors.vectors(code_texts).mean(axis=0)
    return [pool[row].key for row in np.argsort(-similarity, kind="stable")]
