"""An uploaded file as a table, with a preview and the choices of how to read it."""

from contextlib import suppress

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
_PREVIEW = 50  # rows


def file_uploader(label: str, key: str | None = None) -> UploadedFile | None:
    return st.file_uploader(label, key=key, max_upload_size=FILE_BYTES // 10**6)


@st.cache_resource(max_entries=2, ttl=3600, show_spinner="Reading the file")
def _read(_file: UploadedFile, file_id: str, reading: Reading) -> Table:
    return read_table(_file.name, _file.getvalue(), reading)


def forget_uploads() -> None:
    _read.clear()


def preview_table(file: UploadedFile) -> Table | None:
    """None, with the reason and the choices that may help, if it cannot be read."""
    keys = {name: f"{name} {file.file_id}" for name in ("sheet", "encoding", "header_row", "last_row")}
    table, sheets = None, []
    try:
        table = _read(file, file.file_id, Reading(**{name: st.session_state.get(key) for name, key in keys.items()}))
        sheets = table.sheets
    except SurveyCoderError as error:
        problem = str(error)
        with suppress(SurveyCoderError):
            sheets = list(read_sheets(file.name, file.getvalue())[0])
    with st.container():
        if table is None:
            show_message(problem, "error")
        else:
            show_muted(
                f"{format_count(len(table.rows), 'row')}, {format_count(len(table.columns), 'column')}. The first rows:"
            )
            labels = [table.value_labels.get(column, {}) for column in table.columns]
            rows = [[own.get(c, c) for own, c in zip(labels, cells, strict=True)] for _, cells in table.rows[:_PREVIEW]]
            frame, first = pd.DataFrame(rows, columns=table.columns), guess_columns(table).text
            order, wide = list(dict.fromkeys([*first, *table.columns])), st.column_config.TextColumn(width=380)
            st.dataframe(frame[order], hide_index=True, height=180, column_config=dict.fromkeys(first, wide))
            if table.notes:
                show_message("\n".join(table.notes))
    with st.expander("Not read as it should be? Choose the sheet, encoding or rows", len(sheets) > 1 or not table):
        sheet, encoding, header, last = st.columns(4)
        sheet.selectbox("Sheet", sheets, None, placeholder="The fullest", key=keys["sheet"], disabled=len(sheets) < 2)
        encoding.selectbox(
            "Encoding, if accents look wrong", _ENCODINGS, format_func=_ENCODINGS.__getitem__, key=keys["encoding"]
        )
        header.number_input("Row of the column names", 1, None, None, placeholder="Detect", key=keys["header_row"])
        last.number_input("Last row of the data", 2, None, None, placeholder="Detect", key=keys["last_row"])
    return table


def column_with_wording(table: Table, column: str) -> str:
    return f"{column}: {table.wordings[column][:45]}" if table.wordings.get(column) else column
