"""Estimating a tally's shares in subgroups, and the differences between them. Shares and tables both come from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coding.domain.errors import InvalidInputError, NotReadyError
from coding.domain.phrases import format_names
from coding.stats.sampling.intervals import Estimate, Floats, Numbers, Rows
from coding.stats.sampling.survey_design import SurveyDesign, add_sampling_error
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.levels import Levels
from coding.workflows.results.tally import Breakdown, Tally, can_correct

MAX_LEVELS = 120
"""The most subgroups to compare: ten years of monthly waves."""


class Base(NamedTuple):
    """How many responses or respondents a share rests on."""

    n: int
    """Their number."""
    weighted_n: float
    """The sum of their weights."""
    effective_n: float
    """Kish's effective number: as many equal weights would be as precise."""


class Figures(NamedTuple):
    """A share or a difference for each column of a tally. Whatever was not asked is NaN."""

    estimate: Estimate
    """Where a figure cannot be corrected, its value is the uncorrected one, and its reach is NaN."""
    uncorrected: Floats


@dataclass(frozen=True, eq=False)
class Subgroup:
    """The shares among some rows of a tally."""

    base: Base
    figures: Figures
    by_part: list[Estimate | None]
    """For each of the tally's parts, its estimate with covariances, or None if it was not asked here."""
    is_one_cluster: bool


class Comparison:
    """Estimates the shares of one tally, in any subgroup."""

    def __init__(self, table: CodedTable, breakdown: Breakdown) -> None:
        _check_countable(table)
        self.breakdown = breakdown
        self.tally = Tally(table, breakdown)
        if not self.tally.counted.any():
            raise NotReadyError("No response with text passes the filter. Widen it.")
        if not self.tally.weights.any():
            raise InvalidInputError(
                f"No response with text has a weight in “{table.group.weight}”. Leave the weights out."
            )
        self.design = self._read_design() if breakdown.adds_sampling_error else None

    def _read_design(self) -> SurveyDesign:
        """Return the survey's design. By default there is one stratum, and each person is a cluster."""
        table = self.tally.table
        strata = np.zeros(len(table.entries), dtype=np.intp)
        if self.breakdown.strata:
            strata = table.values(self.breakdown.strata).of_row
        if self.breakdown.clusters:
            clusters = table.values(self.breakdown.clusters).of_row
        else:
            clusters = Levels.of([f"{response.numbering}:{response.id}" for response, *_ in table.entries]).of_row
        return SurveyDesign.nested(strata[self.tally.first_responses], clusters[self.tally.first_responses])

    def overall(self) -> Subgroup:
        """Estimate the shares among all the rows."""
        subgroup = self._estimate(self.tally.weights > 0)
        _refuse_only_single_clusters([subgroup])
        return subgroup

    def by_level(self, variables: Sequence[str]) -> dict[str, Subgroup]:
        """Estimate the shares for each value of a variable, or each combination of several, in their order."""
        tally = self.tally
        if self.breakdown.per_respondent and "question" in map(tally.table.require_variable, variables):
            raise InvalidInputError("A respondent answers several questions. For shares by question, count responses.")
        levels = tally.table.levels(*variables)
        of_row = np.where(tally.weights > 0, levels.of_row[tally.first_responses], -1)
        present = np.unique(of_row[of_row >= 0])
        if len(present) > MAX_LEVELS:
            raise InvalidInputError(
                f"“{' × '.join(variables)}” has {len(present):,} values. Choose a variable with {MAX_LEVELS} or fewer."
            )
        subgroups = {levels.names[level]: self._estimate(of_row == level) for level in present}
        _refuse_only_single_clusters(list(subgroups.values()))
        return subgroups

    def _estimate(self, rows: Rows) -> Subgroup:
        weights = self.tally.weights[rows]
        base = Base(len(weights), float(weights.sum()), float(weights.sum() ** 2 / np.square(weights).sum()))
        is_one_cluster = bool(self.design and self.breakdown.clusters and not np.ptp(self.design.clusters[rows]))
        value, below, above, uncorrected = np.full((4, len(self.tally.names)), np.nan)
        by_part: list[Estimate | None] = []
        for columns, asked in self.tally.parts:
            positions = np.flatnonzero(rows & asked)
            if not len(positions):
                by_part.append(None)
                continue
            estimate, correctable = self._estimate_part(positions, columns)
            if is_one_cluster:
                estimate = Estimate(estimate.value, below=estimate.value, above=1 - estimate.value)
            by_part.append(estimate)
            part_weights = self.tally.weights[positions]
            uncorrected[columns] = (part_weights @ self.tally.uncorrected[positions])[columns] / part_weights.sum()
            value[columns] = np.where(correctable, estimate.value, uncorrected[columns])
            below[columns], above[columns] = np.where(correctable, [estimate.below, estimate.above], np.nan)
        return Subgroup(base, Figures(Estimate(value, below, above), uncorrected), by_part, is_one_cluster)

    def _estimate_part(self, positions: Numbers, columns: Numbers) -> tuple[Estimate, Rows]:
        sample = self.tally.sample.part(positions, columns)
        weights = self.tally.weights[positions]
        estimate = sample.share(weights)
        if self.design is not None:
            estimate = add_sampling_error(estimate, sample, weights, self.design.take(positions))
        return estimate.limited_to(0, 1), can_correct(sample, weights > 0)

    def difference(self, first: Subgroup, second: Subgroup) -> Figures:
        """Return the first subgroup's shares less the second's. The interval allows for their covariance."""
        one = first.figures.estimate
        other = second.figures.estimate
        below, above = np.full((2, len(one.value)), np.nan)
        for (columns, _), here, there in zip(self.tally.parts, first.by_part, second.by_part, strict=True):
            if here and there:
                difference = here.minus(there).limited_to(-1, 1)
                below[columns] = difference.below
                above[columns] = difference.above
        is_uncorrected = np.isnan(one.below + other.below)
        below[is_uncorrected] = above[is_uncorrected] = np.nan
        uncorrected = first.figures.uncorrected - second.figures.uncorrected
        return Figures(
            Estimate(np.where(is_uncorrected, uncorrected, one.value - other.value), below, above), uncorrected
        )


