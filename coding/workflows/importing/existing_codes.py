"""Reading the codes that a file comes with: names or numbers in one column or several, or indicator columns."""

import re
from collections.abc import Sequence
from itertools import chain, takewhile
from typing import NamedTuple

from coding.domain import limits
from coding.domain.codebook import Code, Codebook, code_key
from coding.domain.decisions import Source
from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANK_CELLS, NO_CELLS, NO_CODE, YES_CELLS, split_names
from coding.formats.table import Table, starts_with_our_columns
from coding.workflows.importing.columns import Columns

_R_MISSING = "NA"  # how R writes an empty cell
_CELL_EXCERPT_CHARACTERS = 40  # quoted in a message


class Coding(NamedTuple):
    """What a file says of one response's codes. Codes are given by their `code_key`."""

    given: frozenset[str]
    """The codes that apply."""
    judged: frozenset[str] | None = None
    """The codes that have a yes or a no. None stands for the whole codebook, apart from `unknown`."""
    unknown: frozenset[str] = frozenset()
    """The codes that one of our exports lists as having neither."""


class ExistingCodes(NamedTuple):
    """The codes that a file names, and how it codes each row."""

    codes: list[Code]
    codings: list[Coding | None]
    """One for each row. It is None where the row is not coded."""


def read_existing_codes(table: Table, columns: Columns, codebook: Codebook, notes: list[str]) -> ExistingCodes:
    """Return the codes that the file names and each row's coding, and add to `notes` what the user should know."""
    if columns.code_columns:
        existing = _read_indicator_columns(table, *columns.code_columns, codebook)
    else:
        existing = _NameColumnReader(table, columns.codes, codebook).read(notes)
    if not table.is_our_export:
        return existing
    if columns.codes and "unknown" in table.columns:
        existing = _apply_unknown_column(table, existing)
    return ExistingCodes(existing.codes, _keep_codings_by_people(table, existing.codings, notes))


class _NameColumnReader:
    """Reads columns whose cells hold the names or numbers of codes."""

    def __init__(self, table: Table, columns: Sequence[str], codebook: Codebook) -> None:
        self.table = table
        self.columns = columns
        self.codebook = codebook
        self.codes: dict[str, Code] = {}  # by key
        self.spellings: dict[str, dict[str, None]] = {}  # an ordered set for each key

    def read(self, notes: list[str]) -> ExistingCodes:
        if not self.columns:
            return ExistingCodes([], [None] * len(self.table.rows))
        value_labels = [self.table.value_labels.get(self.table.column_name(column), {}) for column in self.columns]
        rows = list(zip(*map(self.table.values, self.columns), strict=True))
        codings = {cells: self._read_row(cells, value_labels) for cells in dict.fromkeys(rows)}
        self._add_notes(rows, notes)
        return ExistingCodes(list(self.codes.values()), [codings[cells] for cells in rows])

    def _add_notes(self, rows: Sequence[Sequence[str]], notes: list[str]) -> None:
        missing_count = sum(cell.strip() == _R_MISSING for cell in chain.from_iterable(rows))
        if missing_count and not self.codebook.find(_R_MISSING):
            notes.append(
                f"“NA” in {format_count(missing_count, 'cell')} was read as not coded. If it is a code, add it to the "
                "codebook first."
            )
        for spellings in self.spellings.values():
            if len(spellings) > 1:
                notes.append(f"{format_names(spellings)} were read as one code.")
        bare_numbers = [code.name for key, code in self.codes.items() if key.isdigit() and not self.codebook.find(key)]
        if bare_numbers:
            notes.append(
                f"No code had these numbers, so they became codes: {format_names(bare_numbers)}. To name them, import "
                "a codebook with the columns number and name."
            )

    def _read_row(self, cells: Sequence[str], value_labels: Sequence[dict[str, str]]) -> Coding | None:
        row_codes: list[Code] = []
        for cell, labels in zip(map(str.strip, cells), value_labels, strict=True):
            if cell in labels:
                row_codes.append(self._code_from_label(cell, labels[cell]))
            else:
                row_codes += map(Code, self._split_cell(cell))
        given = {code_key(code.name): code for code in row_codes if normalize_text(code.name) != NO_CODE}
        for key, code in given.items():
            self.codes.setdefault(key, code)
            self.spellings.setdefault(key, {})[code.name] = None
        limits.check_codes(len(self.codes), f"Check that {format_names(self.columns)} holds codes, and not responses.")
        return Coding(frozenset(given)) if row_codes else None

    def _code_from_label(self, number: str, label: str) -> Code:
        """Return the code for a labelled value. A new code keeps the value as its number, unless another has it."""
        is_taken = self.codebook.numbered(number) or any(code.number == number for code in self.codes.values())
        return Code(" ".join(label.split()), number="" if is_taken or self.codebook.find(label) else number)

    def _split_cell(self, cell: str) -> list[str]:
        if known_name := self._look_up(cell):
            return [known_name]
        if cell == _R_MISSING:
            return []
        names = []
        for part in split_names(cell):
            names += self._split_at_commas(part)
        return names

    def _split_at_commas(self, text: str) -> list[str]:
        """Split at commas, and at spaces between numbers, but only text that cannot be one code's name."""
        if known_name := self._look_up(text):
            return [known_name]
        if re.fullmatch(r"\d+([, ]+\d+)+", text) and not code_key(text).isdigit():
            return [self._look_up(number) or number for number in re.findall(r"\d+", text)]
        known_names = [self._look_up(part) for part in text.split(",")]
        return list(filter(None, known_names)) if all(known_names) else [text]

    def _look_up(self, text: str) -> str | None:
        """Return a known code's name as the file spells it, or the name of the code with that number, or None."""
        if self.codebook.find(text):
            return " ".join(text.split())
        code = self.codebook.numbered(text)
        return code.name if code else None


