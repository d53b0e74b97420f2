"""SPSS and Stata files, with their labels. Whatever they declare missing is an empty cell."""

import io
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from coding.domain.errors import SurveyCoderError
from coding.domain.limits import check_shape
from coding.formats.cells import as_text
from coding.formats.isolated import read_isolated
from coding.formats.table import Table, is_our_export, unique_names

_OLD_STATA = tuple(bytes([release, order, 1]) for release in range(104, 116) for order in (1, 2))


class _Dataset(NamedTuple):
    columns: dict[str, list[str]]
    labels: Mapping[str, str | None]
    value_labels: Mapping[str, Mapping[Any, str]]


def is_spss(content: bytes) -> bool:
    return content.startswith((b"$FL2", b"$FL3"))


def is_stata(content: bytes) -> bool:
    return content.startswith((b"<stata_dta>", *_OLD_STATA))


def read_spss_or_stata(name: str, content: bytes, encoding: str | None) -> Table:
    program, read = ("SPSS", _spss) if is_spss(content) else ("Stata", _stata)
    if (found := read_isolated(read, content, name, encoding)) is None:
        raise SurveyCoderError(
            f"“{name}” cannot be read: it is damaged or cut short, or its text is in an encoding that it does not "
            f"name (--encoding). Open it in {program} and save a fresh copy, in Unicode."
        )
    rows = [(number, list(cells)) for number, cells in enumerate(zip(*found.columns.values(), strict=False), 1)]
    if not rows:
        raise SurveyCoderError(f"“{name}” has variables but no cases. Choose a file with responses.")
    labels = {key: " ".join(label.split()) for key, label in found.labels.items() if label and label.strip()}
    names = list(found.columns)
    if is_our_export(names):  # there, a code's variable has a legal name, and the code's own as its label
        first, last = 3 + (names[3] == "wave"), names.index("status")
        names = unique_names([labels.get(key, key) if first <= i < last else key for i, key in enumerate(names)])
    renamed = dict(zip(found.columns, names, strict=True))
    value_labels = {
        renamed[key]: {as_text(value): label for value, label in pairs.items() if label.strip()}
        for key, pairs in found.value_labels.items()
        if key in renamed
    }
    wordings = {} if is_our_export(names) else {key: label for key, label in labels.items() if label != key}
    return Table(name, names, rows, wordings, value_labels, labelled_variables=True)


def _spss(content: bytes, name: str, encoding: str | None) -> _Dataset:
    import pyreadstat

    return _by_readstat(pyreadstat.read_sav, name, content, encoding)


def _by_readstat(read: Any, name: str, content: bytes, encoding: str | None) -> _Dataset:
    _, about = read(io.BytesIO(content), metadataonly=True, encoding=encoding, output_format="dict")
    check_shape(name, about.number_rows or 0, about.number_columns)
    columns, about = read(io.BytesIO(content), encoding=encoding, output_format="dict")
    return _Dataset(
        {key or "": _texts(values) for key, values in columns.items()},
        about.column_names_to_labels,
        about.variable_value_labels,
    )


def _stata(content: bytes, name: str, encoding: str | None) -> _Dataset:
    """ReadStat knows which labels are whose, but fails on a binary strL, which pandas reads."""
    import pyreadstat

    with suppress(pyreadstat.ReadstatError, UnicodeDecodeError):
        return _by_readstat(pyreadstat.read_dta, name, content, encoding)
    import pandas as pd

    _, about = pyreadstat.read_dta(io.BytesIO(content), metadataonly=True, output_format="dict")
    with warnings.catch_warnings(action="ignore"):
        frame = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
    columns = {key: _texts(map(_from_strl, frame[key].tolist())) for key in frame}
    return _Dataset(columns, about.column_names_to_labels, about.variable_value_labels)


def _from_strl(value: object) -> object:
    """pandas hands a binary strL over as the literal of its bytes. Text is decoded, and anything else left out."""
    if not (isinstance(value, str) and value.startswith(("b'", 'b"')) and value.endswith(value[1])):
        return value
    try:
        return value[2:-1].encode("ascii").decode("unicode_escape").encode("latin-1").decode().rstrip("\0")
    except UnicodeError:
        return ""


def _texts(values: Iterable[object]) -> list[str]:
    """Equal values share one string, which keeps a wide file small."""
    known: dict[object, str] = {}
    return [known[value] if value in known else known.setdefault(value, as_text(value)) for value in values]
