"""The page on which a screenful of responses is confirmed at once."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from coding.domain.decisions import CodeIds
from coding.domain.phrases import format_count
from coding.store.responses import Entry
from coding.ui.common import session
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.workflows.review import recording
from coding.workflows.review.batch import BatchQuery, codes_to_give, confirm_batch, find_batch
from coding.workflows.review.history import can_undo_batch
from coding.workflows.review.queues import remembered_queue
from coding.workflows.training.background import retrain_if_due


class _Row(NamedTuple):
    entry: Entry
    identical_count: int
    """The number of identical answers that are decided along with this response."""
    codes: CodeIds
    """The codes that the response gets if it is confirmed."""


def batch_page(workspace: Workspace) -> None:
    """Show the choice of a code and a search, and a batch of matching responses to confirm."""
    code_column, search_column, mode_column = st.columns([3, 3, 2], vertical_alignment="bottom")
    name = code_column.selectbox("Code to give", workspace.group.codebook.names, key=f"batch code {workspace.scope}")
    search = search_column.text_input("To responses found by", placeholder="Empty: those it is suggested for")
    mode = mode_column.segmented_control(
        "Search", ["Words", "Meaning"], default="Words", required=True, label_visibility="collapsed"
    )
    queue = remembered_queue(workspace.database, workspace.group, session.current_coder())
    with st.container(horizontal=True):
        with_suggested = st.toggle("With their other suggested codes", value=True)
        propagate = st.toggle("Identical answers once", value=queue.propagate)
    query = BatchQuery(
        code=workspace.group.code_id(name), search=search, by_meaning=mode == "Meaning", propagate=propagate
    )
    rows = _current_rows(workspace, query, with_suggested)
    retrain_if_due(workspace.database, workspace.group)
    _show_form(workspace, rows, propagate, key=f"screen {st.session_state.batch_number}")


def _current_rows(workspace: Workspace, query: BatchQuery, with_suggested: bool) -> list[_Row]:
    """Return the rows on screen, finding new ones only if the choices changed or a row is out of date.

    The rows are kept until they are confirmed, so that a refresh of the model cannot swap them meanwhile.
    """
    state = st.session_state
    choices = (workspace.scope, query, with_suggested, workspace.group.codebook)
    if state.get("batch_choices") != choices:
        state.batch_choices = choices
        state.batch_passed_over = set()
        state.batch_rows = None
    if not state.batch_rows or any(_is_out_of_date(workspace, row.entry) for row in state.batch_rows):
        with progress_bar() as progress:
            left_out = state.batch_passed_over | workspace.blind_view.hidden
            batch = find_batch(workspace.database, workspace.group, query, left_out, progress)
        workspace.record_shown(entry for entry, _ in batch)
        state.batch_rows = [
            _Row(entry, identical_count, codes_to_give(workspace.group, entry, query.code, with_suggested))
            for entry, identical_count in batch
        ]
        state.batch_number = state.get("batch_number", 0) + 1
    return list(state.batch_rows)


def _is_out_of_date(workspace: Workspace, shown: Entry) -> bool:
    current = workspace.entry(shown.response.key)
    return (
        current is None
        or shown.response.key in workspace.blind_view.hidden
        or current.standing.last_request != shown.standing.last_request
    )


def _show_form(workspace: Workspace, rows: Sequence[_Row], propagate: bool, key: str) -> None:
    can_undo = can_undo_batch(workspace.database, workspace.group, session.current_coder())
    ticked = []
    with st.form(key, border=False):
        with st.container(horizontal=True, vertical_alignment="center"):
            confirm_clicked = st.form_submit_button(
                "Confirm the ticked", type="primary", shortcut="Mod+Enter", disabled=not rows
            )
            undo_clicked = st.form_submit_button("Undo the last batch", shortcut="Z", disabled=not can_undo)
            st.caption("Untick the exceptions: they stay uncoded." if rows else "No uncoded response is left here.")
        with st.container(gap="xxsmall", key="screenful"):
            for position, row in enumerate(rows):
                if _show_row(workspace, row, position, key=f"{key} {position}"):
                    ticked.append(row)
    if not confirm_clicked and not undo_clicked:
        return
    with show_errors():
        if undo_clicked:
            _undo_batch(workspace)
        else:
            _confirm_rows(workspace, ticked, propagate)
            st.session_state.batch_passed_over |= {row.entry.response.key for row in rows}
        st.session_state.batch_rows = None
        st.rerun()


def _show_row(workspace: Workspace, row: _Row, position: int, key: str) -> bool:
    """Show one response with its checkbox, and return whether it is ticked."""
    tick_column, text_column, details_column = st.columns([0.3, 7, 4], vertical_alignment="center", gap="xsmall")
    ticked = tick_column.checkbox(f"Response {position + 1}", value=True, key=key, label_visibility="collapsed")
    with text_column:
        show_quote(row.entry.response.text)
    details = ["; ".join(workspace.group.codebook.names_of(row.codes))]
    if len(workspace.group.questions) > 1:
        details.append(row.entry.response.question.name)
    if row.identical_count:
        details.append(f"{row.identical_count + 1:,} times")
    with details_column:
        show_muted(" · ".join(details))
    return ticked


def _undo_batch(workspace: Workspace) -> None:
    recording.undo_last(workspace.database, workspace.group, session.current_coder())
    st.session_state.batch_passed_over = set()
    show_after_rerun("The last batch is undone.")


def _confirm_rows(workspace: Workspace, rows: Sequence[_Row], propagate: bool) -> None:
    confirmed = {row.entry.response.key: (row.codes, row.entry.standing.last_request) for row in rows}
    for notice in confirm_batch(workspace.database, workspace.group, confirmed, session.current_coder(), propagate):
        show_after_rerun(notice, "warning")
    coded = sum(1 + row.identical_count for row in rows)
    show_after_rerun(f"Saved: {format_count(coded, 'response')} coded.")
