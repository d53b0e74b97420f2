"""The form that imports a user's own file: an upload, guessed columns to confirm, and then the import."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from coding.domain.groups import DEFAULT_GROUP, Group
from coding.domain.progress import Progress
from coding.formats.table import Table
from coding.store.database import Database
from coding.ui.common import session, uploads
from coding.ui.common.safe_text import show_muted
from coding.ui.importing.destination import choose_destination, show_import_button
from coding.workflows.importing.columns import Columns, guess_columns
from coding.workflows.importing.importer import import_table
from coding.workflows.importing.summary import ImportSummary
from coding.workflows.projects.question_groups import list_groups

_NO_CODES = "None"
_CODE_NAMES = "Names or numbers, in one column or several"
_INDICATORS = "One 0/1 column per code"
_CODE_LAYOUTS = [_NO_CODES, _CODE_NAMES, _INDICATORS]


class _ImportChoices(NamedTuple):
    columns: Columns
    coder: str
    wave: str


class _CodeChoices(NamedTuple):
    name_columns: list[str]
    indicator_columns: tuple[str, str] | None
    coder: str


def upload_form() -> None:
    """Show the form that uploads a file, lets the user check its columns, and imports it."""
    file = uploads.file_uploader(f"The file as your survey platform gave it: {uploads.KINDS}")
    if file is None:
        return
    table = uploads.preview_table(file)
    if table is None:
        return
    st.header("Check the columns", anchor=False)
    choices = _confirm_columns(table, guess_columns(table), key=f"{file.file_id} {table.columns}")
    destination = choose_destination(Path(file.name).stem)

    def run(database: Database, progress: Progress, dry_run: bool) -> list[ImportSummary]:
        return import_table(database, table, choices.columns, choices.coder, choices.wave, progress, dry_run=dry_run)

    show_import_button("Import", destination, run, choices=(file.file_id, len(table.rows), table.columns, choices))


class _ColumnPicker:
    """Shows widgets that choose among a table's columns. With another `key`, they start again from the guess."""

    def __init__(self, table: Table, key: str) -> None:
        self.columns = table.columns
        self.key = key
        self.format_column = partial(uploads.column_with_wording, table)

    def choose_one(self, label: str, guess: str | None, placeholder: str) -> str | None:
        widget_key = f"{label} {self.key}"
        st.session_state.setdefault(widget_key, guess)
        return st.selectbox(
            label, self.columns, index=None, format_func=self.format_column, placeholder=placeholder, key=widget_key
        )

    def choose_several(self, label: str, guess: Sequence[str], placeholder: str = "None") -> list[str]:
        return st.multiselect(
            label,
            self.columns,
            default=guess,
            format_func=self.format_column,
            key=f"{label} {self.key}",
            placeholder=placeholder,
        )


def _confirm_columns(table: Table, guess: Columns, key: str) -> _ImportChoices:
    picker = _ColumnPicker(table, key)
    left, right = st.columns(2, gap="large")
    with left:
        text_columns = picker.choose_several("Responses to code", guess.text)
        id_column = picker.choose_one("Respondent id", guess.id, "None: number the rows")
        keep = picker.choose_several("Other columns to keep", guess.keep, "Such as age or party, to compare results by")
    with right:
        codes = _choose_existing_codes(picker, guess)
    has_further_guess = any([guess.question, guess.weight, guess.wave])
    with st.expander("Weights, waves, countries, and files with a row for each question", expanded=has_further_guess):
        left, right = st.columns(2, gap="large")
        with left:
            weight = picker.choose_one("Survey weight", guess.weight, "None")
            question_column = picker.choose_one(
                "Question of each row", guess.question, "None: each text column is a question"
            )
        with right:
            wave_column = picker.choose_one("Wave of each row", guess.wave, "None")
            wave = st.text_input("Or a name for this wave", placeholder="Keeps it apart from an earlier one")
        left, right = st.columns(2, gap="large")
        constant = left.text_input("A variable that is the same for the whole file", placeholder="Such as country")
        constants = {constant: right.text_input("Its value", placeholder="Such as France")}
    questions = list(set(table.labelled_values(question_column))) if question_column else []
    columns = Columns(
        text=text_columns,
        id=id_column,
        question=question_column,
        codes=codes.name_columns,
        code_columns=codes.indicator_columns,
        weight=weight,
        keep=keep,
        wave=wave_column,
        constants=constants if constant or constants[constant] else {},
        groups=_choose_groups(text_columns, questions, key),
    )
    return _ImportChoices(columns, coder=codes.coder, wave=wave)


def _choose_existing_codes(picker: _ColumnPicker, guess: Columns) -> _CodeChoices:
    if guess.codes:
        guessed_layout = _CODE_NAMES
    elif guess.code_columns:
        guessed_layout = _INDICATORS
    else:
        guessed_layout = _NO_CODES
    layout = st.radio(
        "Codes that the file has already",
        _CODE_LAYOUTS,
        index=_CODE_LAYOUTS.index(guessed_layout),
        key=f"style {picker.key}",
    )
    name_columns = picker.choose_several("Columns of codes", guess.codes) if layout == _CODE_NAMES else []
    indicator_columns = None
    if layout == _INDICATORS:
        first, last = guess.code_columns or (picker.columns[-1], picker.columns[-1])
        indicator_columns = (
            picker.choose_one("First code column", first, "") or first,
            picker.choose_one("Last code column", last, "") or last,
        )
    coder = st.text_input("Who gave these codes? (optional)") if layout != _NO_CODES else ""
    return _CodeChoices(name_columns, indicator_columns, coder)


def _choose_groups(text_columns: list[str], questions: list[str], key: str) -> dict[str, str | None]:
    """Ask which group each text column joins. The default is a group that has its questions, or else a new one."""
    database = session.current_project()
    groups = list_groups(database) if database else []
    if not groups and len(text_columns) < 2:
        return dict.fromkeys(text_columns, DEFAULT_GROUP)
    st.caption("Questions in one group share a codebook and models. Choose a group, or type a name to make a new one.")
    chosen: dict[str, str | None] = {}
    for column in text_columns:
        suitable = [group.name for group in groups if _suits(group, questions or [column])]
        options = [*suitable, column, *(group.name for group in groups), *filter(None, chosen.values())]
        left, right = st.columns(2, gap="large", vertical_alignment="center")
        with left:
            show_muted(f"Group for “{column}”")
        chosen[column] = right.selectbox(
            "Group",
            list(dict.fromkeys(options)),
            accept_new_options=True,
            key=f"group {column} {suitable} {key}",
            label_visibility="collapsed",
        )
    return chosen


def _suits(group: Group, questions: list[str]) -> bool:
    """Return whether the group has one of these questions already, or has none yet."""
    return not group.questions or any(map(group.find_question, questions))
