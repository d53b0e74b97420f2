"""Uploading a file and previewing it as a table, with the choices of how to read it."""

from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from coding.domain.errors import SurveyCoderError
from coding.domain.limits import FILE_BYTES
from coding.domain.phrases import format_count
from coding.formats.encodings import ENCODINGS
from coding.formats.reading import read_table
from coding.formats.table import Reading, Table
from coding.formats.workbooks import is_workbook, read_sheets
from coding.ui.common.safe_text import show_message, show_muted
from coding.workflows.importing.guessing import guess_columns

KINDS = "CSV, Excel, SPSS, Stata or JSON Lines"
"""The kinds of file that can be read, for an uploader's label."""

_ENCODINGS = {"": "Detect", "utf-8": "Unicode (UTF-8)", **ENCODINGS}
_READING_ARGUMENTS = ("sheet", "encoding", "header_row", "last_row", "transposed")
_PREVIEW_ROWS = 50
_MAX_WORDING_CHARACTERS = 45  # beside a column's name
_BYTES_PER_MEGABYTE = 10**6

# Tables stay in memory between reruns. They can be large, so those of few uploads are kept, and not for long.
_MAX_CACHED_UPLOADS = 2
_CACHE_SECONDS = 3600


def file_uploader(label: str, key: str | None = None) -> UploadedFile | None:
    """Show an uploader that takes one file, up to the limit on a file's size."""
    return st.file_uploader(label, key=key, max_upload_size=FILE_BYTES // _BYTES_PER_MEGABYTE)


def files_uploader(label: str) -> list[UploadedFile]:
    """Show an uploader that takes several files."""
    return st.file_uploader(label, accept_multiple_files=True, max_upload_size=FILE_BYTES // _BYTES_PER_MEGABYTE)


@st.cache_resource(max_entries=_MAX_CACHED_UPLOADS, ttl=_CACHE_SECONDS, show_spinner=False)
def _tables_of_upload(first_file_id: str) -> dict[str, tuple[Reading, Table]]:
    """Return the store for the latest reading of each file or sheet that was uploaded together with this file."""
    return {}


def forget_uploads() -> None:
    """Drop the uploaded tables from memory, since after a purge they may still hold a respondent's answers."""
    _tables_of_upload.clear()


def preview_table(
    file: UploadedFile, *, sheet: str | None = None, first_file: UploadedFile | None = None
) -> Table | None:
    """Read an uploaded file, show its first rows and the choices of how to read it, and return the table.

    If the file cannot be read, show the reason with the same choices, and return None. `sheet` fixes the sheet, and
    `first_file` is the first of several files that were uploaded together.
    """
    source = f"{file.file_id} {sheet or ''}"
    widget_keys = {argument: f"{argument} {source}" for argument in _READING_ARGUMENTS}
    chosen: dict[str, Any] = {
        argument: value for argument, key in widget_keys.items() if (value := st.session_state.get(key))
    }
    if sheet:
        chosen["sheet"] = sheet
    reading = Reading(**chosen)
    tables = _tables_of_upload((first_file or file).file_id)
    table = None
    with st.container():
        try:
            if source not in tables or tables[source][0] != reading:
                with st.spinner("Reading the file"):
                    tables[source] = reading, read_table(file.name, file.getvalue(), reading)
            _, table = tables[source]
            sheets = table.sheets
            _show_first_rows(table)
        except SurveyCoderError as error:
            show_message(error, "error")
            sheets = _list_sheets(file)
    needs_choice = table is None or (sheet is None and bool(table.note_arguments))
    _show_reading_choices([] if sheet else sheets, widget_keys, expanded=needs_choice)
    return table


def choose_sheet(file: UploadedFile) -> str | None:
    """Ask which sheet to read, if the file is a workbook with several."""
    sheets = _list_sheets(file)
    if len(sheets) < 2:
        return None
    return st.selectbox("Sheet", sheets, index=None, placeholder="The likeliest", key=f"only sheet {file.file_id}")


def _list_sheets(file: UploadedFile) -> list[str]:
    try:
        return list(read_sheets(file.name, file.getvalue()).grids) if is_workbook(file.getvalue()) else []
    except SurveyCoderError:
        return []


def _show_first_rows(table: Table) -> None:
    """Show the table's size, its first rows with the likely responses in front, and its notes."""
    show_muted(f"{format_count(len(table.rows), 'row')}, {format_count(len(table.columns), 'column')}. The first rows:")
    value_labels = [table.value_labels.get(column, {}) for column in table.columns]
    rows = []
    for _, cells in table.rows[:_PREVIEW_ROWS]:
        rows.append([labels.get(cell, cell) for labels, cell in zip(value_labels, cells, strict=True)])
    frame = pd.DataFrame(rows, columns=table.columns)
    text_columns = guess_columns(table).text
    column_order = list(dict.fromkeys([*text_columns, *table.columns]))
    column_config = dict.fromkeys(text_columns, st.column_config.TextColumn(width=380))
    st.dataframe(frame[column_order], hide_index=True, height=180, column_config=column_config)
    if table.notes:
        show_message("\n".join(table.notes))


def _show_reading_choices(sheets: list[str], widget_keys: dict[str, str], *, expanded: bool) -> None:
    with st.expander("Not read as it should be? Choose the sheet, encoding or rows", expanded=expanded):
        sheet, encoding, header_row, last_row = st.columns(4)
        sheet.selectbox(
            "Sheet", sheets, index=None, placeholder="The fullest", key=widget_keys["sheet"], disabled=len(sheets) < 2
        )
        encoding.selectbox(
            "Encoding, if accents look wrong",
            _ENCODINGS,
            format_func=_ENCODINGS.__getitem__,
            key=widget_keys["encoding"],
        )
        header_row.number_input(
            "Row of the column names", min_value=1, value=None, placeholder="Detect", key=widget_keys["header_row"]
        )
        last_row.number_input(
            "Last row of the data", min_value=2, value=None, placeholder="Detect", key=widget_keys["last_row"]
        )
        st.checkbox("Turn it round: the file has one response in each column", key=widget_keys["transposed"])


def column_with_wording(table: Table, column: str) -> str:
    """Return a column's name for a menu, followed by the start of its wording if it has one."""
    wording = table.wordings.get(column)
    return f"{column}: {wording[:_MAX_WORDING_CHARACTERS]}" if wording else column
