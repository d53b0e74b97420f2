"""The form that describes one code."""

from dataclasses import replace

import streamlit as st

from coding.domain.codebook import Code
from coding.domain.progress import Progress
from coding.ui.codebook.tree import current_choice
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_after_rerun, show_message
from coding.ui.common.session import Workspace
from coding.workflows.codebook import editing


def show_code_form(workspace: Workspace, code: Code) -> None:
    """Show a code's fields, whole. If the new name is another code's, all else can be saved, or the two merged."""
    group = workspace.group
    coder = session.current_coder()
    draft = Draft(f"code {code}", workspace.scope)  # a change from elsewhere, or an undo, starts the form afresh
    with st.container(horizontal=True, gap="xsmall"):
        number = st.text_input("Number", code.number, width=80, **draft.field("number"))
        name = st.text_input("Name", code.name, **draft.field("name"))
        about = "Its parent: another code, a heading, or a path such as Cost->Housing."
        parent = st.text_input("Category", code.parent, help=about, width=190, **draft.field("parent"))
    buttons = st.container(horizontal=True, vertical_alignment="center")
    definition = st.text_area(
        "Definition: what to include, and what to leave out",
        code.definition,
        height="content",
        **draft.field("definition"),
    )
    examples = st.text_area(
        "Examples, one a line", "\n".join(code.examples), height="content", **draft.field("examples")
    )
    st.caption("Models read names, definitions and examples. Decisions follow a new name.")

    holder = group.codebook.find(name)
    other = holder if holder and holder.id != code.id else None
    with buttons:
        button_slot = st.container(horizontal=True, width="content")
        exclusive = st.checkbox("Never with another code, like “Don't know”", code.exclusive, **draft.field("alone"))
    edited = replace(
        code,
        name=code.name if other else name,
        number=number,
        parent=parent,
        definition=definition,
        examples=tuple(filter(None, map(str.strip, examples.splitlines()))),
        exclusive=exclusive,
    )

    def save(_: Progress) -> str:
        editing.edit_codes(workspace.database, group, [edited], coder=coder)
        return f"“{edited.name.strip()}” is saved{', under its old name' if other else ''}."

    def merge(progress: Progress) -> editing.ChangeSummary:
        save(progress)
        return editing.merge_codes(workspace.database, group, [name, code.name], name, coder)

    def finish_merge(summary: editing.ChangeSummary) -> None:
        current_choice(workspace).set()
        show_after_rerun(summary)

    with button_slot:
        action_button("Save the code", save, then=draft.report_and_clear, type="primary")
        if other:
            action_button("Merge the two", merge, then=finish_merge)
    if other:
        with buttons:
            show_message(
                f"Another code is called “{other.name}”. Merge the two, or save everything but the name.", "warning"
            )
