"""The codebook as a workspace: the tree on the left, and on the right one code, the ticked codes, or the whole."""

import streamlit as st

from coding.ui.auth import roles
from coding.ui.codebook import editor, restructuring
from coding.ui.codebook.code_view import show_code
from coding.ui.codebook.tree import current_choice, show_tree
from coding.ui.common import session
from coding.ui.common.queue_choice import offer_new_code_queues
from coding.ui.common.session import Workspace
from coding.workflows.codebook.usage import count_uses


def codebook_page(workspace: Workspace) -> None:
    """Show the page. Without codes, it is only the form that adds some."""
    codebook = workspace.group.codebook
    if not codebook:
        _show_start(workspace)
        return
    uses = count_uses(workspace.database, workspace.group)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        if roles.is_lead():
            with st.container(horizontal=True, gap="xsmall"):
                before = current_choice(workspace)
                is_shown = not before.open and not before.ticked_codes(workspace)
                st.button("New codes, history and more", on_click=before.set, disabled=is_shown)
                restructuring.show_undo_and_redo(workspace)
        choice = show_tree(workspace, uses)
    opened = next((code for code in codebook if code.id == choice.open), None)
    with right:
        if choice.ticked_codes(workspace):
            restructuring.show_forms_for_ticked(workspace, choice)
        elif opened:
            show_code(workspace, opened, uses[opened.name])
        elif roles.is_lead():
            _show_whole_codebook(workspace)
        else:
            st.caption("Click a code to read about it. A lead can change the codebook.")


def _show_start(workspace: Workspace) -> None:
    if not roles.is_lead():
        st.caption("There are no codes yet. A lead can add them.")
        return
    st.write("A codebook lists the codes that a response can get. You can change it at any time.")
    session.show_page_link("themes", "No codebook yet? Find themes in the responses")
    _show_whole_codebook(workspace)
    if workspace.group.changes:
        with st.container(horizontal=True):
            restructuring.show_undo_and_redo(workspace)


def _show_whole_codebook(workspace: Workspace) -> None:
    adding, questions, history, files = st.tabs(["New codes", "Questions", "History", "Rules and download"])
    with adding:
        editor.add_codes_form(workspace)
        offer_new_code_queues(workspace)
    with questions:
        editor.questions_editor(workspace)
    with history:
        restructuring.show_history(workspace.group)
    with files:
        editor.show_rule_and_downloads(workspace)
