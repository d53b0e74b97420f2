"""Each code's share with its 95% interval, overall and in subgroups."""

import re
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.domain.errors import InvalidInputError, NotReadyError
from coding.domain.phrases import format_names
from coding.stats.sampling.intervals import Estimate, Floats
from coding.stats.sampling.survey_design import SurveyDesign, add_sampling_error
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.notes import advise_on_uncorrected, write_notes
from coding.workflows.results.precision import Precision, measure_precision
from coding.workflows.results.tally import Breakdown, Tally

MAX_LEVELS = 30
"""The most subgroups to compare. A number with more values is cut into bands, and other variables are refused."""
_MAX_CODE_PAIRS = 15  # the length of the list of codes that go together


class Share(NamedTuple):
    """One code's share, as a fraction. Without an audit, the estimate is the uncorrected share and has no interval."""

    estimate: float
    """The share, corrected by the audit."""
    low: float | None
    """The lower end of the 95% interval, or None if the share is uncorrected."""
    high: float | None
    """The upper end of the 95% interval, or None if the share is uncorrected."""
    uncorrected: float
    """The share of the codes as they stand, with suggestions where nobody has decided."""


Shares = dict[str, Share]
"""The share of each code or category, by its name."""


@dataclass(frozen=True)
class Results:
    """The shares of a group's codes, overall and in any subgroups that were asked for."""

    codes: Shares
    """The overall share of each code or category, by its name."""
    count: int
    """The number of responses with text that were counted, or of respondents."""
    notes: list[str]
    """Sentences on what the intervals cover, and what they take on trust."""
    levels: dict[str, Shares] = field(default_factory=dict)
    """The shares in each subgroup, by the value of the variable that was compared by."""
    differences: dict[tuple[str, str], Shares] = field(default_factory=dict)
    """For each pair of subgroups, the first one's shares less the second one's."""
    precision: Precision | None = None
    """The margin so far and what the decisions are worth, without sampling error. None for uncorrected shares."""
    advice: str = ""
    """What to do about uncorrected shares. It is also the last of the notes."""

    def to_json(self) -> dict[str, Any]:
        """Return the results as plain data for JSON."""
        return {
            "count": self.count,
            "codes": _shares_to_json(self.codes),
            "levels": {level: _shares_to_json(shares) for level, shares in self.levels.items()},
            "differences": [
                {"first": first, "second": second, "codes": _shares_to_json(shares)}
                for (first, second), shares in self.differences.items()
            ],
            "notes": self.notes,
            "precision": self.precision and self.precision.to_json(),
        }


def _shares_to_json(shares: Shares) -> dict[str, Any]:
    return {name: share._asdict() | {"corrected": share.low is not None} for name, share in shares.items()}


def has_intervals(results: Results) -> bool:
    """Return whether any overall share is corrected, and so has an interval."""
    return any(share.low is not None for share in results.codes.values())


class _ShareArrays(NamedTuple):
    """The shares of all the tally's columns, in one subgroup or overall."""

    corrected: Estimate
    uncorrected: Floats

    def minus(self, other: "_ShareArrays") -> "_ShareArrays":
        return _ShareArrays(self.corrected.minus(other.corrected), self.uncorrected - other.uncorrected)


def estimate_shares(table: CodedTable, breakdown: Breakdown) -> Results:
    """Estimate each code's share, corrected by the audit."""
    _check_countable(table, breakdown)
    tally = Tally(table, breakdown)
    if not tally.weights.any():
        raise InvalidInputError(f"No response with text has a weight in “{table.group.weight}”. Leave the weights out.")
    design = _read_design(tally, breakdown) if breakdown.adds_sampling_error else None
    weights_by_level = _weights_by_level(tally, breakdown.by) if breakdown.by else {}
    by_level = {level: _estimate(tally, weights, design) for level, weights in weights_by_level.items()}
    notes = write_notes(tally, breakdown)
    if design is not None and breakdown.clusters:
        notes += _widen_single_clusters(by_level, weights_by_level or {"All": tally.weights}, design)
    advice = advise_on_uncorrected(tally)
    return Results(
        codes=_name_shares(tally, _estimate(tally, tally.weights, design)),
        count=int((tally.weights > 0).sum()),
        notes=[*notes, advice] if advice else notes,
        precision=measure_precision(tally),
        advice=advice,
        levels={level: _name_shares(tally, arrays) for level, arrays in by_level.items()},
        differences={
            (first, second): _name_shares(tally, by_level[first].minus(by_level[second]), lowest=-1)
            for first, second in combinations(by_level, 2)
        },
    )


def _check_countable(table: CodedTable, breakdown: Breakdown) -> None:
    if table.state.with_text.any() and not table.counted.any():
        raise NotReadyError("Every respondent is excluded from results. Bring some back.")
    if not table.group.codebook or not table.counted.any():
        raise NotReadyError("Shares need responses and a codebook. Import them first.")
    if table.has_gaps:
        raise NotReadyError("Some responses have neither codes nor suggestions. Code them, or train a model first.")
    if breakdown.per_respondent and breakdown.by == "question":
        raise InvalidInputError("A respondent answers several questions. For shares by question, count responses.")


