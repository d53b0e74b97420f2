"""Deciding many responses at once: those suggested for one code, or those found by a search."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from coding.domain.decisions import Action, CodeIds, Decision
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import UNDECIDED, Entry, Filter
from coding.workflows.review.recording import ConflictNotice, DecisionRequest, record_batch
from coding.workflows.suggestions.similarity import rank_by_meaning
from coding.workflows.suggestions.stored_models import read_active_model

BATCH_SIZE = 12
"""The number of responses that are shown and confirmed together."""


@dataclass(frozen=True)
class BatchQuery:
    """Which responses to offer in a batch, and which code to give them."""

    code: int
    """The id of the code that the confirmed responses get."""
    search: str = ""
    """The words to search for. If empty, the batch holds responses that the code is suggested for, likeliest first."""
    by_meaning: bool = False
    """Whether to search by meaning rather than for the exact words."""
    propagate: bool = True
    """Whether identical answers are shown and decided once."""


def find_batch(
    database: Database,
    group: Group,
    query: BatchQuery,
    passed_over: Collection[int] = (),
    progress: Progress = no_progress,
) -> list[tuple[Entry, int]]:
    """Return the next batch of undecided responses, each with the number of identical answers decided along with it.

    The responses whose keys are in `passed_over` are left out.
    """
    keys = _rank_matches(database, group, query, progress)
    batch: list[tuple[Entry, int]] = []
    covered: set[int] = set()  # identical to a response that came earlier
    with database.read() as db:
        for key in keys:
            if key in covered:
                continue
            identical = []
            if query.propagate:
                identical = [other for other, status, _ in responses.identical_answers(db, key) if status in UNDECIDED]
            covered.update(identical)
            if key not in passed_over:
                entry = next(responses.entries(db, group.id, Filter(keys=(key,))))
                batch.append((entry, len(identical)))
            if len(batch) == BATCH_SIZE:
                break
    return batch


def _rank_matches(database: Database, group: Group, query: BatchQuery, progress: Progress) -> list[int]:
    """Return the keys of the undecided responses that match the query, the best first."""
    search = query.search.strip()
    if search and query.by_meaning:
        return rank_by_meaning(database, group, search, Filter(statuses=UNDECIDED), progress)
    only = Filter(words=search, code=None if search else query.code, statuses=UNDECIDED)
    with database.read() as db:
        model = read_active_model(database, db, group)
        keys = responses.keys(db, group.id, only)
        suggested_keys, probabilities = responses.stored_probabilities(db, group.id, only)
    if model and query.code in model.code_ids and len(suggested_keys) == len(keys) > 0:
        scores = probabilities[:, model.code_ids.index(query.code)]
        keys = suggested_keys[np.argsort(-scores, kind="stable")].tolist()
    return keys


def codes_to_give(group: Group, entry: Entry, code: int, with_suggested: bool) -> CodeIds:
    """Return the code, and if asked the response's other suggested codes, as far as the codebook's rules allow."""
    exclusive = {known.id for known in group.codebook if known.exclusive}
    if not with_suggested or not entry.suggestion or group.codebook.one_code or code in exclusive:
        return frozenset([code])
    return (entry.suggestion.codes - exclusive) | {code}


def confirm_batch(
    database: Database, group: Group, confirmed: Mapping[int, tuple[CodeIds, str]], coder: str, propagate: bool
) -> list[ConflictNotice]:
    """Record a batch of decisions, and return the notices for the coder.

    `confirmed` maps each response's key to the codes that were on screen, and to its last request at that time.
    """
    judged = frozenset(group.codebook.ids)
    requests = []
    for key, (codes, last_request) in confirmed.items():
        decision = Decision(
            response=key,
            action=Action.CODE,
            codes=codes,
            judged=judged,
            coder=coder,
            suggestion=codes,
            model=group.active_model,
            after=last_request,
        )
        requests.append(DecisionRequest(decision, propagate=propagate))
    return record_batch(database, group, requests)
