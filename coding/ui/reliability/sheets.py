"""Downloading a blind sheet for a coder on another computer, and importing it when it comes back."""

import io

import streamlit as st

from coding.domain.errors import NotReadyError
from coding.ui.common import uploads
from coding.ui.common.actions import import_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_errors, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.reliability import sheets


def show_sheet_exchange(workspace: Workspace) -> None:
    """Ask for a coder's name, then offer their sheet for download and take the filled-in sheet back."""
    with st.expander("A coder on another computer"):
        st.caption(
            "Send them a sheet. They put an x under each code that applies, or under “(no code)”, and send it back. "
            "It holds the responses and the codebook, and no suggestion."
        )
        coder = st.text_input("That coder's name", width=320, **Draft("sheet", workspace.scope).field("coder")).strip()
        if not coder:
            return
        download_column, upload_column = st.columns(2, vertical_alignment="bottom")
        with download_column, show_errors():
            _offer_sheet(workspace, coder)
        with upload_column:
            file = uploads.file_uploader("The filled-in sheet", f"sheet {workspace.scope} {coder}")
        if file:
            import_button(
                "Import the sheet",
                lambda progress, dry_run: sheets.import_sheet(
                    workspace.database, workspace.group, file.name, file.getvalue(), coder, progress, dry_run=dry_run
                ),
                choices=file.file_id,
            )


def _offer_sheet(workspace: Workspace, coder: str) -> None:
    try:
        keys = sheets.keys_waiting_for(workspace.database, workspace.group, coder)
    except NotReadyError as nothing_waits:  # as is right, once their sheet has come back
        show_muted(str(nothing_waits))
        return
    out = io.BytesIO()
    sheets.write_sheet(workspace.database, workspace.group, keys, out, ".xlsx")
    label = f"Download their sheet ({len(keys):,} responses)"
    st.download_button(label, out.getvalue(), f"{workspace.name}-blind-sheet.xlsx", on_click="ignore")
