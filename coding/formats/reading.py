"""Reading a file into a table. The kind of file is recognised by its content, never by its name."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.limits import check_bytes
from coding.domain.phrases import format_names, format_rows
from coding.domain.tokens import normalize_text
from coding.formats import json_lines, spss_stata, workbooks
from coding.formats.delimited import split_cells
from coding.formats.encodings import decode
from coding.formats.grids.table_detection import find_table
from coding.formats.table import Grid, Reading, Table

_NON_TABLE_SIGNATURES = {
    b"%PDF": "a PDF",
    b"{\\rtf": "a text document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x1f\x8b": "a compressed file",
    b"SQLite format": "a database",
    b"<?xml": "an XML file",
    b"<!DOCTYPE html": "a web page",
    b"<html": "a web page",
}
_CODEBOOK_SHEET = "Codebook"  # the second sheet of our own exports
_HEADER_SEARCH_ROWS = 50  # how far down each sheet the expected columns are looked for


def open_input_file(path: Path) -> IO[bytes]:
    """Open a user's file for reading, or raise an error that says why it cannot be read."""
    try:
        return path.expanduser().open("rb")
    except OSError as error:
        error_type = NotFoundError if isinstance(error, FileNotFoundError) else InvalidInputError
        raise error_type(f"“{path}” cannot be read: {error.strerror}. Check the file's name and place.") from None


def read_bytes(path: Path) -> bytes:
    """Return the content of a user's file. A file that is too large is refused before it is read."""
    with open_input_file(path) as file:
        check_bytes(path.name, os.fstat(file.fileno()).st_size)
        return file.read()


def read_table(name: str, content: bytes, reading: Reading = Reading(), expected_columns: Sequence[str] = ()) -> Table:
    """Read a file of any supported kind into a table of text. Its `name` is used only in messages.

    Of several sheets, the fullest visible one that has the `expected_columns` is read, unless `reading` names a sheet.
    """
    check_bytes(name, len(content))
    content = workbooks.unzip_table(name, content)
    for signature, kind in _NON_TABLE_SIGNATURES.items():
        if content.startswith(signature):
            raise InvalidInputError(f"“{name}” is {kind}, not a table that can be read here. Save it as CSV or Excel.")
    if spss_stata.is_spss(content) or spss_stata.is_stata(content):
        table = spss_stata.read_spss_or_stata(name, content, reading.encoding)
        return replace(table, notes=_note_replaced_bytes(table)) if reading.encoding else table
    if workbooks.is_workbook(content):
        sheets, hidden, notes = workbooks.read_sheets(name, content)
        table = _find_table_in_sheets(name, sheets, hidden, reading, expected_columns)
    else:
        text, notes = decode(name, content, reading.encoding)
        if json_lines.is_json(text):
            table = json_lines.read_records(name, text)
        else:
            table = find_table(name, split_cells(name, text, notes, expected_columns), reading, is_csv=True)
        if "\ufffd" in text:
            notes += _note_replaced_bytes(table)
    return replace(table, notes=notes + table.notes)


def _note_replaced_bytes(table: Table) -> list[str]:
    rows = [number for number, cells in table.rows if "\ufffd" in "".join(cells)]
    return [f"A character that could not be read stands as � in {format_rows(rows)}."] if rows else []


def _find_table_in_sheets(
    name: str, sheets: dict[str, Grid], hidden: set[str], reading: Reading, expected_columns: Sequence[str]
) -> Table:
    if reading.sheet is not None and reading.sheet not in sheets:
        raise NotFoundError(f"“{name}” has no sheet “{reading.sheet}” with data. Choose from {format_names(sheets)}.")
    visible = {title: grid for title, grid in sheets.items() if title not in hidden}
    title = reading.sheet or _choose_sheet(visible or sheets, expected_columns)
    table = find_table(name, sheets.get(title, []), reading)
    if reading.sheet is None and len(sheets.keys() - {_CODEBOOK_SHEET}) > 1:
        titles = [f"{each} (hidden)" if each in hidden else each for each in sheets]
        note = f"Of the sheets {format_names(titles)}, “{title}” was read. You can name another."
        table = replace(table, notes=[note, *table.notes], note_arguments=["sheet", *table.note_arguments])
    return replace(table, sheets=list(sheets), sheet=title)


def _choose_sheet(sheets: dict[str, Grid], expected_columns: Sequence[str]) -> str:
    """Return the title of the sheet with the most expected columns. Of equals, take the fullest of the kind wanted."""

    def score_sheet(title: str) -> tuple[int, bool, int]:
        top_cells: set[str] = set()
        for row in sheets[title][:_HEADER_SEARCH_ROWS]:
            top_cells.update(map(normalize_text, row))
        columns_present = sum(normalize_text(column) in top_cells for column in expected_columns)
        filled_rows = sum(map(any, sheets[title]))
        return columns_present, (title == _CODEBOOK_SHEET) == ("definition" in expected_columns), filled_rows

    return max(sheets, key=score_sheet, default="")
