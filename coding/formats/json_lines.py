"""JSON Lines, or one JSON list: an object for each row."""

import json
import re
from collections.abc import Iterator
from typing import Any

from coding.domain.errors import SurveyCoderError
from coding.domain.limits import check_shape
from coding.formats.cells import join_names
from coding.formats.table import Numbered, Table

_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_HALF_PAIR = re.compile("[\ud800-\udfff]")  # of an emoji that was cut in two
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def is_json(text: str) -> bool:
    return _START.match(text) is not None


def read_records(name: str, text: str) -> Table:
    """Numbers stay as they are written. A list is read as code names, and an inner object as further columns."""
    check_shape(name, text.count("\n{") + 1)
    columns: dict[str, int] = {}
    rows: Numbered = []
    for number, record in _records(name, text):
        cells = dict(_cells(record))
        for column in cells:
            columns.setdefault(column, len(columns))
        check_shape(name, len(rows) + 1, len(columns))
        rows.append((number, [cells.get(column, "") for column in columns]))
    for _, row in rows:
        row += [""] * (len(columns) - len(row))
    if not columns:
        raise SurveyCoderError(f"“{name}” holds no fields. Choose a file with responses.")
    return Table(name, list(columns), rows)


def _records(name: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    as_list, number = text.lstrip().startswith("["), 1
    try:
        if as_list:
            yield from ((number, dict(record)) for number, record in enumerate(_DECODER.decode(text), 1))
        for number, line in enumerate(() if as_list else _LINE.finditer(text), 1):
            if line[0].strip():
                yield number, dict(_DECODER.decode(line[0]))
    except (ValueError, TypeError, RecursionError) as error:
        line_number = getattr(error, "lineno", number) if as_list else number
        raise SurveyCoderError(
            f"Line {line_number} of “{name}” is not a whole JSON object. The file may be cut short: export it again, "
            "with one object on each line."
        ) from None


def _cells(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if not isinstance(value, dict):
            yield _cell(key), _cell(value)
        elif key != "probabilities":  # our own, which would be a column for each code
            for inner, item in value.items():
                yield _cell(inner if key == "kept" and inner not in record else f"{key}.{inner}"), _cell(item)


def _cell(value: object) -> str:
    if isinstance(value, list):
        return join_names([_cell(item) for item in value])
    text = "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)
    return text if text.isascii() else _HALF_PAIR.sub("\ufffd", text)
