"""Showing how a file's codes are understood, and letting the user have a value read otherwise."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape

import streamlit as st

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_count
from coding.ui.common import session
from coding.ui.common.actions import PREVIEW_PREFIX
from coding.ui.common.safe_text import show_message, show_muted
from coding.workflows.importing.codes.existing_codes import find_code_columns
from coding.workflows.importing.importer import ImportPart
from coding.workflows.importing.previewing import PartPreview, preview_parts

_MAX_VALUES_OFFERED = 1000


def _preview(parts: Sequence[ImportPart], key: str) -> list[PartPreview] | str:
    """Return the parts' previews, or the message that the import would give. They are kept until a choice changes."""
    choices = [(id(part.table), part.columns, part.wave) for part in parts]
    kept = st.session_state.get(f"{PREVIEW_PREFIX}{key}")
    if kept is None or kept[0] != choices:
        try:
            kept = choices, preview_parts(session.current_project(), parts)
        except SurveyCoderError as error:
            kept = choices, str(error)
        st.session_state[f"{PREVIEW_PREFIX}{key}"] = kept
    return kept[1]


def show_understanding(parts: Sequence[ImportPart], key: str) -> None:
    """Show the codes found, with their counts and which of them are new, and what was guessed or passed over."""
    previews = _preview(parts, key)
    if isinstance(previews, str):
        show_message(previews, "warning")
        return
    for preview in previews:
        if preview.codes:
            new_count = sum(code.is_new for code in preview.codes)
            show_muted(
                f"“{preview.text}”: {preview.coded:,} of {format_count(preview.responses, 'response')} are coded, with "
                f"{format_count(len(preview.codes), 'code')}. {new_count:,} would be new to the codebook."
            )
            is_mixed = new_count < len(preview.codes)
            items = "".join(
                f'<li dir="auto">{escape(name)} <b>{rows:,}</b>{" <i>(new)</i>" if is_new and is_mixed else ""}</li>'
                for name, rows, is_new in preview.codes
            )
            st.html(f'<ul class="sc-found-codes" tabindex="0" aria-label="Codes found">{items}</ul>')
        if preview.notes:
            show_message("\n".join(preview.notes))


def choose_recoding(parts: Sequence[ImportPart], first_parts: Sequence[ImportPart], key: str) -> list[ImportPart]:
    """Ask which values are to be read otherwise, and what a blank means. Return the parts with those choices."""
    first = first_parts[0].columns if first_parts else None
    inherited = dict(first.recode) if first else {}
    previews = _preview(parts, f"unchanged {key}")
    values = [] if isinstance(previews, str) else [code.name for preview in previews for code in preview.codes]
    has_marks = any(part.columns.code_columns for part in parts)
    cells = [
        cell.strip()
        for table, columns, *_ in parts
        for column in find_code_columns(table, columns)
        for cell in dict.fromkeys(table.labelled_values(column))
    ]
    offered = list(dict.fromkeys(filter(None, [*inherited, *([] if has_marks else values), *cells])))
    left, right = st.columns(2, gap="large", vertical_alignment="bottom")
    chosen = left.multiselect(
        "Values to recode",
        offered[:_MAX_VALUES_OFFERED],
        default=list(inherited),
        accept_new_options=True,
        placeholder="Choose one to rename, split or ignore",
        key=f"recode {inherited} {key}",
    )
    blank_means_no_code = right.checkbox(
        "A blank means that no code applies", value=bool(first and first.blank_means_no_code), key=f"blank {key}"
    )
    recode = {}
    for value in chosen:
        left, right = st.columns(2, gap="large", vertical_alignment="center")
        with left:
            show_muted(f"Read “{value}” as")
        recode[value] = right.text_input(
            "Read as",
            inherited.get(value, ""),
            placeholder="yes or no; empty to ignore it"
            if has_marks
            else "A code, or several with ; between. Empty ignores it",
            key=f"read {value} {inherited} {key}",
            label_visibility="collapsed",
        )
    return [
        part._replace(columns=replace(part.columns, recode=recode, blank_means_no_code=blank_means_no_code))
        for part in parts
    ]
