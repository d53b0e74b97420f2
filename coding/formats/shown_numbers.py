"""Excel stores a typed 100% as 1, and an id shown as 007 as 7. This puts back what the user sees."""

import io
import re
import warnings
import zipfile
from contextlib import suppress

from coding.formats.cells import as_text
from coding.formats.table import Grid

_PERCENT_FORMAT = re.compile(r"[#,]*0(?:\.(0+))?(\\? ?)%")
_PADDED_FORMAT = re.compile(r"0{2,20}")
# A workbook's styles name one of those formats, either spelt out or by Excel's own number for it.
_STYLE_OF_EITHER = re.compile(rb'formatCode="([^"]*%|00+)"|<xf numFmtId="(9|10)"[^>]*xfId')


def show_numbers_as_excel_does(content: bytes, grids: dict[str, Grid]) -> None:
    """Rewrite the percentages and the zero-padded numbers in an .xlsx file's sheets. No digit is rounded away."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/styles.xml" not in archive.namelist() or not _STYLE_OF_EITHER.search(archive.read("xl/styles.xml")):
            return
    import openpyxl  # It knows each cell's format, but is many times slower than the reader of the values.

    with warnings.catch_warnings(action="ignore"), suppress(TypeError, ValueError, KeyError):  # styles that it rejects
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            for cells, row in zip(grids[sheet.title], sheet.iter_rows(min_row=1, min_col=1), strict=False):
                for position, cell in enumerate(row[: len(cells)]):
                    if type(cell.value) in (int, float):
                        cells[position] = _format_number(cell.value, cell.number_format) or cells[position]


def _format_number(number: float, number_format: str) -> str | None:
    if _PADDED_FORMAT.fullmatch(number_format) and number == int(number):
        return f"{int(number):0{len(number_format)}}"
    if percent := _PERCENT_FORMAT.fullmatch(number_format):
        exact = as_text(float(f"{number * 100:.12g}"))
        shown = f"{number * 100:.{len(percent[1] or '')}f}"
        return f"{shown if float(shown) == float(exact) else exact}%"
    return None
