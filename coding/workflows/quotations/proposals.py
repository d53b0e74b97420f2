"""Proposing answers to quote for a code: the most typical one first, and then others that say something else."""

from collections.abc import Collection

import numpy as np

from coding.domain.decisions import Status
from coding.domain.groups import Group
from coding.domain.tokens import hash_text, normalize_text
from coding.store import responses
from coding.store.database import Database
from coding.store.respondents import exclusions
from coding.store.responses import Entry, Filter
from coding.workflows.suggestions.text_vectors import TextVectors

_MAX_CANDIDATES = 250
_QUOTABLE_CHARACTERS = range(25, 400)  # shorter answers say too little, and longer ones do not fit a page
_TYPICALITY = 0.45  # the weight of being typical, against that of differing from the answers already proposed


def propose_quotations(
    database: Database, group: Group, code: str, count: int = 5, hidden: Collection[int] = ()
) -> list[Entry]:
    """Return distinct answers to which people gave the code, chosen by maximal marginal relevance.

    Excluded respondents and the `hidden` keys are left out. Answers of a quotable length are preferred.
    """
    with database.read() as db:
        excluded = exclusions.of_group(db, group.id)
        only = Filter(code=group.code_id(code), statuses=(Status.CODED,), by_people=True, without=tuple(hidden))
        entries = [
            entry for entry in responses.entries(db, group.id, only) if entry.response.respondent not in excluded
        ]
    distinct = list({normalize_text(entry.response.text): entry for entry in reversed(entries)}.values())
    quotable = [entry for entry in distinct if len(entry.response.text) in _QUOTABLE_CHARACTERS]
    candidates = quotable if len(quotable) >= count else distinct
    candidates = sorted(candidates, key=lambda entry: hash_text(entry.response.text))[:_MAX_CANDIDATES]
    if not candidates:
        return []
    vectors = TextVectors.of(database, group).vectors([entry.response.text for entry in candidates])
    typicality = vectors @ vectors.mean(axis=0)
    typicality /= max(typicality.max(), 1e-9)
    chosen = [int(typicality.argmax())]
    while len(chosen) < min(count, len(candidates)):
        scores = _TYPICALITY * typicality - (1 - _TYPICALITY) * (vectors @ vectors[chosen].T).max(axis=1)
        scores[chosen] = -np.inf
        chosen.append(int(scores.argmax()))
    return [candidates[position] for position in chosen[:count]]
