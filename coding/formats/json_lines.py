"""Reading JSON Lines, or one JSON list, with an object for each row."""

import json
import re
from collections.abc import Iterator
from typing import Any

from coding.domain.errors import InvalidInputError
from coding.domain.limits import check_shape
from coding.formats.cells import join_names
from coding.formats.table import NumberedRows, Table

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # half of an emoji that was cut in two
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def is_json(text: str) -> bool:
    """Return whether the text starts like a JSON object, or like a list of objects."""
    return _JSON_START.match(text) is not None


def read_records(name: str, text: str) -> Table:
    """Read JSON objects into a table, with a column for each key.

    Numbers stay as they are written. A list is read as code names, and an inner object as further columns.
    """
    check_shape(name, text.count("\n{") + 1)
    columns: dict[str, None] = {}  # an ordered set
    rows: NumberedRows = []
    for number, record in _parse_records(name, text):
        cells = dict(_flatten_record(record))
        for column in cells:
            columns.setdefault(column)
        check_shape(name, len(rows) + 1, len(columns))
        rows.append((number, [cells.get(column, "") for column in columns]))
    for _, row in rows:
        row += [""] * (len(columns) - len(row))
    if not columns:
        raise InvalidInputError(f"“{name}” holds no fields. Choose a file with responses.")
    return Table(name, list(columns), rows)


def _parse_records(name: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object with its number: its place in the list, or its line."""
    is_list = text.lstrip().startswith("[")
    line_number = 1
    try:
        if is_list:
            for number, record in enumerate(_DECODER.decode(text), 1):
                yield number, dict(record)
        else:
            for line_number, line in enumerate(_LINE.finditer(text), 1):
                if line[0].strip():
                    yield line_number, dict(_DECODER.decode(line[0]))
    except (ValueError, TypeError, RecursionError) as error:
        if is_list:
            line_number = getattr(error, "lineno", line_number)
        raise InvalidInputError(
            f"Line {line_number} of “{name}” is not a whole JSON object. The file may be cut short: export it again, "
            "with one object on each line."
        ) from None


def _flatten_record(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the column and the cell of each value. The keys `probabilities` and `kept` are from our own export."""
    for key, value in record.items():
        if not isinstance(value, dict):
            yield _format_cell(key), _format_cell(value)
        elif key != "probabilities":  # which would add a column for each code
            for inner_key, inner_value in value.items():
                column = inner_key if key == "kept" and inner_key not in record else f"{key}.{inner_key}"
                yield _format_cell(column), _format_cell(inner_value)


def _format_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return join_names([_format_cell(item) for item in value])
    text = str(value).upper() if isinstance(value, bool) else str(value)
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)