def _check_countable(table: CodedTable) -> None:
    if table.state.with_text.any() and not table.counted.any():
        raise NotReadyError("Every respondent is excluded from results. Bring some back.")
    if not table.group.codebook or not table.counted.any():
        raise NotReadyError("Shares need responses and a codebook. Import them first.")
    if table.has_gaps:
        raise NotReadyError("Some responses have neither codes nor suggestions. Code them, or train a model first.")


def _refuse_only_single_clusters(subgroups: Sequence[Subgroup]) -> None:
    if all(subgroup.is_one_cluster for subgroup in subgroups):
        raise InvalidInputError(
            "One cluster gives no variance, and each of these shares comes from one cluster. Leave the clusters out, "
            "or compare by another variable."
        )


def note_single_clusters(subgroups: dict[str, Subgroup]) -> list[str]:
    """Return a note on the subgroups that lie within one cluster, if there are any."""
    single = format_names(level for level, subgroup in subgroups.items() if subgroup.is_one_cluster)
    return [f"One cluster gives no variance, so the intervals reach from 0 to 100% for {single}."] if single else []


def as_numbers(values: Floats) -> list[float | None]:
    """Return an array as a list, with None for NaN."""
    return [None if np.isnan(value) else value for value in values.tolist()]


def rows_behind(tally: Tally, column: int, variables: Sequence[str], level: str | None) -> Numbers:
    """Return the table's rows that have a column's code or net, decided or suggested, overall or in one subgroup."""
    table = tally.table
    codes = [code in tally.columns[column].codes for code in table.group.codebook]
    has_code = table.current_codes[:, codes].any(axis=1) & tally.counted & (tally.weights[tally.row_of_response] > 0)
    if variables and level is not None:
        levels = table.levels(*variables)
        has_code &= levels.of_row == levels.names.index(level)
    return np.flatnonzero(has_code)
