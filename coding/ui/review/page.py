"""Round the review card: the first suggestions, and what the model could do better."""

import time
from contextlib import suppress

import streamlit as st

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_count, format_names
from coding.models.text.downloads import DOWNLOAD_MEGABYTES, find_local_weights
from coding.store import decisions
from coding.store.jobs import State
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import progress_bar, show_errors, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.jobs import control
from coding.workflows.review.queues import Order, Queue
from coding.workflows.suggestions import stored_models
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.training import background
from coding.workflows.training.background import retrain_if_due
from coding.workflows.training.recipe import Recipe

_LONGEST_WAIT = 40  # seconds; after that the coder starts without suggestions
_WORTH_TUNING = 100


def prepare_suggestions(space: Workspace) -> None:
    """A card never changes once it is on screen, so the first one waits for a model that is seconds away."""
    with st.container():
        with suppress(SurveyCoderError), progress_bar() as progress:  # the card reports a damaged model
            complete_suggestions(space.database, space.group, progress)
        if space.group.active_model or not retrain_if_due(space.database, space.group):
            return
        deadline = time.monotonic() + _LONGEST_WAIT
        with progress_bar() as progress:
            while time.monotonic() < deadline and not stored_models.active_model(space.database, space.group):
                job = control.latest_job(space.database, space.group)
                if job is None or job.state is not State.RUNNING:
                    break
                progress(job.done, "Preparing suggestions from the codebook")
                time.sleep(0.2)


def start_blind_if_due(space: Workspace) -> None:
    """A coder with blind work opens Review on it, once: any other queue would show suggestions."""
    due = (space.scope, session.current_coder())
    if space.blind_view.waiting and st.session_state.get("sent blind") != due:
        st.session_state["sent blind"] = due
        with suppress(SurveyCoderError):
            choose_queue(space, Queue(Order.BLIND))


def about_the_model(space: Workspace) -> None:
    model = stored_models.active_model(space.database, space.group)
    if model is None:
        st.caption("There is no model yet, so nothing is suggested.")
        session.show_page_link("models", "Train a model")
    elif space.blind_view.waiting or not roles.is_lead():
        return
    elif not model.replaceable:
        with space.database.read() as db:
            since = 0 if model.loaded_from else decisions.count_coded_since(db, space.group.id, model.last_decision)
        unknown = [code.name for code in space.group.codebook if code.id not in model.code_ids]
        show_muted(
            f"Suggestions come from {model.title}, which learns only when you train again."
            + f" {format_count(since, 'response')} coded since it was trained." * bool(since)
            + f" It does not know {format_names(unknown)}." * bool(unknown)
        )
        session.show_page_link("models", "Train again")
    elif not find_local_weights(encoder := model.about.settings["encoder"]):
        st.caption("The quick model goes by spelling alone so far. With a language model it understands meaning too.")
        size = f" ({DOWNLOAD_MEGABYTES[encoder]} MB)" if encoder in DOWNLOAD_MEGABYTES else ""
        if st.button(f"Download the language model from huggingface.co{size}"):
            with show_errors():
                background.start_training(space.database, space.group, Recipe.of(effort="quick"))
                st.rerun()
    else:
        st.caption("The quick model learns from your decisions as you go.")
        if model.about.trained_on >= _WORTH_TUNING:
            session.show_page_link("models", "Fine-tune for better suggestions")
