"""The coded table in the rows and columns that were asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.domain.code_tree import Node, all_nodes
from coding.domain.codebook import Code, Codebook
from coding.domain.errors import NotReadyError
from coding.domain.labels import CodeSets, Probabilities
from coding.stats.sampling.design import NO_BAND, Design, Round, combine_rounds
from coding.stats.sampling.estimator import Sample
from coding.stats.sampling.intervals import Numbers, Rows
from coding.workflows.results.coded_table import CodedTable


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    """Which shares to estimate."""

    by: tuple[str, ...] = ()
    """The variables to compare by: `question`, `wave` or kept columns. Several are crossed."""
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Count only the responses that have, for each of these variables, one of its values."""
    counting: Literal["codes", "categories", "both"] = "codes"
    """`categories` are the net of every parent, and the codes outside the tree. `both` are all codes and all nets."""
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


class Counted(NamedTuple):
    """What one column of a tally counts: a code, or a parent's net."""

    node: Node
    is_net: bool

    @property
    def codes(self) -> list[Code]:
        """The codes of which a row needs any."""
        return self.node.codes if self.is_net or not self.node.code else [self.node.code]


def _choose_columns(codebook: Codebook, breakdown: Breakdown) -> list[Counted]:
    nodes = all_nodes(codebook)
    nets = [Counted(node, is_net=True) for node in nodes if node.children]
    by_code = {node.code: Counted(node, is_net=False) for node in nodes if node.code}
    codes = [by_code[code] for code in codebook]
    if breakdown.counting == "categories":
        return [Counted(node, bool(node.children)) for node in nodes if node.children or not node.parent]
    return codes + nets if breakdown.counting == "both" else codes


class Part(NamedTuple):
    """Some columns of a tally, and the rows of the waves and questions in which they were asked."""

    columns: Numbers
    rows: Rows


class Tally:
    """A coded table whose rows are responses or respondents, and whose columns are codes or categories.

    A respondent or a category has a yes if any of its responses or codes has one.

    Attributes:
        columns: What each column counts.
        names: The name of each column.
        counted: Whether each response of the table counts, and passes the filter.
        parts: The columns, grouped by where they were asked. Nearly always there is one part.
        never_asked: Whether people have coded responses everywhere, and have judged the column's codes on none.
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
        self.counted = table.counted & table.passes(breakdown.where)
        codebook = table.group.codebook
        self.columns = _choose_columns(codebook, breakdown)
        self.names = [column.node.name for column in self.columns]
        position_of = {code: position for position, code in enumerate(codebook)}
        self._codes_of_column = [[position_of[code] for code in column.codes] for column in self.columns]
        self.row_of_response = table.state.respondents if breakdown.per_respondent else np.arange(len(table.entries))
        self.first_responses = np.unique(self.row_of_response, return_index=True)[1]
        self._is_row_for_row = len(self.first_responses) == len(table.entries)
        self.weights = np.zeros(len(self.first_responses))
        np.maximum.at(self.weights, self.row_of_response, table.weights(weighted=breakdown.weighted) * self.counted)

        by_response = table.sample
        occasions, asked_codes = _find_where_asked(table)
        self.never_asked = np.asarray(~self._merge_columns(asked_codes).any(axis=0))
        asked_codes = asked_codes | ~asked_codes.any(axis=0)
        self.parts = self._split_by_where_asked(occasions, self._merge_columns(asked_codes))
        open_cells = self.counted[:, None] & asked_codes[occasions]
        self.uncorrected = self._merge_cells(table.current_codes & open_cells)
        labels = self._merge_cells(by_response.labels & open_cells)
        disputed = self._merge_cells(by_response.disputed & open_cells) & ~labels
        self.sample = Sample(
            design=by_response.design if self._is_row_for_row else self._design_of_respondents(),
            labels=labels,
            predictions=self._merge_probabilities(by_response.predictions, open_cells),
            copied=by_response.copied if self._is_row_for_row else np.zeros(len(labels), dtype=bool),
            disputed=disputed,
            unjudged=self._merge_cells(by_response.unjudged & open_cells) & ~labels & ~disputed,
            frozen=by_response.frozen,
        )
        self.unaudited = self.sample.design.uncovered & (self.weights > 0)
        self.correctable = can_correct(self.sample, self.weights > 0)

    def _split_by_where_asked(self, occasions: Numbers, asked: CodeSets) -> list[Part]:
        """Group the columns that were asked on the same occasions. `asked` is occasions × columns."""
        patterns, pattern_of_column = np.unique(asked.T, axis=0, return_inverse=True)
        return [
            Part(np.flatnonzero(pattern_of_column == number), self._merge_rows(pattern[occasions] & self.counted))
            for number, pattern in enumerate(patterns)
        ]

    @property
    def is_fully_read(self) -> bool:
        """Whether people have read everything that counts, so that no prediction has a part in the shares."""
        return bool(self.sample.design.read[self.weights > 0].all())

    def _design_of_respondents(self) -> Design:
        """Return the design of the rounds that drew whole respondents. Other decisions count as chosen by hand."""
        state = self.table.state
        read = ~self._merge_rows(self.counted & ~state.is_read)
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

    def _merge_columns(self, by_code: NDArray[Any], merge: np.ufunc = np.logical_or) -> NDArray[Any]:
        """Turn an array with a column for each code into one with the tally's columns."""
        merged = by_code.take([codes[0] for codes in self._codes_of_column], axis=1)
        for column, codes in enumerate(self._codes_of_column):
            if len(codes) > 1:
                merged[:, column] = merge.reduce(by_code[:, codes], axis=1)
        return merged

    def _merge_cells(self, by_response_and_code: NDArray[Any], merge: np.ufunc = np.logical_or) -> NDArray[Any]:
        """Turn responses × codes into rows × columns."""
        by_response = self._merge_columns(by_response_and_code, merge)
        if self._is_row_for_row:
            return by_response
        order = np.argsort(self.row_of_response, kind="stable")
        starts = np.searchsorted(self.row_of_response[order], np.arange(len(self.first_responses)))
        return np.asarray(merge.reduceat(by_response[order], starts))

    def _merge_probabilities(self, by_response_and_code: Probabilities, open_cells: CodeSets) -> Probabilities:
        """Return the probability that any of a cell's responses and codes is a yes, as if they were independent."""
        if self._is_row_for_row and not any(column.is_net for column in self.columns):
            return self._merge_columns(by_response_and_code)
        return np.asarray(1 - self._merge_cells(1 - by_response_and_code * open_cells, np.multiply))


def can_correct(sample: Sample, rows: Rows) -> Rows:
    """Return whether each code's share among these rows can be corrected, and given an interval."""
    sample_lacks_code = sample.unjudged[rows & (sample.design.corrections > 1)].any(axis=0)
    return np.asarray(~sample_lacks_code & (not (sample.design.uncovered & rows).any()))


def _find_where_asked(table: CodedTable) -> tuple[Numbers, CodeSets]:
    """Return each response's occasion, which is a question in a wave, and which codes were asked on each occasion.

    A code was not asked if people have coded responses of that occasion, and have judged the code on none of them.
    """
    occasions = table.waves.crossed_with(table.questions)
    is_read = table.state.is_read & table.state.with_text
    asked = np.ones((len(occasions.names), len(table.group.codebook)), dtype=bool)
    if table.sample.unjudged.any():
        for occasion in np.unique(occasions.of_row[is_read]):
            asked[occasion] = ~table.sample.unjudged[is_read & (occasions.of_row == occasion)].all(axis=0)
    return occasions.of_row, asked
