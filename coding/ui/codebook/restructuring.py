"""The forms that merge, split and retire codes, and the codebook's history with its undo and redo."""

import pandas as pd
import streamlit as st

from coding.domain.groups import Group
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.session import Workspace
from coding.workflows.codebook import editing
from coding.workflows.codebook.files import read_codes_from_text


def restructuring_tabs(workspace: Workspace) -> None:
    """Show a tab for each of the three forms, and one for the history."""
    forms = {"Merge": _merge_form, "Split": _split_form, "Retire": _retire_form, "History": _history_form}
    for tab, form in zip(st.tabs(list(forms), key="restructuring"), forms.values(), strict=True):
        with tab:
            form(workspace, session.current_coder())


def _merge_form(workspace: Workspace, coder: str) -> None:
    st.caption("A response gets the merged code if it had any of these. The name may be that of another code.")
    draft = Draft("merge", workspace.scope)
    left, right = st.columns(2)
    sources = left.multiselect("Codes to merge", workspace.group.codebook.names, **draft.field("codes"))
    name = right.text_input("Name of the merged code", **draft.field("name")) or " / ".join(sources)
    action_button(
        "Merge them",
        lambda _: editing.merge_codes(workspace.database, workspace.group, sources, name, coder),
        then=draft.report_and_clear,
    )


def _split_form(workspace: Workspace, coder: str) -> None:
    st.caption("Responses without the code get none of the new ones. Those with it wait to be asked which.")
    draft = Draft("split", workspace.scope)
    left, right = st.columns(2)
    name = left.selectbox("Code to split", workspace.group.codebook.names, **draft.field("code"))
    text = right.text_area("New codes, one a line", height=80, **draft.field("new codes"))
    action_button(
        "Split it",
        lambda _: editing.split_code(workspace.database, workspace.group, name, read_codes_from_text(text), coder),
        then=draft.report_and_clear,
        disabled=not name,
    )


def _retire_form(workspace: Workspace, coder: str) -> None:
    st.caption("It leaves the card and the exports. Its decisions are kept, and come back if you add its name again.")
    name = st.selectbox("Code to retire", workspace.group.codebook.names, width=420)
    action_button(
        "Retire it", lambda _: editing.retire_code(workspace.database, workspace.group, name, coder), disabled=not name
    )


def _history_form(workspace: Workspace, _coder: str) -> None:
    database = workspace.database
    group = workspace.group
    with st.container(horizontal=True, vertical_alignment="center"):
        action_button(
            "Undo the latest change",
            lambda _: editing.undo_change(database, group),
            then="report here",
            disabled=all(change.undone for change in group.changes),
        )
        action_button(
            "Redo",
            lambda _: editing.redo_change(database, group),
            then="report here",
            disabled=editing.find_redoable_change(database, group) is None,
        )
    _show_history(group)


def _show_history(group: Group) -> None:
    rows = []
    for change in reversed(group.changes):
        minute = change.time[:16].replace("T", " ")
        rows.append((minute, change.coder, change.summary, "undone" if change.undone else ""))
    st.dataframe(pd.DataFrame(rows, columns=["When (UTC)", "Who", "Change", "State"]), hide_index=True)
