"""Deciding many responses at once: those suggested for one code, or found by a search."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from coding.domain.decisions import Action, CodeIds, Decision
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import UNDECIDED, Entry, Filter
from coding.workflows.review.recording import DecisionRequest, record_batch
from coding.workflows.suggestions.similarity import rank_by_meaning
from coding.workflows.suggestions.stored_models import read_active_model

BATCH_SIZE = 12


@dataclass(frozen=True)
class BatchQuery:
    code: int
    """What the confirmed responses get."""
    search: str = ""
    """Without one, the responses that the code is suggested for, the likeliest first."""
    by_meaning: bool = False
    propagate: bool = True


def find_batch(
    database: Database, group: Group, wanted: BatchQuery, passed: Collection[int] = (), progress: Progress = no_progress
) -> list[tuple[Entry, int]]:
    """Undecided responses but those `passed` over, each with the number of others that it would decide too."""
    search = wanted.search.strip()
    if search and wanted.by_meaning:
        keys = rank_by_meaning(database, group, search, Filter(statuses=UNDECIDED), progress)
    else:
        only = Filter(search, None if search else wanted.code, UNDECIDED)
        with database.read() as db:
            model = read_active_model(database, db, group)
            keys, (suggested, chances) = (
                responses.keys(db, group.id, only),
                responses.stored_probabilities(db, group.id, only),
            )
        if model and wanted.code in model.code_ids and len(suggested) == len(keys) > 0:
            keys = suggested[np.argsort(-chances[:, model.code_ids.index(wanted.code)], kind="stable")].tolist()
    shown: list[tuple[Entry, int]] = []
    twins: set[int] = set()
    with database.read() as db:
        for key in keys:
            if key not in twins:
                same = [
                    k
                    for k, status, _ in responses.identical_answers(db, key)
                    if status in UNDECIDED and wanted.propagate
                ]
                twins.update(same)
                if key not in passed:
                    shown.append((next(responses.entries(db, group.id, Filter(keys=(key,)))), len(same)))
            if len(shown) == BATCH_SIZE:
                break
    return shown


def codes_to_give(group: Group, entry: Entry, code: int, with_suggested: bool) -> CodeIds:
    """The code, with the response's other suggested ones as far as the codebook's rules allow."""
    alone = {known.id for known in group.codebook if known.exclusive}
    if not with_suggested or not entry.suggestion or group.codebook.one_code or code in alone:
        return frozenset([code])
    return (entry.suggestion.codes - alone) | {code}


def confirm_batch(
    database: Database, group: Group, confirmed: Mapping[int, tuple[CodeIds, str]], coder: str, propagate: bool
) -> list[str]:
    """By key: the codes that were on screen, and the response's last request then. Returns notices for the coder."""
    judged, model = frozenset(group.codebook.ids), group.active_model
    made = [
        DecisionRequest(
            Decision(key, Action.CODE, codes, judged, coder, suggestion=codes, model=model, after=seen), propagate
        )
        for key, (codes, seen) in confirmed.items()
    ]
    return record_batch(database, group, made)
