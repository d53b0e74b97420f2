"""Writing, uploading and editing the codebook, and describing the questions."""

import io
import uuid
from typing import Any

import pandas as pd
import streamlit as st

from coding.domain.codebook import Code
from coding.domain.errors import NameTakenError
from coding.domain.phrases import format_count
from coding.domain.responses import Question
from coding.formats.cells import split_names
from coding.formats.dataset_writers import write_dataset
from coding.store import groups
from coding.ui.common import session, uploads
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import show_after_rerun, show_errors, show_message
from coding.ui.common.session import Workspace
from coding.workflows.codebook import editing
from coding.workflows.codebook.files import codebook_variables, examples_cell, read_codes_from_text
from coding.workflows.review.queues import Order, Queue, count_unjudged_codes


def add_codes(space: Workspace) -> None:
    typed, uploaded = st.columns(2, gap="large")
    fresh = f"{space.scope} {len(space.group.codebook)}"  # empties the fields once their codes are in
    with typed.form(f"typed {fresh}", border=False):
        example = "Taxes = Any mention of tax rates or tax reform\nJobs\nDon't know"
        text = st.text_area("Type codes, one a line, with any definition after =", placeholder=example, height=130)
        if st.form_submit_button("Add codes", type="primary"):
            with show_errors():
                show_after_rerun(
                    editing.add_codes(
                        space.database, space.group.name, read_codes_from_text(text), session.current_coder()
                    )
                )
                st.rerun()
    with uploaded:
        file = uploads.file_uploader(
            "Or upload a CSV or Excel file with the columns name and definition", f"codes {fresh}"
        )
        if file and st.button("Add the file's codes"):
            with show_errors():
                show_after_rerun(
                    editing.import_codes(
                        space.database, space.group.name, file.name, file.getvalue(), session.current_coder()
                    )
                )
                st.rerun()


def read_only(space: Workspace) -> None:
    st.caption("A lead can change it." if space.group.codebook else "There are no codes yet. A lead can add them.")
    rows = [(c.number, c.name, c.definition, c.parent, examples_cell(c)) for c in space.group.codebook]
    st.dataframe(pd.DataFrame(rows, columns=["Number", "Code", "Definition", "Category", "Examples"]), hide_index=True)


def edit_codes(space: Workspace) -> None:
    codebook = space.group.codebook
    st.caption(
        "Double-click a cell to change it. Models read names, definitions and examples; decisions follow a rename."
    )
    rows = [(c.number, c.name, c.definition, c.parent, examples_cell(c), c.exclusive) for c in codebook]
    text = st.column_config.TextColumn
    columns = {
        "Number": text(width=85),
        "Code": text(width=220),
        "Definition": text(width=330),
        "Category": text(width=120, help="A parent that several codes share."),
        "Examples": text(width=170, help="Phrases that the code applies to, separated by semicolons."),
        "Alone": st.column_config.CheckboxColumn(
            width=75, help="Never suggested with another code, like “Don't know”."
        ),
    }
    # The editor starts afresh only after a change from elsewhere. Otherwise quick edits would be lost while it saves.
    editor = st.session_state.setdefault(f"editor {space.scope}", {})
    if editor.get("changes") != space.group.changes:
        editor.update(changes=space.group.changes, key=uuid.uuid4().hex)
    key = editor["key"]
    frame = pd.DataFrame(rows, columns=list(columns))
    edited = st.data_editor(frame, hide_index=True, column_config=columns, key=key)
    with st.container(horizontal=True, vertical_alignment="center"):
        one_code = st.checkbox("Every response gets exactly one code", codebook.one_code, key=f"one code {key}")
        write_dataset(out := io.BytesIO(), ".csv", codebook_variables(codebook))
        st.download_button("Download the codebook", out.getvalue(), f"{space.name}-codebook.csv", on_click="ignore")
    codes = [
        Code(name, definition, code, number, parent, tuple(split_names(examples)), bool(alone))
        for code, (number, name, definition, parent, examples, alone) in zip(
            codebook.ids, edited.astype(object).fillna("").to_numpy(), strict=True
        )
    ]
    if not edited.equals(frame) or one_code != codebook.one_code:
        with show_errors():
            _save(space, codes, one_code, editor)


