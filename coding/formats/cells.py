"""How text and lists of codes are written into spreadsheet cells, and read back."""

import csv
import re
from collections.abc import Sequence
from datetime import datetime, time
from string import ascii_lowercase

from coding.domain.tokens import normalize_text

NO_CODE = "(no code)"
"""In a column of code names, says that the response was read and no code applies. An empty cell means not read yet."""

TICKS = {"✓", "✔", "✔\ufe0f", "✅", "☑", "☑\ufe0f", "√", "🗸"}
CROSSES = {"✗", "✘", "✕", "✖", "✖\ufe0f", "❌", "×", "☒"}
"""They mean yes by themselves, and no beside ticks."""
YES_CELLS = {
    *("1", "1.0", "1,0", "1.00", "1,00", "x", "y", "checked", "mentioned", "selected", "quoted", "genannt"),
    *("yes", "ja", "oui", "sí", "si", "sì", "sim", "tak", "ano", "kyllä", "igen", "evet", "да", "是", "はい"),
    # How Excel spells TRUE in its common languages.
    *("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "pravda", "sant", "sand", "sann"),
    *("tosi", "igaz", "doğru", "истина"),
    *TICKS,
    *CROSSES,
}
"""The normalized cells that mean yes in an indicator column."""
NO_CELLS = {
    *("0", "0.0", "0,0", "0.00", "0,00", "n", "unchecked", "not mentioned", "not selected", "not quoted", "☐"),
    *("no", "nein", "non", "não", "nee", "nej", "nei", "nie", "ne", "ei", "nem", "hayır", "нет", "否", "いいえ"),
    *("false", "falsch", "faux", "falso", "onwaar", "fałsz", "nepravda", "falskt", "falsk", "usann", "epätosi"),
    *("hamis", "yanliş", "yanlış", "ложь", "nicht genannt"),
}
"""The normalized cells that mean no in an indicator column."""
MISSING_CELLS = {
    *("", "na", "<na>", "nan", "null", "-", "–", "—"),
    *("#n/a", "#null!", "#nv", "#n/d", "#n/b", "#nul!", "#¡nulo!", "#value!", "#ref!", "#name?", "#div/0!"),  # Excel
    *(".", *(f".{letter}" for letter in ascii_lowercase)),  # SPSS and Stata
}
"""The normalized cells that programs and people write for nothing. In a column of responses they are text."""
BLANK_CELLS = MISSING_CELLS | {"n/a"}
"""The normalized cells that mean missing in a column of numbers or marks. Among names, N/A can be a code."""
_MARKS = YES_CELLS | NO_CELLS | BLANK_CELLS

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def is_mark(cell: str) -> bool:
    """Return whether a cell could stand in an indicator column: it says yes, no or nothing."""
    return normalize_text(cell) in _MARKS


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
