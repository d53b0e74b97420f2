"""Reading respondents' ids, weights and other variables from a table."""

import math
from collections.abc import Iterable, Sequence

from coding.domain.errors import InvalidInputError
from coding.domain.responses import Described, SourceType
from coding.domain.tokens import normalize_text
from coding.formats.cells import as_text
from coding.formats.marks import BLANK_CELLS
from coding.formats.numbers import PLAIN_NUMBER, read_numbers
from coding.formats.table import Table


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
    """Return each row's kept variables and its weight, by column name. The weights are checked, and stay text."""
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

    if table.has_typed_numbers and all(PLAIN_NUMBER.fullmatch(each) and each[0] != "-" for each in set(values) if each):
        return values
    numbers = read_numbers(values)
    if numbers is None or not all(0 <= number < math.inf for number in numbers.values.values()):
        for value in dict.fromkeys(values):
            alone = read_numbers([value])
            if alone is None or not 0 <= alone.values.get(value, 0) < math.inf:
                raise weight_error(value, "is not a number of 0 or more. Correct it, or choose another weight column.")
        raise InvalidInputError(
            f"The weights in “{column}” of “{table.name}” separate their thousands in two ways. Save them "
            "without separators."
        )
    if numbers.doubtful:
        raise weight_error(
            numbers.doubtful,
            "may have a decimal mark or a thousands separator. Save the weights without "
            "separators of thousands, and with four decimals.",
        )
    plain = {value: as_text(number) for value, number in numbers.values.items() if parse_weight(value) != number}
    return [plain.get(value, value) for value in values]


def find_source_types(
    table: Table, kept: Iterable[str], *, id_column: str | None, wave_column: str | None = None
) -> dict[Described, SourceType]:
    """Return the types that an SPSS or Stata file gives to its ids, its waves and these variables."""
    types = table.source_types
    found: dict[Described, SourceType] = {("variable", name): types[name] for name in kept if name in types}
    if types and id_column:
        found["id", ""] = types[table.column_name(id_column)]._replace(value_labels={})
    if types and wave_column:
        found["wave", ""] = types[table.column_name(wave_column)]
    return found


def parse_weight(cell: str) -> float:
    """Return a stored weight, which has no separator of thousands: 0 if it is blank, and NaN if it is no number."""
    try:
        return 0 if normalize_text(cell) in BLANK_CELLS else float(cell.replace(",", "."))
    except ValueError:
        return math.nan