def _save(space: Workspace, codes: list[Code], one_code: bool, editor: dict[str, Any]) -> None:
    coder = session.current_coder()
    try:
        editing.edit_codes(space.database, space.group, codes, one_code, coder)
    except NameTakenError as taken:
        show_message(taken, "warning")
        if st.button("Merge the two"):
            show_after_rerun(
                editing.merge_codes(space.database, space.group, [taken.other, taken.code], taken.other, coder)
            )
            st.rerun()
        return
    with space.database.read() as db:
        editor["changes"] = groups.get(db, space.group.id).changes
    if editor["changes"] != space.group.changes:
        st.rerun()


def offer_to_ask(space: Workspace) -> None:
    with space.database.read() as db:
        waiting = count_unjudged_codes(db, space.group)
    for code, count in list(waiting.items())[-3:]:
        with st.container(horizontal=True, vertical_alignment="center"):
            show_message(f"“{code.name}” is unknown on {format_count(count, 'coded response')}.")
            if st.button("Ask about it", key=f"ask {code.id}", help="The likeliest responses come first."):
                choose_queue(space, Queue(Order.NEW_CODE, code.id))
                session.go_to_page("review")


def restructure(space: Workspace) -> None:
    database, group, names, coder = space.database, space.group, space.group.codebook.names, session.current_coder()
    merge, split, retire, history = st.tabs(["Merge", "Split", "Retire", "History"])
    fresh, said = f"{space.scope} {group.changes}", ""
    with merge.form(f"merge {fresh}", border=False), show_errors():
        st.caption("A response gets the merged code if it had any of these.")
        left, right = st.columns(2)
        sources, into = left.multiselect("Codes to merge", names), right.text_input("Name of the merged code")
        if st.form_submit_button("Merge them"):
            said = editing.merge_codes(database, group, sources, into or " / ".join(sources), coder)
    with split.form(f"split {fresh}", border=False), show_errors():
        st.caption("Responses without the code get none of the new ones. Those with it wait to be asked which.")
        left, right = st.columns(2)
        name, typed = left.selectbox("Code to split", names), right.text_area("New codes, one a line", height=80)
        if st.form_submit_button("Split it"):
            said = editing.split_code(database, group, name, read_codes_from_text(typed), coder)
    with retire.form(f"retire {fresh}", border=False), show_errors():
        st.caption(
            "It leaves the card and the exports. Its decisions are kept, and come back if you add its name again."
        )
        name = st.selectbox("Code to retire", names, width=420)
        if st.form_submit_button("Retire it"):
            said = editing.retire_code(database, group, name, coder)
    with history, show_errors():
        if st.button("Undo the latest change", disabled=all(change.undone for change in group.changes)):
            said = editing.undo_change(database, group)
        rows = [(c.time[:16].replace("T", " "), c.coder, c.summary, "undone" * c.undone) for c in group.changes[::-1]]
        st.dataframe(pd.DataFrame(rows, columns=["When (UTC)", "Who", "Change", "State"]), hide_index=True)
    if said:
        show_after_rerun(said)
        st.rerun()


def edit_questions(space: Workspace) -> None:
    st.caption(
        "The wording is shown to coders. Attributes, separated by semicolons, tell models what questions share: with "
        "“like; Democrats” and “like; Republicans”, a word can count for both."
    )
    rows = [[question.name, question.wording, "; ".join(question.attributes)] for question in space.group.questions]
    frame = pd.DataFrame(rows, columns=["Question", "Wording", "Attributes"])
    edited = st.data_editor(frame, hide_index=True, disabled=["Question"], key=f"{space.scope} {rows}").fillna("")
    if not edited.equals(frame):
        questions = [Question(name, wording, tuple(traits.split(";"))) for name, wording, traits in edited.to_numpy()]
        editing.edit_questions(space.database, space.group, questions)
        st.caption("Saved.")
