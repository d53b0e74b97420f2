"""Reading columns whose cells hold the names or numbers of codes."""

import re
from collections.abc import Mapping, Sequence

from coding.domain import limits
from coding.domain.codebook import Code, Codebook, code_key, plain_key
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text
from coding.formats.cells import NO_CODE
from coding.formats.table import Table
from coding.workflows.importing.codes.code_cells import CellSplitter
from coding.workflows.importing.codes.codings import Coding, ExistingCodes

_EXAMPLES = 3  # in a note
_BARE_NUMBER = re.compile(r"-?\d[\d./-]*")


class NameColumnReader:
    """Reads the codes that one or several columns name."""

    def __init__(self, table: Table, columns: Sequence[str], codebook: Codebook, recode: Mapping[str, str]) -> None:
        self._codebook = codebook
        self._recode = recode
        self._remedy = f"Check that {format_names(columns)} holds codes, and not responses."
        self._rows = list(zip(*map(table.values, columns), strict=True))
        own_labels = [table.value_labels.get(column, {}) for column in columns]
        shared_labels = {cell: label for labels in reversed(own_labels) for cell, label in labels.items()}
        self._value_labels = [shared_labels | labels for labels in own_labels]  # often only the first column has them
        cells = dict.fromkeys(cell.strip() for row in dict.fromkeys(self._rows) for cell in row)
        self._splitter = CellSplitter(cells, codebook, recode, self._remedy)
        self._recoded_keys = set(map(plain_key, recode))
        self._codes: dict[str, Code] = {}  # by `plain_key`, or by `code_key` if the codebook has the code
        self._spellings: dict[str, dict[str, None]] = {}  # an ordered set for each code's name

    def read(self, notes: list[str]) -> ExistingCodes:
        """Return the codes and each row's coding, and add to `notes` whatever was guessed."""
        codings = {cells: self._read_row(cells) for cells in dict.fromkeys(self._rows)}
        self._add_notes(notes)
        return ExistingCodes(list(self._codes.values()), [codings[cells] for cells in self._rows])

    def _read_row(self, cells: Sequence[str]) -> Coding | None:
        row_codes: list[Code] = []
        for cell, labels in zip(map(str.strip, cells), self._value_labels, strict=True):
            if cell in labels and plain_key(cell) not in self._recoded_keys:
                row_codes += self._codes_from_label(cell, labels[cell])
                continue
            for name in self._splitter.names_in(cell):
                row_codes += self._codes_from_label(name, labels[name]) if name in labels else [Code(name)]
        given = [self._register(code) for code in row_codes if normalize_text(code.name) != NO_CODE]
        limits.check_codes(len(self._codes), self._remedy)
        return Coding(frozenset(code_key(code.name) for code in given)) if row_codes else None

    def _register(self, code: Code) -> Code:
        """Return the code under the name that the codebook has for it or, if it is new, under its first spelling."""
        known = self._codebook.find(code.name)
        key = code_key(known.name) if known else plain_key(code.name)
        registered = self._codes.setdefault(key, Code(known.name) if known else code)
        self._spellings.setdefault(registered.name, {})[code.name] = None
        return registered

    def _codes_from_label(self, number: str, label: str) -> list[Code]:
        """Return the code for a labelled value. A new code keeps the value as its number, unless another has it."""
        if plain_key(label) in self._recoded_keys:
            return list(map(Code, self._splitter.recode(label)))
        numbered = self._codebook.numbered(number)
        if numbered and label.endswith(f" ({number})") and not self._codebook.find(label):  # it shares its label
            return [Code(numbered.name)]
        is_taken = numbered or any(code.number == number for code in self._codes.values())
        return [Code(" ".join(label.split()), number="" if is_taken else number)]

    def _add_notes(self, notes: list[str]) -> None:
        splitter = self._splitter
        new_names = [code.name for code in self._codes.values() if not self._codebook.find(code.name)]
        if splitter.missing_marks:
            notes.append(
                f"{format_names(sorted(splitter.missing_marks))} was read as not coded. If it is a code, add it to the "
                "codebook first."
            )
        notes += [f"{format_names(each)} were read as one code." for each in self._spellings.values() if len(each) > 1]
        if splitter.split_by_guess:
            notes.append(
                f"Cells such as {format_names(splitter.split_by_guess, _EXAMPLES)} were read as several codes. If one "
                "is a single code, add it to the codebook first."
            )
        if splitter.like_decimals:
            notes.append(
                f"{format_names(splitter.like_decimals)} was read as two codes. If it is one number with a decimal "
                "comma, recode it as that number with a point."
            )
        if doubtful := list(filter(splitter.may_be_several, new_names)):
            notes.append(
                f"Each of these became one code, but may be several: {format_names(doubtful)}. If so, recode it."
            )
        if bare_numbers := list(filter(_BARE_NUMBER.fullmatch, new_names)):
            notes.append(
                f"No code had these numbers, so they became codes: {format_names(bare_numbers)}. To name them, import "
                "a codebook with the columns number and name."
            )
        if unused := [value for value in self._recode if plain_key(value) not in splitter.recoded]:
            notes.append(f"The columns of codes have no value {format_names(unused)} to recode.")
