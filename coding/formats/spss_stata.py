"""Reading SPSS and Stata files, with their labels. Whatever they declare missing becomes an empty cell."""

import io
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from coding.domain.errors import InvalidInputError
from coding.domain.limits import check_shape
from coding.domain.responses import SourceType
from coding.domain.tokens import normalize_text
from coding.formats.cells import as_text
from coding.formats.encodings import decode_as
from coding.formats.isolated import read_isolated
from coding.formats.table import Table, export_code_positions, is_our_export, unique_names

# Stata's older formats start with three bytes: the format's number, the byte order, and 1.
_OLD_STATA_SIGNATURES = tuple(bytes(start) for start in product(range(104, 116), (1, 2), (1,)))


class _Dataset(NamedTuple):
    columns: dict[str, list[str]]
    labels: Mapping[str, str | None]
    value_labels: Mapping[str, Mapping[Any, str]]
    kinds: Mapping[str, Any]
    """Each variable's `SourceType.kind`."""


def is_spss(content: bytes) -> bool:
    """Return whether the content starts like an SPSS file, compressed or not."""
    return content.startswith((b"$FL2", b"$FL3"))


def is_stata(content: bytes) -> bool:
    """Return whether the content starts like a Stata file."""
    return content.startswith((b"<stata_dta>", *_OLD_STATA_SIGNATURES))


def read_spss_or_stata(name: str, content: bytes, encoding: str | None) -> Table:
    """Read an SPSS or Stata file into a table, whose wordings are the variables' labels."""
    dataset = read_isolated(_read_spss if is_spss(content) else _read_stata, content, name, encoding)
    if dataset is None:
        program = "SPSS" if is_spss(content) else "Stata"
        raise InvalidInputError(
            f"“{name}” cannot be read: it is damaged or cut short, or its text is in an encoding that it does not "
            f"name. Name its encoding, such as utf-8, or open it in {program} and save a fresh copy in Unicode.",
            argument="encoding",
        )
    rows = [(number, list(cells)) for number, cells in enumerate(zip(*dataset.columns.values(), strict=False), 1)]
    if not rows:
        raise InvalidInputError(f"“{name}” has variables but no cases. Choose a file with responses.")

    labels = {column: " ".join(label.split()) for column, label in dataset.labels.items() if label and label.strip()}
    columns = list(dataset.columns)
    if is_our_export(columns):
        columns = _restore_code_names(columns, labels)
    wordings = {} if is_our_export(columns) else {column: label for column, label in labels.items() if label != column}

    new_names = dict(zip(dataset.columns, columns, strict=True))
    value_labels = {}
    for column, by_value in dataset.value_labels.items():
        if column in new_names:
            value_labels[new_names[column]] = _distinct_labels(by_value)
    source_types = {new: SourceType(dataset.kinds[old], value_labels.get(new, {})) for old, new in new_names.items()}
    return Table(
        name,
        columns,
        rows,
        wordings=wordings,
        value_labels=value_labels,
        labelled_variables=True,
        source_types=source_types,
    )


def _distinct_labels(by_value: Mapping[Any, str]) -> dict[str, str]:
    """Return the label of each cell. Values that share a label are told apart, as in "Other (19)" and "Other (29)"."""
    labels = {_as_text(value): label for value, label in by_value.items() if label.strip()}
    counts = Counter(map(normalize_text, labels.values()))
    return {cell: f"{label} ({cell})" if counts[normalize_text(label)] > 1 else label for cell, label in labels.items()}


def _restore_code_names(columns: list[str], labels: Mapping[str, str]) -> list[str]:
    """Rename the code columns of our own export, where each has a legal name and the code's name as its label."""
    code_positions = export_code_positions(columns)
    return unique_names(
        [labels.get(column, column) if index in code_positions else column for index, column in enumerate(columns)]
    )


def _read_spss(content: bytes, name: str, encoding: str | None) -> _Dataset:
    import pyreadstat

    return _read_with_readstat(pyreadstat.read_sav, name, content, encoding)


def _read_with_readstat(read: Any, name: str, content: bytes, encoding: str | None) -> _Dataset:
    """Read the file. ReadStat gives up at one wrong byte, so text in a named encoding is fetched byte for byte."""

    def recode(value: Any) -> Any:
        return decode_as(encoding, value.encode("latin-1")) if encoding and isinstance(value, str) else value

    options = {"encoding": "latin1" if encoding else None, "output_format": "dict"}
    _, metadata = read(io.BytesIO(content), metadataonly=True, **options)
    check_shape(name, metadata.number_rows or 0, metadata.number_columns)
    columns, metadata = read(io.BytesIO(content), **options)
    return _Dataset(
        columns={recode(column or ""): _as_texts(map(recode, values)) for column, values in columns.items()},
        labels={recode(column): recode(label) for column, label in metadata.column_names_to_labels.items()},
        value_labels={
            recode(column): {recode(value): recode(label) for value, label in labels.items()}
            for column, labels in metadata.variable_value_labels.items()
        },
        kinds={recode(column or ""): _kind_of(values) for column, values in columns.items()},
    )


def _read_stata(content: bytes, name: str, encoding: str | None) -> _Dataset:
    """Read with ReadStat, which knows each variable's labels. It fails on a binary strL, which pandas then reads."""
    import pyreadstat

    with suppress(pyreadstat.ReadstatError, UnicodeDecodeError):
        return _read_with_readstat(pyreadstat.read_dta, name, content, encoding)
    import pandas as pd

    _, metadata = pyreadstat.read_dta(io.BytesIO(content), metadataonly=True, output_format="dict")
    with warnings.catch_warnings(action="ignore"):
        frame = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
    return _Dataset(
        columns={column: _as_texts(map(_decode_strl, frame[column].tolist())) for column in frame},
        labels=metadata.column_names_to_labels,
        value_labels=metadata.variable_value_labels,
        kinds={column: _kind_of(frame[column].tolist()) for column in frame},
    )


def _decode_strl(value: object) -> object:
    """Decode a binary strL, which pandas gives as the literal of its bytes. One that is not text becomes empty."""
    if not (isinstance(value, str) and value.startswith(("b'", 'b"')) and value.endswith(value[1])):
        return value
    try:
        return value[2:-1].encode("ascii").decode("unicode_escape").encode("latin-1").decode().rstrip("\0")
    except UnicodeError:
        return ""


def _as_texts(values: Iterable[object]) -> list[str]:
    """Return the values as text. Equal values share one string, which keeps a wide file small in memory."""
    texts: dict[object, str] = {}
    return [texts[value] if value in texts else texts.setdefault(value, _as_text(value)) for value in values]


def _as_text(value: object) -> str:
    """Return a value as text. Stata's default type has single precision, in which 1.1 is 1.10000002384186."""
    if isinstance(value, float) and not value.is_integer() and abs(value) < 2**24 and float(np.float32(value)) == value:
        value = float(str(np.float32(value)))
    return as_text(value)


def _kind_of(values: Iterable[object]) -> str:
    first = next((value for value in values if value is not None and value == value), 0)
    if isinstance(first, date):
        return "date and time" if isinstance(first, datetime) else "date"
    return "number" if isinstance(first, int | float) else "text"
