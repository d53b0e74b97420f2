"""Codebook, Codes: add, edit, merge, split and retire codes."""

import streamlit as st

from coding.ui.auth import roles
from coding.ui.codebook import editor
from coding.ui.codebook.restructuring import restructuring_tabs
from coding.ui.common import session
from coding.ui.projects import overview

workspace = session.require_workspace()
if not roles.is_lead():
    editor.show_read_only_codebook(workspace)
    st.stop()
if workspace.group.codebook:
    editor.codes_editor(workspace)
    editor.offer_new_code_queues(workspace)
    overview.show_next_step(workspace)
    st.header("Add codes", anchor=False)
    st.caption("A new code is unknown, not absent, on responses that were coded before it.")
else:
    st.write("A codebook lists the codes that a response can get. You can change it at any time.")
    session.show_page_link("themes", "No codebook yet? Find themes in the responses")
editor.add_codes_form(workspace)
if workspace.group.changes:
    st.header("Merge, split and retire", anchor=False)
    restructuring_tabs(workspace)
st.header("Questions", anchor=False)
editor.questions_editor(workspace)
