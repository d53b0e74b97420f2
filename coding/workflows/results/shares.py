"""Each code's share with its 95% interval, overall and in subgroups."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.domain.decisions import Source
from coding.domain.errors import SurveyCoderError
from coding.domain.labels import UNKNOWN, YES, CodeSets
from coding.domain.phrases import format_count, format_names
from coding.stats.shares import Estimate, Floats, Frame, design_variance, with_sampling_error
from coding.workflows.audit.sampling import describe_missing_work
from coding.workflows.results.coded_table import CodedTable

MOST_LEVELS = 30


@dataclass(frozen=True)
class Breakdown:
    by: str | None = None
    """`question`, `wave` or a kept column."""
    categories: bool = False
    """Parent categories in place of their codes."""
    per_respondent: bool = False
    weighted: bool = True
    sampling_error: bool = False
    strata: str | None = None
    clusters: str | None = None


class Share(NamedTuple):
    """Without an audit, the estimate is the uncorrected share and has no interval."""

    estimate: float
    low: float | None
    high: float | None
    uncorrected: float


Shares = dict[str, Share]


@dataclass(frozen=True)
class Results:
    codes: Shares
    count: int
    """Of responses with text, or of respondents."""
    notes: list[str]
    """What the intervals cover, and what they take on trust."""
    levels: dict[str, Shares] = field(default_factory=dict)
    differences: dict[tuple[str, str], Shares] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        def fields(shares: Shares) -> dict[str, Any]:
            return {name: share._asdict() | {"corrected": share.low is not None} for name, share in shares.items()}

        levels = {level: fields(shares) for level, shares in self.levels.items()}
        differences = [
            {"first": a, "second": b, "codes": fields(shares)} for (a, b), shares in self.differences.items()
        ]
        return {
            "count": self.count,
            "codes": fields(self.codes),
            "levels": levels,
            "differences": differences,
            "notes": self.notes,
        }


class _Tally:
    """The table in the rows and columns that were asked for: responses or respondents, codes or categories."""

    def __init__(self, table: CodedTable, wanted: Breakdown) -> None:
        codebook, self.table = table.group.codebook, table
        owners = [(code.parent or code.name) if wanted.categories else code.name for code in codebook]
        self.names = list(dict.fromkeys(owners))
        self._column = np.array([self.names.index(owner) for owner in owners])
        self.row = table.respondents if wanted.per_respondent else np.arange(len(table.entries))
        self.first = np.unique(self.row, return_index=True)[1]
        self.weights = np.zeros(len(self.first))
        np.maximum.at(self.weights, self.row, table.weights(wanted.weighted))

        predicted, labels, framed = (
            table.current_codes.copy(),
            table.labels.copy(),
            np.zeros(len(self.row), dtype=bool),
        )
        for audited in table.frames:
            rows = table.rows_of(audited)
            predicted[rows], labels[rows], framed[rows] = audited.predicted, audited.labels, True
        text = table.counted[:, None]
        self.uncorrected, self.predicted = self._any(table.current_codes & text), self._any(predicted & text)
        self.truth = self._any((labels == YES) & text)
        unknown = self._any((labels == UNKNOWN) & text) & ~self.truth
        self.outside = ~self._some(framed)
        self.certain = self.outside.copy()
        self.unjudged = unknown & self.outside[:, None]
        self.unaudited = self._some(table.counted & ~table.read & ~framed)
        self.frames: list[tuple[NDArray[np.intp], Frame]] = []
        self.valid = np.full(len(self.names), not self.unaudited.any())
        for audited in table.frames:
            rows, place = np.unique(self.row[table.rows_of(audited)], return_inverse=True)
            mixed = any(np.isin(rows, other).any() for other, _ in self.frames)
            if wanted.per_respondent and (mixed or len(np.unique(audited.units)) != len(rows)):
                raise SurveyCoderError(
                    "Shares of respondents need one audit that draws whole respondents. Draw such an audit."
                )
            sampled, units = np.zeros(len(rows), dtype=bool), np.zeros(len(rows), dtype=np.intp)
            sampled[place], units[place] = audited.sampled, audited.units
            # A band counts as reviewed once every row in it is settled on every code.
            unsettled = ~audited.decided | unknown[rows][place].any(axis=1)
            reviewed = np.bincount(place, np.isin(audited.bands, audited.bands[unsettled])) == 0
            self.certain[rows[sampled | reviewed]] = True
            self.valid &= ~unknown[rows[sampled]].any(axis=0)
            self.frames.append((rows, Frame(self.predicted[rows], self.truth[rows], sampled, reviewed, units)))

    def _some(self, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.asarray(np.bincount(self.row, rows) > 0)

    def _any(self, sets: CodeSets) -> CodeSets:
        joined = np.zeros((len(self.first), len(self.names)), dtype=bool)
        rows, columns = np.nonzero(sets)
        joined[self.row[rows], self._column[columns]] = True
        return joined

    def share(self, weights: Floats) -> Estimate:
        total = Estimate.exact((weights * self.outside) @ self.truth)
        for rows, frame in self.frames:
            total = total.plus(frame.total(weights[rows]))
        # Where a decision says nothing on a code, the code may apply.
        total = total._replace(above=total.above + weights @ self.unjudged)
        return total.at_least((weights * self.certain) @ self.truth).over(weights.sum())


def estimate_shares(table: CodedTable, wanted: Breakdown) -> Results:
    if table.with_text.any() and not table.counted.any():
        raise SurveyCoderError("Every respondent is excluded from results. Bring some back.")
    if not table.group.codebook or not table.counted.any():
        raise SurveyCoderError("Shares need responses and a codebook. Import them first.")
    if table.has_gaps:
        raise SurveyCoderError("Some responses have neither codes nor suggestions. Code them, or train a model first.")
    if wanted.per_respondent and wanted.by == "question":
        raise SurveyCoderError("A respondent answers several questions. For shares by question, count responses.")
    tally = _Tally(table, wanted)
    if not tally.weights.any():
        raise SurveyCoderError(f"No response with text has a weight in “{table.group.weight}”. Leave the weights out.")
    widened = _sampling_error(tally, wanted)

    def both(weights: Floats) -> tuple[Estimate, Floats]:
        return widened(tally.share(weights), weights), weights @ tally.uncorrected / weights.sum()

    def shares(estimate: Estimate, plain: Floats, least: float = 0) -> Shares:
        columns = (array.tolist() for array in (*estimate.bounds(least), plain))
        return {
            name: Share(value, low, high, raw) if valid else Share(raw, None, None, raw)
            for name, valid, value, low, high, raw in zip(tally.names, tally.valid, *columns, strict=True)
        }

    levels = {}
    if wanted.by:
        values = table.levels(wanted.by, MOST_LEVELS)[tally.first]
        if len(found := np.unique(values[tally.weights > 0])) > MOST_LEVELS:
            raise SurveyCoderError(
                f"“{wanted.by}” has {len(found):,} values. Join a variable that has {MOST_LEVELS} or fewer."
            )
        levels = {str(level): both(tally.weights * (values == level)) for level in sorted(found, key=_naturally)}
    differences = {
        (a, b): shares(levels[a][0].minus(levels[b][0]), levels[a][1] - levels[b][1], -1)
        for a, b in combinations(levels, 2)
    }
    by_level = {level: shares(*pair) for level, pair in levels.items()}
    return Results(
        shares(*both(tally.weights)), int((tally.weights > 0).sum()), _notes(tally, wanted), by_level, differences
    )


def _naturally(level: str) -> tuple[float, str]:
    number = re.match(r"-?\d+(\.\d+)?", level)
    return float(number[0]) if number else np.inf, level


def _sampling_error(tally: _Tally, wanted: Breakdown) -> Callable[[Estimate, Floats], Estimate]:
    if not (wanted.sampling_error or wanted.strata or wanted.clusters):
        return lambda share, weights: share
    table = tally.table

    def numbered(variable: str | None, otherwise: NDArray[np.intp]) -> NDArray[np.intp]:
        return (np.unique(table.values(variable), return_inverse=True)[1] if variable else otherwise)[tally.first]

    people = np.unique([entry.response.id for entry in table.entries], return_inverse=True)[1]
    design = numbered(wanted.strata, np.zeros_like(people)), numbered(wanted.clusters, people)
    return lambda share, weights: with_sampling_error(
        share,
        weights @ tally.uncorrected / weights.sum(),
        design_variance(tally.uncorrected.astype(np.float64), weights, *design),
        weights.sum() ** 2 / np.square(weights).sum(),
    )


def _notes(tally: _Tally, wanted: Breakdown) -> list[str]:
    table, notes = tally.table, []
    what = "respondent" if wanted.per_respondent else "response"
    if unaudited := int(tally.unaudited.sum()):
        next_step = (
            f"The audit is not complete. {describe_missing_work(table.open_audit)}"
            if table.open_audit
            else "Draw an audit to correct them."
        )
        notes.append(
            f"These shares are uncorrected: for {format_count(unaudited, what)} they count suggestions that no audit "
            f"covers, which can be well off. {next_step}"
        )
    else:
        if not tally.valid.all():
            unasked = format_names(np.array(tally.names)[~tally.valid])
            notes.append(f"These are uncorrected until the audit's responses have been asked about them: {unasked}.")
        sampling = wanted.sampling_error or wanted.strata or wanted.clusters
        if tally.outside[tally.weights > 0].all():
            counted_fully = "People decided every response, so these shares are exact for these responses."
            notes.append(counted_fully + " The 95% intervals cover the survey's sampling error." * bool(sampling))
        else:
            notes.append(
                "The 95% intervals cover the error of machine coding against these coders"
                + (", and" if sampling else ", for these responses. They leave out")
                + " the survey's sampling error."
            )
        if (unjudged := tally.unjudged[tally.weights > 0].any(axis=0)).any():
            notes.append(
                f"Some coded responses have no yes or no for {format_names(np.array(tally.names)[unjudged])}. They count "
                "as no, and the interval reaches up to all of them being yes."
            )
    trusted = {
        "coded in view of a suggestion": table.count(Source.ACCEPTED, Source.CORRECTED),
        "given the codes of an identical answer": table.count(Source.PROPAGATED),
    }
    if parts := [f"{format_count(count, 'response')} {how}" for how, count in trusted.items() if count]:
        notes.append(f"Taken on trust, without an audit: {' and '.join(parts)}.")
    if left_out := table.excluded and len(np.unique(table.respondents[table.with_text & ~table.counted])):
        notes.append(f"Excluded from these results: {format_count(left_out, 'respondent')}.")
    if wanted.weighted and table.group.weight:
        without = int((table.counted & (table.weights(True) == 0)).sum())
        notes.append(
            f"Weighted by “{table.group.weight}”."
            + f" Left out for lack of a weight: {format_count(without, 'response')}." * bool(without)
        )
    return notes


def co_occurrence(table: CodedTable, most: int = 15) -> list[tuple[str, str, int, float]]:
    """The pairs of codes most often together, uncorrected: how often, and how many times what chance gives."""
    sets = table.current_codes[table.counted].astype(np.float64)
    together, names = sets.T @ sets, table.group.codebook.names
    pairs = sorted(combinations(range(len(names)), 2), key=lambda pair: -together[pair])[:most]
    return [
        (names[a], names[b], int(together[a, b]), together[a, b] * len(sets) / (together[a, a] * together[b, b]))
        for a, b in pairs
        if together[a, b]
    ]
