"""Reading Excel and OpenDocument workbooks, and the zip in which a survey platform hands over a table."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from coding.domain.errors import InvalidInputError
from coding.domain.limits import check_bytes, check_shape
from coding.domain.phrases import format_names
from coding.formats.cells import MergedBlank, as_text
from coding.formats.isolated import read_isolated
from coding.formats.shown_numbers import show_numbers_as_excel_does
from coding.formats.table import Grid

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sav", ".zsav", ".dta", ".jsonl")
_EXCEL_ERROR_CELL = re.compile(rb'<c r="(\w+)"[^>]* t="e"')
_EXCEL_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|table-cell)( [^>]*)?>")
_OPEN_DOCUMENT_REPEAT = re.compile(rb'-repeated="(\d{1,12})"')
_OPEN_DOCUMENT_MAX_ROWS = 2**20  # the reader silently drops any more
_CHUNK_BYTES = 2**22  # how much of a zip's member is unpacked at a time
_MAX_TAG_BYTES = 10_000  # how much of an unfinished tag is carried over to the next chunk


def is_workbook(content: bytes) -> bool:
    """Return whether the content starts like a workbook: a zip, or Excel's older format."""
    return content.startswith((_ZIP_SIGNATURE, _OLD_EXCEL_SIGNATURE))


@contextmanager
def _open_zip(name: str, content: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_bytes(name, sum(member.file_size for member in archive.infolist()), unpacked=True)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise _damaged_workbook_error(name) from None


def unzip_table(name: str, content: bytes) -> bytes:
    """Return the content of the one table in a plain zip. A workbook, or any other file, is returned as it is."""
    if not content.startswith(_ZIP_SIGNATURE):
        return content
    with _open_zip(name, content) as archive:
        members = [member for member in archive.namelist() if not member.startswith("__MACOSX")]
        if {"[Content_Types].xml", "content.xml"} & set(members):  # Excel or OpenDocument
            return content
        if "project.sqlite" in members:
            raise InvalidInputError(f"“{name}” is a project's archive, not a table. Open it as a project.")
        tables = [member for member in members if member.lower().endswith(_TABLE_SUFFIXES)]
        if len(tables) != 1:
            contents = f"several tables: {format_names(tables)}" if tables else "no table"
            raise InvalidInputError(f"“{name}” is a zip that holds {contents}. Unpack it, and choose one file.")
        check_bytes(tables[0], archive.getinfo(tables[0]).file_size)
        with archive.open(tables[0]) as file:
            return b"".join(_read_chunks(file))


class Sheets(NamedTuple):
    """What a workbook holds."""

    grids: dict[str, Grid]
    """The sheets that hold anything, by title and with every cell as text."""
    hidden: set[str]
    """The titles of the hidden sheets."""
    notes: list[str]


def read_sheets(name: str, content: bytes) -> Sheets:
    """Return a workbook's sheets, and notes for the user."""
    error_cells = _scan_zipped_workbook(name, content) if content.startswith(_ZIP_SIGNATURE) else []
    sheets = read_isolated(_read_grids, content, name)
    if sheets is None:
        raise _damaged_workbook_error(name)
    if error_cells:
        sheets.notes.append(
            f"Cells that show an error such as #NAME? were read as empty: {format_names(error_cells)}. Excel does "
            "that to a response that starts with - or =, so import the platform's own file if you have it."
        )
    return sheets


def _read_grids(content: bytes, name: str) -> Sheets:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    grids = {}
    for title in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(title)
        last_row, last_column = sheet.end or (0, 0)
        check_shape(name, last_row + 1, last_column + 1)
        grids[title] = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        _fill_merged_cells(grids[title], sheet.merged_cell_ranges or [])
    if content.startswith(_ZIP_SIGNATURE):
        show_numbers_as_excel_does(content, grids)
    hidden = {sheet.name for sheet in workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
    return Sheets({title: grid for title, grid in grids.items() if any(map(any, grid))}, hidden, notes=[])


def _fill_merged_cells(grid: Grid, ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Mark the columns that a merged cell spans, and give its value to each of its rows that holds anything else."""
    for (top, left), (bottom, right) in ranges:
        if top < len(grid) and not any(beside := grid[top][left + 1 : right + 1]):
            grid[top][left + 1 : right + 1] = [MergedBlank()] * len(beside)
        for cells in grid[top + 1 : bottom + 1]:
            if left < len(cells) and any(cells):
                cells[left] = grid[top][left]


def _scan_zipped_workbook(name: str, content: bytes) -> list[str]:
    """Refuse a workbook that is too large, and return the addresses of the cells that show an error.

    The reader cannot be left to do either. It reserves the whole rectangle up to the farthest cell, trusts the sizes
    that the zip states, and reads a cell with an error as empty.
    """
    error_cells: list[str] = []
    with _open_zip(name, content) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                if member.filename == "content.xml":
                    _check_open_document_size(name, file)
                elif "worksheets/" in member.filename:
                    error_cells += _scan_excel_sheet(name, file)
                else:
                    for _ in _read_chunks(file):  # unpacking fails if the stated size is false
                        pass
    return error_cells


def _scan_excel_sheet(name: str, file: IO[bytes]) -> list[str]:
    error_cells: list[str] = []
    rows = 0
    columns = 0
    for chunk in _read_chunks(file):
        addresses = _EXCEL_FILLED_CELL.findall(chunk)
        if not addresses:
            continue
        _, last_row = addresses[-1]
        rows = max(rows, int(last_row))
        columns = max(columns, *map(_column_number, {letters for letters, _ in addresses}))
        check_shape(name, rows, columns)
        if b't="e"' in chunk:
            error_cells += map(bytes.decode, _EXCEL_ERROR_CELL.findall(chunk))
    return error_cells


def _check_open_document_size(name: str, file: IO[bytes]) -> None:
    """Refuse an OpenDocument sheet that is too large. One tag there can stand for a million rows or cells."""
    row = 0
    column = 0
    width = 0
    unfinished_tag = b""
    for chunk in _read_chunks(file):
        whole_tags, bracket, unfinished_tag = (unfinished_tag[-_MAX_TAG_BYTES:] + chunk).rpartition(b">")
        for tag, attributes in _OPEN_DOCUMENT_TAG.findall(whole_tags + bracket):
            repeat = _OPEN_DOCUMENT_REPEAT.search(attributes)
            count = int(repeat[1]) if repeat else 1
            if tag == b"table":
                row = 0
                width = 0
            elif tag == b"table-row":
                row += count
                column = 0
            else:
                column += count
                if b"value-type" in attributes:  # the cell is not empty
                    width = max(width, column)
                    check_shape(name, row, width)
                    if row > _OPEN_DOCUMENT_MAX_ROWS:
                        raise InvalidInputError(
                            f"“{name}” has a sheet of more than {_OPEN_DOCUMENT_MAX_ROWS:,} rows, which is the limit "
                            "for a workbook. Save it as CSV."
                        )


def _read_chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(_CHUNK_BYTES), b"")


def _column_number(letters: bytes) -> int:
    """Return the number of an Excel column: 1 for A, and 27 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _damaged_workbook_error(name: str) -> InvalidInputError:
    return InvalidInputError(
        f"“{name}” cannot be opened as a workbook: it is damaged, cut short, locked with a password, or another kind "
        "of file. Open it in Excel and save a fresh copy."
    )
