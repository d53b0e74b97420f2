"""The table of all responses."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from coding.domain.codebook import Codebook
from coding.domain.decisions import Action, Source, Status
from coding.domain.phrases import format_count
from coding.store import decisions, responses
from coding.store.codes import of_group
from coding.store.responses import Entry, Filter
from coding.ui.common import session
from coding.ui.common.safe_text import progress_bar, show_errors, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.workflows.suggestions.predicting import complete_suggestions

_PAGE = 500
_STATUSES = {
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


def response_table(space: Workspace) -> None:
    with show_errors(), progress_bar() as progress:
        complete_suggestions(space.database, space.group, progress)
    only = _filter(space)
    if replace(only, words="", question=None) != Filter():  # being listed would give a hidden response's codes away
        only = replace(only, without=tuple(space.blind_view.hidden))
    with space.database.read() as db:
        total = responses.count(db, space.group.id, only)
    if not total:
        st.info("No response matches. Clear the search or a filter.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{format_count(total, 'response')}. Click a row to open it.")
        suggested = st.toggle("Show suggestions", help="You can then no longer code the responses listed blind.")
        starts = range(0, total, _PAGE)
        start = 0
        if total > _PAGE:
            start = st.selectbox(
                "Rows",
                starts,
                format_func=lambda s: f"{s + 1:,} to {min(s + _PAGE, total):,}",
                label_visibility="collapsed",
                width=180,
            )
    with space.database.read() as db:
        entries = [space.blind_view.masked(db, e) for e in responses.entries(db, space.group.id, only, _PAGE, start)]
    space.record_shown(e for e in space.blind_view.visible(entries) if suggested or only.code or e.standing.judged)
    widths = {"Response": st.column_config.TextColumn(width=380), "Codes": st.column_config.TextColumn(width=200)}
    selection = st.dataframe(
        pd.DataFrame([_row(space, entry) for entry in entries]).drop(columns=["Suggested"] * (not suggested)),
        hide_index=True,
        column_config=widths,
        height=350,
        on_select="rerun",
        selection_mode="single-cell",
        key=f"table {space.scope} {only} {start}",
    )
    for row, _ in selection["selection"].get("cells", []):
        if row < len(entries):
            _selected(space, entries[row])


def _filter(space: Workspace) -> Filter:
    search, by_code, by_status, by_question = st.columns(4)
    words = search.text_input("Search", placeholder="Words or an id")
    code = by_code.selectbox("Code, given or suggested", space.group.codebook.names, None, placeholder="Any")
    status = by_status.selectbox("Status", _STATUSES, None, placeholder="Any")
    question = by_question.selectbox(
        "Question", [asked.name for asked in space.group.questions], None, placeholder="Any"
    )
    only = _STATUSES[status] if status else Filter()
    return replace(only, words=words, code=space.group.code_id(code) if code else None, question=question)


def _row(space: Workspace, entry: Entry) -> dict[str, str]:
    response, standing, suggestion, _ = entry
    names = space.group.codebook.names_of
    return {
        "Id": response.id,
        "Question": " · ".join(filter(None, [response.question.name, response.wave])),
        "Response": response.text,
        "Codes": "; ".join(names(standing.codes)) or "no code applies" * standing.decided,
        "Status": f"{standing.source or standing.status}{', unsure' * standing.unsure}",
        "Suggested": "; ".join(names(suggestion.codes)) if suggestion else "",
        "Coder": standing.coder,
        "Reason": standing.reason,
    }


def _selected(space: Workspace, entry: Entry) -> None:
    key = entry.response.key
    if entry.standing.status is Status.BLANK:
        show_muted("This response has no text, so there is nothing to code.")
        return
    show_quote(entry.response.text)
    if key in space.blind_view.hidden:
        show_muted(
            "This response is being coded blind, so its suggestion and other people's codes are hidden from you."
        )
        return
    with st.container(horizontal=True):
        if st.button("Open in Review", type="primary"):
            session.go_to_page("review", key)
        for page, label in (("inspect", "Inspect"), ("what_if", "What-if")):
            if st.button(f"Open in {label}", disabled=not space.group.active_model):
                session.go_to_page(page, key)
    with space.database.read() as db:
        log = decisions.log(db, key)
        ever = Codebook((*space.group.codebook, *of_group(db, space.group.id, active=False)))
    for decision in log:
        coded = decision.action is Action.CODE
        codes = "; ".join(ever.names_of(decision.codes)) or "no code applies" * coded
        facts = [
            decision.time[:16].replace("T", " ") + " UTC",
            decision.coder,
            decision.source if coded else decision.action,
            codes,
        ]
        show_muted(" · ".join(filter(None, [*facts, decision.reason])))
