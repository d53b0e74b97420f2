"""The coded table in the rows and columns that were asked for, and the estimate of a share from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coding.domain.codebook import Code
from coding.domain.errors import NotReadyError
from coding.domain.labels import UNKNOWN, YES, CodeSets
from coding.stats.shares import Estimate, Floats, Frame
from coding.workflows.audit.frames import AuditFrame
from coding.workflows.results.coded_table import CodedTable


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    """Which shares to estimate."""

    by: str | None = None
    """The variable to compare by: `question`, `wave` or a kept column."""
    categories: bool = False
    """Count parent categories instead of their codes."""
    per_respondent: bool = False
    """Count respondents instead of responses."""
    weighted: bool = True
    sampling_error: bool = False
    strata: str | None = None
    """The kept column that holds the survey's strata."""
    clusters: str | None = None
    """The kept column that holds the survey's clusters."""

    @property
    def adds_sampling_error(self) -> bool:
        """Whether the intervals cover the survey's sampling error. Naming strata or clusters implies it."""
        return bool(self.sampling_error or self.strata or self.clusters)

    @property
    def row_noun(self) -> str:
        """The word for what is counted."""
        return "respondent" if self.per_respondent else "response"

    def column_name(self, code: Code) -> str:
        """Return the name under which a code is counted: its own, or its category's."""
        return (code.parent or code.name) if self.categories else code.name


class Tally:
    """A coded table whose rows are responses or respondents, and whose columns are codes or categories.

    A respondent or a category has a yes if any of its responses or codes has one.

    Attributes:
        names: The name of each column.
        first_responses: For each row, the table's row of its first response.
        weights: Each row's weight.
        uncorrected: The codes as they stand, as rows × columns.
        unframed: Whether each row lies outside every audit's frame.
        unaudited: Whether each row has a response that nobody has decided and no audit covers.
        unjudged: Where a row outside the frames has neither a yes nor a no, as rows × columns.
        correctable: Whether each column's share can be corrected and given an interval.
    """

    def __init__(self, table: CodedTable, breakdown: Breakdown) -> None:
        self.table = table
        column_names = [breakdown.column_name(code) for code in table.group.codebook]
        self.names = list(dict.fromkeys(column_names))
        self._column_of_code = np.array([self.names.index(name) for name in column_names])
        self._row_of_response = table.respondents if breakdown.per_respondent else np.arange(len(table.entries))
        self.first_responses = np.unique(self._row_of_response, return_index=True)[1]
        self.weights = np.zeros(len(self.first_responses))
        np.maximum.at(self.weights, self._row_of_response, table.weights(weighted=breakdown.weighted))

        predicted = table.current_codes.copy()
        labels = table.labels.copy()
        framed = np.zeros(len(table.entries), dtype=bool)
        for audit_frame in table.frames:
            rows = table.rows_of(audit_frame)
            predicted[rows] = audit_frame.predicted
            labels[rows] = audit_frame.labels
            framed[rows] = True

        counted = table.counted[:, None]
        self.uncorrected = self._merge_cells(table.current_codes & counted)
        self._predicted = self._merge_cells(predicted & counted)
        self._truth = self._merge_cells((labels == YES) & counted)
        self._unknown = self._merge_cells((labels == UNKNOWN) & counted) & ~self._truth
        self.unframed = ~self._merge_rows(framed)
        self.unaudited = self._merge_rows(table.counted & ~table.read & ~framed)
        self.unjudged = self._unknown & self.unframed[:, None]
        self.correctable = np.full(len(self.names), not self.unaudited.any())
        self._certain = self.unframed.copy()
        self._frames: list[tuple[NDArray[np.intp], Frame]] = []
        for audit_frame in table.frames:
            self._add_frame(audit_frame, per_respondent=breakdown.per_respondent)

    def corrected_share(self, weights: Floats) -> Estimate:
        """Estimate each column's share, corrected by the audits. A weight of 0 leaves a row out."""
        total = Estimate.exact((weights * self.unframed) @ self._truth)
        for rows, frame in self._frames:
            total = total.plus(frame.total(weights[rows]))
        # Where a decision says nothing on a code, the code may apply.
        total = total._replace(above=total.above + weights @ self.unjudged)
        return total.at_least((weights * self._certain) @ self._truth).over(weights.sum())

    def uncorrected_share(self, weights: Floats) -> Floats:
        """Return each column's share of the codes as they stand. A weight of 0 leaves a row out."""
        return np.asarray(weights @ self.uncorrected / weights.sum())

    def _add_frame(self, audit_frame: AuditFrame, *, per_respondent: bool) -> None:
        rows, positions = np.unique(self._row_of_response[self.table.rows_of(audit_frame)], return_inverse=True)
        overlaps = any(np.isin(rows, earlier_rows).any() for earlier_rows, _ in self._frames)
        if per_respondent and (overlaps or len(np.unique(audit_frame.units)) != len(rows)):
            raise NotReadyError(
                "Shares of respondents need one audit that draws whole respondents. Draw such an audit."
            )
        sampled = np.zeros(len(rows), dtype=bool)
        sampled[positions] = audit_frame.sampled
        units = np.zeros(len(rows), dtype=np.intp)
        units[positions] = audit_frame.units
        # A band counts as reviewed once every row in it is settled on every code.
        unsettled = ~audit_frame.decided | self._unknown[rows][positions].any(axis=1)
        reviewed = np.bincount(positions, np.isin(audit_frame.bands, audit_frame.bands[unsettled])) == 0
        self._certain[rows[sampled | reviewed]] = True
        self.correctable &= ~self._unknown[rows[sampled]].any(axis=0)
        frame = Frame(
            predicted=self._predicted[rows], truth=self._truth[rows], sampled=sampled, reviewed=reviewed, units=units
        )
        self._frames.append((rows, frame))

    def _merge_rows(self, by_response: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return, for each row, whether any of its responses is marked."""
        return np.asarray(np.bincount(self._row_of_response, by_response) > 0)

    def _merge_cells(self, by_response_and_code: CodeSets) -> CodeSets:
        """Turn responses × codes into rows × columns."""
        merged = np.zeros((len(self.first_responses), len(self.names)), dtype=bool)
        responses, codes = np.nonzero(by_response_and_code)
        merged[self._row_of_response[responses], self._column_of_code[codes]] = True
        return merged
