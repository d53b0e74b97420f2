"""The forms that merge, move, retire and split codes, and the codebook's history with its undo and redo."""

import pandas as pd
import streamlit as st

from coding.domain.code_tree import all_nodes
from coding.domain.codebook import Code
from coding.domain.groups import Group
from coding.domain.phrases import format_count, format_names
from coding.ui.codebook.tree import Choice, current_choice
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_heading, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.codebook import editing
from coding.workflows.codebook.arranging import move_codes
from coding.workflows.codebook.files import read_codes_from_text

_TOP = "(the top level)"
_MAX_NAMES_LISTED = 12


def show_forms_for_ticked(workspace: Workspace, choice: Choice) -> None:
    """Show what can be done with the ticked codes. After a drop, only the move is offered, ready to be confirmed."""
    database = workspace.database
    group = workspace.group
    coder = session.current_coder()
    names = [code.name for code in choice.ticked_codes(workspace)]
    draft = Draft("ticked codes", workspace.scope)

    def finish(summary: editing.ChangeSummary) -> None:
        choice.set()
        draft.report_and_clear(summary)

    with st.container(horizontal=True, vertical_alignment="center"):
        show_heading(f"{format_count(len(names), 'code')} ticked")
        st.button("Untick all", on_click=choice.set, type="tertiary")
    show_muted(format_names(names, most=_MAX_NAMES_LISTED))

    drop = choice.drop or {}
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        categories = [_TOP, *(node.name for node in all_nodes(group.codebook) if node.name not in names)]
        followers = [name for name in group.codebook.names if name not in names]
        category = st.selectbox(
            "Under the category",
            categories,
            categories.index(drop["under"]) if drop.get("under") in categories else None,
            placeholder="Keep it",
            **draft.field(f"category {drop}"),
        )
        category = st.text_input("Or a new category", **draft.field("new category")).strip() or category
        before = st.selectbox(
            "Before the code",
            followers,
            followers.index(drop["before"]) if drop.get("before") in followers else None,
            placeholder="Keep the order",
            **draft.field(f"before {drop}"),
        )
        parent = "" if category == _TOP else category
        action_button(
            "Move them",
            lambda _: move_codes(database, group, names, parent=parent, before=before, coder=coder),
            then=finish,
            type="primary" if drop else "secondary",
        )
    if drop:
        return
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name of the merged code", **draft.field("name")) or " / ".join(names)
            action_button("Merge them", lambda _: editing.merge_codes(database, group, names, name, coder), then=finish)
        st.caption("A response gets the merged code if it had any of these. To merge into a code, give its name.")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.caption("Retired codes are no longer offered or exported. Add the names again to bring their codings back.")
        action_button("Retire them", lambda _: editing.retire_codes(database, group, names, coder), then=finish)


def show_split_form(workspace: Workspace, code: Code) -> None:
    """Show the form that splits one code."""
    st.caption("Responses without the code get none of the new ones. Those with it wait to be asked which.")
    draft = Draft(f"split of {code.id}", workspace.scope)
    coder = session.current_coder()
    text = st.text_area("New codes, one a line", height=120, **draft.field("new codes"))

    def finish(summary: editing.ChangeSummary) -> None:
        current_choice(workspace).set()
        draft.report_and_clear(summary)

    action_button(
        "Split it",
        lambda _: editing.split_code(workspace.database, workspace.group, code.name, read_codes_from_text(text), coder),
        then=finish,
    )


def show_undo_and_redo(workspace: Workspace) -> None:
    """Show the two buttons for the codebook's latest change."""
    database = workspace.database
    group = workspace.group
    can_undo = not all(change.undone for change in group.changes)
    can_redo = editing.find_redoable_change(database, group) is not None
    action_button("Undo", lambda _: editing.undo_change(database, group), key="undo change", disabled=not can_undo)
    action_button("Redo", lambda _: editing.redo_change(database, group), key="redo change", disabled=not can_redo)


def show_history(group: Group) -> None:
    """Show every change to the codebook, the latest first."""
    rows = []
    for change in reversed(group.changes):
        minute = change.time[:16].replace("T", " ")
        rows.append((minute, change.coder, change.summary, "undone" if change.undone else ""))
    st.dataframe(pd.DataFrame(rows, columns=["When (UTC)", "Who", "Change", "State"]), hide_index=True)