def _apply_unknown_column(table: Table, existing: ExistingCodes) -> ExistingCodes:
    """Read the column in which our own export lists the codes that a response has neither a yes nor a no for."""
    cells = table.values("unknown")
    codes: dict[str, Code] = {}
    unknown_keys: dict[str, set[str]] = {}  # by cell
    for cell in dict.fromkeys(cells):
        for name in split_names(cell):
            if name != NO_CODE:
                codes[code_key(name)] = Code(name)
                unknown_keys.setdefault(cell, set()).add(code_key(name))
    codes |= {code_key(code.name): code for code in existing.codes}
    codings = [
        None if coding is None else Coding(coding.given, unknown=frozenset(unknown_keys.get(cell, ())))
        for coding, cell in zip(existing.codings, cells, strict=True)
    ]
    return ExistingCodes(list(codes.values()), codings)


def _keep_codings_by_people(table: Table, codings: list[Coding | None], notes: list[str]) -> list[Coding | None]:
    """Drop the codings that no person made. Otherwise a model would learn from, and be tested on, its own guesses."""
    automatic_sources = {source for source in Source if not source.by_person}
    by_people = [
        None if source in automatic_sources else coding
        for source, coding in zip(table.values("source"), codings, strict=True)
    ]
    dropped_count = by_people.count(None) - codings.count(None)
    if dropped_count:
        notes.append(
            f"The codes of {format_count(dropped_count, 'row')} were only suggested or copied, so they were left out. "
            "Where a person has checked a row, clear its cell under “source” and import again."
        )
    return by_people


