"""Reading respondents' ids, weights and other variables from a table."""

import math
import re
from collections.abc import Sequence

from coding.domain.errors import InvalidInputError
from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANK_CELLS
from coding.formats.table import Table

_COMMA_BEFORE_THREE_DIGITS = re.compile(r"\s*[1-9]\d{0,2},\d{3}\s*")
_LARGE_WEIGHT = 100  # beside a weight this large, 1,204 may well be over a thousand


def read_ids(table: Table, column: str | None) -> list[str]:
    """Return each row's respondent id. Without a column of ids, the rows are numbered from 1."""
    if column is None:
        return [str(number) for number in range(1, len(table.rows) + 1)]
    ids = [value.strip() for value in table.values(column)]
    if "" in ids:
        raise InvalidInputError(
            f"{table.describe_row(ids.index(''))} has no id in “{column}”. Fill it in, or import without an id column "
            "to number the rows. If the data end above that row, name their last row.",
            argument="last_row",
        )
    return ids


def read_kept_columns(table: Table, weight: str | None, keep: Sequence[str]) -> list[dict[str, str]]:
    """Return each row's kept variables and its weight, by column name. The weights are checked, but stay text."""
    columns = {table.column_name(name): table.labelled_values(name) for name in keep}
    if weight:
        columns[table.column_name(weight)] = _read_weights(table, weight)
    if not columns:
        return [{}] * len(table.rows)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _read_weights(table: Table, column: str) -> list[str]:
    values = table.values(column)

    def weight_error(value: str, problem: str) -> InvalidInputError:
        number, _ = table.rows[values.index(value)]
        return InvalidInputError(f"The weight “{value}” in row {number} of “{table.name}” {problem}")

    distinct = list(dict.fromkeys(values))
    for value in distinct:
        if not 0 <= parse_weight(value) < math.inf:
            raise weight_error(value, "is not a number of 0 or more. Correct it, or choose another weight column.")
    with_comma = [value for value in distinct if "," in value]
    without_comma = [value for value in distinct if "," not in value]
    if with_comma and _commas_may_separate_thousands(with_comma, without_comma):
        raise weight_error(
            with_comma[0], "may have a decimal comma or a thousands separator. Save the weights without separators."
        )
    return values


def _commas_may_separate_thousands(with_comma: list[str], without_comma: list[str]) -> bool:
    """Return whether every comma has three digits after it, and another weight has a decimal point or is large."""
    if not all(map(_COMMA_BEFORE_THREE_DIGITS.fullmatch, with_comma)):
        return False
    return any("." in value.strip(". ") or parse_weight(value) >= _LARGE_WEIGHT for value in without_comma)


def parse_weight(cell: str) -> float:
    """Return the weight in a cell, which may have a decimal comma: 0 if it is blank, and NaN if it is no number."""
    try:
        return 0 if normalize_text(cell) in BLANK_CELLS else float(cell.replace(",", "."))
    except ValueError:
        return math.nan
