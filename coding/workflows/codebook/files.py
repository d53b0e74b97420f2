"""Reading, checking and writing codebooks as files and as typed text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import IO

from coding.domain.codebook import Code, Codebook, code_key
from coding.domain.errors import InvalidInputError, NotReadyError
from coding.domain.limits import check_codes
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text
from coding.formats import refi_qda
from coding.formats.cells import NO_CODE, fill_blanks, join_names, split_names, unescape_formula
from coding.formats.marks import BLANK_CELLS, NO_CELLS, YES_CELLS
from coding.formats.reading import read_table
from coding.formats.table import Reading, Table
from coding.formats.writers.datasets import write_dataset
from coding.formats.writers.variables import Variable
from coding.workflows.codebook.exchange import from_qda_codes, to_qda_codes

# The headings that each field of a code may have in a file, in order of preference.
_NAME_HEADINGS = (
    "name",
    "code name",
    "label",
    "code label",
    "subcode",
    "sub-code",
    "subtheme",
    "code",
    "codes",
    "theme",
)
_OPTIONAL_HEADINGS = {
    "definition": ("definition", "description", "code definition", "code description", "meaning"),
    "number": ("number", "code number", "value", "code"),
    "parent": ("parent", "parent code", "category", "main category", "theme", "group", "net"),
    "examples": ("examples", "example", "example quote", "example quotes"),
    "exclusive": ("exclusive",),
}
_LOOSE_NUMBER_HEADINGS = ("no", "nr", "num", "#", "code no", "code #", "code id", "id")  # only above distinct numbers
_CODE_NUMBER = re.compile(r"-?\d[\d.]*[a-z]?")


def read_codes_from_file(
    name: str, content: bytes, present: Codebook = Codebook(), reading: Reading = Reading()
) -> tuple[list[Code], list[str]]:
    """Return the codes in the file with this name and content, and notes on what was guessed or passed over."""
    if name.lower().endswith((refi_qda.CODEBOOK_SUFFIX, refi_qda.PROJECT_SUFFIX)):
        return validate_codes(from_qda_codes(refi_qda.read_codes(name, content), present)), []
    table = read_table(name, content, reading, expected_columns=["name", "definition", "code", "description"])
    check_codes(len(table.rows) // 2)  # refuses a huge file before any work on its rows, some of which may be empty
    columns = _read_columns(table)
    codes = []
    for position, (row, _) in enumerate(table.rows):
        cells = {field: values[position] for field, values in columns.items()}
        code = _code_from_cells(cells, place=f"Row {row} of “{table.name}”")
        is_last_row = row == table.rows[-1][0]
        if is_last_row and normalize_text(code.name) == "total" and not code.definition.strip():
            table.notes.append(f"Row {row} was taken for a total. If “{code.name}” is a code, give it a definition.")
        elif code.name.strip():
            codes.append(code)
    return validate_codes(codes), table.notes


def _read_columns(table: Table) -> dict[str, list[str]]:
    """Return the cells of each field of a code, and note the columns that are not read. A missing field is empty."""
    sources = _find_sources(table)
    if unread := [column for column in table.columns if column not in sources.values()]:
        table.notes.append(
            f"These columns were not read: {format_names(unread)}. A codebook's columns are name, "
            f"{', '.join(_OPTIONAL_HEADINGS)}."
        )
    columns = {field: [""] * len(table.rows) for field in _OPTIONAL_HEADINGS}
    columns |= {field: list(map(unescape_formula, table.values(column))) for field, column in sources.items()}
    category = sources.get("parent", "parent")
    if normalize_text(category) != "parent" and table.position(category) < table.position(sources["name"]):
        columns["parent"] = _fill_categories_down(columns["parent"], table.notes)
    return columns


def _find_sources(table: Table) -> dict[str, str]:
    """Return the column of each field that the table has."""

    def holds_numbers(column: str) -> bool:
        cells = list(filter(None, map(str.strip, table.values(column))))
        return all(map(_CODE_NUMBER.fullmatch, cells)) and len(set(cells)) == len(cells)

    of_numbers = [column for column in table.columns if holds_numbers(column)]
    name = _find_column(table, _NAME_HEADINGS, taken=of_numbers) or _find_column(table, _NAME_HEADINGS)
    sources = {"name": name or table.column_name("name")}
    if normalize_text(sources["name"]).startswith("sub") and (code := _find_column(table, ["code"], taken=of_numbers)):
        sources["parent"] = code
    of_words = [column for column in table.columns if column not in of_numbers]
    for field, headings in _OPTIONAL_HEADINGS.items():
        column = _find_column(table, headings, taken=sources.values())
        if field == "number" and not column:
            column = _find_column(table, _LOOSE_NUMBER_HEADINGS, taken=of_words)
        if column:
            sources.setdefault(field, column)
    return sources


def _fill_categories_down(cells: list[str], notes: list[str]) -> list[str]:
    """Give each code the category above it, in a sheet that names each category only once, beside its first code."""
    named = [cell for cell in cells if cell.strip()]
    if not cells[0].strip() or len(set(named)) < len(named) or len(named) == len(cells):
        return cells
    notes.append("Each category is named only once, so the codes below it were put into it.")
    return fill_blanks(cells)


def _find_column(table: Table, headings: Sequence[str], taken: Collection[str] = ()) -> str | None:
    for heading in headings:
        for column in table.columns:
            if column not in taken and normalize_text(column).replace("_", " ").rstrip(".:") == heading:
                return column
    return None


def _code_from_cells(cells: dict[str, str], place: str) -> Code:
    if cells["definition"].strip() and not cells["name"].strip():
        raise InvalidInputError(f"{place} has a definition but no name. Give the code a name.")
    exclusive = normalize_text(cells["exclusive"])
    if exclusive not in YES_CELLS | NO_CELLS | BLANK_CELLS:
        raise InvalidInputError(f"{place} has “{cells['exclusive']}” under “exclusive”. Put 1, 0 or nothing.")
    return Code(
        name=cells["name"],
        definition=cells["definition"],
        number=cells["number"],
        parent=cells["parent"],
        examples=tuple(split_names(cells["examples"])),
        exclusive=exclusive in YES_CELLS,
    )


def read_codes_from_text(text: str) -> list[Code]:
    """Return the codes in typed text, which has one code a line.

    A definition follows a tab, or else an equals sign with spaces round it, or else any equals sign.
    """
    codes = []
    for line in filter(None, map(str.strip, text.splitlines())):
        separator = next((mark for mark in ("\t", " = ") if mark in line), "=")
        # The first character always belongs to the name, even if it is an equals sign.
        rest_of_name, _, definition = line[1:].partition(separator)
        codes.append(Code(line[0] + rest_of_name, definition))
    return validate_codes(codes)


def write_codebook(out: IO[bytes], suffix: str, codebook: Codebook) -> None:
    """Write the codebook as a table in the format that `suffix` names, or as REFI-QDA."""
    if suffix.lower() != refi_qda.CODEBOOK_SUFFIX:
        write_dataset(out, suffix, codebook_variables(codebook))
    elif codebook:
        refi_qda.write_codebook(out, to_qda_codes(codebook)[0])
    else:
        raise NotReadyError("A REFI-QDA codebook cannot be empty. Add a code first.")


def codebook_variables(codebook: Codebook) -> list[Variable]:
    """Return the codebook as the columns of a file that `read_codes_from_file` reads back."""
    return [
        Variable("name", [code.name for code in codebook]),
        Variable("definition", [code.definition for code in codebook]),
        Variable("number", [code.number for code in codebook]),
        Variable("parent", [code.parent for code in codebook]),
        Variable("examples", [examples_cell(code) for code in codebook]),
        Variable("exclusive", [int(code.exclusive) for code in codebook]),
    ]


def examples_cell(code: Code) -> str:
    """Return the code's examples as the text of one cell."""
    return join_names(code.examples) if code.examples else ""


