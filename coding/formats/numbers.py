"""Reading the numbers of a column. All its cells are read one way: with a decimal point, or with a decimal comma."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from coding.domain.tokens import normalize_text
from coding.formats.marks import BLANK_CELLS

NUMBER = re.compile(r"[-+−]?(\d+([.,'’ \xa0\u202f]\d+)*\.?|[.,]\d+)([eE][-+]?\d{1,3})?( ?%)?")
"""Whatever may be a number in some country's way of writing."""

PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]+)?(e[-+]?[0-9]+)?")
"""A number as a program writes it: with a decimal point, and no zero in front."""

_SPACING = re.compile(r"(?<=\d)['’ \xa0\u202f](?=\d{3}(\D|$))")  # between thousands, it is never ambiguous
_THOUSANDS = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),  # in India, groups have two digits
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_LARGE = 100  # beside a number this large, 1,204 is taken for over a thousand


class Numbers(NamedTuple):
    """The numbers of a column."""

    values: dict[str, float]
    """The number in each cell that is not blank."""
    doubtful: str = ""
    """A cell that can be read in two ways, if the column does not settle which."""


def read_numbers(cells: Iterable[str]) -> Numbers | None:
    """Read a column's cells as numbers, or return None if one that is not blank is no number.

    A cell such as `1.250` can be read in two ways. The other cells decide: `980,5` shows that the point separates
    thousands, and `0.8` that it does not.
    """
    texts = {}
    for cell in dict.fromkeys(cells):
        if NUMBER.fullmatch(cell.strip()):
            texts[cell] = _SPACING.sub("", cell.strip()).replace("−", "-")
        elif normalize_text(cell) not in BLANK_CELLS:
            return None
    ambiguous = [cell for cell, text in texts.items() if _AMBIGUOUS.fullmatch(text)]
    readings = [reading for separator in _THOUSANDS if (reading := _read_all(texts, separator)) is not None]
    as_decimals = _read_all(texts, thousands="")
    if not readings:  # points and commas are mixed, as in a column that was edited by hand
        return None if as_decimals is None else Numbers(as_decimals)
    as_thousands = next((reading for reading in readings if reading != as_decimals), None)
    if not ambiguous or as_thousands is None:
        return Numbers(readings[0])

    others = [abs(as_thousands[cell]) for cell in texts.keys() - set(ambiguous)]
    has_large = max(others, default=0) >= _LARGE
    if as_decimals is None:
        return Numbers(as_thousands)
    if len(readings) == 1:
        return Numbers(as_thousands, doubtful="" if has_large else ambiguous[0])
    # A program that writes 980 without decimals would not end a decimal number in a zero.
    has_final_zero = any(texts[cell].endswith("0") for cell in ambiguous)
    if not has_large:
        return Numbers(as_decimals, doubtful=ambiguous[0] if has_final_zero and max(others, default=0) >= 10 else "")
    return Numbers(as_thousands, doubtful="" if has_final_zero else ambiguous[0])


def _read_all(texts: dict[str, str], thousands: str) -> dict[str, float] | None:
    """Read each text with that separator of thousands, or with none. Return None if one cannot be read that way."""
    values = {}
    for cell, text in texts.items():
        digits = text.rstrip("% ")
        if thousands and thousands in digits:
            if not _THOUSANDS[thousands].fullmatch(digits):
                return None
            digits = digits.replace(thousands, "")
        try:
            values[cell] = float(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)
        except ValueError:
            return None
    return values
