"""How often each code is given together with each other code."""

from typing import NamedTuple

import numpy as np

from coding.stats.sampling.intervals import Rows
from coding.workflows.results.coded_table import CodedTable

_ROWS_AT_A_TIME = 50_000


class CoOccurrence(NamedTuple):
    """The full matrix of codes that go together. It counts the codes as they stand, unweighted and uncorrected."""

    codes: tuple[str, ...]
    """The codes' names, in codebook order."""
    counts: list[list[int]]
    """The number of responses that have both codes. The diagonal holds each code's own number."""
    responses: int
    """The number of responses that were counted."""


def count_co_occurrence(table: CodedTable, rows: Rows) -> CoOccurrence:
    """Count the pairs of codes among these rows of the table."""
    given = table.current_codes[rows]
    counts = np.zeros((given.shape[1],) * 2, dtype=np.int64)
    for start in range(0, len(given), _ROWS_AT_A_TIME):
        block = given[start : start + _ROWS_AT_A_TIME].astype(np.float32)
        counts += (block.T @ block).astype(np.int64)
    return CoOccurrence(table.group.codebook.names, counts.tolist(), len(given))
