"""Writing variables as an Excel workbook."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import IO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from coding.domain.errors import InvalidInputError
from coding.formats.writers.variables import Variable, rows_of, texts_of

_EXCEL_MAX_ROWS = 1_048_575  # below the header
_EXCEL_MAX_COLUMNS = 16_384
_EXCEL_MAX_CELL_CHARACTERS = 32_767

_FROZEN_COLUMNS = 3  # this many columns of the sheet Responses stay in view while it scrolls
_PROSE_COLUMNS = ("text", "definition")
_PROSE_COLUMN_WIDTH = 60  # characters
_COLUMN_WIDTH = 14
_NEEDS_EXCEL_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(out: IO[bytes], sheets: dict[str, Sequence[Variable]]) -> None:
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
        or max(map(len, texts_of(variables)), default=0) > _EXCEL_MAX_CELL_CHARACTERS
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
    for row, values in enumerate(rows_of(variables), 2):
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
