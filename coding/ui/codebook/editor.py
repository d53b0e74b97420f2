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
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import show_after_rerun, show_errors, show_message
from coding.ui.common.session import Workspace
from coding.workflows.codebook import editing
from coding.workflows.codebook.files import codebook_variables, examples_cell, read_codes_from_text
from coding.workflows.projects.question_groups import get_group
from coding.workflows.review.queues import Order, Queue, count_unjudged_codes

_MAX_UNJUDGED_CODES_SHOWN = 3  # the last ones in the codebook


def add_codes_form(workspace: Workspace) -> None:
    """Show the two ways to add codes: by typing them, and from a file."""
    database = workspace.database
    group = workspace.group
    coder = session.current_coder()
    typing_column, upload_column = st.columns(2, gap="large")
    key_suffix = f"{workspace.scope} {len(group.codebook)}"  # a new key empties the fields once their codes are in
    with typing_column.form(f"typed {key_suffix}", border=False):
        example = "Taxes = Any mention of tax rates or tax reform\nJobs\nDon't know"
        text = st.text_area("Type codes, one a line, with any definition after =", placeholder=example, height=130)
        if st.form_submit_button("Add codes", type="primary"):
            with show_errors():
                show_after_rerun(editing.add_codes(database, group.name, read_codes_from_text(text), coder))
                st.rerun()
    with upload_column:
        label = "Or upload a CSV or Excel file with the columns name and definition"
        file = uploads.file_uploader(label, f"codes {key_suffix}")
        if file and st.button("Add the file's codes"):
            with show_errors():
                show_after_rerun(editing.import_codes(database, group.name, file.name, file.getvalue(), coder))
                st.rerun()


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
    # The editor starts afresh only after a change from elsewhere. Otherwise quick edits would be lost while it saves.
    editor_state = st.session_state.setdefault(f"editor {workspace.scope}", {})
    if editor_state.get("changes") != workspace.group.changes:
        editor_state.update(changes=workspace.group.changes, key=uuid.uuid4().hex)
    key = editor_state["key"]
    frame = _codebook_frame(codebook)
    edited = st.data_editor(frame, hide_index=True, column_config=_column_config(), key=key)
    with st.container(horizontal=True, vertical_alignment="center"):
        one_code = st.checkbox("Every response gets exactly one code", value=codebook.one_code, key=f"one code {key}")
        csv = io.BytesIO()
        write_dataset(csv, ".csv", codebook_variables(codebook))
        st.download_button("Download the codebook", csv.getvalue(), f"{workspace.name}-codebook.csv", on_click="ignore")
    if not edited.equals(frame) or one_code != codebook.one_code:
        with show_errors():
            _save_edits(workspace, _codes_from_frame(codebook, edited), one_code, editor_state)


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
        "Category": text_column(width=120, help="A parent that several codes share."),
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
        if st.button("Merge the two"):
            show_after_rerun(editing.merge_codes(database, group, [clash.other, clash.code], clash.other, coder))
            st.rerun()
        return
    editor_state["changes"] = get_group(database, group.id).changes
    if editor_state["changes"] != group.changes:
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


def restructuring_tabs(workspace: Workspace) -> None:
    """Show the forms that merge, split and retire codes, and the codebook's history with its undo."""
    merge_tab, split_tab, retire_tab, history_tab = st.tabs(["Merge", "Split", "Retire", "History"])
    key_suffix = f"{workspace.scope} {workspace.group.changes}"  # a new key empties the forms after each change
    summary = None
    with merge_tab.form(f"merge {key_suffix}", border=False), show_errors():
        summary = _merge_form(workspace)
    with split_tab.form(f"split {key_suffix}", border=False), show_errors():
        summary = _split_form(workspace) or summary
    with retire_tab.form(f"retire {key_suffix}", border=False), show_errors():
        summary = _retire_form(workspace) or summary
    with history_tab, show_errors():
        if st.button("Undo the latest change", disabled=all(change.undone for change in workspace.group.changes)):
            summary = editing.undo_change(workspace.database, workspace.group)
        _show_history(workspace.group)
    if summary:
        show_after_rerun(summary)
        st.rerun()


def _merge_form(workspace: Workspace) -> editing.ChangeSummary | None:
    st.caption("A response gets the merged code if it had any of these.")
    left, right = st.columns(2)
    sources = left.multiselect("Codes to merge", workspace.group.codebook.names)
    name = right.text_input("Name of the merged code") or " / ".join(sources)
    if not st.form_submit_button("Merge them"):
        return None
    return editing.merge_codes(workspace.database, workspace.group, sources, name, session.current_coder())


def _split_form(workspace: Workspace) -> editing.ChangeSummary | None:
    st.caption("Responses without the code get none of the new ones. Those with it wait to be asked which.")
    left, right = st.columns(2)
    name = left.selectbox("Code to split", workspace.group.codebook.names)
    text = right.text_area("New codes, one a line", height=80)
    if not st.form_submit_button("Split it"):
        return None
    new_codes = read_codes_from_text(text)
    return editing.split_code(workspace.database, workspace.group, name, new_codes, session.current_coder())


def _retire_form(workspace: Workspace) -> editing.ChangeSummary | None:
    st.caption("It leaves the card and the exports. Its decisions are kept, and come back if you add its name again.")
    name = st.selectbox("Code to retire", workspace.group.codebook.names, width=420)
    if not st.form_submit_button("Retire it"):
        return None
    return editing.retire_code(workspace.database, workspace.group, name, session.current_coder())


def _show_history(group: Group) -> None:
    rows = []
    for change in reversed(group.changes):
        minute = change.time[:16].replace("T", " ")
        rows.append((minute, change.coder, change.summary, "undone" if change.undone else ""))
    st.dataframe(pd.DataFrame(rows, columns=["When (UTC)", "Who", "Change", "State"]), hide_index=True)


def questions_editor(workspace: Workspace) -> None:
    """Show the questions' wordings and attributes as a table whose edits are saved at once."""
    st.caption(
        "The wording is shown to coders. Attributes, separated by semicolons, tell models what questions share: with "
        "“like; Democrats” and “like; Republicans”, a word can count for both."
    )
    rows = [[question.name, question.wording, "; ".join(question.attributes)] for question in workspace.group.questions]
    frame = pd.DataFrame(rows, columns=["Question", "Wording", "Attributes"])
    edited = st.data_editor(frame, hide_index=True, disabled=["Question"], key=f"{workspace.scope} {rows}").fillna("")
    if not edited.equals(frame):
        questions = [
            Question(name, wording, tuple(attributes.split(";"))) for name, wording, attributes in edited.to_numpy()
        ]
        editing.edit_questions(workspace.database, workspace.group, questions)
        st.caption("Saved.")
