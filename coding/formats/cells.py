"""How text and lists of codes are written into spreadsheet cells, and read back."""

import csv
import re
from collections.abc import Sequence
from datetime import datetime, time

NO_CODE = "(no code)"
"""In a column of code names, says that the response was read and no code applies. An empty cell means not read yet."""


class MergedBlank(str):
    """An empty cell of a workbook that is merged with the cell on its left."""


_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def count_filled(cells: Sequence[str]) -> int:
    """Count the cells that hold more than spaces."""
    return sum(1 for cell in cells if cell.strip())


def fill_blanks(cells: Sequence[str]) -> list[str]:
    """Give each blank cell the value before it, as if they had been merged."""
    filled: list[str] = []
    for cell in cells:
        filled.append(cell if cell.strip() or not filled else filled[-1])
    return filled


def as_text(cell: object) -> str:
    """Return a typed cell as a person would write it: 7 rather than 7.0, and a date without its midnight."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:  # NaN and NaT differ from themselves
        return ""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if not text or text[0].isalnum():  # most cells, which need no regular expression
        return text
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return "'" + text
    return text


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that `escape_formula` added, and leave any other."""
    return text[1:] if text.startswith("'") and escape_formula(text[1:]) == text else text


def join_names(names: Sequence[str]) -> str:
    """Join code names into one cell, separated by semicolons. An empty list becomes `NO_CODE`."""
    quoted = ['"' + name.replace('"', '""') + '"' if ";" in name or name.startswith('"') else name for name in names]
    return "; ".join(quoted) or NO_CODE


def split_names(cell: str) -> list[str]:
    """Split a cell into code names at its semicolons, except those within quotation marks."""
    try:
        names = next(csv.reader([" ".join(cell.split())], delimiter=";", skipinitialspace=True, strict=True), [])
    except csv.Error:
        names = cell.split(";")
    return [" ".join(name.split()) for name in names if name.strip()]
