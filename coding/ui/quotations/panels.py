"""The forms that mark quotations and write memos: for one response, and for one code."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from coding.domain.progress import Progress
from coding.store.responses import Entry, Filter
from coding.ui.common import session
from coding.ui.common.actions import action_button, say_nothing
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.workflows.quotations import marking
from coding.workflows.quotations.marking import Memo, Quotation
from coding.workflows.quotations.proposals import propose_quotations
from coding.workflows.review.browsing import list_response_keys


@st.dialog("Quotation or memo", width="large")
def open_annotation_dialog(workspace: Workspace, entry: Entry, passage: str = "", code_ids: Sequence[int] = ()) -> None:
    """Show the forms for one response, starting from a selected passage and the codes that are ticked for it."""
    database = workspace.database
    group = workspace.group
    coder = session.current_coder()
    key = entry.response.key
    names = group.codebook.names
    likely = group.codebook.names_of(frozenset(code_ids) or entry.standing.codes)
    draft = Draft(f"annotation of {key} {passage}", workspace.scope)
    words = st.text_area(
        "The words to quote. Delete what you do not need.", passage or entry.response.text, **draft.field("passage")
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        code = st.selectbox("For the code", names, names.index(likely[0]) if likely else 0, width=420)
        action_button(
            "Mark as a quotation",
            lambda _: marking.add_quotation(database, group, key, code, words, coder),
            then=draft.report_and_clear,
            type="primary",
            disabled=not code,
        )
    _show_memo_form(workspace, "A memo on this response", key=key)
    show_annotations_of(workspace, entry)


def show_annotations_of(workspace: Workspace, entry: Entry) -> None:
    """List one response's quotations and memos, as far as the coder may see them."""
    whose = (workspace.database, workspace.group, workspace.blind_view)
    key = entry.response.key
    for quotation in marking.list_quotations(*whose):
        if quotation.response.key == key:
            show_muted(f"Quoted for “{quotation.code}”: {quotation.text}")
    for memo in marking.list_memos(*whose):
        if memo.response and memo.response.key == key:
            show_muted(f"Memo by {memo.coder or 'somebody'}: {memo.text}")


def _show_memo_form(workspace: Workspace, label: str, *, key: int | None = None, code: str | None = None) -> None:
    coder = session.current_coder()
    draft = Draft(f"memo on {key} {code}", workspace.scope)
    text = st.text_area(label, height=80, **draft.field("text"))
    action_button(
        "Save the memo",
        lambda _: marking.add_memo(workspace.database, workspace.group, text, key=key, code=code, coder=coder),
        then=draft.report_and_clear,
    )


def show_quotations_by_code(workspace: Workspace) -> None:
    """Show a list of the codes, and the chosen one's quotations and memos."""
    code = st.selectbox(
        "Code", workspace.group.codebook.names, width=520, **Draft("quoting", workspace.scope).field("code")
    )
    show_quotations_of_code(workspace, code)


def show_quotations_of_code(workspace: Workspace, code: str) -> None:
    """Show the named code's quotations and memos, and answers that would be worth quoting for it."""
    whose = (workspace.database, workspace.group, workspace.blind_view)
    marked = [quotation for quotation in marking.list_quotations(*whose) if quotation.code == code]
    memos = marking.list_memos(*whose)
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.subheader("Your quotations", anchor=False)
        if not marked:
            st.caption("None yet. Take one of the answers below, or press M on the review card to quote a passage.")
        for quotation in marked:
            _show_quotation(workspace, quotation)
        st.subheader("Typical and varied answers", anchor=False)
        quoted = {quotation.response.key for quotation in marked}
        proposed = propose_quotations(
            workspace.database, workspace.group, code, hidden=workspace.blind_view.hidden | quoted
        )
        workspace.record_shown(proposed)
        for entry in proposed:
            _show_proposal(workspace, entry, code)
    with right:
        st.subheader("Memos", anchor=False)
        _show_memo_form(workspace, "A memo on this code", code=code)
        on_responses = [memo.response.key for memo in memos if memo.response]
        with_code = set(
            list_response_keys(
                workspace.database,
                workspace.group,
                Filter(keys=tuple(on_responses), code=workspace.group.code_id(code)),
            )
        )
        for memo in memos:
            if memo.code == code or (memo.response and memo.response.key in with_code - workspace.blind_view.hidden):
                _show_memo(workspace, memo)


def _show_quotation(workspace: Workspace, quotation: Quotation) -> None:
    def remove(_: Progress) -> str:
        return marking.remove_quotation(workspace.database, workspace.group, quotation.number)

    words, button = st.columns([3, 1], vertical_alignment="center")
    with words:
        show_quote(quotation.text)
    with button:
        action_button("Unmark", remove, key=f"unmark {quotation.number}", type="tertiary")


def _show_proposal(workspace: Workspace, entry: Entry, code: str) -> None:
    add = partial(
        marking.add_quotation,
        workspace.database,
        workspace.group,
        entry.response.key,
        code,
        "",
        session.current_coder(),
    )
    words, button = st.columns([3, 1], vertical_alignment="center")
    with words:
        show_quote(entry.response.text)
    with button:
        action_button("Quote it", lambda _: add(), then=say_nothing, key=f"quote {entry.response.key}")


def _show_memo(workspace: Workspace, memo: Memo) -> None:
    def remove(_: Progress) -> str:
        return marking.remove_memo(workspace.database, workspace.group, memo.number)

    about = f", on response {memo.response.id}" if memo.response else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        show_muted(f"{memo.coder or 'Somebody'}, {memo.time[:10]}{about}: {memo.text}")
        action_button("Delete the memo", remove, key=f"delete memo {memo.number}", type="tertiary")
