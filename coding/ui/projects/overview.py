"""The overview of the open question group: how far it has got, and what to do next."""

from contextlib import suppress

import streamlit as st

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import DEFAULT_GROUP
from coding.domain.phrases import format_count
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import show_heading, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.audit.sampling import list_audits
from coding.workflows.projects.next_step import NextStep, choose_next_step
from coding.workflows.projects.summary import count_coded, list_other_unfinished_groups
from coding.workflows.results.latest_outlook import latest_outlook
from coding.workflows.results.precision import chosen_margin
from coding.workflows.review.queues import Queue
from coding.workflows.suggestions.stored_models import active_model

_MAX_WAIT_SECONDS = 1
_MAX_QUESTIONS_SHOWN = 3
_MAX_OTHER_GROUPS_SHOWN = 3


def show_overview(workspace: Workspace) -> None:
    """Show the open group's data, codebook, model and audit, how much of it is coded, and the next step."""
    group = workspace.group
    counts = count_coded(workspace.database, group)
    response_count = format_count(counts.total, "response")
    model = active_model(workspace.database, group)
    facts = {
        "Data": f"{response_count} to {format_count(len(group.questions), 'question')}",
        "Codebook": format_count(len(group.codebook), "code") if group.codebook else "None yet",
        "Model": model.title if model else "None yet",
        "Audit": _describe_latest_audit(workspace),
    }
    with st.container(border=True):
        show_heading(f"{workspace.database.folder.name}: {group.name}".removesuffix(f": {DEFAULT_GROUP}"))
        show_muted(group.about or "\n".join(question.label for question in group.questions[:_MAX_QUESTIONS_SHOWN]))
        for column, (title, fact) in zip(st.columns(len(facts)), facts.items(), strict=True):
            column.markdown(f"**{title}**  \n{fact}")
        st.progress(counts.coded / max(counts.total, 1), f"{counts.coded:,} of {response_count} coded")
        show_next_step(workspace)
        _show_other_groups(workspace)


def _describe_latest_audit(workspace: Workspace) -> str:
    audits = list_audits(workspace.database, workspace.group)
    if not audits:
        return "None yet"
    return format_count(len(audits), "round") if audits[-1].complete else f"Round {len(audits)} under way"


def _show_other_groups(workspace: Workspace) -> None:
    unfinished = list_other_unfinished_groups(workspace.database, workspace.group)
    for group, undecided in unfinished[:_MAX_OTHER_GROUPS_SHOWN]:
        with st.container(horizontal=True, vertical_alignment="center"):
            show_muted(f"The question group “{group.name}” has {format_count(undecided, 'response')} to code.")
            if st.button("Switch to it", key=f"switch {group.id}", type="tertiary"):
                st.session_state.group = group.id
                st.rerun()


def _is_margin_reached(workspace: Workspace) -> bool:
    """Return whether the shares are known to meet the margin. A large group's answer may not be ready in time."""
    audits = list_audits(workspace.database, workspace.group)
    if not audits or not audits[-1].complete:
        return False
    with suppress(SurveyCoderError):  # the audit's page says what is wrong
        outlook = latest_outlook(workspace.database, workspace.group, seconds=_MAX_WAIT_SECONDS)
        return outlook is not None and not outlook.plan(chosen_margin(workspace.database, workspace.group)).needed
    return False


def show_next_step(workspace: Workspace) -> None:
    """Show a button for the advised next step. A coder who may not take that step is sent to code instead."""
    advice = choose_next_step(
        workspace.database, workspace.group, session.current_coder(), margin_reached=_is_margin_reached(workspace)
    )
    if not roles.may_visit(advice.page):
        advice = NextStep("review", "code some responses")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(f"Next: {advice.step}", type="primary"):
            if advice.order:
                choose_queue(workspace, Queue(advice.order))
            session.go_to_page(advice.page)
        if advice.page == "themes":
            session.show_page_link("codebook", "Or write or upload a codebook")
            session.show_page_link("models", "Or load last year's model, with its codes")
    show_muted(advice.why)
