"""The choices for one file or sheet of an import. They start from a guess, or from those for the first file."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import streamlit as st

from coding.domain.groups import DEFAULT_GROUP, Group
from coding.formats.table import Table
from coding.ui.common import session, uploads
from coding.ui.common.safe_text import show_muted
from coding.ui.importing.understanding import choose_recoding, show_understanding
from coding.workflows.importing.columns import Columns, RepeatedIds
from coding.workflows.importing.guessing import guess_codes_after, guess_parts
from coding.workflows.importing.importer import ImportPart
from coding.workflows.importing.repeated_ids import has_repeated_ids
from coding.workflows.projects.question_groups import list_groups

_NO_CODES = "None"
_CODE_NAMES = "Names or numbers, in one column or several"
_INDICATORS = "One 0/1 column per code"
_CODE_LAYOUTS = [_NO_CODES, _CODE_NAMES, _INDICATORS]
_REPEATED_IDS: dict[RepeatedIds, str] = {
    "refuse": "Tell me about them",
    "first": "Keep the first row",
    "last": "Keep the last row",
    "both": "Keep both, as different respondents",
    "combine": "Combine their codes: there is a row for each code",
}


class PartNames(NamedTuple):
    """What sets one part of a study apart from the others. All are empty for a single file."""

    coder: str = ""
    wave: str = ""
    variable: str = ""
    value: str = ""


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


def confirm_columns(table: Table, first_parts: Sequence[ImportPart], names: PartNames, key: str) -> list[ImportPart]:
    """Show the choices for a table and how it is then understood. Return a part for each coded question, or just one.

    `first_parts` are those of the import's first file, if this is a later one.
    """
    guesses = guess_parts(table, [part.columns for part in first_parts])
    guess = guesses[0]
    if first_parts:  # so that the widgets start again when the first file's choices change
        key += repr([replace(each, constants={}, recode={}, groups={}) for each in guesses])
    picker = _ColumnPicker(table, key)
    left, right = st.columns(2, gap="large")
    with left:
        text_columns = picker.choose_several("Responses to code", [text for each in guesses for text in each.text])
        id_column = picker.choose_one("Respondent id", guess.id, "None: number the rows")
        keep = picker.choose_several("Other columns to keep", guess.keep, "Such as age or party, to compare results by")
        repeated_ids = _choose_for_repeated_ids(table, id_column, key)
    with right:
        coded = _choose_existing_codes(table, text_columns, guesses, key)
        has_codes = any(each.codes or each.code_columns for each in coded)
        coder = ""
        if has_codes:
            coder = st.text_input("Who gave these codes? (optional)", names.coder, key=f"coder {names.coder} {key}")
    understanding = st.container()
    shared, wave = _choose_further_columns(picker, guess, names)
    questions = list(set(table.labelled_values(shared.question))) if shared.question else []
    groups = _choose_groups(text_columns, questions, first_parts, key)
    shared = replace(shared, id=id_column, keep=keep, groups=groups, repeated_ids=repeated_ids)
    parts = [
        ImportPart(
            table, replace(shared, text=each.text, codes=each.codes, code_columns=each.code_columns), coder, wave
        )
        for each in (coded if has_codes else [Columns(text_columns)])
    ]
    with understanding:
        findings = st.container()
        if has_codes:
            parts = choose_recoding(parts, first_parts, key)
        with findings:
            show_understanding(parts, key)
    return parts


def _choose_for_repeated_ids(table: Table, id_column: str | None, key: str) -> RepeatedIds:
    if not has_repeated_ids(table, id_column):
        return "refuse"
    label = "Rows with the same id, question and wave"
    return st.selectbox(label, _REPEATED_IDS, format_func=_REPEATED_IDS.__getitem__, key=f"repeats {key}")


def _choose_existing_codes(
    table: Table, text_columns: list[str], guesses: Sequence[Columns], key: str
) -> list[Columns]:
    """Ask which columns hold the codes of each text column."""
    guessed_layout = _NO_CODES
    if any(each.codes or each.code_columns for each in guesses):
        guessed_layout = _CODE_NAMES if any(each.codes for each in guesses) else _INDICATORS
    index = _CODE_LAYOUTS.index(guessed_layout)
    layout = st.radio("Codes that the file has already", _CODE_LAYOUTS, index=index, key=f"style {key}")
    if layout == _NO_CODES:
        return []
    guess_of = {text: each for each in guesses for text in each.text[:1]}
    chosen = []
    for text in text_columns:
        has_several = len(text_columns) > 1
        guess = (guess_of.get(text) or guess_codes_after(table, text, text_columns)) if has_several else guesses[0]
        picker = _ColumnPicker(table, f"{key} {text}" if has_several else key)
        if has_several:
            show_muted(f"For “{text}”:")
        if layout == _CODE_NAMES:
            chosen.append(Columns([text], codes=picker.choose_several("Columns of codes", guess.codes)))
            continue
        first, last = guess.code_columns or (None, None)
        left, right = st.columns(2)
        with left:
            first = picker.choose_one("First code column", first, "None")
        with right:
            last = picker.choose_one("Last code column", last, "The same")
        chosen.append(Columns([text], code_columns=(first, last or first) if first else None))
    return chosen


def _choose_further_columns(picker: _ColumnPicker, guess: Columns, names: PartNames) -> tuple[Columns, str]:
    """Ask for the choices that most files do not need, and return them with the name of the wave."""
    is_in_use = any([guess.question, guess.weight, guess.wave, names.variable, names.wave])
    with st.expander("Weights, waves, countries, and files with a row for each question", expanded=is_in_use):
        left, right = st.columns(2, gap="large")
        with left:
            weight = picker.choose_one("Survey weight", guess.weight, "None")
            question = picker.choose_one("Question of each row", guess.question, "None: each text column is a question")
        with right:
            wave_column = picker.choose_one("Wave of each row", guess.wave, "None")
            wave = st.text_input(
                "Or a name for this wave",
                names.wave,
                placeholder="Keeps it apart from an earlier one",
                key=f"wave name {names.wave} {picker.key}",
            )
        left, right = st.columns(2, gap="large")
        key = f"{names.variable} {picker.key}"
        label = "A variable that is the same for the whole file"
        constant = left.text_input(label, names.variable, placeholder="Such as country", key=f"constant {key}")
        value = right.text_input("Its value", names.value, placeholder="Such as France", key=f"value {key}")
    constants = {constant: value} if constant or value else {}
    return Columns([], question=question, weight=weight, wave=wave_column, constants=constants), wave


def _choose_groups(
    text_columns: list[str], questions: list[str], first_parts: Sequence[ImportPart], key: str
) -> dict[str, str | None]:
    """Ask which group each text column joins. It follows the first file, or a group that has its questions."""
    database = session.current_project()
    groups = list_groups(database) if database else []
    first_groups = list(filter(None, first_parts[0].columns.groups.values())) if first_parts else []
    if not groups and len(text_columns) < 2 and len(first_groups) < 2:
        return dict.fromkeys(text_columns, DEFAULT_GROUP)
    st.caption("Questions in one group share a codebook and models. Choose a group, or type a name to make a new one.")
    chosen: dict[str, str | None] = {}
    for position, column in enumerate(text_columns):
        suitable = first_groups[position : position + 1]
        suitable += [group.name for group in groups if _suits(group, questions or [column])]
        options = [*suitable, column, *first_groups, *(group.name for group in groups), *filter(None, chosen.values())]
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
