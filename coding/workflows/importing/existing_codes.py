"""The codes that a file comes with: names, numbers, slot columns or indicator columns."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from coding.domain import limits
from coding.domain.codebook import Code, Codebook, code_key
from coding.domain.decisions import Source
from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANKS, MARKS, NO_CODE, ZEROS, split_names
from coding.formats.table import Table
from coding.workflows.importing.columns import Columns


class Coding(NamedTuple):
    """Codes by their `code_key`."""

    given: frozenset[str]
    judged: frozenset[str] | None = None
    """None is the whole codebook."""


Found = tuple[list[Code], list[Coding | None]]


def existing_codes(table: Table, columns: Columns, codebook: Codebook, notes: list[str]) -> Found:
    """The codes that the file names, and each row's coding. What the user should know is added to `notes`."""
    if columns.code_columns:
        codes, codings = _indicators(table, *columns.code_columns, codebook)
    else:
        codes, codings = _Names(table, columns.codes, codebook).read(notes)
    if table.is_our_export and columns.codes and "unknown" in table.columns:
        codes, codings = _with_unknown(table, codes, codings, codebook)
    return codes, _people_only(table, codings, notes) if table.is_our_export else codings


class _Names:
    def __init__(self, table: Table, columns: Sequence[str], codebook: Codebook) -> None:
        self.table, self.columns, self.codebook = table, columns, codebook
        self.codes: dict[str, Code] = {}
        self.spellings: dict[str, dict[str, None]] = {}

    def read(self, notes: list[str]) -> Found:
        if not self.columns:
            return [], [None] * len(self.table.rows)
        labels = [self.table.value_labels.get(self.table.named(column), {}) for column in self.columns]
        rows = list(zip(*map(self.table.values, self.columns), strict=True))
        known = {cells: self._coding(cells, labels) for cells in dict.fromkeys(rows)}
        if (missing := sum(cell.strip() == "NA" for cells in rows for cell in cells)) and not self.codebook.find("NA"):
            notes.append(
                f"“NA” in {format_count(missing, 'cell')} was read as not coded. If it is a code, add it to the codebook "
                "first."
            )
        notes += [
            f"{format_names(forms)} were read as one code." for forms in self.spellings.values() if len(forms) > 1
        ]
        if nameless := [code.name for key, code in self.codes.items() if key.isdigit() and not self.codebook.find(key)]:
            notes.append(
                f"No code had these numbers, so they became codes: {format_names(nameless)}. To name them, import a "
                "codebook with the columns number and name."
            )
        return list(self.codes.values()), [known[cells] for cells in rows]

    def _coding(self, cells: Sequence[str], labels: Sequence[dict[str, str]]) -> Coding | None:
        found: list[Code] = []
        for cell, labelled in zip(map(str.strip, cells), labels, strict=True):
            found += [self._labelled(cell, labelled[cell])] if cell in labelled else map(Code, self._names(cell))
        given = {code_key(code.name): code for code in found if normalize_text(code.name) != NO_CODE}
        for key, code in given.items():
            self.codes.setdefault(key, code)
            self.spellings.setdefault(key, {})[code.name] = None
        limits.check_codes(len(self.codes), f"Check that {format_names(self.columns)} holds codes, and not responses.")
        return Coding(frozenset(given)) if found else None

    def _labelled(self, number: str, label: str) -> Code:
        taken = self.codebook.numbered(number) or any(code.number == number for code in self.codes.values())
        return Code(" ".join(label.split()), number="" if taken or self.codebook.find(label) else number)

    def _names(self, cell: str) -> list[str]:
        if known := self._known(cell):
            return [known]
        if cell == "NA":  # how R writes an empty cell
            return []
        return [name for part in split_names(cell) for name in self._parts(part)]

    def _parts(self, name: str) -> list[str]:
        """Commas, and spaces between numbers, separate only what cannot be one code's name."""
        if known := self._known(name):
            return [known]
        if re.fullmatch(r"\d+([, ]+\d+)+", name) and not code_key(name).isdigit():
            return [self._known(number) or number for number in re.findall(r"\d+", name)]
        parts = [self._known(part) for part in name.split(",")]
        return list(filter(None, parts)) if all(parts) else [name]

    def _known(self, name: str) -> str | None:
        """A name stays as it is spelt; a number becomes its code's name."""
        if self.codebook.find(name):
            return " ".join(name.split())
        return code.name if (code := self.codebook.numbered(name)) else None