def _read_indicator_columns(table: Table, first: str, last: str, codebook: Codebook) -> ExistingCodes:
    """Read a run of columns, one for each code, whose cells hold a yes, a no or nothing."""
    start, end = sorted([table.position(first), table.position(last)])
    limits.check_codes(end + 1 - start, "Check the first and last code column.")
    headings = table.columns[start : end + 1]
    names = _name_indicator_codes(table, headings, codebook)
    keys = [code_key(name) for name in names]
    duplicates = [heading for heading, key in zip(headings, keys, strict=True) if keys.count(key) > 1]
    if duplicates:
        raise InvalidInputError(
            f"The columns {format_names(duplicates)} name the same code. Rename or remove one of them."
        )

    # Many rows have the same pattern of cells, so each pattern is read once.
    patterns = [tuple(cells[start : end + 1]) for _, cells in table.rows]
    literal_codings: dict[tuple[str, ...], Coding] = {}
    for index, pattern in enumerate(patterns):
        if pattern not in literal_codings:
            marks = [_read_mark(table, index, heading, cell) for heading, cell in zip(headings, pattern, strict=True)]
            literal_codings[pattern] = Coding(
                given=frozenset(key for key, mark in zip(keys, marks, strict=True) if mark),
                judged=frozenset(key for key, mark in zip(keys, marks, strict=True) if mark is not None),
            )

    # If any cell says no, a blank is unknown. If cells only ever say yes, a blank in a row with a yes is a no.
    blank_is_unknown = table.is_our_export or any(each.given != each.judged for each in literal_codings.values())
    is_blind_sheet = NO_CODE in keys  # which has a column to mark when no code applies
    all_keys = frozenset(keys) - {NO_CODE}
    codings: dict[tuple[str, ...], Coding | None] = {}
    for pattern, (given, judged, _) in literal_codings.items():
        if not is_blind_sheet:
            codings[pattern] = Coding(given, judged if blank_is_unknown else all_keys) if judged else None
        elif NO_CODE in given and len(given) > 1:
            raise InvalidInputError(
                f"{table.describe_row(patterns.index(pattern))} has both a code and “{NO_CODE}”. Clear one."
            )
        else:
            codings[pattern] = Coding(given & all_keys, all_keys) if given else None
    codes = [Code(name) for name, key in zip(names, keys, strict=True) if key != NO_CODE]
    return ExistingCodes(codes, [codings[pattern] for pattern in patterns])


def _name_indicator_codes(table: Table, headings: list[str], codebook: Codebook) -> list[str]:
    """Return the name of each indicator column's code. In SPSS and Stata, it comes from the variable's label."""
    names = headings
    if starts_with_our_columns(table.columns):  # our own files mark a code that is named like another column
        names = [name.removesuffix(" (code)") for name in names]
    labels = [table.wordings.get(name, "") for name in names]
    if table.labelled_variables and all(labels) and len(set(map(normalize_text, labels))) == len(labels):
        labels = _remove_shared_question(labels)
        names = [name if codebook.find(name) else label for name, label in zip(names, labels, strict=True)]
    return [(codebook.find(name) or codebook.numbered(name) or Code(name)).name for name in names]


def _remove_shared_question(labels: list[str]) -> list[str]:
    """Remove the question that all the labels start with, as in "Mentions: Taxes" and "Mentions: Jobs"."""
    if len(labels) == 1:
        return labels
    shared_letters = takewhile(lambda letters: len(set(letters)) == 1, zip(*labels, strict=False))
    shared_start = labels[0][: len(list(shared_letters))]
    question = re.match(r".*(: | - |\? )", shared_start)
    return [label[question.end() :] for label in labels] if question else labels


def _read_mark(table: Table, row_index: int, column: str, cell: str) -> bool | None:
    """Return whether an indicator cell says yes, or None if it is blank.

    A value's label, such as Yes or No, counts before its number, which is often 1 or 2.
    """
    label = table.value_labels.get(column, {}).get(cell, cell)
    for value in (normalize_text(label), normalize_text(cell)):
        if value in YES_CELLS or value in NO_CELLS:
            return value in YES_CELLS
    if normalize_text(cell) in BLANK_CELLS:
        return None
    raise InvalidInputError(
        f"{table.describe_row(row_index)} has “{cell[:_CELL_EXCERPT_CHARACTERS]}” in the code column “{column}”, where "
        "1, 0, x or nothing belongs. Correct it, or check the first and last code column."
    )
