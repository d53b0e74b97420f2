"""A user's file as a table of text, whatever program wrote it, and the user's choices of how to read it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import takewhile

from coding.domain.errors import NotFoundError
from coding.domain.phrases import format_names
from coding.domain.responses import SourceType
from coding.domain.tokens import normalize_text

Grid = list[list[str]]
"""Rows of cells, before the header is found. Rows may differ in length."""
NumberedRows = list[tuple[int, list[str]]]
"""Rows with their numbers, as a spreadsheet shows them."""

OUR_FIRST_COLUMNS = ["id", "question", "text"]
"""The columns that our own exports, blind sheets and audit lists start with. A column `wave` may follow."""

_MAX_COLUMNS_LISTED = 15  # in a message


@dataclass(frozen=True)
class Reading:
    """How to read a data file. Whatever is left as None is worked out from the file.

    Pass one as the `reading` argument of `Project.import_file` or `project.respondents.join` when a file is not read
    as it should be. For example, `Reading(sheet="Wave 2", header_row=3)` reads the sheet "Wave 2" and takes the
    column names from its third row. Rows count from 1, as a spreadsheet shows them. A choice that does not apply to
    the kind of file is ignored.

    Args:
        sheet: The name of the sheet to read from a workbook. By default, it is the fullest visible sheet among those
            that have the columns asked for.
        encoding: The Python name of the file's encoding, such as `"cp1250"`. It applies to text files, SPSS and
            Stata. By default, a text file's encoding is detected. A byte that the named encoding lacks is replaced,
            and a note names its row.
        header_row: The row that holds the column names, in a CSV file or a workbook. By default, it is the first row
            below any title.
        last_row: The last row of data, in a CSV file or a workbook. By default, it is the last row above any notes
            or totals.
        transposed: Whether a CSV file or a workbook has one response in each column. It is then turned round, and
            what is said of its rows is meant of its columns.
    """

    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    last_row: int | None = None
    transposed: bool = False


@dataclass(frozen=True)
class Table:
    """The rows of a file as text, with distinct column names and one cell for each column."""

    name: str
    """The file's name, for messages."""
    columns: list[str]
    rows: NumberedRows
    wordings: dict[str, str] = field(default_factory=dict)
    """The question's wording or the variable's label for each column, where the file gives one."""
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """The label of a value, by column and cell."""
    sheets: list[str] = field(default_factory=list)
    """The titles of all the workbook's sheets that hold data."""
    sheet: str = ""
    """The title of the sheet that was read, if the file is a workbook."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the user on what had to be guessed or passed over."""
    gaps: list[int] = field(default_factory=list)
    """The numbers of the rows that lie between `rows` and were left out because all their cells are empty."""
    labelled_variables: bool = False
    """Whether the file is from SPSS or Stata, where a column's name is short and its label says what it holds."""
    note_arguments: list[str] = field(default_factory=list)
    """The arguments of `Reading` that the notes tell the user to give if a guess is wrong, such as `sheet`."""
    headings: dict[str, str] = field(default_factory=dict)
    """The heading above each column. Columns share one that is repeated or merged."""
    unnamed: list[str] = field(default_factory=list)
    """The columns with no heading of their own, nor a merged one. Whether that on their left is theirs is in doubt."""
    open_ended: list[str] = field(default_factory=list)
    """The columns that the survey platform marks as open-ended."""
    source_types: dict[str, SourceType] = field(default_factory=dict)
    """The type of each column of an SPSS or Stata file."""

    @property
    def has_typed_numbers(self) -> bool:
        """Whether the file stores numbers as such, so that they are written here with a decimal point."""
        return self.labelled_variables or bool(self.sheet)

    @property
    def is_our_export(self) -> bool:
        """Whether the table is an export of responses that Survey Coder wrote."""
        return is_our_export(self.columns)

    def position(self, column: str) -> int:
        """Return the index of the column with that name or wording, or raise `NotFoundError`.

        Case and spacing matter only between columns that differ in nothing else.
        """
        if column in self.columns:
            return self.columns.index(column)
        normalized = normalize_text(column)
        for index, name in enumerate(self.columns):
            if normalize_text(name) == normalized:
                return index
        with_wording = [name for name, wording in self.wordings.items() if normalize_text(wording) == normalized]
        if len(with_wording) == 1:
            return self.columns.index(with_wording[0])
        raise self._missing_column_error(column)

    def columns_under(self, heading: str) -> list[str]:
        """Return the column of that name, with the neighbours that share its repeated or merged heading."""
        wanted = normalize_text(heading)
        starts = [
            index for index, name in enumerate(self.columns) if normalize_text(self.headings.get(name, "")) == wanted
        ]
        if not starts or (heading in self.columns and self.columns.index(heading) not in starts):
            return [self.column_name(heading)]
        run = self.columns[self.columns.index(heading) if heading in self.columns else starts[0] :]
        return list(takewhile(lambda name: self.headings.get(name) == self.headings[run[0]], run))

    def _missing_column_error(self, column: str) -> NotFoundError:
        top_rows = [(number, list(map(normalize_text, cells))) for number, cells in self.rows[:_MAX_COLUMNS_LISTED]]
        if row := next((number for number, cells in top_rows if normalize_text(column) in cells[1:]), None):
            return NotFoundError(
                f"“{self.name}” has “{column}” in row {row}, not among its column names. Name the row that holds them.",
                argument="header_row",
            )
        if any(cells[0] == normalize_text(column) for _, cells in top_rows):
            return NotFoundError(
                f"“{self.name}” has “{column}” at the start of a row, not above a column. If it has one response in "
                "each column, have it read turned round. Otherwise, name the row of its column names.",
                argument="transposed",
            )
        similar = get_close_matches(column, self.columns, n=1)
        if not similar:
            similar = [name for name in self.columns if normalize_text(column) in normalize_text(name)]
        if similar:
            hint = f"Did you mean “{similar[0]}”?"
        else:
            hint = f"Its columns are {format_names(self.columns, _MAX_COLUMNS_LISTED)}."
        if len(self.sheets) > 1:
            hint += f" Or choose another of its sheets: {format_names(self.sheets)}."
        return NotFoundError(f"“{self.name}” has no column “{column}”. {hint}")

    def column_name(self, column: str) -> str:
        """Return the column's name as the file spells it."""
        return self.columns[self.position(column)]

    def values(self, column: str) -> list[str]:
        """Return the column's cells, one for each row."""
        position = self.position(column)
        return [cells[position] for _, cells in self.rows]

    def labelled_values(self, column: str) -> list[str]:
        """Return the column's cells, with each value replaced by its label where it has one."""
        labels = self.value_labels.get(self.column_name(column))
        values = self.values(column)
        return [labels.get(value, value) for value in values] if labels else values

    def describe_row(self, index: int) -> str:
        """Return the words that point a user to `rows[index]`, such as: Row 7 of “survey.csv”."""
        number, _ = self.rows[index]
        return f"Row {number} of “{self.name}”"


