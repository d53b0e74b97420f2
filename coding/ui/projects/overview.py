"""The overview of the open project: how far each question has got, and the one thing to do next."""

from html import escape

import streamlit as st

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import DEFAULT_GROUP, Group
from coding.domain.phrases import format_count
from coding.store.database import Database
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.queue_choice import choose_queue, leave_special_queue
from coding.ui.common.safe_text import show_heading, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.audit.sampling import list_audits
from coding.workflows.projects.next_step import NextStep, choose_next_step
from coding.workflows.projects.question_groups import list_groups
from coding.workflows.projects.summary import ResponseCounts, count_coded_by_group, count_coded_by_question
from coding.workflows.results.latest_outlook import latest_outlook
from coding.workflows.results.precision import Outlook, chosen_margin, format_margin
from coding.workflows.review.queues import Queue
from coding.workflows.suggestions.stored_models import active_model

_MAX_WAIT_SECONDS = 0.5
_POLL_SECONDS = 2


def show_overview(workspace: Workspace) -> None:
    """Show the next step, and every question of the project with its progress and its margin."""
    counts = count_coded_by_group(workspace.database)
    total = format_count(sum(each.total for each in counts), "response")
    with st.container(border=True):
        with st.container(gap=None):
            show_heading(workspace.database.folder.name)
            show_muted(f"{sum(each.coded for each in counts):,} of {total} coded")
        show_next_step(workspace)
        groups = list_groups(workspace.database)
        if any(_has_sample(workspace.database, group) and not _outlook(workspace.database, group) for group in groups):
            _wait_for_margins(workspace.database, groups)
        rows = "".join(_group_rows(workspace.database, group, is_alone=len(groups) == 1) for group in groups)
        st.html(
            '<div class="sc-scrolling" role="region" tabindex="0" aria-label="Questions"><table class="sc-study">'
            '<thead><tr><th scope="col">Question</th><th scope="col">Coded</th>'
            f'<th scope="col">Margin of error of its results</th></tr></thead>{rows}</table></div>'
        )
        show_muted(workspace.group.about)


def _has_sample(database: Database, group: Group) -> bool:
    return any(audit.complete for audit in list_audits(database, group))


def _outlook(database: Database, group: Group, seconds: float = 0) -> Outlook | SurveyCoderError | None:
    """Return the group's outlook, or why it has none, or None while it is being worked out."""
    try:
        return latest_outlook(database, group, seconds=seconds)
    except SurveyCoderError as error:  # the audit's page says what is wrong
        return error


@st.fragment(run_every=_POLL_SECONDS)
def _wait_for_margins(database: Database, groups: list[Group]) -> None:
    if all(_outlook(database, group) for group in groups if _has_sample(database, group)):
        st.rerun()


def _group_rows(database: Database, group: Group, *, is_alone: bool) -> str:
    model = active_model(database, group)
    audits = list_audits(database, group)
    facts = [format_count(len(group.codebook), "code") if group.codebook else "no codebook yet"]
    facts.append(model.title if model else "no model yet")
    if audits:
        facts.append(format_count(len(audits), "round") if audits[-1].complete else f"round {len(audits)} under way")
    name = "" if is_alone and group.name == DEFAULT_GROUP else f"{escape(group.name)} "
    rows = [
        f'<tr><th scope="rowgroup" colspan="3" dir="auto">{name}<small>{escape(" · ".join(facts))}</small></th></tr>'
    ]
    has_sample = _has_sample(database, group)
    outlook = _outlook(database, group) if has_sample else None
    for question, counts in zip(group.questions, count_coded_by_question(database, group).values(), strict=True):
        margin = _describe_margin(question.name, counts, outlook, has_sample=has_sample)
        bar = f'<progress max="{counts.total or 1}" value="{counts.coded}" aria-hidden="true"></progress>'
        rows.append(
            f'<tr><th scope="row" dir="auto">{escape(question.label)}</th>'
            f"<td>{bar}{counts.coded:,} of {counts.total:,}</td><td>{margin}</td></tr>"
        )
    return f"<tbody>{''.join(rows)}</tbody>"


def _describe_margin(
    question: str, counts: ResponseCounts, outlook: Outlook | SurveyCoderError | None, *, has_sample: bool
) -> str:
    if isinstance(outlook, Outlook) and question in outlook.question_margins:
        margin = outlook.question_margins[question]
        return format_margin(margin) if margin else "None: all are read"
    if has_sample:
        return "Being worked out" if outlook is None else "Needs another round"
    return "None: all are coded" if counts.coded == counts.total else "Not known yet"


def _advise(workspace: Workspace) -> NextStep:
    database = workspace.database
    group = workspace.group
    audits = list_audits(database, group)
    outlook = _outlook(database, group, _MAX_WAIT_SECONDS) if audits and audits[-1].complete else None
    is_reached = isinstance(outlook, Outlook) and not outlook.plan(chosen_margin(database, group)).needed
    return choose_next_step(database, group, session.current_coder(), margin_reached=is_reached)


def _advise_on_study(workspace: Workspace) -> tuple[Workspace, NextStep]:
    """Return the open group's next step or, once its results are ready, that of the first group whose are not."""
    advice = _advise(workspace)
    if advice.page == "results":
        for group in list_groups(workspace.database):
            other = Workspace(workspace.database, group)
            if group.id != workspace.group.id and (other_advice := _advise(other)).page != "results":
                why = f"The results of “{workspace.group.name}” are ready. This step is in “{group.name}”."
                return other, other_advice._replace(why=f"{why} {other_advice.why}")
    return workspace, advice


def show_next_step(workspace: Workspace, *, with_reason: bool = True) -> None:
    """Show a button for the advised next step. A coder who may not take that step is sent to code instead.

    Only with its reason can the step be in another group.
    """
    target, advice = _advise_on_study(workspace) if with_reason else (workspace, _advise(workspace))
    if not roles.may_visit(advice.page):
        advice = NextStep("review", "code some responses")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(f"Next: {advice.step}", type="primary" if with_reason else "secondary"):
            st.session_state.group = target.group.id
            if advice.order:
                choose_queue(target, Queue(advice.order))
            elif advice.page == "review":
                leave_special_queue(target)
            session.go_to_page(advice.page)
        if with_reason:
            show_muted(advice.why)
        if advice.page == "themes":
            session.show_page_link("codebook", "Or write or upload a codebook")
            session.show_page_link("models", "Or load last year's model, with its codes")
