"""The list of a project's imports, and the form that takes one back."""

import streamlit as st

from coding.store.database import Database
from coding.store.history.imports import Import
from coding.ui.common.actions import PREVIEW_PREFIX, action_button
from coding.ui.common.safe_text import show_after_rerun, show_message, show_muted
from coding.workflows.importing.taking_back import ImportRemoval, list_imports, take_back_import

_PREVIEW_KEY = f"{PREVIEW_PREFIX}taking back"


def show_imports(database: Database) -> None:
    """List the imports, newest first. Each can be taken back, after a look at what that would do."""
    st.write("Any import or join can be taken back. Work that does not depend on it stays, and a backup is made first.")
    records = list_imports(database)
    if not records:
        show_muted("No import is on record. What an older version imported can be deleted, under Rename or delete.")
    for record in records:
        with st.container(border=True):
            _show_import(database, record)


def _show_import(database: Database, record: Import) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show_muted(str(record))
        if record.undone:
            return
        _show_preview_button("Take back…", database, record, codes_only=False)
        if record.kind == "responses":
            _show_preview_button("Only its codes…", database, record, codes_only=True)
    folder, previewed, codes_only, preview = st.session_state.get(_PREVIEW_KEY) or (None, None, False, None)
    if (folder, previewed) != (database.folder, record):
        return

    def finish(removal: ImportRemoval) -> None:
        st.session_state[_PREVIEW_KEY] = None
        show_after_rerun(removal)

    show_message(preview, "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        action_button(
            "Take it back",
            lambda _: take_back_import(database, record.number, codes_only=codes_only),
            then=finish,
            type="primary",
        )
        if st.button("Keep it"):
            st.session_state[_PREVIEW_KEY] = None
            st.rerun()


def _show_preview_button(label: str, database: Database, record: Import, *, codes_only: bool) -> None:
    def keep(preview: ImportRemoval) -> None:
        st.session_state[_PREVIEW_KEY] = (database.folder, record, codes_only, preview)

    action_button(
        label,
        lambda _: take_back_import(database, record.number, codes_only=codes_only, dry_run=True),
        then=keep,
        key=f"{label} {record.number}",
    )
