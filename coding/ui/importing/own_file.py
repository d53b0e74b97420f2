"""The form that imports a user's own files: an upload, each file's columns to confirm, and then one import."""

from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from coding.domain.phrases import format_names
from coding.domain.progress import Progress
from coding.store.database import Database
from coding.ui.common import uploads
from coding.ui.common.safe_text import show_heading, show_message, show_muted
from coding.ui.importing.column_choices import PartNames, confirm_columns
from coding.ui.importing.destination import choose_destination, show_import_button
from coding.workflows.importing.importer import ImportPart, import_parts
from coding.workflows.importing.summary import ImportSummary

_OWN_NAME = "\0"
_OTHER_PEOPLE = "Samples, such as countries"
_DIFFERENCES = {
    _OTHER_PEOPLE: PartNames(),
    "Coders": PartNames(coder=_OWN_NAME),
    "Waves": PartNames(wave=_OWN_NAME),
    "Only their rows or questions": PartNames(),
}


def upload_form() -> None:
    """Show the form that uploads files, lets the user check their columns, and imports them together."""
    files = uploads.files_uploader(f"One file or several, coded or not: {uploads.KINDS}")
    if not files:
        return
    sources = [(file, sheet) for file in files for sheet in (None, *st.session_state.get(_sheets_key(file), ()))]
    is_study = len(sources) > 1
    difference = _ask_for_difference() if is_study else PartNames()
    places = (
        st.tabs([f"File or sheet {number}" for number in range(1, len(sources) + 1)]) if is_study else [st.container()]
    )
    parts_by_source: list[list[ImportPart]] = []
    for place, (file, sheet) in zip(places, sources, strict=True):
        with place:
            if is_study:
                show_heading(f"{file.name}, {sheet}" if sheet else file.name)
            first_parts = parts_by_source[0] if parts_by_source else []
            parts_by_source.append(_confirm_source(file, sheet, files[0], first_parts, difference or PartNames()))
    if not all(parts_by_source):
        if is_study:
            st.caption(f"File or sheet {parts_by_source.index([]) + 1} cannot be read yet. Open it to see why.")
        return
    parts = [part for source_parts in parts_by_source for part in source_parts]

    def run(database: Database, progress: Progress, dry_run: bool) -> list[ImportSummary]:
        return import_parts(database, parts, progress, dry_run=dry_run)

    choices = [(id(part.table), part.columns, part.coder, part.wave) for part in parts]
    with st.container(key="import-bar", gap="xsmall"):
        if difference is None:
            show_message("To import them, first say at the top what sets these files or sheets apart.")
            return
        show_muted(_describe_choices(parts))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = " and ".join(Path(file.name).stem for file in files[:2])
            show_import_button("Import", choose_destination(name), run, choices=choices)


def _describe_choices(parts: list[ImportPart]) -> str:
    """Sum up the choices, which may be out of view above the button."""
    texts = dict.fromkeys(text for part in parts for text in part.columns.text)
    has_codes = any(part.columns.codes or part.columns.code_columns for part in parts)
    weights = dict.fromkeys(part.columns.weight for part in parts if part.columns.weight)
    facts = [f"Responses in {format_names(texts, 2) or 'no column'}", "with codes" if has_codes else "without codes"]
    facts += [f"weighted by {format_names(weights, 2)}"] if weights else []
    return f"{', '.join(facts)}. Scroll to check the columns and the codes found."


def _ask_for_difference() -> PartNames | None:
    """Ask what sets the parts apart. In the answer, `_OWN_NAME` stands for the name of each file or sheet."""
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    kind = left.radio("What sets these files or sheets apart?", _DIFFERENCES, index=None, horizontal=True)
    if kind != _OTHER_PEOPLE:
        return _DIFFERENCES.get(kind or "")
    variable = right.text_input("The variable that names each sample", "country").strip()
    return PartNames(variable=variable, value=_OWN_NAME if variable else "")


def _sheets_key(file: UploadedFile) -> str:
    return f"further sheets {file.file_id}"


def _confirm_source(
    file: UploadedFile,
    sheet: str | None,
    first_file: UploadedFile,
    first_parts: list[ImportPart],
    difference: PartNames,
) -> list[ImportPart]:
    """Show one file or sheet with its choices, and return its parts, or none if it cannot be read."""
    table = uploads.preview_table(file, sheet=sheet, first_file=first_file)
    if table is None:
        return []
    if sheet is None and len(table.sheets) > 1:
        others = [title for title in table.sheets if title != table.sheet]
        st.multiselect("Further sheets to import with it", others, key=_sheets_key(file), placeholder="None")
    own_name = table.sheet if sheet or st.session_state.get(_sheets_key(file)) else Path(file.name).stem
    names = PartNames(*(each.replace(_OWN_NAME, own_name) for each in difference))
    return confirm_columns(table, first_parts, names, key=f"{file.file_id} {table.sheet} {sheet} {table.columns}")
