"""A complete audit's frame as arrays, in terms of today's codebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from coding.domain.changes import Change, successor_of
from coding.domain.decisions import CodeIds
from coding.domain.groups import Group
from coding.domain.labels import CodeSets, Labels
from coding.domain.resolution import blind_opinions
from coding.store import audits, decisions
from coding.store.audits import Audit
from coding.store.database import Connection
from coding.store.responses import Entry
from coding.workflows.suggestions.training_data import label_matrix

Rows = NDArray[np.bool_]


def to_current_codes(group: Group, codes: CodeIds) -> CodeIds:
    """A frozen prediction, after whatever has happened to the codebook."""
    return _successors(codes, group.changes) & frozenset(group.codebook.ids)


@lru_cache(maxsize=4096)
def _successors(codes: CodeIds, changes: tuple[Change, ...]) -> CodeIds:
    return frozenset(filter(None, (successor_of(code, changes) for code in codes)))


def audits_in_use(found: Sequence[Audit]) -> list[Audit]:
    """The complete ones that no later complete one has replaced. Their frames do not overlap."""
    complete = [audit for audit in found if audit.complete]
    return complete[max((i for i, audit in enumerate(complete) if audit.replaces), default=0) :]


@dataclass(frozen=True, eq=False)
class AuditFrame:
    audit: Audit
    keys: NDArray[np.intp]
    predicted: CodeSets
    labels: Labels
    """People's: the blind ones in the sample, and unknown where nobody has decided."""
    confidence: NDArray[np.float64]
    bands: NDArray[np.intp]
    units: NDArray[np.intp]
    sampled: Rows
    decided: Rows
    blank: Rows
    """Its text has been replaced by none since the draw."""


def read_frame(db: Connection, group: Group, audit: Audit, entries: Mapping[int, Entry]) -> AuditFrame:
    frozen, nothing = audits.frame(db, audit.id), frozenset[int]()
    sets = []
    for row in frozen:
        standing = entries[row.key].standing
        given, judged = (standing.codes, standing.judged) if standing.read else (nothing, nothing)
        if row.sampled:  # what was said blind stands, even if it was changed later in view of a suggestion
            views = blind_opinions(decisions.log(db, row.key), group.changes).values()
            yes = nothing.union(*(view.codes for view in views))
            no = nothing.union(*(view.judged - view.codes for view in views))
            given, judged = (given | (yes - no)) - (no - yes), judged | (yes ^ no)
        sets.append((given, judged))
    keys, _, confidence, bands, units, sampled = (np.array(column) for column in zip(*frozen, strict=True))
    units, bands = (np.unique(numbers, return_inverse=True)[1] for numbers in (units, bands))  # a purge leaves gaps
    predicted = label_matrix(group, [(to_current_codes(group, row.codes), nothing) for row in frozen]) == 1
    standings = [entries[row.key].standing for row in frozen]
    blank, read = np.array([[standing.status == "blank", standing.read_or_disputed] for standing in standings]).T
    return AuditFrame(
        audit, keys, predicted, label_matrix(group, sets), confidence, bands, units, sampled, read | blank, blank
    )