def _read_design(tally: Tally, breakdown: Breakdown) -> SurveyDesign:
    """Return the survey's design. By default there is one stratum, and each respondent is a cluster."""
    table = tally.table
    full_ids = [f"{response.numbering}:{response.id}" for response, *_ in table.entries]
    people = np.unique(full_ids, return_inverse=True)[1]

    def number_rows(variable: str | None, default: NDArray[np.intp]) -> NDArray[np.intp]:
        numbers = np.unique(table.values(variable), return_inverse=True)[1] if variable else default
        return numbers[tally.first_responses]

    return SurveyDesign.nested(
        strata=number_rows(breakdown.strata, np.zeros_like(people)), clusters=number_rows(breakdown.clusters, people)
    )


def _widen_single_clusters(
    by_level: dict[str, _ShareArrays], weights_by_level: dict[str, Floats], design: SurveyDesign
) -> list[str]:
    """Give each subgroup that lies within one cluster the interval from 0 to 1, and return a note on them."""
    single = [level for level, weights in weights_by_level.items() if len(np.unique(design.clusters[weights > 0])) < 2]
    if len(single) == len(weights_by_level):
        raise InvalidInputError(
            "One cluster gives no variance, and each of these shares comes from one cluster. Leave the clusters out, "
            "or compare by another variable."
        )
    for level in single:
        value = by_level[level].corrected.value
        by_level[level] = by_level[level]._replace(corrected=Estimate(value, below=value, above=1 - value))
    note = f"One cluster gives no variance, so the intervals reach from 0 to 100% for {format_names(single)}."
    return [note] if single else []


def _weights_by_level(tally: Tally, variable: str) -> dict[str, Floats]:
    """Return the rows' weights for each subgroup, with 0 for the rows outside it."""
    values = tally.table.levels(variable, MAX_LEVELS)[tally.first_responses]
    levels = np.unique(values[tally.weights > 0])
    if len(levels) > MAX_LEVELS:
        raise InvalidInputError(
            f"“{variable}” has {len(levels):,} values. Join a variable that has {MAX_LEVELS} or fewer."
        )
    return {str(level): tally.weights * (values == level) for level in sorted(levels, key=_natural_order)}


def _natural_order(level: str) -> tuple[float, str]:
    """Sort the levels that start with a number by that number, and put the others after them."""
    number = re.match(r"-?\d+(\.\d+)?", level)
    return float(number[0]) if number else np.inf, level


def _estimate(tally: Tally, weights: Floats, design: SurveyDesign | None) -> _ShareArrays:
    corrected = tally.sample.share(weights)
    if design is not None:
        corrected = add_sampling_error(corrected, tally.sample, weights, design)
    return _ShareArrays(corrected, tally.uncorrected_share(weights))


def _name_shares(tally: Tally, arrays: _ShareArrays, lowest: float = 0) -> Shares:
    """Return a `Share` for each column, cut off at `lowest` and at 1."""
    corrected = arrays.corrected.limited_to(lowest, 1)
    estimates, lows, highs = (array.tolist() for array in (corrected.value, *corrected.bounds()))
    shares = {}
    for column, (name, uncorrected) in enumerate(zip(tally.names, arrays.uncorrected.tolist(), strict=True)):
        if tally.correctable[column]:
            shares[name] = Share(estimates[column], lows[column], highs[column], uncorrected)
        else:
            shares[name] = Share(uncorrected, None, None, uncorrected)
    return shares


class CodePair(NamedTuple):
    """Two codes, and how often they are given together."""

    first: str
    second: str
    responses: int
    lift: float
    """How many times as often they go together as independent codes would."""


def list_frequent_pairs(table: CodedTable) -> list[CodePair]:
    """Return the pairs of codes that are most often given together. The counts are uncorrected."""
    code_sets = table.current_codes[table.counted].astype(np.float64)
    together = code_sets.T @ code_sets  # codes × codes, with each code's own count on the diagonal
    names = table.group.codebook.names
    by_frequency = sorted(combinations(range(len(names)), 2), key=lambda pair: -together[pair])
    pairs = []
    for first, second in by_frequency[:_MAX_CODE_PAIRS]:
        count = together[first, second]
        if count:
            lift = count * len(code_sets) / (together[first, first] * together[second, second])
            pairs.append(CodePair(names[first], names[second], responses=int(count), lift=lift))
    return pairs


def rows_behind_share(table: CodedTable, breakdown: Breakdown, name: str, level: str | None) -> NDArray[np.intp]:
    """Return the table's rows that have a code or category, decided or suggested, overall or in one subgroup."""
    columns = [breakdown.column_name(code) == name for code in table.group.codebook]
    has_code = table.current_codes[:, columns].any(axis=1) & table.counted
    if breakdown.by and level:
        has_code &= table.levels(breakdown.by, MAX_LEVELS) == level
    return np.flatnonzero(has_code)
