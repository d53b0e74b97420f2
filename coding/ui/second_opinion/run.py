"""Starting and following the full run, on its page and in the sidebar."""

import streamlit as st

from coding.store.jobs import Job, State
from coding.ui.common import session
from coding.ui.common.actions import action_button, say_nothing
from coding.ui.common.safe_text import escape_markdown, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.ui.second_opinion.connection import key_for
from coding.workflows.jobs import control
from coding.workflows.jobs.task_types import SECOND_OPINION
from coding.workflows.second_opinion import running
from coding.workflows.second_opinion.connecting import Choice, describe_destination
from coding.workflows.suggestions.stored_models import active_model

_REFRESH_SECONDS = 1
_SIDEBAR_REFRESH_SECONDS = 3


def _running_job(workspace: Workspace) -> Job | None:
    job = control.latest_job(workspace.database, workspace.group, SECOND_OPINION)
    return job if job and job.state is State.RUNNING else None


def show_run(workspace: Workspace, choice: Choice | None) -> None:
    """Show the run under way, or else how many answers have a reply and what to do next."""
    database = workspace.database
    group = workspace.group
    job = control.latest_job(database, group, SECOND_OPINION)
    coverage = running.measure_coverage(database, group)
    has_replies = coverage.answered or coverage.out_of_date
    if not choice and not has_replies:
        return
    st.header("2. Ask it about every answer" if choice else "Earlier replies", anchor=False)
    if job and job.state is State.RUNNING:
        _follow_on_page(workspace)
        return
    if job and job.state is not State.DONE and coverage.left:
        show_message(job.message, "error" if job.state is State.FAILED else "info")
    show_muted(str(coverage))
    with st.container(horizontal=True, vertical_alignment="center"):
        if choice and coverage.left:
            key = key_for(choice.url)
            action_button(
                "Ask about the rest",
                lambda _: running.start_run(database, group, choice, key),
                then=say_nothing,
                type="primary",
            )
        if has_replies:
            model = active_model(database, group)
            if model and not model.replaceable and not model.about.calibration.trust:
                session.show_page_link("models", "Train the default model, so that it uses them")
            else:
                session.show_page_link("review", "Review with their help")
    if has_replies:
        with st.expander("Do without the replies"):
            action_button("Delete the replies", lambda _: running.delete_replies(database, group))


@st.fragment(run_every=_REFRESH_SECONDS)
def _follow_on_page(workspace: Workspace) -> None:
    job = _running_job(workspace)
    if job is None:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(min(job.done, 1.0), escape_markdown(job.message) if job.done else "Starting")
        action_button("Stop the run", lambda _: control.cancel(workspace.database, job.id), then=say_nothing)
    st.caption("You can review meanwhile, or close this tab. Each reply is stored as it comes.")


def show_run_in_sidebar(workspace: Workspace) -> None:
    """While a run is under way, show its progress and where the texts go."""
    if _running_job(workspace):
        _follow_in_sidebar(workspace)


@st.fragment(run_every=_SIDEBAR_REFRESH_SECONDS)
def _follow_in_sidebar(workspace: Workspace) -> None:
    job = _running_job(workspace)
    if job is None:
        st.caption("The language model's run has ended.")
        return
    st.progress(min(job.done, 1.0), "Asking the language model")
    show_muted(describe_destination(job.task["destination"]))
