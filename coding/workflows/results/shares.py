"""Each code's share with its 95% interval, overall and in subgroups."""

from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.notes import advise_on_uncorrected, write_notes
from coding.workflows.results.precision import Precision, measure_precision
from coding.workflows.results.subgroups import Base, Comparison, Figures, as_numbers, note_single_clusters
from coding.workflows.results.tally import Breakdown, Tally

_MAX_LEVELS_IN_ALL_PAIRS = 30


class Share(NamedTuple):
    """One code's share, as a fraction. Without an audit, the estimate is the uncorrected share and has no interval."""

    estimate: float | None
    """The share, corrected by the audit. It is None in a wave or a question in which the code was not asked."""
    low: float | None
    """The lower end of the 95% interval, or None if the share is uncorrected."""
    high: float | None
    """The upper end of the 95% interval, or None if the share is uncorrected."""
    uncorrected: float | None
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
    """For each pair of subgroups, the first one's shares less the second one's. Of over 30, only neighbours."""
    precision: Precision | None = None
    """The margin so far and what the decisions are worth, without sampling error. None for uncorrected shares."""
    advice: str = ""
    """What to do about uncorrected shares. It is also the last of the notes."""
    bases: dict[str, Base] = field(default_factory=dict)
    """How many each subgroup's shares rest on."""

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
            "bases": {level: base._asdict() for level, base in self.bases.items()},
            "notes": self.notes,
            "precision": self.precision and self.precision.to_json(),
        }


def _shares_to_json(shares: Shares) -> dict[str, Any]:
    return {name: share._asdict() | {"corrected": share.low is not None} for name, share in shares.items()}


def has_intervals(results: Results) -> bool:
    """Return whether any overall share is corrected, and so has an interval."""
    return any(share.low is not None for share in results.codes.values())


def estimate_shares(table: CodedTable, breakdown: Breakdown) -> Results:
    """Estimate each code's share, corrected by the audit."""
    comparison = Comparison(table, breakdown)
    tally = comparison.tally
    by_level = comparison.by_level(breakdown.by) if breakdown.by else {}
    overall = comparison.overall()
    notes = write_notes(tally, breakdown) + note_single_clusters(by_level)
    advice = advise_on_uncorrected(tally)
    pairs = combinations(by_level, 2) if len(by_level) <= _MAX_LEVELS_IN_ALL_PAIRS else pairwise(by_level)
    return Results(
        codes=_name_shares(tally, overall.figures),
        count=overall.base.n,
        notes=[*notes, advice] if advice else notes,
        precision=measure_precision(tally),
        advice=advice,
        levels={level: _name_shares(tally, subgroup.figures) for level, subgroup in by_level.items()},
        differences={
            (first, second): _name_shares(tally, comparison.difference(by_level[first], by_level[second]))
            for first, second in pairs
        },
        bases={level: subgroup.base for level, subgroup in by_level.items()},
    )


def _name_shares(tally: Tally, figures: Figures) -> Shares:
    columns = map(as_numbers, (figures.estimate.value, *figures.estimate.bounds(), figures.uncorrected))
    return {name: Share(*numbers) for name, *numbers in zip(tally.names, *columns, strict=True)}
