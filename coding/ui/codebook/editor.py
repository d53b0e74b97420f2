"""Writing, uploading and editing the codebook, and describing the questions."""

import io
import uuid
from typing import Any

import pandas as pd
import streamlit as st

from coding.domain.codebook import Code, Codebook
from coding.domain.errors import NameTakenError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.domain.responses import Question
from coding.formats.cells import split_names
from coding.formats.dataset_writers import write_dataset
from coding.ui.common import session, uploads
from coding.ui.common.actions import action_button, import_button
from coding.ui.common.downloads import download_button
from coding.ui.common.drafts import Draft
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import show_errors, show_message
from coding.ui.common.session import Workspace
from coding.workflows.codebook import editing
from coding.workflows.codebook.files import codebook_variables, examples_cell, read_codes_from_text, write_codebook
from coding.workflows.projects.question_groups import get_group
from coding.workflows.review.queues import Order, Queue, count_unjudged_codes

_MAX_UNJUDGED_CODES_SHOWN = 3  # the last ones in the codebook


def add_codes_form(workspace: Workspace) -> None:
    """Show the two ways to add codes: by typing them, and from a file."""
    database = workspace.database
    group = workspace.group
    coder = session.current_coder()
    typing_column, upload_column = st.columns(2, gap="large")
    with typing_column:
        typed = Draft("typed codes", workspace.scope)
        text = st.text_area(
            "Type codes, one a line, with any definition after =",
            placeholder="Taxes = Any mention of tax rates or tax reform\nJobs\nDon't know",
            height=130,
            **typed.field("text"),
        )
        action_button(
            "Add codes",
            lambda _: editing.add_codes(database, group.name, read_codes_from_text(text), coder),
            then=typed.report_and_clear,
            type="primary",
        )
    with upload_column:
        uploaded = Draft("uploaded codes", workspace.scope)
        label = "Or upload a table with the columns name and definition, or a .qdc or .qdpx file"
        file = uploads.file_uploader(label, uploaded.field("file")["key"])
        if file:
            import_button(
                "Add the file's codes",
                lambda _, dry_run: editing.import_codes(
                    database, group.name, file.name, file.getvalue(), coder, dry_run=dry_run
                ),
                choices=file.file_id,
                then=uploaded.report_and_clear,
                type="secondary",
            )


def show_read_only_codebook(workspace: Workspace) -> None:
    """Show the codebook to a coder who may not change it."""
    codebook = workspace.group.codebook
    st.caption("A lead can change it." if codebook else "There are no codes yet. A lead can add them.")
    st.dataframe(_codebook_frame(codebook).drop(columns=["Alone"]), hide_index=True)


def codes_editor(workspace: Workspace) -> None:
    """Show the codebook as a table whose edits are saved at once, with the one-code rule and a download."""
    codebook = workspace.group.codebook
    st.caption(
        "Double-click a cell to change it. Models read names, definitions and examples; decisions follow a rename."
    )
    editor_state = _state_of_editor(f"codes {workspace.scope}", workspace.group.changes)
    key = editor_state["key"]
    frame = _codebook_frame(codebook)
    edited = st.data_editor(frame, hide_index=True, column_config=_column_config(), key=key)
    with st.container(horizontal=True, vertical_alignment="center"):
        one_code = st.checkbox("Every response gets exactly one code", value=codebook.one_code, key=f"one code {key}")
        csv = io.BytesIO()
        write_dataset(csv, ".csv", codebook_variables(codebook))
        st.download_button("Download the codebook", csv.getvalue(), f"{workspace.name}-codebook.csv", on_click="ignore")
        download_button(
            "For NVivo, MAXQDA or ATLAS.ti", lambda out: write_codebook(out, ".qdc", codebook), f"{workspace.name}.qdc"
        )
    if not edited.equals(frame) or one_code != codebook.one_code:
        with show_errors():
            _save_edits(workspace, _codes_from_frame(codebook, edited), one_code, editor_state)


def _state_of_editor(name: str, stored: object) -> dict[str, Any]:
    """Return a table editor's `key`, and what it last knew to be `stored`. After saving, the editor must update that.

    The key changes only after a change from elsewhere. Otherwise quick edits would be lost while the editor saves.
    """
    state: dict[str, Any] = st.session_state.setdefault(f"editor of {name}", {})
    if state.get("stored") != stored:
        state.update(stored=stored, key=uuid.uuid4().hex)
    return state


def _codebook_frame(codebook: Codebook) -> pd.DataFrame:
    rows = [
        (code.number, code.name, code.definition, code.parent, examples_cell(code), code.exclusive) for code in codebook
    ]
    return pd.DataFrame(rows, columns=["Number", "Code", "Definition", "Category", "Examples", "Alone"])


def _column_config() -> dict[str, Any]:
    text_column = st.column_config.TextColumn
    return {
        "Number": text_column(width=85),
        "Code": text_column(width=220),
        "Definition": text_column(width=330),
        "Category": text_column(
            width=120, help="Its parent: another code, a heading, or a path such as Cost->Housing."
        ),
        "Examples": text_column(width=170, help="Phrases that the code applies to, separated by semicolons."),
        "Alone": st.column_config.CheckboxColumn(
            width=75, help="Never suggested with another code, like “Don't know”."
        ),
    }


def _codes_from_frame(codebook: Codebook, frame: pd.DataFrame) -> list[Code]:
    codes = []
    for code_id, row in zip(codebook.ids, frame.astype(object).fillna("").to_numpy(), strict=True):
        number, name, definition, parent, examples, exclusive = row
        code = Code(
            name=name,
            definition=definition,
            id=code_id,
            number=number,
            parent=parent,
            examples=tuple(split_names(examples)),
            exclusive=bool(exclusive),
        )
        codes.append(code)
    return codes


def _save_edits(workspace: Workspace, codes: list[Code], one_code: bool, editor_state: dict[str, Any]) -> None:
    """Store the edited codes. If one was renamed to another's name, offer to merge the two instead."""
    database = workspace.database
    group = workspace.group
    coder = session.current_coder()
    try:
        editing.edit_codes(database, group, codes, one_code, coder)
    except NameTakenError as clash:
        show_message(clash, "warning")
        names = [clash.other, clash.code]
        action_button("Merge the two", lambda _: editing.merge_codes(database, group, names, names[0], coder))
        return
    editor_state["stored"] = get_group(database, group.id).changes
    if editor_state["stored"] != group.changes:
        st.rerun()


def offer_new_code_queues(workspace: Workspace) -> None:
    """Name the codes that are unknown on some coded responses, each with a button that opens its queue."""
    unjudged_counts = count_unjudged_codes(workspace.database, workspace.group)
    for code, count in list(unjudged_counts.items())[-_MAX_UNJUDGED_CODES_SHOWN:]:
        with st.container(horizontal=True, vertical_alignment="center"):
            show_message(f"“{code.name}” is unknown on {format_count(count, 'coded response')}.")
            if st.button("Ask about it", key=f"ask {code.id}", help="The likeliest responses come first."):
                choose_queue(workspace, Queue(Order.NEW_CODE, code.id))
                session.go_to_page("review")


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
