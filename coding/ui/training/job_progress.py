"""Following a training job."""

import streamlit as st

from coding.store import models
from coding.store.jobs import State
from coding.ui.common.safe_text import escape_markdown, show_after_rerun, show_errors, show_message
from coding.ui.common.session import Workspace
from coding.workflows.jobs import control
from coding.workflows.training import background, trainer
from coding.workflows.training.recipe import Recipe


def job_panel(space: Workspace) -> bool:
    """Show the group's latest job, if there is anything to say. True while it runs."""
    job = control.latest_job(space.database, space.group)
    if job is None or job.state is State.DONE or job.task["in_background"]:
        return False
    if job.state is State.RUNNING:
        _follow(space)
        return True
    show_message(job.message, "error" if job.state is State.FAILED else "info")
    if job.task["search"] and st.button("Resume the search", help="Finished trials are not run again."):
        with show_errors():
            background.start_training(space.database, space.group, Recipe.from_json(job.task))
            st.rerun()
    return False


@st.fragment(run_every=0.7)
def _follow(space: Workspace) -> None:
    job = control.latest_job(space.database, space.group)
    if job is None or job.state is not State.RUNNING:
        if job and job.state is State.DONE:
            show_after_rerun("Training has finished. The new model is active, and every response has its suggestions.")
        st.rerun()
    with space.database.read() as db:
        if models.active(db, space.group.id) != space.group.active_model:  # a first model, while a better one trains
            st.rerun()
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(min(job.done, 1.0), escape_markdown(job.message))
            st.button("Cancel", on_click=control.cancel, args=(space.database, job.id))
        st.caption("You can use the other pages, or close this tab: training carries on.")
        if job.task["search"] and job.done >= 0.05:
            from coding.ui.training.search_progress import (
                search_progress,  # altair, which the first page can do without
            )

            search_progress(trainer.latest_trials(space.database, space.group), key="running")


def job_in_sidebar(space: Workspace) -> None:
    job = control.latest_job(space.database, space.group)
    if job and job.state is State.RUNNING and not job.task["in_background"]:
        _follow_in_sidebar(space)


@st.fragment(run_every=2)
def _follow_in_sidebar(space: Workspace) -> None:
    """Never reruns the page: the user may be in the middle of something."""
    job = control.latest_job(space.database, space.group)
    if job and job.state is State.RUNNING:
        st.progress(min(job.done, 1.0), "Training a model")
    else:
        st.caption(
            "The new model is ready." if job and job.state is State.DONE else "Training has stopped: see Models."
        )
