"""Excel and OpenDocument workbooks, and the zip in which a survey platform hands over a table."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from coding.domain.errors import SurveyCoderError
from coding.domain.limits import check_bytes, check_shape
from coding.domain.phrases import format_names
from coding.formats.cells import as_text
from coding.formats.isolated import read_isolated
from coding.formats.table import Grid

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sav", ".zsav", ".dta", ".jsonl")
_ERROR_CELL = re.compile(rb'<c r="(\w+)"[^>]* t="e"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|table-cell)( [^>]*)?>")
_REPEATED = re.compile(rb'-repeated="(\d{1,12})"')
_OPEN_DOCUMENT_ROWS = 2**20  # the reader drops any more without a word


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


@contextmanager
def _opened(name: str, content: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_bytes(name, sum(member.file_size for member in archive.infolist()), unpacked=True)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise _damaged(name) from None


def unzip_table(name: str, content: bytes) -> bytes:
    """The one table in a plain zip. Anything else comes back as it is."""
    if not content.startswith(_ZIP):
        return content
    with _opened(name, content) as archive:
        members = [member for member in archive.namelist() if not member.startswith("__MACOSX")]
        if {"[Content_Types].xml", "content.xml"} & set(members):
            return content
        if "project.sqlite" in members:
            raise SurveyCoderError(f"“{name}” is a project's archive, not a table. Open it as a project.")
        if len(tables := [member for member in members if member.lower().endswith(_TABLES)]) != 1:
            holds = f"several tables: {format_names(tables)}" if tables else "no table"
            raise SurveyCoderError(f"“{name}” is a zip that holds {holds}. Unpack it, and choose one file.")
        check_bytes(tables[0], archive.getinfo(tables[0]).file_size)
        with archive.open(tables[0]) as file:
            return b"".join(_chunks(file))


def read_sheets(name: str, content: bytes) -> tuple[dict[str, Grid], list[str]]:
    """The sheets that hold anything, with each cell as the text that a person would say it holds; and any notes."""
    errors = _looked_over(name, content) if content.startswith(_ZIP) else []
    lost = (
        f"Cells that show an error such as #NAME? were read as empty: {format_names(errors)}. Excel does that to a response "
        "that starts with - or =, so import the platform's own file if you have it."
    )
    if (grids := read_isolated(_grids, content, name)) is None:
        raise _damaged(name)
    return {title: grid for title, grid in grids.items() if any(map(any, grid))}, [lost] * bool(errors)


def _grids(content: bytes, name: str) -> dict[str, Grid]:
    from python_calamine import CalamineWorkbook

    workbook, grids = CalamineWorkbook.from_filelike(io.BytesIO(content)), {}
    for title in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(title)
        check_shape(name, *(last + 1 for last in sheet.end or (0, 0)))
        grids[title] = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    return grids


def _looked_over(name: str, content: bytes) -> list[str]:
    """The reader reserves the whole rectangle up to the farthest cell, and trusts the sizes that the zip states.

    It also reads a cell with an error as empty. Returns those cells.
    """
    errors: list[str] = []
    with _opened(name, content) as archive:
        for member in archive.infolist():
            rows, columns = 0, 0
            with archive.open(member) as file:
                if member.filename == "content.xml":
                    _measure_open_document(name, file)
                for chunk in _chunks(file):
                    if cells := "worksheets/" in member.filename and _FILLED_CELL.findall(chunk):
                        rows = max(rows, int(cells[-1][1]))
                        columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
                        check_shape(name, rows, columns)
                        errors += map(bytes.decode, _ERROR_CELL.findall(chunk) if b't="e"' in chunk else ())
    return errors


def _measure_open_document(name: str, file: IO[bytes]) -> None:
    """One tag there can stand for a million rows or cells."""
    row = column = widest = 0
    rest = b""
    for chunk in _chunks(file):
        whole, end, rest = (rest[-10_000:] + chunk).rpartition(b">")
        for tag, attributes in _OPEN_DOCUMENT_TAG.findall(whole + end):
            times = int(found[1]) if (found := _REPEATED.search(attributes)) else 1
            if tag == b"table":
                row = widest = 0
            elif tag == b"table-row":
                row, column = row + times, 0
            else:
                column += times
                if b"value-type" in attributes:
                    check_shape(name, row, widest := max(widest, column))
                    if row > _OPEN_DOCUMENT_ROWS:
                        raise SurveyCoderError(
                            f"“{name}” has a sheet of more than {_OPEN_DOCUMENT_ROWS:,} rows, which is the limit for "
                            "a workbook. Save it as CSV."
                        )


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(2**22), b"")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _damaged(name: str) -> SurveyCoderError:
    return SurveyCoderError(
        f"“{name}” cannot be opened as a workbook: it is damaged, cut short, locked with a password, or another kind "
        "of file. Open it in Excel and save a fresh copy."
    )
