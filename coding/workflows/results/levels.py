"""A variable's values as the columns of a table: which row has which, in bands if need be, and in a sensible order."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from coding.domain.errors import InvalidInputError
from coding.domain.phrases import unused_name
from coding.domain.tokens import normalize_text
from coding.formats.numbers import NUMBER, read_numbers
from coding.stats.sampling.intervals import Floats, Numbers
from coding.store.respondents.arrangements import Arrangement

MISSING = "(missing)"
"""The value of a variable that a response leaves empty."""

_MAX_UNBANDED_NUMBERS = 30
_QUINTILES = (0.2, 0.4, 0.6, 0.8)  # the edges of five bands of about equal size
_MAX_NAME_CHARACTERS = 120
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
_DAY_AND_MONTH_IN_FIGURES = re.compile(r"\d\d?[./-]\d\d?[./-]\d\d")
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: month for month, name in enumerate(_MONTH_NAMES.split()) for length in (3, 4, None)}
_SEASONS = {"winter": 0, "spring": 3, "summer": 6, "autumn": 9, "fall": 9}


class Levels(NamedTuple):
    """The distinct values of a variable, and which of them each response has."""

    names: list[str]
    of_row: Numbers
    """Each response's position in `names`."""

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Levels":
        """Return the levels in order of first appearance. An empty cell is `MISSING`."""
        positions: dict[str, int] = {}
        of_cell = {cell: positions.setdefault(cell.strip() or MISSING, len(positions)) for cell in dict.fromkeys(cells)}
        return cls(list(positions), np.fromiter(map(of_cell.__getitem__, cells), dtype=np.intp))

    def crossed_with(self, other: "Levels") -> "Levels":
        """Return the combinations of two variables that occur, such as "France × women"."""
        pairs, of_row = np.unique(self.of_row * len(other.names) + other.of_row, return_inverse=True)
        names = (divmod(pair, len(other.names)) for pair in pairs.tolist())
        return Levels([f"{self.names[first]} × {other.names[second]}" for first, second in names], of_row)


def arrange(levels: Levels, arrangement: Arrangement, *, is_time: bool) -> Levels:
    """Band and order a variable's levels for display, as the user has set them or else as suits them."""
    present = [name for name in levels.names if name != MISSING]
    numbers = read_numbers(present)
    if arrangement.cuts and numbers is None:
        example = next((name for name in present if read_numbers([name]) is None), present[0])[:_MAX_NAME_CHARACTERS]
        raise InvalidInputError(f"Bands need numbers, and the variable has the value “{example}”. Clear its bands.")
    if numbers and (arrangement.cuts or (not is_time and len(levels.names) > _MAX_UNBANDED_NUMBERS)):
        return _cut_into_bands(levels, numbers.values, arrangement.cuts)
    ordered = _in_order_of_time(present) or (_order_waves(present) if is_time else _in_natural_order(present))
    chosen = {normalize_text(name): position for position, name in enumerate(arrangement.levels)}
    ordered = sorted(ordered, key=lambda name: chosen.get(normalize_text(name), math.inf))
    ordered += [MISSING] * (MISSING in levels.names)
    position_of = {name: position for position, name in enumerate(ordered)}
    new_positions = np.array([position_of[name] for name in levels.names], dtype=np.intp)
    return Levels(_shorten(ordered), new_positions[levels.of_row])


def _shorten(names: list[str]) -> list[str]:
    shortened: list[str] = []
    for name in names:
        is_long = len(name) > _MAX_NAME_CHARACTERS
        shortened.append(unused_name(f"{name[:_MAX_NAME_CHARACTERS]}…", shortened) if is_long else name)
    return shortened


def _in_natural_order(names: list[str]) -> list[str]:
    """Sort the names that start with a number by it, and put the others after them, with "W2" before "W10"."""
    starts = {name: number[0] for name in names if (number := NUMBER.match(name.lstrip("$€£")))}
    numbers = read_numbers(starts.values())
    values = {name: numbers.values[start] for name, start in starts.items()} if numbers else {}

    def padded(name: str) -> list[str]:
        return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]

    return sorted(names, key=lambda name: (values.get(name, math.inf), padded(name)))


def _order_waves(names: list[str]) -> list[str]:
    """Sort waves such as "Q3 2025" by year and number. Others stay as imported, and so do dates like 01/02/26."""
    if any(map(_DAY_AND_MONTH_IN_FIGURES.match, names)) or not all(re.search(r"\d", name) for name in names):
        return names
    return sorted(_in_natural_order(names), key=_year_of)


def _year_of(name: str) -> int:
    year = _YEAR.search(name)
    return int(year[0]) if year else 0


def _in_order_of_time(names: list[str]) -> list[str]:
    """Return names that all hold an English month or season in the order of time, and otherwise an empty list."""
    periods = _MONTHS | _SEASONS
    months = {}
    for name in names:
        found = [periods[word] for word in re.findall(r"[a-z]+", name.casefold()) if word in periods]
        if not found:
            return []
        months[name] = found[0]
    first_month = 0
    if not any(map(_year_of, names)):  # then the study began after the longest gap, which may be in any month
        distinct = sorted(set(months.values()))
        gaps = [(month - distinct[position - 1]) % 12 for position, month in enumerate(distinct)]
        first_month = distinct[gaps.index(max(gaps))] if gaps else 0
    return sorted(_in_natural_order(names), key=lambda name: (_year_of(name), (months[name] - first_month) % 12))


def format_number(number: float) -> str:
    """Return a number in full, without an exponent or trailing zeros."""
    return np.format_float_positional(number, trim="-")


def _cut_into_bands(levels: Levels, values: Mapping[str, float], cuts: Sequence[float]) -> Levels:
    """Return bands that begin at the cuts or, without any, five bands of about equal size."""
    numbers: Floats = np.array([values.get(name, np.nan) for name in levels.names])
    if cuts:
        bands = np.searchsorted(cuts, numbers, side="right")
    else:
        bands = np.searchsorted(np.nanquantile(numbers[levels.of_row], _QUINTILES, method="lower"), numbers)
    bands[np.isnan(numbers)] = len(cuts or _QUINTILES) + 1
    distinct, positions = np.unique(bands, return_inverse=True)
    names = [_name_band(band, numbers[bands == band], cuts) for band in distinct]
    return Levels(names, positions[levels.of_row])


def _name_band(band: int, members: Floats, cuts: Sequence[float]) -> str:
    if np.isnan(members).all():
        return MISSING
    if not cuts:
        return " to ".join(dict.fromkeys([format_number(members.min()), format_number(members.max())]))
    if band == 0:
        return f"under {format_number(cuts[0])}"
    start = format_number(cuts[band - 1])
    return f"{start} or more" if band == len(cuts) else f"{start} to under {format_number(cuts[band])}"
