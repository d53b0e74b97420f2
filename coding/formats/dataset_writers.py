"""Writing labelled variables to a file for analysis: CSV, JSON Lines, Excel, SPSS or Stata.

To add a format, put its suffix in `EXPORT_SUFFIXES` and give it a case in `write_dataset`. Then offer it in
`coding.ui.exporting.form`, and name it in the help of the `export` command and of `Project.export`.

The table of responses comes here for every format but CSV and JSON Lines, which it writes row by row.
"""

import errno
import io
import re
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO, Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from coding.domain.errors import InvalidInputError
from coding.formats.writing import write_csv, write_json_lines

EXPORT_SUFFIXES = (".csv", ".xlsx", ".sav", ".dta", ".jsonl")
YES_NO = {0: "No", 1: "Yes"}

# The limits of the formats.
_EXCEL_MAX_ROWS = 1_048_575  # below the header
_EXCEL_MAX_COLUMNS = 16_384
_EXCEL_MAX_CELL_CHARACTERS = 32_767
_SPSS_MAX_TEXT_BYTES = 32_767
_SPSS_MAX_LABEL_BYTES = 255
_STATA_MAX_LABEL_CHARACTERS = 80
_MAX_STEM_CHARACTERS = 27  # Stata allows 32 in a name, and a repeated name needs room for a suffix
_RESERVED_NAMES = {  # by SPSS or by Stata
    *("all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"),
    *("byte", "double", "float", "if", "in", "int", "long", "strl", "using"),
}

_STATA_FORMAT = 118  # the first that holds Unicode
_STATA_MAX_FIXED_WIDTH = 200  # characters; a column with a longer text is stored as strL, which is not padded

_FROZEN_COLUMNS = 3  # this many columns of the sheet Responses stay in view while it scrolls
_PROSE_COLUMNS = ("text", "definition")
_PROSE_COLUMN_WIDTH = 60  # characters
_COLUMN_WIDTH = 14
_NEEDS_EXCEL_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True)
class Variable:
    """One column of an export, with its labels."""

    name: str
    """The heading in a spreadsheet. For SPSS and Stata, a legal name is derived from it."""
    values: Sequence[str | float | None]
    """One value for each row: text, or numbers with None for missing."""
    label: str = ""
    value_labels: dict[int, str] = field(default_factory=dict)

    @property
    def numeric(self) -> bool:
        """Whether the variable is stored as numbers: it has value labels, or holds no text."""
        return bool(self.value_labels) or not any(isinstance(value, str) for value in self.values)


def write_dataset(out: IO[bytes], suffix: str, variables: Sequence[Variable], notes: Sequence[Variable] = ()) -> None:
    """Write the variables in the format that `suffix` names. A workbook gets `notes` as a second sheet, Codebook."""
    names = [variable.name for variable in variables]
    match suffix.lower():
        case ".csv":
            write_csv(out, names, (["" if value is None else str(value) for value in row] for row in _rows(variables)))
        case ".jsonl":
            write_json_lines(out, (dict(zip(names, row, strict=True)) for row in _rows(variables)))
        case ".xlsx":
            sheets = {"Responses": variables}
            if notes:
                sheets["Codebook"] = notes
            _write_workbook(out, sheets)
        case ".sav":
            _write_spss(out, variables)
        case ".dta":
            _write_stata(out, variables)
        case _:
            raise InvalidInputError(f"Exports are {', '.join(EXPORT_SUFFIXES)}, not “{suffix}”. Change the name.")


def _rows(variables: Sequence[Variable]) -> Iterator[tuple[str | float | None, ...]]:
    return zip(*(variable.values for variable in variables), strict=True)


def _texts(variables: Sequence[Variable]) -> Iterator[str]:
    for variable in variables:
        for value in variable.values:
            if isinstance(value, str):
                yield value


@contextmanager
def _scratch_folder(writer_error: type[Exception]) -> Iterator[str]:
    """Lend a writer a temporary folder, and turn the writer's own error for a full disk into an `OSError`."""
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            yield folder
    except writer_error as error:
        if not isinstance(error.args[0], OSError) and "Unable to write" not in str(error):
            raise
        raise OSError(errno.ENOSPC, "The disk for temporary files is full") from None


def _write_workbook(out: IO[bytes], sheets: dict[str, Sequence[Variable]]) -> None:
    """Have XlsxWriter make the sheets with their headings, and then add the rows. Cell by cell, it is far slower."""
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        heading_format = workbook.add_format({"bold": True, "text_wrap": True})
        prose_format = workbook.add_format({"text_wrap": True})
        for title, variables in sheets.items():
            _check_fits_excel(variables)
            sheet = workbook.add_worksheet(title)
            sheet.freeze_panes(1, _FROZEN_COLUMNS if title == "Responses" else 0)
            for column, variable in enumerate(variables):
                if variable.name in _PROSE_COLUMNS:
                    sheet.set_column(column, column, _PROSE_COLUMN_WIDTH, prose_format)
                else:
                    sheet.set_column(column, column, _COLUMN_WIDTH)
                sheet.write_string(0, column, variable.name, heading_format)
    with ZipFile(buffer) as headed, ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1) as filled:
        contents = {f"xl/worksheets/sheet{number}.xml": each for number, each in enumerate(sheets.values(), 1)}
        for name in headed.namelist():
            if name in contents:
                with filled.open(name, "w") as part:
                    part.writelines(map(str.encode, _sheet_with_rows(headed.read(name).decode(), contents[name])))
            else:
                filled.writestr(name, headed.read(name))


