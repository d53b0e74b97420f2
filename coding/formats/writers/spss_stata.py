"""Writing variables as an SPSS or Stata file, with their labels and their own types."""

import errno
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from coding.domain.errors import InvalidInputError
from coding.formats.cells import as_text
from coding.formats.numbers import PLAIN_NUMBER
from coding.formats.writers.variable_names import legal_names, set_long_texts_apart
from coding.formats.writers.variables import YES_NO, Variable, texts_of

_SPSS_MAX_TEXT_BYTES = 32_767
_SPSS_MAX_SHORT_TEXT_BYTES = 255
_SPSS_MAX_LABEL_BYTES = 255
_SPSS_MAX_VALUE_LABEL_BYTES = 120
_SPSS_MAX_DECIMALS = 10
_SPSS_DATE_FORMATS = {"date": "DATE11", "date and time": "DATETIME20"}
_STATA_FORMAT = 118  # the first that holds Unicode
_STATA_MAX_LABEL_CHARACTERS = 80
_STATA_MAX_FIXED_WIDTH = 200  # characters; a column with a longer text is stored as strL, which is not padded
_STATA_DATE_FORMATS = {"date": "td", "date and time": "tc"}


class _Column(NamedTuple):
    series: Any
    kind: str
    value_labels: dict[Any, str]


def _typed_column(variable: Variable) -> _Column:
    """Return the variable with the type that it had in the user's file, if all its values still fit that type."""
    import pandas as pd

    if variable.source_type:
        kind, labels = variable.source_type
        value_of = {label: value for value, label in labels.items()}
        cells = [value_of.get(text, text) for text in map(as_text, variable.values)]
        if kind == "text":
            return _Column(pd.Series(cells, dtype=object), kind, labels)
        if kind == "number" and all(PLAIN_NUMBER.fullmatch(cell) for cell in set(cells) if cell):
            numbers = pd.Series([float(cell) if cell else None for cell in cells], dtype=float)
            return _Column(
                numbers, kind, {float(cell): label for cell, label in labels.items() if PLAIN_NUMBER.fullmatch(cell)}
            )
        if kind != "number":
            moments = pd.to_datetime(pd.Series(cells), format="ISO8601", errors="coerce")
            if moments.count() == sum(map(bool, cells)):
                return _Column(moments, kind, {})
    if variable.numeric:
        return _Column(pd.Series(variable.values, dtype=float), "number", variable.value_labels)
    return _Column(
        pd.Series([str(text or "").replace("\0", " ") for text in variable.values], dtype=object), "text", {}
    )


def write_spss(out: IO[bytes], variables: Sequence[Variable]) -> None:
    """Write the variables as a .sav file."""
    import pandas as pd
    import pyreadstat

    names = legal_names([variable.name for variable in variables])
    widths = [max((len(text.encode()) for text in texts_of([variable])), default=0) for variable in variables]
    if max(widths) > _SPSS_MAX_TEXT_BYTES:
        raise InvalidInputError(
            f"A text is longer than the {_SPSS_MAX_TEXT_BYTES:,} bytes that SPSS holds. Export a .csv or .dta."
        )
    long_texts = {name for name, width in zip(names, widths, strict=True) if width > _SPSS_MAX_SHORT_TEXT_BYTES}
    columns = dict(zip(set_long_texts_apart(names, long_texts), map(_typed_column, variables), strict=True))
    value_labels = {
        name: {value: _cut(label, _SPSS_MAX_VALUE_LABEL_BYTES) for value, label in column.value_labels.items()}
        for name, column in columns.items()
        if column.value_labels
    }
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder) / "out.sav"
        try:
            pyreadstat.write_sav(
                pd.DataFrame({name: column.series for name, column in columns.items()}),
                path,
                column_labels=[_cut(variable.label or variable.name, _SPSS_MAX_LABEL_BYTES) for variable in variables],
                variable_value_labels=value_labels,
                variable_format={
                    name: _spss_format(column) for name, column in columns.items() if column.kind != "text"
                },
                variable_measure=dict.fromkeys(value_labels, "nominal"),
                row_compress=True,
            )
        except pyreadstat.ReadstatError as error:
            if "Unable to write" not in str(error):
                raise
            raise OSError(errno.ENOSPC, "The disk for temporary files is full") from None
        out.write(path.read_bytes())


def _cut(label: str, most_bytes: int) -> str:
    return label.encode()[:most_bytes].decode(errors="ignore")


def _spss_format(column: _Column) -> str:
    """Return a format that shows every digit of a column's numbers, up to ten decimals."""
    if column.kind != "number":
        return _SPSS_DATE_FORMATS[column.kind]
    numbers = column.series.dropna().drop_duplicates()
    decimals = next(
        (count for count in range(_SPSS_MAX_DECIMALS) if numbers.round(count).equals(numbers)), _SPSS_MAX_DECIMALS
    )
    width = max((len(f"{end:.{decimals}f}") for end in (numbers.min(), numbers.max()) if len(numbers)), default=1)
    return f"F{min(width, 40)}.{decimals}"


def write_stata(out: IO[bytes], variables: Sequence[Variable]) -> None:
    """Write the variables as a .dta file."""
    import pandas as pd
    from pandas.io.stata import StataParser

    reserved = StataParser().RESERVED_WORDS  # pandas would rename these itself, and lose their labels
    names = [
        f"_{name}" if name in reserved else name for name in legal_names([variable.name for variable in variables])
    ]
    columns = dict(zip(names, map(_typed_column, variables), strict=True))
    frame = pd.DataFrame({name: column.series for name, column in columns.items()})
    frame = frame.astype(
        {name: "Int8" for name, each in zip(names, variables, strict=True) if each.value_labels == YES_NO}
    )
    value_labels = {  # Stata labels only whole numbers
        name: {
            int(value): label
            for value, label in column.value_labels.items()
            if value == int(value) and abs(value) < 2**31
        }
        for name, column in columns.items()
        if column.kind == "number"
    }
    labels = [(variable.label or variable.name)[:_STATA_MAX_LABEL_CHARACTERS] for variable in variables]
    texts = [name for name, column in columns.items() if column.kind == "text"]
    frame.to_stata(
        out,
        write_index=False,
        version=_STATA_FORMAT,
        variable_labels=dict(zip(names, labels, strict=True)),
        value_labels={name: each for name, each in value_labels.items() if each},
        convert_dates={
            name: _STATA_DATE_FORMATS[each.kind] for name, each in columns.items() if each.kind in _STATA_DATE_FORMATS
        },
        convert_strl=[name for name in texts if frame[name].str.len().max() > _STATA_MAX_FIXED_WIDTH],
    )
