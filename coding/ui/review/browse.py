"""The table of all responses, with its filters and the history of the selected response."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from coding.domain.decisions import Action, Source, Status
from coding.domain.phrases import format_count
from coding.store.responses import Entry, Filter
from coding.ui.common import session
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import progress_bar, show_errors, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.ui.quotations.panels import open_annotation_dialog, show_annotations_of
from coding.workflows.review.blind_view import list_masked_entries
from coding.workflows.review.browsing import count_responses
from coding.workflows.review.history import codebook_with_former_codes, list_decisions
from coding.workflows.suggestions.predicting import complete_suggestions

_ROWS_PER_PAGE = 500
_NO_CODE = "no code applies"
_STATUS_FILTERS = {
    "Not coded yet": Filter(statuses=(Status.OPEN, Status.SKIPPED)),
    "Coded": Filter(statuses=(Status.CODED,)),
    "Accepted": Filter(source=Source.ACCEPTED),
    "Corrected": Filter(source=Source.CORRECTED),
    "Copied from an identical answer": Filter(source=Source.PROPAGATED),
    "Accepted unread": Filter(source=Source.AUTOMATIC),
    "Imported": Filter(source=Source.IMPORTED),
    "Skipped": Filter(statuses=(Status.SKIPPED,)),
    "Unsure": Filter(unsure=True),
    "Disputed": Filter(statuses=(Status.DISPUTED,)),
    "Without text": Filter(statuses=(Status.BLANK,)),
}


def browse_page(workspace: Workspace) -> None:
    """Show the filters, one page of the matching responses, and the details of the selected one."""
    with show_errors(), progress_bar() as progress:
        complete_suggestions(workspace.database, workspace.group, progress)
    only = _choose_filter(workspace)
    filters_by_code_or_status = replace(only, words="", question=None) != Filter()
    if filters_by_code_or_status:  # being listed would give a hidden response's codes away
        only = replace(only, without=tuple(workspace.blind_view.hidden))
    total = count_responses(workspace.database, workspace.group, only)
    if not total:
        st.info("No response matches. Clear the search or a filter.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{format_count(total, 'response')}. Click a row to open it.")
        show_suggestions = st.toggle("Show suggestions", help="The methods report discloses any that an audit draws.")
        offset = _choose_offset(total)
    entries = list_masked_entries(workspace.database, workspace.blind_view, only, _ROWS_PER_PAGE, offset)
    visible = workspace.blind_view.visible(entries)
    workspace.record_shown(entry for entry in visible if show_suggestions or only.code or entry.standing.judged)
    for entry in _show_table(workspace, entries, show_suggestions, key=f"table {workspace.scope} {only} {offset}"):
        _show_selected(workspace, entry)


def _choose_filter(workspace: Workspace) -> Filter:
    group = workspace.group
    search_column, code_column, status_column, question_column = st.columns(4)
    words = search_column.text_input(
        "Search", placeholder="Words or an id", **Draft("browse", workspace.scope).field("words")
    )
    code = code_column.selectbox("Code, given or suggested", group.codebook.names, index=None, placeholder="Any")
    status = status_column.selectbox("Status", _STATUS_FILTERS, index=None, placeholder="Any")
    question_names = [question.name for question in group.questions]
    question = question_column.selectbox("Question", question_names, index=None, placeholder="Any")
    only = _STATUS_FILTERS[status] if status else Filter()
    return replace(only, words=words, code=group.code_id(code) if code else None, question=question)


def _choose_offset(total: int) -> int:
    if total <= _ROWS_PER_PAGE:
        return 0
    return st.selectbox(
        "Rows",
        range(0, total, _ROWS_PER_PAGE),
        format_func=lambda offset: f"{offset + 1:,} to {min(offset + _ROWS_PER_PAGE, total):,}",
        label_visibility="collapsed",
        width=180,
    )


def _show_table(workspace: Workspace, entries: Sequence[Entry], show_suggestions: bool, key: str) -> list[Entry]:
    """Show the entries as a table, and return the selected ones."""
    frame = pd.DataFrame([_table_row(workspace, entry) for entry in entries])
    if not show_suggestions:
        frame = frame.drop(columns=["Suggested"])
    widths = {"Response": st.column_config.TextColumn(width=380), "Codes": st.column_config.TextColumn(width=200)}
    table = st.dataframe(
        frame,
        hide_index=True,
        column_config=widths,
        height=350,
        on_select="rerun",
        selection_mode="single-cell",
        key=key,
    )
    return [entries[row] for row, _ in table["selection"].get("cells", []) if row < len(entries)]


def _table_row(workspace: Workspace, entry: Entry) -> dict[str, str]:
    response, standing, suggestion, _ = entry
    codebook = workspace.group.codebook
    codes = "; ".join(codebook.names_of(standing.codes))
    is_waiting = standing.decided and not standing.judged.issuperset(codebook.ids)
    if not codes and standing.decided:
        codes = "Waiting to be asked" if is_waiting else _NO_CODE
    remarks = {str(standing.source or standing.status): True, "unsure": standing.unsure, "more to ask": is_waiting}
    return {
        "Id": response.id,
        "Question": " · ".join(filter(None, [response.question.name, response.wave])),
        "Response": response.text,
        "Codes": codes,
        "Status": ", ".join(remark for remark, applies in remarks.items() if applies),
        "Suggested": "; ".join(codebook.names_of(suggestion.codes)) if suggestion else "",
        "Coder": standing.coder,
        "Reason": standing.reason,
    }


def _show_selected(workspace: Workspace, entry: Entry) -> None:
    key = entry.response.key
    if entry.standing.status is Status.BLANK:
        show_muted("This response has no text, so there is nothing to code.")
        return
    show_quote(entry.response.text)
    if key in workspace.blind_view.hidden:
        show_muted(
            "This response is being coded blind, so its suggestion and other people's codes are hidden from you."
        )
        return
    with st.container(horizontal=True):
        if st.button("Open in Review", type="primary"):
            session.go_to_page("review", key)
        for page, label in (("inspect", "Inspect"), ("what_if", "What-if")):
            if st.button(f"Open in {label}", disabled=not workspace.group.active_model):
                session.go_to_page(page, key)
        if st.button("Quotation or memo"):
            open_annotation_dialog(workspace, entry)
    show_annotations_of(workspace, entry)
    _show_history(workspace, key)


def _show_history(workspace: Workspace, key: int) -> None:
    decisions = list_decisions(workspace.database, key)
    codebook = codebook_with_former_codes(workspace.database, workspace.group)
    for decision in decisions:
        gives_codes = decision.action is Action.CODE
        codes = "; ".join(codebook.names_of(decision.codes))
        if not codes and gives_codes:
            codes = _NO_CODE
        minute = decision.time[:16].replace("T", " ")
        kind = decision.source if gives_codes else decision.action
        show_muted(" · ".join(filter(None, [f"{minute} UTC", decision.coder, kind, codes, decision.reason])))
