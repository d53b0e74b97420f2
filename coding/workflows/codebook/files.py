"""Codebooks as files and as typed text."""

from collections.abc import Sequence

from coding.domain.codebook import Code, Codebook, code_key
from coding.domain.errors import SurveyCoderError
from coding.domain.limits import check_codes
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANKS, MARKS, NO_CODE, ZEROS, join_names, split_names, unescape_formula
from coding.formats.dataset_writers import Variable
from coding.formats.reading import read_table


def read_codes_from_file(name: str, content: bytes) -> tuple[list[Code], list[str]]:
    """With notes on what had to be guessed or passed over."""
    table = read_table(name, content, wanted=["name", "definition"])
    check_codes(len(table.rows) // 2)  # before any work on each; some rows may be empty

    def first_of(*names: str) -> str | None:
        return next((column for name in names for column in table.columns if normalize_text(column) == name), None)

    def optional(*names: str) -> list[str]:
        column = first_of(*names)
        return (
            list(map(unescape_formula, table.values(column))) if column and column != named else [""] * len(table.rows)
        )

    named = first_of("name", "code name", "label", "code label", "code", "theme") or "name"
    columns = (
        list(map(unescape_formula, table.values(named))),
        optional("definition", "description"),
        optional("number", "code number", "value", "code"),
        optional("parent", "category"),
        optional("examples", "example"),
        optional("exclusive"),
    )
    codes = []
    for (row, _), name, definition, number, parent, examples, exclusive in zip(table.rows, *columns, strict=True):
        if definition.strip() and not name.strip():
            raise SurveyCoderError(f"Row {row} of “{table.name}” has a definition but no name. Give the code a name.")
        if normalize_text(exclusive) not in MARKS | ZEROS | BLANKS:
            raise SurveyCoderError(
                f"Row {row} of “{table.name}” has “{exclusive}” under “exclusive”. Put 1, 0 or nothing."
            )
        if row == table.rows[-1][0] and normalize_text(name) == "total" and not definition.strip():
            table.notes.append(f"Row {row} was taken for a total. If “{name}” is a code, give it a definition.")
        elif name.strip():
            codes.append(
                Code(
                    name,
                    definition,
                    0,
                    number,
                    parent,
                    tuple(split_names(examples)),
                    normalize_text(exclusive) in MARKS,
                )
            )
    return validate_codes(codes), table.notes


def read_codes_from_text(text: str) -> list[Code]:
    """One code a line, with any definition after a tab or an equals sign; one with spaces round it goes first."""
    codes = []
    for line in filter(None, map(str.strip, text.splitlines())):
        name, _, definition = line[1:].partition(next((mark for mark in ("\t", " = ") if mark in line), "="))
        codes.append(Code(line[0] + name, definition))
    return validate_codes(codes)


def codebook_variables(codebook: Codebook) -> list[Variable]:
    rows = [(c.name, c.definition, c.number, c.parent, examples_cell(c), int(c.exclusive)) for c in codebook]
    names = ("name", "definition", "number", "parent", "examples", "exclusive")
    return [Variable(name, [row[i] for row in rows]) for i, name in enumerate(names)]


def examples_cell(code: Code) -> str:
    return join_names(code.examples) if code.examples else ""


def validate_codes(codes: Sequence[Code]) -> list[Code]:
    """Tidied, if they can stand in one codebook."""
    check_codes(len(codes))
    codes = [_tidied(code) for code in codes]
    if not codes or not all(code.name for code in codes):
        raise SurveyCoderError("A code needs a name. Type at least one, and leave none empty.")
    names: dict[str, str] = {}
    numbers: dict[str, str] = {}
    for code in codes:
        key = code_key(code.name)
        if key == NO_CODE:
            raise SurveyCoderError(f"“{NO_CODE}” stands for “no code applies” in exports. Choose another name.")
        if key in names:
            raise SurveyCoderError(
                f"{format_names([names[key], code.name])} are the same code. Give each its own name."
            )
        names[key] = code.name
        if code.number and (first := numbers.setdefault(code_key(code.number), code.name)) != code.name:
            raise SurveyCoderError(
                f"{format_names([first, code.name])} both have the number {code.number}. Change one."
            )
    return codes


def _tidied(code: Code) -> Code:
    name, number, parent, *examples = (
        " ".join(text.split()) for text in (code.name, code.number, code.parent, *code.examples)
    )
    return Code(name, code.definition.strip(), code.id, number, parent, tuple(filter(None, examples)), code.exclusive)
