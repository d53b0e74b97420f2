"""A file in, a table out. The kind of file is told by its content, never by its name."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from coding.domain.errors import SurveyCoderError
from coding.domain.limits import check_bytes
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text
from coding.formats import json_lines, spss_stata, workbooks
from coding.formats.delimited import decode, split_cells
from coding.formats.table import Grid, Reading, Table
from coding.formats.table_detection import find_table

_OTHER_KINDS = {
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


def open_input_file(path: Path) -> IO[bytes]:
    try:
        return path.expanduser().open("rb")
    except OSError as error:
        raise SurveyCoderError(f"“{path}” cannot be read: {error.strerror}. Check the file's name and place.") from None


def read_bytes(path: Path) -> bytes:
    with open_input_file(path) as file:
        check_bytes(path.name, os.fstat(file.fileno()).st_size)
        return file.read()


def read_table(name: str, content: bytes, reading: Reading = Reading(), wanted: Sequence[str] = ()) -> Table:
    """Of several sheets, the fullest that has the `wanted` columns is read, unless one is named."""
    check_bytes(name, len(content))
    content = workbooks.unzip_table(name, content)
    for start, kind in _OTHER_KINDS.items():
        if content.startswith(start):
            raise SurveyCoderError(f"“{name}” is {kind}, not a table that can be read here. Save it as CSV or Excel.")
    if spss_stata.is_spss(content) or spss_stata.is_stata(content):
        return spss_stata.read_spss_or_stata(name, content, reading.encoding)
    if workbooks.is_workbook(content):
        sheets, notes = workbooks.read_sheets(name, content)
        table = _from_sheets(name, sheets, reading, wanted)
    else:
        text, notes = decode(name, content, reading.encoding)
        if json_lines.is_json(text):
            table = json_lines.read_records(name, text)
        else:
            table = find_table(name, split_cells(name, text, notes, wanted), reading, guarded=True)
    return replace(table, notes=notes + table.notes)


def _from_sheets(name: str, sheets: dict[str, Grid], reading: Reading, wanted: Sequence[str]) -> Table:
    if reading.sheet is not None and reading.sheet not in sheets:
        raise SurveyCoderError(
            f"“{name}” has no sheet “{reading.sheet}” with data. Choose from {format_names(sheets)}."
        )

    def merit(title: str) -> tuple[int, bool, int]:
        top = {normalize_text(cell) for row in sheets[title][:50] for cell in row}
        return (
            sum(normalize_text(column) in top for column in wanted),
            title != "Codebook",
            sum(map(any, sheets[title])),
        )

    chosen = reading.sheet or max(sheets, key=merit, default="")
    table = find_table(name, sheets.get(chosen, []), reading)
    if reading.sheet is None and len(sheets.keys() - {"Codebook"}) > 1:
        table.notes.insert(
            0, f"Of the sheets {format_names(sheets)}, “{chosen}” was read. You can name another (--sheet)."
        )
    return replace(table, sheets=list(sheets))
