"""The tables as an Excel workbook: a contents sheet, and a sheet of real numbers with a chart for each table."""

import io
import textwrap
from collections.abc import Callable, Sequence
from functools import cache
from typing import IO, Any

import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from coding.formats.markup import xml_safe
from coding.workflows.reliability.study_agreement import agreement_variables
from coding.workflows.tables.co_occurrence import count_co_occurrence
from coding.workflows.tables.contents import Contents
from coding.workflows.tables.records import BannerTable, Cell, format_letters

_PERCENT = "0.0%"
_LABEL_WIDTH = 52  # characters
_NUMBER_WIDTH = 13
_LINE_POINTS = 15
_MAX_ROW_POINTS = 400
_HEADING_ROW = 2  # counted from 0
_EMPTY_ROW = 1
_MAX_ROWS_CHARTED = 12
_MAX_SERIES = 8
_MAX_CELL_CHARACTERS = 32_767
_MAX_FORMAT_LETTERS = 60  # a number format holds 255 characters


def write_workbook(out: IO[bytes], contents: Contents) -> None:
    """Write the tables, the codes that go together, the agreement and the quotations as one workbook."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        book = _Book(workbook, contents.project)
        for number, table in enumerate(contents.study.tables, start=1):
            _write_table(book, book.add_sheet(f"Table {number}", table.title), table)
        _write_co_occurrence(book, contents)
        if contents.agreement:
            variables = agreement_variables(contents.agreement)
            rows = list(zip(*(variable.values for variable in variables), strict=True))
            sheet = book.add_sheet("Agreement", "Agreement between coders, with 95% intervals")
            book.write_list(sheet, [variable.name.capitalize() for variable in variables], rows, [18, 22, 40])
        if contents.quotations:
            sheet = book.add_sheet("Quotations", "Quotations")
            book.write_list(sheet, ["Group", "Code", "Quotation", "Source"], contents.quotations, [18, 30, 80, 30])
        book.add_notes(contents.study.notes)
    out.write(buffer.getbuffer())


class _Book:
    """A workbook whose first sheet lists the others. Text is never written as a formula or a link."""

    def __init__(self, workbook: Any, project: str) -> None:
        self.workbook = workbook
        self.style: Callable[..., Any] = cache(
            lambda **properties: workbook.add_format({"valign": "top", **properties})
        )
        self._contents = self._new_sheet("Contents", f"Tables of {project}")
        self._contents.set_column(0, 0, 18)
        self._contents.set_column(1, 1, 110)
        self._next_row = _HEADING_ROW

    def _new_sheet(self, name: str, title: str) -> Any:
        sheet = self.workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        self.write(sheet, 0, 0, title, bold=True, font_size=13)
        return sheet

    def add_sheet(self, name: str, title: str) -> Any:
        self._contents.write_url(self._next_row, 0, f"internal:'{name}'!A1", string=name)
        self.write(self._contents, self._next_row, 1, title)
        self._next_row += 1
        return self._new_sheet(name, f"{name}. {title}" if name.startswith("Table") else title)

    def add_notes(self, notes: Sequence[str]) -> None:
        for row, note in enumerate(notes, start=self._next_row + 1):
            self.write(self._contents, row, 0, note)

    def write(self, sheet: Any, row: int, column: int, value: object, **style: object) -> None:
        if isinstance(value, str):
            sheet.write_string(row, column, xml_safe(value)[:_MAX_CELL_CHARACTERS], self.style(**style))
        elif value is None:
            sheet.write_blank(row, column, None, self.style(**style))
        else:
            sheet.write_number(row, column, value, self.style(**style))

    def write_headings(self, sheet: Any, row: int, headings: Sequence[str], text_columns: int = 1) -> None:
        for column, heading in enumerate(headings):
            align = "left" if column < text_columns else "right"
            self.write(sheet, row, column, heading, bold=True, top=1, bottom=1, text_wrap=True, align=align)

    def write_list(
        self, sheet: Any, headings: Sequence[str], rows: Sequence[Sequence[object]], widths: Sequence[int]
    ) -> None:
        sheet.set_column(0, len(headings), _NUMBER_WIDTH)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        sheet.freeze_panes(_HEADING_ROW + 1, 0)
        self.write_headings(sheet, _HEADING_ROW, headings, len(widths))
        for row, values in enumerate(rows, start=_HEADING_ROW + 1):
            _fit_row(sheet, row, [str(value) for value in values], widths)
            for column, value in enumerate(values):
                self.write(
                    sheet,
                    row,
                    column,
                    value,
                    text_wrap=True,
                    num_format="0.00" if isinstance(value, float) else "General",
                )


def _fit_row(sheet: Any, row: int, texts: Sequence[str], widths: Sequence[int]) -> None:
    """Make a row as high as its wrapped texts need. Not every spreadsheet program does so when it opens a file."""
    lines = max(len(textwrap.wrap(text[:2000], width)) for text, width in zip(texts, widths, strict=False))
    if lines > 1:
        sheet.set_row(row, min(_LINE_POINTS * lines, _MAX_ROW_POINTS))


def _write_table(book: _Book, sheet: Any, table: BannerTable) -> None:
    """Write the shares with their bases and notes, then a chart, and then a block for each further kind of number."""
    columns = table.all_columns
    has_tests = any(row.p is not None for row in table.rows)
    sheet.set_column(0, 0, _LABEL_WIDTH)
    sheet.set_column(1, len(columns) + 1, _NUMBER_WIDTH)
    sheet.freeze_panes(_HEADING_ROW + 1, 1)
    row = _write_block(book, sheet, table, _HEADING_ROW, "Share", lambda cell: cell.estimate, with_letters=True)
    if has_tests:
        book.write(sheet, _HEADING_ROW, len(columns) + 1, "p", bold=True, top=1, bottom=1, align="right")
        for position, table_row in enumerate(table.rows, start=_HEADING_ROW + 1):
            book.write(sheet, position, len(columns) + 1, table_row.p, num_format='[<0.001]"< 0.001";0.000')
    for title, field in (("Base", "n"), ("Weighted base", "weighted_n"), ("Effective base", "effective_n")):
        border = {"top": 1} if field == "n" else {}
        for position, value in enumerate([title, *(getattr(column, field) for column in columns), *[None] * has_tests]):
            book.write(sheet, row, position, value, italic=True, num_format="#,##0", **border)
        row += 1
    notes = " ".join(table.notes)
    last_column = min(len(columns) + 1, _MAX_SERIES)
    sheet.merge_range(row + 1, 0, row + 1, last_column, "")
    book.write(sheet, row + 1, 0, notes, text_wrap=True, font_size=9)
    _fit_row(sheet, row + 1, [notes], [_LABEL_WIDTH + _NUMBER_WIDTH * last_column])
    page_breaks = [row + 2]
    row = _add_chart(book, sheet, table, row + 3)

    blocks: dict[str, Callable[[Cell], object]] = {
        "95% interval, lower end": lambda cell: cell.low,
        "95% interval, upper end": lambda cell: cell.high,
    }
    if any(cell.above for table_row in table.rows for cell in table_row.cells):
        blocks["Higher than in the columns"] = format_letters
    if table.is_over_time and len(table.columns) > 1:
        blocks["Change on the wave before"] = lambda cell: cell.change and cell.change.estimate
        blocks["Change, lower end"] = lambda cell: cell.change and cell.change.low
        blocks["Change, upper end"] = lambda cell: cell.change and cell.change.high
    for title, value_of in blocks.items():
        page_breaks.append(row)
        row = _write_block(book, sheet, table, row, title, value_of) + 1
    sheet.set_h_pagebreaks(page_breaks if len(table.rows) > _MAX_ROWS_CHARTED else page_breaks[:2])


def _write_block(
    book: _Book,
    sheet: Any,
    table: BannerTable,
    first_row: int,
    title: str,
    value_of: Callable[[Cell], object],
    *,
    with_letters: bool = False,
) -> int:
    """Write one value for each cell, under the table's headings. Return the row after the block."""
    book.write_headings(sheet, first_row, [title, *(column.heading for column in table.all_columns)])
    for position, row in enumerate(table.rows, start=first_row + 1):
        book.write(sheet, position, 0, row.label, align="left", indent=min(row.depth, 15), bold=row.net, text_wrap=True)
        _fit_row(sheet, position, [row.label], [_LABEL_WIDTH - 2 * min(row.depth, 15)])
        for column, cell in enumerate(table.all_cells(row), start=1):
            # The letters are part of the number's format, so that the cell stays a number.
            letters = format_letters(cell)[:_MAX_FORMAT_LETTERS] if with_letters else ""
            number_format = f'"{letters}  "{_PERCENT}' if letters else _PERCENT
            value = "not asked" if cell.estimate is None else value_of(cell)
            book.write(
                sheet,
                position,
                column,
                None if value == "" else value,
                num_format=number_format,
                bold=row.net,
                align="right",
            )
    return first_row + 1 + len(table.rows)


