"""A user's file as a table of text, whatever program wrote it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text

Grid = list[list[str]]
Numbered = list[tuple[int, list[str]]]
"""Rows with their numbers, as a spreadsheet shows them."""


@dataclass(frozen=True)
class Reading:
    """What the user says of a file. Whatever is left out is worked out."""

    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    last_row: int | None = None


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: Numbered
    wordings: dict[str, str] = field(default_factory=dict)
    """By column, the question's wording or the variable's label, where the file gives it."""
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """By column and cell."""
    sheets: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What had to be guessed or passed over."""
    gaps: list[int] = field(default_factory=list)
    """The numbers of the rows, among the others, whose cells are all empty."""
    labelled_variables: bool = False
    """From SPSS or Stata, where a column's name is short and its label says what it holds."""

    @property
    def is_our_export(self) -> bool:
        return is_our_export(self.columns)

    def position(self, column: str) -> int:
        """By name or by wording. Case and spacing matter only between columns that differ in nothing else."""
        if column in self.columns:
            return self.columns.index(column)
        folded, wanted = [normalize_text(name) for name in self.columns], normalize_text(column)
        if wanted in folded:
            return folded.index(wanted)
        if len(worded := [name for name, wording in self.wordings.items() if normalize_text(wording) == wanted]) == 1:
            return self.columns.index(worded[0])
        close = (
            get_close_matches(column, self.columns, n=1) or [n for n in self.columns if wanted in normalize_text(n)][:1]
        )
        hint = f"Did you mean “{close[0]}”?" if close else f"Its columns are {format_names(self.columns, most=15)}."
        elsewhere = f" Or choose another of its sheets: {format_names(self.sheets)}." if len(self.sheets) > 1 else ""
        raise SurveyCoderError(f"“{self.name}” has no column “{column}”. {hint}{elsewhere}")

    def named(self, column: str) -> str:
        """As the file spells it."""
        return self.columns[self.position(column)]

    def values(self, column: str) -> list[str]:
        position = self.position(column)
        return [cells[position] for _, cells in self.rows]

    def labelled(self, column: str) -> list[str]:
        """A value's label stands in its place, where it has one."""
        labels, values = self.value_labels.get(self.named(column)), self.values(column)
        return [labels.get(value, value) for value in values] if labels else values

    def row_named(self, index: int) -> str:
        """For a message."""
        return f"Row {self.rows[index][0]} of “{self.name}”"


def is_our_export(header: Sequence[str]) -> bool:
    return list(header[:3]) == ["id", "question", "text"] and {"status", "source", "coder"} <= set(header)


def unique_names(names: Sequence[str]) -> list[str]:
    times: Counter[str] = Counter()
    unique: dict[str, None] = {}
    for name in names:
        free = name
        while free in unique:
            times[name] += 1
            free = f"{name} ({times[name] + 1})"
        unique[free] = None
    return list(unique)
