"""Importing a user's own file: guessed columns to confirm, then the import."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import streamlit as st

from coding.domain.groups import DEFAULT_GROUP
from coding.domain.tokens import normalize_text
from coding.formats.table import Table
from coding.store import groups
from coding.ui.common import session, uploads
from coding.ui.common.safe_text import progress_bar, show_errors, show_muted
from coding.ui.importing.samples import database_for, destination, finish
from coding.workflows.importing.columns import Columns, guess_columns
from coding.workflows.importing.importer import import_table

_NONE, _NAMES, _INDICATORS = "None", "Names or numbers, in one column or several", "One 0/1 column per code"


def upload_form() -> None:
    file = uploads.file_uploader(f"The file as your survey platform gave it: {uploads.KINDS}")
    if file is None or (table := uploads.preview_table(file)) is None:
        return
    st.header("Check the columns", anchor=False)
    columns, coder, wave = _confirm(table, guess_columns(table), f"{file.file_id} {table.columns}")
    target = destination(Path(file.name).stem)
    if st.button("Import", type="primary"):
        with show_errors(), progress_bar() as progress:
            database = database_for(target)
            finish(database, import_table(database, table, columns, coder, wave, progress))


def _confirm(table: Table, guess: Columns, key: str) -> tuple[Columns, str, str]:
    worded = partial(uploads.column_with_wording, table)

    def one(label: str, guessed: str | None, otherwise: str) -> str | None:
        st.session_state.setdefault(f"{label} {key}", guessed)
        return st.selectbox(label, table.columns, None, worded, placeholder=otherwise, key=f"{label} {key}")

    def several(label: str, guessed: Sequence[str], otherwise: str = "None") -> list[str]:
        return st.multiselect(label, table.columns, guessed, worded, key=f"{label} {key}", placeholder=otherwise)

    left, right = st.columns(2, gap="large")
    with left:
        text = several("Responses to code", guess.text)
        respondent = one("Respondent id", guess.id, "None: number the rows")
        keep = several("Other columns to keep", guess.keep, "Such as age or party, to compare results by")
    with right:
        styles, guessed = [_NONE, _NAMES, _INDICATORS], 1 if guess.codes else 2 if guess.code_columns else 0
        style = st.radio("Codes that the file has already", styles, guessed, key=f"style {key}")
        codes = several("Columns of codes", guess.codes) if style == _NAMES else []
        run = None
        if style == _INDICATORS:
            first, last = guess.code_columns or (table.columns[-1],) * 2
            run = (one("First code column", first, "") or first, one("Last code column", last, "") or last)
        coder = st.text_input("Who gave these codes? (optional)") if style != _NONE else ""
    with st.expander(
        "Weights, waves, and files with a row for each question", any([guess.question, guess.weight, guess.wave])
    ):
        left, right = st.columns(2, gap="large")
        with left:
            weight = one("Survey weight", guess.weight, "None")
            question = one("Question of each row", guess.question, "None: each text column is a question")
        with right:
            waves = one("Wave of each row", guess.wave, "None")
            wave = st.text_input("Or a name for this wave", placeholder="Keeps it apart from an earlier one")
    joins = _groups(text, list(set(table.labelled(question))) if question else [], key)
    return Columns(text, respondent, question, codes, run, weight, keep, waves, joins), coder, wave


def _groups(text: list[str], questions: list[str], key: str) -> dict[str, str | None]:
    """A column goes where its questions are already; otherwise it starts a group of its own."""
    existing = []
    if database := session.current_project():
        with database.read() as db:
            existing = groups.all_groups(db)
    if not existing and len(text) < 2:
        return dict.fromkeys(text, DEFAULT_GROUP)
    st.caption("Questions in one group share a codebook and models. Choose a group, or type a name to make a new one.")
    chosen: dict[str, str | None] = {}
    for column in text:
        asked = set(map(normalize_text, questions or [column]))
        homes = [g.name for g in existing if not g.questions or asked & {normalize_text(q.name) for q in g.questions}]
        options = list(
            dict.fromkeys([*homes, column, *(group.name for group in existing), *filter(None, chosen.values())])
        )
        name, choice = st.columns(2, gap="large", vertical_alignment="center")
        with name:
            show_muted(f"Group for “{column}”")
        chosen[column] = choice.selectbox(
            "Group", options, accept_new_options=True, key=f"group {column} {homes} {key}", label_visibility="collapsed"
        )
    return chosen
