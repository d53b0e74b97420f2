"""How text and lists of codes are written into spreadsheet cells, and read back."""

import csv
import re
from collections.abc import Sequence
from datetime import datetime, time

NO_CODE = "(no code)"
"""In a column of names: read, and no code applies. An empty cell means not read yet."""

MARKS = {"1", "1.0", "1,0", "1.00", "1,00", "x", "yes", "y", "true", "✓", "checked", "mentioned", "selected"}
ZEROS = {"0", "0.0", "0,0", "0.00", "0,00", "no", "n", "false", "unchecked", "not mentioned", "not selected"}
BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "#null!", "."}
"""Folded, in a column of numbers or marks. In a column of responses they are text."""

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"-(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def as_text(cell: object) -> str:
    """A typed cell, as a person would say it."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)


def escape_formula(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    return (
        "'" + text if not text[:1].isalnum() and text and _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
    )


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and escape_formula(text[1:]) == text else text


def join_names(names: Sequence[str]) -> str:
    quoted = ['"' + name.replace('"', '""') + '"' if ";" in name or name.startswith('"') else name for name in names]
    return "; ".join(quoted) or NO_CODE


def split_names(cell: str) -> list[str]:
    try:
        names = next(csv.reader([" ".join(cell.split())], delimiter=";", skipinitialspace=True, strict=True), [])
    except csv.Error:
        names = cell.split(";")
    return [" ".join(name.split()) for name in names if name.strip()]
