"""A screenful of responses, confirmed at once."""

import streamlit as st

from coding.domain.decisions import CodeIds
from coding.domain.phrases import format_count
from coding.store import decisions
from coding.store.responses import Entry
from coding.ui.common import session
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.workflows.review import recording
from coding.workflows.review.batch import BatchQuery, codes_to_give, confirm_batch, find_batch
from coding.workflows.review.queues import Queue
from coding.workflows.training.background import retrain_if_due

Shown = list[tuple[Entry, int, CodeIds]]


def many_at_once(space: Workspace) -> None:
    by_code, by_words, by_what = st.columns([3, 3, 2], vertical_alignment="bottom")
    name = by_code.selectbox("Code to give", space.group.codebook.names, key=f"batch code {space.scope}")
    search = by_words.text_input("To responses found by", placeholder="Empty: those it is suggested for")
    how = by_what.segmented_control(
        "Search", ["Words", "Meaning"], default="Words", required=True, label_visibility="collapsed"
    )
    with space.database.read() as db:
        once = Queue.remembered(db, space.group, session.current_coder()).propagate
    with st.container(horizontal=True):
        with_suggested = st.toggle("With their other suggested codes", True)
        once = st.toggle("Identical answers once", once)
    wanted = BatchQuery(space.group.code_id(name), search, how == "Meaning", once)

    # What is on screen is kept until it is confirmed, so that a refresh of the model cannot swap it meanwhile.
    state, view = st.session_state, (space.scope, wanted, with_suggested, space.group.codebook)
    if state.get("batch view") != view:
        state["batch view"], state.passed, state.screenful = view, set(), None
    if not state.screenful or any(_changed(space, entry) for entry, _, _ in state.screenful):
        with progress_bar() as progress:
            found = find_batch(space.database, space.group, wanted, state.passed | space.blind_view.hidden, progress)
        space.record_shown(entry for entry, _ in found)
        state.screenful = [(e, twins, codes_to_give(space.group, e, wanted.code, with_suggested)) for e, twins in found]
        state.screens = state.get("screens", 0) + 1
    retrain_if_due(space.database, space.group)
    _form(space, state.screenful, once, f"screen {state.screens}")


def _changed(space: Workspace, shown: Entry) -> bool:
    now = space.entry(shown.response.key)
    return (
        now is None
        or shown.response.key in space.blind_view.hidden
        or now.standing.last_request != shown.standing.last_request
    )


def _form(space: Workspace, shown: Shown, propagate: bool, key: str) -> None:
    with space.database.read() as db:
        last = decisions.latest_undoable(db, space.group.id, session.current_coder(), 1)
    with st.form(key, border=False):
        with st.container(horizontal=True, vertical_alignment="center"):
            confirmed = st.form_submit_button(
                "Confirm the ticked", type="primary", shortcut="Mod+Enter", disabled=not shown
            )
            undone = st.form_submit_button("Undo the last batch", shortcut="Z", disabled=not (last and last[0].batch))
            st.caption("Untick the exceptions: they stay uncoded." if shown else "No uncoded response is left here.")
        with st.container(gap="xxsmall", key="screenful"):
            ticked = [row for i, row in enumerate(shown) if _row(space, row, f"{key} {i}", i)]
    if not confirmed and not undone:
        return
    with show_errors():
        if undone:
            recording.undo_last(space.database, space.group, session.current_coder())
            st.session_state.passed = set()
            show_after_rerun("The last batch is undone.")
        else:
            made = {entry.response.key: (codes, entry.standing.last_request) for entry, _, codes in ticked}
            for notice in confirm_batch(space.database, space.group, made, session.current_coder(), propagate):
                show_after_rerun(notice, "warning")
            st.session_state.passed |= {entry.response.key for entry, _, _ in shown}
            show_after_rerun(f"Saved: {format_count(sum(1 + twins for _, twins, _ in ticked), 'response')} coded.")
        st.session_state.screenful = None
        st.rerun()


def _row(space: Workspace, row: tuple[Entry, int, CodeIds], key: str, position: int) -> bool:
    entry, twins, codes = row
    tick, text, about = st.columns([0.3, 7, 4], vertical_alignment="center", gap="xsmall")
    ticked = tick.checkbox(f"Response {position + 1}", True, key, label_visibility="collapsed")
    with text:
        show_quote(entry.response.text)
    with about:
        asked = [entry.response.question.name] * (len(space.group.questions) > 1)
        show_muted(
            " · ".join(
                ["; ".join(space.group.codebook.names_of(codes)), *asked, *[f"{twins + 1:,} times"] * bool(twins)]
            )
        )
    return ticked
