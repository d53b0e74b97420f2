"""Following a training job, on the Models page and in the sidebar."""

import streamlit as st

from coding.store.jobs import State
from coding.ui.common.actions import action_button, say_nothing
from coding.ui.common.safe_text import escape_markdown, show_after_rerun, show_message
from coding.ui.common.session import Workspace
from coding.workflows.jobs import control
from coding.workflows.suggestions.stored_models import active_model_id
from coding.workflows.training import background, trainer
from coding.workflows.training.recipe import Recipe

_PANEL_REFRESH_SECONDS = 0.7
_SIDEBAR_REFRESH_SECONDS = 2


def show_job_panel(workspace: Workspace) -> bool:
    """Show the user's latest training as it runs and ends, or if it ended early. Return whether it is running."""
    job = control.latest_job(workspace.database, workspace.group)
    followed_key = f"followed job {workspace.scope}"
    followed = st.session_state.pop(followed_key, None)
    if job is None or job.in_background:
        return False
    if job.state is State.RUNNING:
        st.session_state[followed_key] = job.id
        _follow_in_panel(workspace)
        return True
    if job.state is State.DONE:
        if job.id == followed:
            show_after_rerun(_describe_newest_model(workspace))
            st.rerun()
        return False
    show_message(job.message, "error" if job.state is State.FAILED else "info")
    if job.task["search"]:
        action_button(
            "Resume the search",
            lambda _: background.start_training(workspace.database, workspace.group, Recipe.from_json(job.task)),
            then=say_nothing,
            help="Finished trials are not run again.",
        )
    return False


def show_job_in_sidebar(workspace: Workspace) -> None:
    """Show a progress bar while a training that the user started is running."""
    job = control.latest_job(workspace.database, workspace.group)
    if job and job.state is State.RUNNING and not job.in_background:
        _follow_in_sidebar(workspace)


@st.fragment(run_every=_PANEL_REFRESH_SECONDS)
def _follow_in_panel(workspace: Workspace) -> None:
    job = control.latest_job(workspace.database, workspace.group)
    if job is None or job.state is not State.RUNNING:
        st.rerun()
    if active_model_id(workspace.database, workspace.group) != workspace.group.active_model:
        st.rerun()  # a first model is ready, while a better one trains
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(min(job.done, 1.0), escape_markdown(job.message))
            action_button("Cancel", lambda _: control.cancel(workspace.database, job.id), then=say_nothing)
        st.caption("You can use the other pages, or close this tab: training carries on.")
        if job.task["search"] and job.done >= trainer.TRIALS_START:
            # Imported here because it brings in altair, which the first page can do without.
            from coding.ui.training.search_progress import show_search

            show_search(trainer.latest_trials(workspace.database, workspace.group), key="running")


@st.fragment(run_every=_SIDEBAR_REFRESH_SECONDS)
def _follow_in_sidebar(workspace: Workspace) -> None:
    """Update the sidebar without ever rerunning the page, since the user may be in the middle of something."""
    job = control.latest_job(workspace.database, workspace.group)
    if job and job.state is State.RUNNING:
        st.progress(min(job.done, 1.0), "Training a model")
    elif job and job.state is State.DONE:
        st.caption("The new model is ready.")
    else:
        st.caption("Training has stopped: see Models.")


def _describe_newest_model(workspace: Workspace) -> str:
    model = workspace.models()[0]
    evaluation = model.about.evaluation
    score = f"scores {evaluation.scores['sample_f1']:.2f} (sample F1)" if evaluation else "is not tested yet"
    is_active = model.id == active_model_id(workspace.database, workspace.group)
    role = "It is active, and every response has its suggestions." if is_active else "It is stored, and not active."
    return f"Training has finished. {model.title} {score}. {role}"