def _with_unknown(table: Table, codes: list[Code], codings: list[Coding | None], codebook: Codebook) -> Found:
    """Our own export lists the codes that a response has neither a yes nor a no for."""
    cells = table.values("unknown")
    lists = {cell: [name for name in split_names(cell) if name != NO_CODE] for cell in dict.fromkeys(cells)}
    named = {code_key(name): Code(name) for names in lists.values() for name in names}
    named |= {code_key(code.name): code for code in codes}
    every = frozenset(named) | frozenset(map(code_key, codebook.names))
    judged = {cell: every - set(map(code_key, names)) for cell, names in lists.items() if names}
    partly = [coding and Coding(coding.given, judged.get(cell)) for coding, cell in zip(codings, cells, strict=True)]
    return list(named.values()), partly


def _people_only(table: Table, codings: list[Coding | None], notes: list[str]) -> list[Coding | None]:
    """Or a model would learn from, and be tested on, its own guesses."""
    not_by_person = {source for source in Source if not source.by_person}
    guessed = [source in not_by_person for source in table.values("source")]
    if count := sum(guess and coding is not None for guess, coding in zip(guessed, codings, strict=True)):
        notes.append(
            f"The codes of {format_count(count, 'row')} were only suggested or copied, so they were left out. Where a "
            "person has checked a row, clear its cell under “source” and import again."
        )
    return [None if guess else coding for guess, coding in zip(guessed, codings, strict=True)]


def _indicators(table: Table, first: str, last: str, codebook: Codebook) -> Found:
    start, end = sorted([table.position(first), table.position(last)])
    limits.check_codes(end + 1 - start, "Check the first and last code column.")
    headings = table.columns[start : end + 1]
    names = _code_names(table, headings, codebook)
    keys = [code_key(name) for name in names]
    if twins := [name for name, key in zip(headings, keys, strict=True) if keys.count(key) > 1]:
        raise SurveyCoderError(f"The columns {format_names(twins)} name the same code. Rename or remove one of them.")
    read = []
    known: dict[tuple[str, ...], Coding] = {}
    for index, (_, cells) in enumerate(table.rows):
        if (run := tuple(cells[start : end + 1])) not in known:
            marks = [_mark(table, index, heading, cell) for heading, cell in zip(headings, run, strict=True)]
            known[run] = Coding(
                frozenset(key for key, mark in zip(keys, marks, strict=True) if mark),
                frozenset(key for key, mark in zip(keys, marks, strict=True) if mark is not None),
            )
        read.append(run)
    # Where zeros are written out, a blank is unknown; where only marks are, it is a no beside a mark.
    with_zeros = table.is_our_export or any(given != judged for given, judged in known.values())
    every = frozenset(keys) - {NO_CODE}
    codings: dict[tuple[str, ...], Coding | None] = {}
    for run, (given, judged) in known.items():
        if NO_CODE not in keys:
            codings[run] = Coding(given, judged if with_zeros else every) if judged else None
        elif NO_CODE in given and len(given) > 1:  # a column of a blind sheet, not a code
            raise SurveyCoderError(f"{table.row_named(read.index(run))} has both a code and “{NO_CODE}”. Clear one.")
        else:
            codings[run] = Coding(given & every, every) if given else None
    return [Code(name) for name, key in zip(names, keys, strict=True) if key != NO_CODE], [codings[run] for run in read]


def _code_names(table: Table, headings: list[str], codebook: Codebook) -> list[str]:
    """In SPSS and Stata a code's name is its variable's label, less the question that all the labels start with."""
    if table.columns[:3] == ["id", "question", "text"]:  # ours, which marks a code that is named like another column
        headings = [heading.removesuffix(" (code)") for heading in headings]
    labels = [table.wordings.get(heading, "") for heading in headings]
    if table.labelled_variables and all(labels) and len(set(map(normalize_text, labels))) == len(labels):
        alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*labels, strict=False))
        shared = re.match(r".*(: | - |\? )", labels[0][: len(list(alike))]) if len(labels) > 1 else None
        labels = [label[shared.end() :] if shared else label for label in labels]
        headings = [name if codebook.find(name) else label for name, label in zip(headings, labels, strict=True)]
    return [(codebook.find(name) or codebook.numbered(name) or Code(name)).name for name in headings]


def _mark(table: Table, index: int, column: str, cell: str) -> bool | None:
    """A label such as Yes or No counts before its number, which is often 1 or 2."""
    for value in (normalize_text(table.value_labels.get(column, {}).get(cell, cell)), normalize_text(cell)):
        if value in MARKS or value in ZEROS:
            return value in MARKS
    if normalize_text(cell) in BLANKS:
        return None
    raise SurveyCoderError(
        f"{table.row_named(index)} has “{cell[:40]}” in the code column “{column}”, where 1, 0, x or nothing belongs. "
        "Correct it, or check the first and last code column."
    )
