"""Labelled variables out to a file for analysis: CSV, JSON Lines, Excel, SPSS or Stata."""

import errno
import io
import re
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from coding.domain.errors import SurveyCoderError
from coding.formats.writing import write_csv, write_json_lines

SUFFIXES = (".csv", ".xlsx", ".sav", ".dta", ".jsonl")
YES_NO = {0: "No", 1: "Yes"}
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CELL, _SPSS_BYTES = 1_048_575, 16_384, 32_767, 32_767
_RESERVED = {  # by SPSS or by Stata
    *("all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"),
    *("byte", "double", "float", "if", "in", "int", "long", "strl", "using"),
}


@dataclass(frozen=True)
class Variable:
    name: str
    """As a spreadsheet's heading. For SPSS and Stata a legal name is made of it."""
    values: Sequence[str | float | None]
    """Text, or numbers with None for missing."""
    label: str = ""
    value_labels: dict[int, str] = field(default_factory=dict)

    @property
    def numeric(self) -> bool:
        return bool(self.value_labels) or not any(isinstance(value, str) for value in self.values)


def write_dataset(out: IO[bytes], suffix: str, variables: Sequence[Variable], notes: Sequence[Variable] = ()) -> None:
    """A workbook gets the `notes` as a second sheet, called Codebook."""
    names, rows = [variable.name for variable in variables], zip(*(v.values for v in variables), strict=True)
    match suffix.lower():
        case ".csv":
            write_csv(out, names, (["" if value is None else str(value) for value in row] for row in rows))
        case ".jsonl":
            write_json_lines(out, (dict(zip(names, row, strict=True)) for row in rows))
        case ".xlsx":
            _write_workbook(out, {"Responses": variables} | ({"Codebook": notes} if notes else {}))
        case ".sav":
            _write_spss(out, variables)
        case ".dta":
            _write_stata(out, variables)
        case _:
            raise SurveyCoderError(f"Exports are {', '.join(SUFFIXES)}, not “{suffix}”. Change the name.")


@contextmanager
def _scratch_folder(failure: type[Exception]) -> Iterator[str]:
    """For a writer that needs files, which must not be left behind, and has its own error for a full disk."""
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            yield folder
    except failure as error:
        if not isinstance(error.args[0], OSError) and "Unable to write" not in str(error):
            raise
        raise OSError(errno.ENOSPC, "The disk for temporary files is full") from None


def _write_workbook(out: IO[bytes], sheets: dict[str, Sequence[Variable]]) -> None:
    import xlsxwriter

    with (
        _scratch_folder(xlsxwriter.exceptions.FileCreateError) as folder,
        xlsxwriter.Workbook(packed := io.BytesIO(), {"constant_memory": True, "tmpdir": folder}) as book,
    ):
        heading, wrapped = book.add_format({"bold": True, "text_wrap": True}), book.add_format({"text_wrap": True})
        for title, variables in sheets.items():
            longest = max((len(value) for v in variables for value in v.values if isinstance(value, str)), default=0)
            if len(variables[0].values) > _EXCEL_ROWS or len(variables) > _EXCEL_COLUMNS or longest > _EXCEL_CELL:
                raise SurveyCoderError(
                    "This has more rows or columns, or a longer text, than Excel holds. Export a .csv."
                )
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 3 * (title == "Responses"))
            for column, variable in enumerate(variables):
                prose = variable.name in ("text", "definition")
                sheet.set_column(column, column, 60 if prose else 14, wrapped if prose else None)
                sheet.write_string(0, column, variable.name, heading)
            for row, values in enumerate(zip(*(variable.values for variable in variables), strict=True), 1):
                for column, value in enumerate(values):
                    if value not in (None, ""):  # write_string, or a text that starts with = would be a formula
                        (sheet.write_string if isinstance(value, str) else sheet.write_number)(row, column, value)
    out.write(packed.getbuffer())


def _legal_names(variables: Sequence[Variable]) -> list[str]:
    """A name that is legal as it stands is kept, so a code called Status never takes the place of `status`."""
    names: list[str] = []
    own = {variable.name for variable in variables}
    for variable in variables:
        plain = unicodedata.normalize("NFKD", variable.name).encode("ascii", "ignore").decode().lower()
        stem = re.sub(r"[^a-z0-9]+", "_", plain).strip("_")
        legal = stem[:1].isalpha() and stem not in _RESERVED and not re.fullmatch(r"str\d+", stem)
        name = stem = (stem if legal else f"v_{stem}")[:27].rstrip("_")
        while name in names or (name in own and name != variable.name):
            name = f"{stem}_{len(names) + name.count('_')}" if name == stem else f"{name}x"
        names.append(name)
    return names


def _frame(variables: Sequence[Variable]) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    import pandas as pd

    named = dict(zip(_legal_names(variables), variables, strict=True))
    columns = {
        name: pd.Series(v.values, dtype=float)
        if v.numeric
        else pd.Series([str(t or "").replace("\0", " ") for t in v.values], dtype=object)
        for name, v in named.items()
    }
    labels = {name: variable.label or variable.name for name, variable in named.items()}
    return pd.DataFrame(columns), labels, {name: v.value_labels for name, v in named.items() if v.value_labels}


def _write_spss(out: IO[bytes], variables: Sequence[Variable]) -> None:
    import pyreadstat

    if any(isinstance(value, str) and len(value.encode()) > _SPSS_BYTES for v in variables for value in v.values):
        raise SurveyCoderError(
            f"A text is longer than the {_SPSS_BYTES:,} bytes that SPSS holds. Export a .csv or .dta."
        )
    frame, labels, value_labels = _frame(variables)
    labels = {name: label.encode()[:255].decode(errors="ignore") for name, label in labels.items()}
    with _scratch_folder(pyreadstat.ReadstatError) as folder:
        pyreadstat.write_sav(
            frame,
            path := Path(folder) / "out.sav",
            column_labels=labels,
            variable_value_labels=value_labels,
            variable_format=dict.fromkeys(value_labels, "F1.0"),
            variable_measure=dict.fromkeys(value_labels, "nominal"),
            row_compress=True,
        )
        out.write(path.read_bytes())


def _write_stata(out: IO[bytes], variables: Sequence[Variable]) -> None:
    frame, labels, value_labels = _frame(variables)
    frame = frame.astype(dict.fromkeys(value_labels, "Int8"))
    long = [name for name in frame if frame[name].dtype == object and frame[name].str.len().max() > 200]
    labels = {name: label[:80] for name, label in labels.items()}
    frame.to_stata(
        out, write_index=False, version=118, variable_labels=labels, value_labels=value_labels, convert_strl=long
    )
