"""Adding codes, downloading the codebook, and describing the questions."""

import uuid
from typing import Any

import pandas as pd
import streamlit as st

from coding.domain.groups import Group
from coding.domain.responses import Question
from coding.formats.table import Reading
from coding.ui.common import session, uploads
from coding.ui.common.actions import action_button, import_button
from coding.ui.common.downloads import download_button
from coding.ui.common.drafts import Draft
from coding.ui.common.session import Workspace
from coding.workflows.codebook import editing
from coding.workflows.codebook.files import read_codes_from_text, write_codebook
from coding.workflows.projects.question_groups import get_group


def add_codes_form(workspace: Workspace) -> None:
    """Show the two ways to add codes: by typing them, and from a file."""
    database = workspace.database
    group = workspace.group
    coder = session.current_coder()
    typed = Draft("typed codes", workspace.scope)
    text = st.text_area(
        "Type codes, one a line, with any definition after =",
        placeholder="Taxes = Any mention of tax rates or tax reform\nJobs\nDon't know",
        help="On responses that were coded before it, a new code is unknown, and not absent.",
        height=130,
        **typed.field("text"),
    )
    action_button(
        "Add codes",
        lambda _: editing.add_codes(database, group.name, read_codes_from_text(text), coder),
        then=typed.report_and_clear,
        type="primary",
    )
    uploaded = Draft("uploaded codes", workspace.scope)
    label = "Or upload a table with the columns name and definition, or a .qdc or .qdpx file"
    file = uploads.file_uploader(label, uploaded.field("file")["key"])
    if file:
        sheet = uploads.choose_sheet(file)
        import_button(
            "Add the file's codes",
            lambda _, dry_run: editing.import_codes(
                database, group.name, file.name, file.getvalue(), coder, reading=Reading(sheet), dry_run=dry_run
            ),
            choices=(file.file_id, sheet),
            then=uploaded.report_and_clear,
            type="secondary",
        )


def show_rule_and_downloads(workspace: Workspace) -> None:
    """Show the rule of one code for each response, which is saved at once, and the codebook's downloads."""
    codebook = workspace.group.codebook
    key = f"one code {workspace.scope} {codebook.one_code}"
    one_code = st.checkbox("Every response gets exactly one code", value=codebook.one_code, key=key)
    if one_code != codebook.one_code:
        editing.edit_codes(workspace.database, workspace.group, [], one_code, session.current_coder())
        st.rerun()
    with st.container(horizontal=True):
        download_button(
            "Download the codebook", lambda out: write_codebook(out, ".csv", codebook), f"{workspace.name}-codebook.csv"
        )
        download_button(
            "For NVivo, MAXQDA or ATLAS.ti", lambda out: write_codebook(out, ".qdc", codebook), f"{workspace.name}.qdc"
        )


def _state_of_editor(name: str, stored: object) -> dict[str, Any]:
    """Return a table editor's `key`, and what it last knew to be `stored`. After saving, the editor must update that.

    The key changes only after a change from elsewhere. Otherwise quick edits would be lost while the editor saves.
    """
    state: dict[str, Any] = st.session_state.setdefault(f"editor of {name}", {})
    if state.get("stored") != stored:
        state.update(stored=stored, key=uuid.uuid4().hex)
    return state


def questions_editor(workspace: Workspace) -> None:
    """Show the questions' wordings and attributes as a table whose edits are saved at once."""
    st.caption(
        "The wording is shown to coders. Attributes, separated by semicolons, tell models what questions share: with "
        "“like; Democrats” and “like; Republicans”, a word can count for both."
    )
    rows = _question_rows(workspace.group)
    frame = pd.DataFrame(rows, columns=["Question", "Wording", "Attributes"])
    editor_state = _state_of_editor(f"questions {workspace.scope}", rows)
    edited = st.data_editor(frame, hide_index=True, disabled=["Question"], key=editor_state["key"]).fillna("")
    if not edited.equals(frame):
        questions = [
            Question(name, wording, tuple(attributes.split(";"))) for name, wording, attributes in edited.to_numpy()
        ]
        editing.edit_questions(workspace.database, workspace.group, questions)
        editor_state["stored"] = _question_rows(get_group(workspace.database, workspace.group.id))
        st.caption("Saved.")


def _question_rows(group: Group) -> list[list[str]]:
    return [[question.name, question.wording, "; ".join(question.attributes)] for question in group.questions]