def _address(row: int, column: int) -> str:
    return str(xl_rowcol_to_cell(row, column, row_abs=True, col_abs=True))


def _add_chart(book: _Book, sheet: Any, table: BannerTable, row: int) -> int:
    """Chart the table's first rows from its own cells, at this row. Return the row after the chart."""
    first = _HEADING_ROW + 1
    last_column = len(table.all_columns)
    if table.is_over_time and len(table.columns) > 1:
        chart = book.workbook.add_chart({"type": "line"})
        # A line would drop to zero at a cell that says "not asked", so it gets an empty cell in its place.
        asked = [(first + index, each) for index, each in enumerate(table.rows) if each.total.estimate is not None]
        for position, table_row in asked[:_MAX_SERIES]:
            values = ",".join(
                f"'{sheet.name}'!{_address(position if cell.estimate is not None else _EMPTY_ROW, column)}"
                for column, cell in enumerate(table_row.cells, start=2)
            )
            is_whole = all(cell.estimate is not None for cell in table_row.cells)
            chart.add_series(
                {
                    "name": [sheet.name, position, 0],
                    "categories": [sheet.name, _HEADING_ROW, 2, _HEADING_ROW, last_column],
                    "values": [sheet.name, position, 2, position, last_column] if is_whole else f"=({values})",
                    "marker": {"type": "automatic"},
                }
            )
        chart.set_y_axis({"num_format": "0%"})
    else:
        chart = book.workbook.add_chart({"type": "bar"})
        last = first + min(len(table.rows), _MAX_ROWS_CHARTED) - 1
        for column in range(2, last_column + 1) if 1 < last_column <= _MAX_SERIES + 1 else [1]:
            chart.add_series(
                {
                    "name": [sheet.name, _HEADING_ROW, column],
                    "categories": [sheet.name, first, 0, last, 0],
                    "values": [sheet.name, first, column, last, column],
                    "gap": 60,
                }
            )
        chart.set_y_axis({"reverse": True})
        chart.set_x_axis({"num_format": "0%"})
    chart.set_title({"none": True})
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 860, "height": 540})
    if chart.series:
        sheet.insert_chart(row, 0, chart, {"description": xml_safe(table.title)})
    return row + 29


def _write_co_occurrence(book: _Book, contents: Contents) -> None:
    for number, source in enumerate(contents.study.sources, start=1):
        matrix = count_co_occurrence(source, source.counted & source.passes(contents.study.settings.where))
        is_only = len(contents.study.sources) == 1
        title = "Responses with both codes, unweighted and uncorrected" + ("" if is_only else f": {source.group.name}")
        sheet = book.add_sheet("Together" if is_only else f"Together {number}", title)
        sheet.set_column(0, 0, _LABEL_WIDTH)
        sheet.set_column(1, len(matrix.codes), 6)
        sheet.freeze_panes(_HEADING_ROW + 1, 1)
        book.write_headings(sheet, _HEADING_ROW, ["Code", *map(str, range(1, len(matrix.codes) + 1))])
        for position, (name, counts) in enumerate(zip(matrix.codes, matrix.counts, strict=True), start=1):
            _fit_row(sheet, _HEADING_ROW + position, [f"{position}. {name}"], [_LABEL_WIDTH])
            for column, value in enumerate([f"{position}. {name}", *counts]):
                book.write(sheet, _HEADING_ROW + position, column, value, bold=column == position, text_wrap=not column)
