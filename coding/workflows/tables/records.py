"""Finished tables, as plain records."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from coding.domain.tokens import normalize_text
from coding.stats.sampling.comparisons import OverallTest

SMALL_BASE = 100
"""A column with a smaller effective base is starred."""
UNTESTED_BASE = 30
"""A column with a smaller effective base is not tested."""


class Column(NamedTuple):
    """One subgroup, across the top of a table."""

    level: str
    """The variable's value."""
    letter: str
    """The letter by which cells refer to this column. The total has none."""
    n: int
    """The number of responses, or of respondents."""
    weighted_n: float
    """The sum of their weights."""
    effective_n: float
    """Kish's effective base."""

    @property
    def stars(self) -> str:
        """One star for a small base, and two for a base that is too small to test."""
        return "*" * ((round(self.effective_n, 6) < SMALL_BASE) + (round(self.effective_n, 6) < UNTESTED_BASE))

    @property
    def heading(self) -> str:
        """The level with its letter and any stars, such as `France (A)*`."""
        return f"{self.level} ({self.letter}){self.stars}" if self.letter else f"{self.level}{self.stars}"


class Difference(NamedTuple):
    """A share less the share of the wave before."""

    estimate: float
    """The difference, as a fraction."""
    low: float | None
    """The lower end of its 95% interval, or None if a share is uncorrected."""
    high: float | None
    """The upper end."""


class Cell(NamedTuple):
    """One code's share in one column. Where the code was not asked, the numbers are None."""

    estimate: float | None
    """The share, as a fraction, corrected by the audit."""
    low: float | None
    """The lower end of its 95% interval, or None if the share is uncorrected."""
    high: float | None
    """The upper end."""
    above: tuple[str, ...] = ()
    """The letters of the columns that this share significantly exceeds."""
    change: Difference | None = None
    """In a table by wave, the change on the wave before."""

    def to_json(self) -> dict[str, Any]:
        """Return the cell as plain data for JSON."""
        return self._asdict() | {"above": list(self.above), "change": self.change and self.change._asdict()}


class Row(NamedTuple):
    """One code, or one parent's net."""

    code: str
    """The name of the code or of the parent."""
    net: bool
    """Whether the row counts, once, every response with any code under the parent."""
    label: str
    """The name to print, under the row's parents."""
    depth: int
    """The number of parents above the row."""
    total: Cell
    """The share over all columns."""
    cells: list[Cell]
    """The share in each column."""
    p: float | None
    """The p-value of the test that the row's share is the same in all tested columns, or None without a test."""

    @property
    def title(self) -> str:
        """The name to print where the row stands without its parents."""
        return f"{self.code} (net)" if self.net else self.code


@dataclass(frozen=True)
class BannerTable:
    """Codes and nets down, and one variable's values across."""

    group: str
    """The question group's name."""
    question: str | None
    """The question's name, or None if the table is of all the group's questions."""
    by: str | None
    """The variable across the top. Without one, the total is the only column."""
    title: str
    """What the table shows, in words."""
    total: Column
    """The column of everybody."""
    columns: list[Column]
    """The subgroups, in order."""
    rows: list[Row]
    """The codes and nets, each parent before what lies under it."""
    test: OverallTest | None
    """The test of whether any code's share differs between the columns, or None if there is none."""
    legend: list[str]
    """Sentences on how to read the table."""
    coverage: list[str]
    """Sentences on what its intervals cover, and what they take on trust."""
    advice: str
    """What to do about uncorrected shares, or an empty string. It is not printed with the table."""

    @property
    def notes(self) -> list[str]:
        """The sentences under the table: its legend, and then what its intervals cover."""
        return [*self.legend, *self.coverage]

    @property
    def is_over_time(self) -> bool:
        """Whether the columns are waves."""
        return normalize_text(self.by or "") == "wave"

    @property
    def all_columns(self) -> list[Column]:
        """The total, followed by any subgroups."""
        return [self.total, *self.columns] if self.by else [self.total]

    def all_cells(self, row: Row) -> list[Cell]:
        """List a row's cells, to go with `all_columns`.

        Args:
            row: One of the table's rows.

        Returns:
            The row's total, followed by its share in any subgroups.
        """
        return [row.total, *row.cells] if self.by else [row.total]

    def to_json(self) -> dict[str, Any]:
        """Return the table as plain data for JSON."""
        return vars(self) | {
            "total": self.total._asdict(),
            "columns": [column._asdict() for column in self.columns],
            "rows": [
                row._asdict() | {"total": row.total.to_json(), "cells": [cell.to_json() for cell in row.cells]}
                for row in self.rows
            ],
            "test": self.test and self.test._asdict(),
        }


def format_percent(share: float | None) -> str:
    """Return a share in percent without the sign, or a dash for a share that was not asked."""
    return "–" if share is None else f"{100 * share:.1f}"


def format_interval(cell: Cell) -> str:
    """Return a cell's interval in percent, or the reason why it has none."""
    if cell.estimate is None:
        return "not asked"
    return "uncorrected" if cell.low is None else f"{format_percent(cell.low)}–{format_percent(cell.high)}"


def format_letters(cell: Cell) -> str:
    """Return a cell's letters, with spaces between them if any has two characters."""
    return (" " if any(len(letter) > 1 for letter in cell.above) else "").join(cell.above)


def format_change(change: Difference | None) -> tuple[str, str]:
    """Return a change in points, and its interval."""
    if change is None:
        return "", ""
    value, low, high = (f"{100 * (number or 0):+.1f}".replace("-", "−") for number in change)
    return value, "uncorrected" if change.low is None else f"{low} to {high}"


def format_p(p: float | None) -> str:
    """Return a p-value as journals print it."""
    if p is None:
        return ""
    return "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")