def starts_with_our_columns(header: Sequence[str]) -> bool:
    """Return whether the header starts like one of our own exports, blind sheets or audit lists."""
    return list(header[: len(OUR_FIRST_COLUMNS)]) == OUR_FIRST_COLUMNS


def has_our_wave_column(header: Sequence[str]) -> bool:
    """Return whether the header is that of one of our own files with a column of waves."""
    return list(header[: len(OUR_FIRST_COLUMNS) + 1]) == [*OUR_FIRST_COLUMNS, "wave"]


def is_our_export(header: Sequence[str]) -> bool:
    """Return whether the header is that of an export of responses that Survey Coder wrote."""
    return starts_with_our_columns(header) and {"status", "source", "coder"} <= set(header)


def export_code_positions(header: Sequence[str]) -> range:
    """Return the positions of the columns that hold the codes in one of our own exports."""
    first = len(OUR_FIRST_COLUMNS) + 1 if has_our_wave_column(header) else len(OUR_FIRST_COLUMNS)
    return range(first, header.index("status"))


def unique_names(names: Sequence[str]) -> list[str]:
    """Return the names with a number after each repeat, as in "text" and "text (2)"."""
    repeats: Counter[str] = Counter()
    unique: dict[str, None] = {}  # an ordered set
    for name in names:
        candidate = name
        while candidate in unique:
            repeats[name] += 1
            candidate = f"{name} ({repeats[name] + 1})"
        unique[candidate] = None
    return list(unique)
