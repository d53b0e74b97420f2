"""Browse: whole answers with their codes, to be read like a document and corrected in place."""

from html import escape

import streamlit as st

from coding.domain.decisions import Action, Source, Status
from coding.domain.phrases import format_count
from coding.store.responses import Entry
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_muted
from coding.ui.common.session import Workspace
from coding.ui.quotations.panels import open_annotation_dialog, show_annotations_of
from coding.ui.review.browse_filters import choose_filter
from coding.workflows.review import browsing
from coding.workflows.review.blind_view import list_masked_entries
from coding.workflows.review.history import codebook_with_former_codes, list_decisions
from coding.workflows.review.recording import ConflictNotice, correct_codes
from coding.workflows.suggestions.predicting import complete_suggestions

_RESPONSES_PER_PAGE = 25
_NO_CODE = "no code applies"
_SOURCE_WORDS = {Source.PROPAGATED: "copied", Source.AUTOMATIC: "accepted unread", Source.ADJUDICATED: "settled"}


def browse_page(workspace: Workspace) -> None:
    """Show the filters, and one page of the matching responses."""
    with show_errors(), progress_bar() as progress:
        complete_suggestions(workspace.database, workspace.group, progress)
    only = choose_filter(workspace)
    total = browsing.count_responses(workspace.database, workspace.group, only)
    if not total:
        st.info("No response matches. Clear the search or a filter.")
        return
    place = st.session_state.setdefault(f"browsing {workspace.scope}", {})
    if place.get("filter") != only:
        place.update(filter=only, offset=0, open=None)
    offset = min(place["offset"], (total - 1) // _RESPONSES_PER_PAGE * _RESPONSES_PER_PAGE)
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = f", of which {offset + 1:,} to {min(offset + _RESPONSES_PER_PAGE, total):,} are below"
        how = " with this code, given or suggested (?)" if only.code is not None else ""
        st.caption(f"{format_count(total, 'response')}{how}{shown if total > _RESPONSES_PER_PAGE else ''}.")
        with_suggestions = only.code is not None or st.toggle(  # or a response would be listed for no visible reason
            "Show suggestions", help="The methods report discloses any that an audit draws."
        )
        for label, step in (("Previous", -_RESPONSES_PER_PAGE), ("Next", _RESPONSES_PER_PAGE)):
            move = {"offset": offset + step}
            st.button(label, on_click=place.update, args=(move,), disabled=not 0 <= offset + step < total)

    entries = list_masked_entries(workspace.database, workspace.blind_view, only, _RESPONSES_PER_PAGE, offset)
    visible = workspace.blind_view.visible(entries)
    workspace.record_shown(entry for entry in visible if with_suggestions or entry.standing.judged)
    excluded = browsing.list_excluded_respondents(workspace.database, workspace.group)
    with st.container(height=500, border=False, gap="xsmall", key=f"answers-{offset}"):
        for entry in entries:
            key = entry.response.key
            is_open = place["open"] == key
            text_column, button_column = st.columns([12, 1], gap="xsmall")
            reason = excluded.get(entry.response.respondent)
            text_column.html(_describe_answer(workspace, entry, reason, with_suggestions=with_suggestions))
            opening = {"open": None if is_open else key}
            button_column.button("Close" if is_open else "Edit", f"edit {key}", on_click=place.update, args=(opening,))
            if is_open:
                with st.container(border=True, gap="xsmall", key=f"opened-{key}"):
                    _show_details(workspace, entry)


def _describe_answer(workspace: Workspace, entry: Entry, exclusion: str | None, *, with_suggestions: bool) -> str:
    """Return the answer as HTML: its text, its codes, and whose it is. `exclusion` is the reason, if it is excluded."""
    response, standing, suggestion, _ = entry
    codebook = workspace.group.codebook
    labels = [(name, "") for name in codebook.names_of(standing.codes)]
    if standing.decided and not standing.judged.issuperset(codebook.ids):
        labels.append(("more to ask" if labels else "Waiting to be asked", "sc-flag"))
    elif standing.decided and not labels:
        labels.append((_NO_CODE, ""))
    if with_suggestions and suggestion and not standing.decided:
        labels += [(f"{name}?", "sc-suggested") for name in codebook.names_of(suggestion.codes)]
    flags = {
        "disputed": standing.status is Status.DISPUTED,
        "unsure": standing.unsure,
        f"excluded from results{': ' if exclusion else ''}{exclusion}": exclusion is not None,
    }
    labels += [(flag, "sc-flag") for flag, applies in flags.items() if applies]
    how = _SOURCE_WORDS.get(standing.source, standing.source) if standing.source else ""
    question = response.question.name if len(workspace.group.questions) > 1 else ""
    state = {Status.OPEN: "not coded yet", Status.SKIPPED: "skipped", Status.BLANK: "no text"}.get(standing.status)
    facts = [f"Respondent {response.id}", question, response.wave, state, how, standing.coder, standing.reason]
    codes = "".join(f'<span class="sc-code {style}" dir="auto">{escape(label)}</span>' for label, style in labels)
    about = escape(" · ".join(filter(None, facts)))
    return f'<div class="sc-answer"><p dir="auto">{escape(response.text)}</p>{codes}<small>{about}</small></div>'


def _show_details(workspace: Workspace, entry: Entry) -> None:
    key = entry.response.key
    if entry.standing.status is Status.BLANK:
        show_muted("This response has no text, so there is nothing to code.")
        return
    if key in workspace.blind_view.hidden:
        show_muted("This response is being coded blind, so it can be coded only in Review.")
        return
    _show_correction_form(workspace, entry)
    with st.container(horizontal=True):
        for page, label in (("review", "Review"), ("inspect", "Inspect"), ("what_if", "What-if")):
            if st.button(f"Open in {label}", disabled=page != "review" and not workspace.group.active_model):
                session.go_to_page(page, key)
        if st.button("Quotation or memo"):
            open_annotation_dialog(workspace, entry)
    show_annotations_of(workspace, entry)
    _show_history(workspace, key)


def _show_correction_form(workspace: Workspace, entry: Entry) -> None:
    group = workspace.group
    key = entry.response.key
    coder = session.current_coder()
    draft = Draft(f"correction of {key}", workspace.scope)
    # The form keeps the response as it was when the coder began, so that a change by somebody else is noticed.
    began_key = draft.field("entry")["key"]
    if not st.session_state.get(f"{began_key} is edited"):
        st.session_state[began_key] = entry
    shown: Entry = st.session_state[began_key]
    copies = browsing.count_identical_answers(workspace.database, [key], coded=False)[key]

    def finish(notices: list[ConflictNotice]) -> None:
        draft.clear()
        st.session_state[f"browsing {workspace.scope}"]["open"] = None
        for notice in notices:
            show_after_rerun(notice, "warning")
        st.toast("Saved. To take it back, edit it again, or press Undo under Review.")

    with st.container(horizontal=True, vertical_alignment="center"):
        names = st.multiselect(
            "Codes of this response",
            group.codebook.names,
            group.codebook.names_of(shown.standing.codes),
            placeholder="No code applies",
            max_selections=1 if group.codebook.one_code else None,
            label_visibility="collapsed",
            on_change=st.session_state.update,
            args=({f"{began_key} is edited": True},),
            **draft.field(f"codes after {shown.standing.last_request}"),
        )
        propagate = bool(copies) and st.checkbox(
            f"And {format_count(copies, 'identical answer')}", **draft.field("copy")
        )
        action_button(
            "Save the codes",
            lambda _: correct_codes(
                workspace.database, group, shown, map(group.code_id, names), coder, propagate=propagate
            ),
            then=finish,
            type="primary",
            disabled=not group.codebook,
        )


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
