"""Uploading a file and previewing it as a table, with the choices of how to read it."""

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from coding.domain.errors import SurveyCoderError
from coding.domain.limits import FILE_BYTES
from coding.domain.phrases import format_count
from coding.formats.reading import read_table
from coding.formats.table import Reading, Table
from coding.formats.workbooks import read_sheets
from coding.ui.common.safe_text import show_message, show_muted
from coding.workflows.importing.columns import guess_columns

KINDS = "CSV, Excel, SPSS, Stata or JSON Lines"
"""The kinds of file that can be read, for an uploader's label."""

_ENCODINGS = {
    None: "Detect",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "mac_roman": "Older Mac",
    "shift_jis": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}
_READING_ARGUMENTS = ("sheet", "encoding", "header_row", "last_row")
_PREVIEW_ROWS = 50
_MAX_WORDING_CHARACTERS = 45  # beside a column's name
_BYTES_PER_MEGABYTE = 10**6

# A table stays in memory between reruns. It can be large, so few are kept, and not for long.
_MAX_CACHED_TABLES = 2
_CACHE_SECONDS = 3600


def file_uploader(label: str, key: str | None = None) -> UploadedFile | None:
    """Show an uploader that takes one file, up to the limit on a file's size."""
    return st.file_uploader(label, key=key, max_upload_size=FILE_BYTES // _BYTES_PER_MEGABYTE)


@st.cache_resource(max_entries=_MAX_CACHED_TABLES, ttl=_CACHE_SECONDS, show_spinner="Reading the file")
def _read_upload(_file: UploadedFile, file_id: str, reading: Reading) -> Table:
    """Read the file as a table. The underscore keeps Streamlit from hashing it, and `file_id` is the key instead."""
    return read_table(_file.name, _file.getvalue(), reading)


def forget_uploads() -> None:
    """Drop the uploaded tables from memory, since after a purge they may still hold a respondent's answers."""
    _read_upload.clear()


def preview_table(file: UploadedFile) -> Table | None:
    """Read an uploaded file, show its first rows and the choices of how to read it, and return the table.

    If the file cannot be read, show the reason with the same choices, and return None.
    """
    widget_keys = {argument: f"{argument} {file.file_id}" for argument in _READING_ARGUMENTS}
    reading = Reading(**{argument: st.session_state.get(key) for argument, key in widget_keys.items()})
    table = None
    problem = ""
    try:
        table = _read_upload(file, file.file_id, reading)
        sheets = table.sheets
    except SurveyCoderError as error:
        problem = str(error)
        sheets = _list_sheets(file)
    with st.container():
        if table is None:
            show_message(problem, "error")
        else:
            _show_first_rows(table)
    _show_reading_choices(sheets, widget_keys, expanded=len(sheets) > 1 or table is None)
    return table


def _list_sheets(file: UploadedFile) -> list[str]:
    try:
        sheets, _ = read_sheets(file.name, file.getvalue())
    except SurveyCoderError:
        return []
    return list(sheets)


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


def column_with_wording(table: Table, column: str) -> str:
    """Return a column's name for a menu, followed by the start of its wording if it has one."""
    wording = table.wordings.get(column)
    return f"{column}: {wording[:_MAX_WORDING_CHARACTERS]}" if wording else column
