"""The page on which a screenful of responses is confirmed at once."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from coding.domain.decisions import CodeIds
from coding.domain.phrases import format_count
from coding.store.responses import Entry
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.workflows.review import undoing
from coding.workflows.review.batch import BatchQuery, codes_to_give, confirm_batch, find_batch
from coding.workflows.review.history import can_undo_batch
from coding.workflows.review.queues import remembered_queue
from coding.workflows.review.recording import ConflictNotice
from coding.workflows.review.undoing import UndoSummary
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
    draft = Draft("batch", workspace.scope)
    name = code_column.selectbox("Code to give", workspace.group.codebook.names, **draft.field("code"))
    search = search_column.text_input(
        "To responses found by", placeholder="Empty: those it is suggested for", **draft.field("search")
    )
    mode = mode_column.segmented_control(
        "Search",
        ["Words", "Meaning"],
        default="Words",
        required=True,
        label_visibility="collapsed",
        **draft.field("mode"),
    )
    queue = remembered_queue(workspace.database, workspace.group, session.current_coder())
    with st.container(horizontal=True):
        with_suggested = st.toggle("With their other suggested codes", value=True, **draft.field("with suggested"))
        propagate = st.toggle("Identical answers once", value=queue.propagate, **draft.field("propagate"))
    query = BatchQuery(
        code=workspace.group.code_id(name), search=search, by_meaning=mode == "Meaning", propagate=propagate
    )
    rows = [
        _Row(entry, identical_count, codes_to_give(workspace.group, entry, query.code, with_suggested))
        for entry, identical_count in _current_batch(workspace, query)
    ]
    retrain_if_due(workspace.database, workspace.group)
    _show_form(workspace, rows, query)


def _current_batch(workspace: Workspace, query: BatchQuery) -> list[tuple[Entry, int]]:
    """Return the rows on screen, finding new ones only if the choices changed or a row is out of date.

    The rows are kept until they are confirmed, so that a refresh of the model cannot swap them meanwhile.
    """
    state = st.session_state
    choices = (workspace.scope, query, workspace.group.codebook)
    if state.get("batch_choices") != choices:
        state.batch_choices = choices
        state.batch_passed_over = set()
        state.batch_rows = None
    if not state.batch_rows or any(_is_out_of_date(workspace, entry) for entry, _ in state.batch_rows):
        with progress_bar() as progress:
            left_out = state.batch_passed_over | workspace.blind_view.hidden
            batch = find_batch(workspace.database, workspace.group, query, left_out, progress)
        workspace.record_shown(entry for entry, _ in batch)
        state.batch_rows = batch
    return list(state.batch_rows)


def _is_out_of_date(workspace: Workspace, shown: Entry) -> bool:
    current = workspace.entry(shown.response.key)
    return (
        current is None
        or shown.response.key in workspace.blind_view.hidden
        or current.standing.last_request != shown.standing.last_request
    )


def _show_form(workspace: Workspace, rows: Sequence[_Row], query: BatchQuery) -> None:
    buttons = st.container(horizontal=True, vertical_alignment="center")
    # A tick belongs to a response and a code, so that it stays as it is whatever else is chosen meanwhile.
    ticks = Draft(f"ticks for {query.code}", workspace.scope)
    with st.container(gap="xxsmall", key="screenful"):
        ticked = [row for position, row in enumerate(rows) if _show_row(workspace, row, position, ticks)]
    with buttons:
        _show_confirm_button(workspace, rows, ticked, query.propagate)
        with st.container(horizontal=True, width="content", key="batch_undo"):
            _show_undo_buttons(workspace)
        if rows:
            st.caption("Untick the exceptions: they stay uncoded.")
        elif unticked := len(st.session_state.batch_passed_over):
            st.caption(f"Left uncoded here: {format_count(unticked, 'response')} that you unticked.")
            st.button("Show again", on_click=st.session_state.batch_passed_over.clear)
        else:
            st.caption("No uncoded response is left here.")


def _show_confirm_button(workspace: Workspace, rows: Sequence[_Row], ticked: Sequence[_Row], propagate: bool) -> None:
    coder = session.current_coder()
    confirmed = {row.entry.response.key: (row.codes, row.entry.standing.last_request) for row in ticked}

    def finish(notices: list[ConflictNotice]) -> None:
        st.session_state.batch_passed_over |= {row.entry.response.key for row in rows} - confirmed.keys()
        st.session_state.batch_rows = None
        for notice in notices:
            show_after_rerun(notice, "warning")
        show_after_rerun(f"Saved: {format_count(sum(1 + row.identical_count for row in ticked), 'response')} coded.")

    action_button(
        "Confirm the ticked",
        lambda _: confirm_batch(workspace.database, workspace.group, confirmed, coder, propagate),
        then=finish,
        type="primary",
        disabled=not rows,
        shortcut="Mod+Enter",
    )


def _show_undo_buttons(workspace: Workspace) -> None:
    whose = (workspace.database, workspace.group, session.current_coder())

    def finish(summary: UndoSummary) -> None:
        st.session_state.batch_passed_over = set()
        st.session_state.batch_rows = None
        show_after_rerun(summary)

    can_undo = can_undo_batch(*whose)
    can_redo = undoing.find_redoable(*whose) is not None
    action_button(
        "Undo the last batch", lambda _: undoing.undo_last(*whose), then=finish, disabled=not can_undo, shortcut="Z"
    )
    action_button("Redo", lambda _: undoing.redo_last(*whose), then=finish, disabled=not can_redo, shortcut="Shift+Z")


def _show_row(workspace: Workspace, row: _Row, position: int, ticks: Draft) -> bool:
    """Show one response with its checkbox, and return whether it is ticked."""
    tick_column, text_column, details_column = st.columns([0.3, 7, 4], vertical_alignment="center", gap="xsmall")
    ticked = tick_column.checkbox(
        f"Response {position + 1}", value=True, label_visibility="collapsed", **ticks.field(str(row.entry.response.key))
    )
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
