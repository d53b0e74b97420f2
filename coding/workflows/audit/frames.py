"""Reading a complete audit's frame as arrays, in terms of the current codebook.

The frame is the set of responses from which the audit's sample was drawn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from coding.domain.changes import Change, successor_of
from coding.domain.decisions import CodeIds, Standing, Status
from coding.domain.groups import Group
from coding.domain.labels import YES, CodeSets, Labels
from coding.domain.resolution import blind_opinions
from coding.store import audits, decisions
from coding.store.audits import Audit, FrameRow
from coding.store.database import Connection
from coding.store.responses import Entry
from coding.workflows.suggestions.training_data import label_matrix

RowMask = NDArray[np.bool_]

_NO_CODES: CodeIds = frozenset()
_CACHED_CODE_SETS = 4096  # many rows of a frame have the same set of codes


def to_current_codes(group: Group, codes: CodeIds) -> CodeIds:
    """Map the codes of a frozen prediction to the current codebook, through every change since."""
    return _successors(codes, group.changes) & frozenset(group.codebook.ids)


@lru_cache(maxsize=_CACHED_CODE_SETS)
def _successors(codes: CodeIds, changes: tuple[Change, ...]) -> CodeIds:
    return frozenset(filter(None, (successor_of(code, changes) for code in codes)))


def audits_in_use(all_audits: Sequence[Audit]) -> list[Audit]:
    """Return the complete audits that no later complete audit has replaced. Their frames do not overlap."""
    complete = [audit for audit in all_audits if audit.complete]
    last_replacement = max((position for position, audit in enumerate(complete) if audit.replaces), default=0)
    return complete[last_replacement:]


@dataclass(frozen=True, eq=False)
class AuditFrame:
    """The responses from which an audit was drawn. Every array has one row for each of them, in the order of `keys`."""

    audit: Audit
    keys: NDArray[np.intp]
    predicted: CodeSets
    """The frozen predictions, as rows × codes."""
    labels: Labels
    """People's labels, as rows × codes: the blind ones in the sample, and UNKNOWN where nobody has decided."""
    confidence: NDArray[np.float64]
    bands: NDArray[np.intp]
    """Each row's band of confidence, from 0 for the surest."""
    units: NDArray[np.intp]
    """What was drawn, numbered from 0: the row itself, or its respondent."""
    sampled: RowMask
    decided: RowMask
    """People have decided the response or dispute it, or it is blank."""
    blank: RowMask
    """The response's text has been replaced by an empty one since the draw."""


def read_frame(db: Connection, group: Group, audit: Audit, entries: Mapping[int, Entry]) -> AuditFrame:
    """Read an audit's frame, with people's labels as they are now. `entries` holds the group's responses by key."""
    rows = audits.frame(db, audit.id)
    standings = [entries[row.key].standing for row in rows]
    decided_codes = [_people_codes(db, group, row, standing) for row, standing in zip(rows, standings, strict=True)]
    predicted_codes = [(to_current_codes(group, row.codes), _NO_CODES) for row in rows]
    keys, _, confidence, bands, units, sampled = (np.array(column) for column in zip(*rows, strict=True))
    blank = np.array([standing.status == Status.BLANK for standing in standings])
    read = np.array([standing.read_or_disputed for standing in standings])
    return AuditFrame(
        audit=audit,
        keys=keys,
        predicted=label_matrix(group, predicted_codes) == YES,
        labels=label_matrix(group, decided_codes),
        confidence=confidence,
        bands=_close_gaps(bands),
        units=_close_gaps(units),
        sampled=sampled,
        decided=read | blank,
        blank=blank,
    )


def _people_codes(db: Connection, group: Group, row: FrameRow, standing: Standing) -> tuple[CodeIds, CodeIds]:
    """Return the codes that people gave a row, and the codes that they judged.

    In the sample, what was said blind stands, even if it was changed later in view of a suggestion.
    """
    given = standing.codes if standing.read else _NO_CODES
    judged = standing.judged if standing.read else _NO_CODES
    if not row.sampled:
        return given, judged
    opinions = blind_opinions(decisions.log(db, row.key), group.changes).values()
    blind_yes = _NO_CODES.union(*(opinion.codes for opinion in opinions))
    blind_no = _NO_CODES.union(*(opinion.judged - opinion.codes for opinion in opinions))
    agreed_yes = blind_yes - blind_no
    agreed_no = blind_no - blind_yes
    return (given | agreed_yes) - agreed_no, judged | agreed_yes | agreed_no


def _close_gaps(numbers: NDArray[np.intp]) -> NDArray[np.intp]:
    """Renumber from 0 in the same order, since purging respondents leaves gaps."""
    return np.unique(numbers, return_inverse=True)[1]