def validate_codes(codes: Sequence[Code]) -> list[Code]:
    """Return the codes with tidy spacing, or raise an error if they cannot stand together in one codebook."""
    check_codes(len(codes))
    tidied = [_tidy_code(code) for code in codes]
    if not tidied or not all(code.name for code in tidied):
        raise InvalidInputError("A code needs a name. Type at least one, and leave none empty.")
    name_by_key: dict[str, str] = {}
    name_by_number: dict[str, str] = {}
    for code in tidied:
        key = code_key(code.name)
        if key == NO_CODE:
            raise InvalidInputError(f"“{NO_CODE}” stands for “no code applies” in exports. Choose another name.")
        if key in name_by_key:
            both = format_names([name_by_key[key], code.name])
            raise InvalidInputError(f"{both} are the same code. Give each its own name.")
        name_by_key[key] = code.name
        if code.number:
            first_name = name_by_number.setdefault(code_key(code.number), code.name)
            if first_name != code.name:
                both = format_names([first_name, code.name])
                raise InvalidInputError(f"{both} both have the number {code.number}. Change one.")
    return tidied


def _tidy_code(code: Code) -> Code:
    return replace(
        code,
        name=_collapse_spaces(code.name),
        definition=code.definition.strip(),
        number=_collapse_spaces(code.number),
        parent=_collapse_spaces(code.parent),
        examples=tuple(filter(None, map(_collapse_spaces, code.examples))),
    )


def _collapse_spaces(text: str) -> str:
    return " ".join(text.split())
