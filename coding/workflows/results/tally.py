"""The coded table in the rows and columns that were asked for."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coding.domain.codebook import Code
from coding.domain.errors import NotReadyError
from coding.domain.labels import CodeSets, Probabilities
from coding.stats.sampling.design import NO_BAND, Design, Round, combine_rounds
from coding.stats.sampling.estimator import Sample
from coding.stats.sampling.intervals import Floats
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
        row_of_response: For each row of the table, its row here.
        first_responses: For each row, the table's row of its first response.
        weights: Each row's weight.
        uncorrected: The codes as they stand, as rows × columns.
        sample: What the estimator takes, in these rows and columns.
        unaudited: Whether each row counts, has not been read, and could not have been drawn by any round.
        correctable: Whether each column's share can be corrected and given an interval.
    """

    def __init__(self, table: CodedTable, breakdown: Breakdown) -> None:
        self.table = table
        column_names = [breakdown.column_name(code) for code in table.group.codebook]
        self.names = list(dict.fromkeys(column_names))
        self._column_of_code = np.array([self.names.index(name) for name in column_names])
        self.row_of_response = table.state.respondents if breakdown.per_respondent else np.arange(len(table.entries))
        self.first_responses = np.unique(self.row_of_response, return_index=True)[1]
        self.weights = np.zeros(len(self.first_responses))
        np.maximum.at(self.weights, self.row_of_response, table.weights(weighted=breakdown.weighted))
        self.uncorrected = self._merge_cells(table.current_codes)

        by_response = table.sample
        labels = self._merge_cells(by_response.labels)
        disputed = self._merge_cells(by_response.disputed) & ~labels
        is_row_for_row = len(self.first_responses) == len(table.entries)
        self.sample = Sample(
            design=by_response.design if is_row_for_row else self._design_of_respondents(),
            labels=labels,
            predictions=self._merge_probabilities(by_response.predictions),
            copied=by_response.copied if is_row_for_row else np.zeros(len(labels), dtype=bool),
            disputed=disputed,
            unjudged=self._merge_cells(by_response.unjudged) & ~labels & ~disputed,
            frozen=by_response.frozen,
        )
        self.unaudited = self.sample.design.uncovered & (self.weights > 0)
        unasked = self.sample.unjudged[self.sample.design.corrections > 1].any(axis=0)
        self.correctable = np.asarray(~unasked & (not self.unaudited.any()))

    @property
    def is_fully_read(self) -> bool:
        """Whether people have read everything that counts, so that no prediction has a part in the shares."""
        return bool(self.sample.design.read[self.weights > 0].all())

    def uncorrected_share(self, weights: Floats) -> Floats:
        """Return each column's share of the codes as they stand. A weight of 0 leaves a row out."""
        return np.asarray(weights @ self.uncorrected / weights.sum())

    def _design_of_respondents(self) -> Design:
        """Return the design of the rounds that drew whole respondents. Other decisions count as chosen by hand."""
        state = self.table.state
        read = ~self._merge_rows(self.table.counted & ~state.is_read)
        pairs = zip(state.rounds, state.in_use, strict=True)
        rounds = [self._round_of_respondents(each) for each, audit in pairs if audit.by_respondent]
        if state.in_use and not rounds and not read.all():
            raise NotReadyError(
                "Shares of respondents need a sample of whole respondents. Draw a round of them, under Audit."
            )
        return combine_rounds(rounds, read)

    def _round_of_respondents(self, by_response: Round) -> Round:
        state = self.table.state
        # A round cannot speak for a respondent who has had a response added since.
        was_open = np.any([each.available for each in state.rounds], axis=0) | ~state.is_read
        was_there = ~self._merge_rows(was_open & (by_response.bands == NO_BAND))
        probabilities = np.zeros(len(was_there))
        np.maximum.at(probabilities, self.row_of_response, by_response.probabilities)
        return Round(
            probabilities=probabilities * was_there,
            available=self._merge_rows(by_response.available) & was_there,
            drawn=self._merge_rows(by_response.drawn) & was_there,
            units=np.arange(len(was_there)),
            bands=np.full(len(was_there), NO_BAND),
        )

    def _merge_rows(self, by_response: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return, for each row, whether any of its responses is marked."""
        return np.asarray(np.bincount(self.row_of_response, by_response) > 0)

    def _merge_cells(self, by_response_and_code: CodeSets) -> CodeSets:
        """Turn responses × codes into rows × columns. Responses that do not count are left out."""
        merged = np.zeros((len(self.first_responses), len(self.names)), dtype=bool)
        responses, codes = np.nonzero(by_response_and_code & self.table.counted[:, None])
        merged[self.row_of_response[responses], self._column_of_code[codes]] = True
        return merged

    def _merge_probabilities(self, by_response_and_code: Probabilities) -> Probabilities:
        """Return the probability that any of a cell's responses and codes is a yes, as if they were independent."""
        if by_response_and_code.shape == self.uncorrected.shape:
            return by_response_and_code
        counted = self.table.counted
        none_yet = np.ones(self.uncorrected.shape)
        for code, column in enumerate(self._column_of_code):
            np.multiply.at(none_yet[:, column], self.row_of_response[counted], 1 - by_response_and_code[counted, code])
        return 1 - none_yet