def _check_fits_excel(variables: Sequence[Variable]) -> None:
    if (
        len(variables[0].values) > _EXCEL_MAX_ROWS
        or len(variables) > _EXCEL_MAX_COLUMNS
        or max(map(len, _texts(variables)), default=0) > _EXCEL_MAX_CELL_CHARACTERS
    ):
        raise InvalidInputError("This has more rows or columns, or a longer text, than Excel holds. Export a .csv.")


def _sheet_with_rows(headed: str, variables: Sequence[Variable]) -> Iterator[str]:
    """Yield the XML of a sheet that has only its headings so far, with the variables' rows after them."""
    from xlsxwriter.utility import xl_col_to_name

    columns = list(map(xl_col_to_name, range(len(variables))))
    column_styles = dict(re.findall(r'<col min="(\d+)"[^>]*( style="\d+")', headed))
    styles = [column_styles.get(str(number), "").replace("style", "s") for number in range(1, len(columns) + 1)]
    extent = f'<dimension ref="A1:{columns[-1]}{len(variables[0].values) + 1}"/>'
    before, after = re.sub(r"<dimension [^>]*>", extent, headed).split("</sheetData>")
    yield before
    for row, values in enumerate(_rows(variables), 2):
        cells = [
            f'<c r="{column}{row}"{style}{_cell_content(value)}'
            for column, style, value in zip(columns, styles, values, strict=True)
            if value is not None and value != ""
        ]
        yield f'<row r="{row}">{"".join(cells)}</row>'
    yield f"</sheetData>{after}"


@lru_cache(maxsize=1000)
def _cell_content(value: str | float) -> str:
    """Return the rest of a cell's XML. A text is stored as a string, so it is never read as a formula."""
    if not isinstance(value, str):
        return f"><v>{value:.16g}</v></c>"
    escaped = _NEEDS_EXCEL_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(value))
    return f' t="inlineStr"><is><t xml:space="preserve">{escaped}</t></is></c>'


def _legal_names(variables: Sequence[Variable]) -> list[str]:
    """Return a distinct name for each variable that both SPSS and Stata accept.

    A name that is legal as it stands is kept, so a code called Status never takes the place of `status`.
    """
    names: list[str] = []
    original_names = {variable.name for variable in variables}
    for variable in variables:
        stem = _legal_stem(variable.name)
        name = stem
        while name in names or (name in original_names and name != variable.name):
            name = f"{stem}_{len(names) + name.count('_')}" if name == stem else f"{name}x"
        names.append(name)
    return names


def _legal_stem(name: str) -> str:
    ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "_", ascii_name).strip("_")
    if not stem[:1].isalpha() or stem in _RESERVED_NAMES or re.fullmatch(r"str\d+", stem):
        stem = f"v_{stem}"
    return stem[:_MAX_STEM_CHARACTERS].rstrip("_")


def _labelled_frame(variables: Sequence[Variable]) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """Return a data frame, the variables' labels and their value labels, all under legal names."""
    import pandas as pd

    columns = {}
    labels = {}
    value_labels = {}
    for name, variable in zip(_legal_names(variables), variables, strict=True):
        if variable.numeric:
            columns[name] = pd.Series(variable.values, dtype=float)
        else:
            columns[name] = pd.Series([str(text or "").replace("\0", " ") for text in variable.values], dtype=object)
        labels[name] = variable.label or variable.name
        if variable.value_labels:
            value_labels[name] = variable.value_labels
    return pd.DataFrame(columns), labels, value_labels


def _write_spss(out: IO[bytes], variables: Sequence[Variable]) -> None:
    import pyreadstat

    if any(len(text.encode()) > _SPSS_MAX_TEXT_BYTES for text in _texts(variables)):
        raise InvalidInputError(
            f"A text is longer than the {_SPSS_MAX_TEXT_BYTES:,} bytes that SPSS holds. Export a .csv or .dta."
        )
    frame, labels, value_labels = _labelled_frame(variables)
    labels = {name: label.encode()[:_SPSS_MAX_LABEL_BYTES].decode(errors="ignore") for name, label in labels.items()}
    with _scratch_folder(pyreadstat.ReadstatError) as folder:
        path = Path(folder) / "out.sav"
        pyreadstat.write_sav(
            frame,
            path,
            column_labels=labels,
            variable_value_labels=value_labels,
            variable_format=dict.fromkeys(value_labels, "F1.0"),
            variable_measure=dict.fromkeys(value_labels, "nominal"),
            row_compress=True,
        )
        out.write(path.read_bytes())


def _write_stata(out: IO[bytes], variables: Sequence[Variable]) -> None:
    frame, labels, value_labels = _labelled_frame(variables)
    frame = frame.astype(dict.fromkeys(value_labels, "Int8"))
    text_columns = [name for name in frame if frame[name].dtype == object]
    frame.to_stata(
        out,
        write_index=False,
        version=_STATA_FORMAT,
        variable_labels={name: label[:_STATA_MAX_LABEL_CHARACTERS] for name, label in labels.items()},
        value_labels=value_labels,
        convert_strl=[name for name in text_columns if frame[name].str.len().max() > _STATA_MAX_FIXED_WIDTH],
    )
