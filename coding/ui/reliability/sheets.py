"""Blind sheets, out and back."""

import io

import streamlit as st

from coding.ui.common import uploads
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors
from coding.ui.common.session import Workspace
from coding.workflows.reliability import sheets


def sheet_exchange(space: Workspace) -> None:
    with st.expander("A coder on another computer"):
        st.caption(
            "Send them a sheet. They put an x under each code that applies, or under “(no code)”, and send it back. "
            "It holds the responses and the codebook, and no suggestion."
        )
        if not (coder := st.text_input("That coder's name", width=320).strip()):
            return
        out_of, back_in = st.columns(2, vertical_alignment="bottom")
        with out_of, show_errors():
            keys = sheets.keys_waiting_for(space.database, space.group, coder)
            sheets.write_sheet(space.database, space.group, keys, out := io.BytesIO(), ".xlsx")
            label = f"Download their sheet ({len(keys):,} responses)"
            st.download_button(label, out.getvalue(), f"{space.name}-blind-sheet.xlsx", on_click="ignore")
        with back_in:
            file = uploads.file_uploader("The filled-in sheet", f"sheet {space.scope} {coder}")
        if file and back_in.button("Import the sheet", type="primary"):
            with show_errors(), progress_bar() as progress:
                show_after_rerun(
                    sheets.import_sheet(space.database, space.group, file.name, file.getvalue(), coder, progress)
                )
                st.rerun()
