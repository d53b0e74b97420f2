"""What surrounds the review card: the wait for the first suggestions, and advice on the model."""

import time
from contextlib import suppress

import streamlit as st

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_count, format_names
from coding.models.text.downloads import DOWNLOAD_MEGABYTES, find_local_weights
from coding.store.jobs import State
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.actions import action_button, say_nothing
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import progress_bar, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.jobs import control
from coding.workflows.review.queues import Order, Queue
from coding.workflows.suggestions import stored_models
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.training import background
from coding.workflows.training.recipe import Recipe

_MAX_WAIT_SECONDS = 40  # after this long, the coder starts without suggestions
_POLL_SECONDS = 0.2
_MIN_RESPONSES_TO_OFFER_TUNING = 100  # the link to fine-tuning appears once the quick model was trained on this many


def prepare_suggestions(workspace: Workspace) -> None:
    """Fill in any missing suggestions, and wait briefly for the group's first model if it is being trained.

    A card never changes once it is on screen, so the first card waits for a model that is seconds away.
    """
    with st.container():
        with suppress(SurveyCoderError), progress_bar() as progress:  # the card reports a damaged model
            complete_suggestions(workspace.database, workspace.group, progress)
        if not workspace.group.active_model and background.retrain_if_due(workspace.database, workspace.group):
            _wait_for_first_model(workspace)


def _wait_for_first_model(workspace: Workspace) -> None:
    deadline = time.monotonic() + _MAX_WAIT_SECONDS
    with progress_bar() as progress:
        while time.monotonic() < deadline and not stored_models.active_model(workspace.database, workspace.group):
            job = control.latest_job(workspace.database, workspace.group)
            if job is None or job.state is not State.RUNNING:
                break
            progress(job.done, "Preparing suggestions from the codebook")
            time.sleep(_POLL_SECONDS)


def start_blind_if_due(workspace: Workspace) -> None:
    """Switch a coder who has blind work to the blind queue, once. Any other queue would show them suggestions."""
    group_and_coder = (workspace.scope, session.current_coder())
    if workspace.blind_view.waiting and st.session_state.get("switched_to_blind") != group_and_coder:
        st.session_state.switched_to_blind = group_and_coder
        with suppress(SurveyCoderError):
            choose_queue(workspace, Queue(Order.BLIND))


def show_model_advice(workspace: Workspace) -> None:
    """Say where the suggestions come from, and offer a lead the next step towards better ones."""
    model = stored_models.active_model(workspace.database, workspace.group)
    if model is None:
        st.caption("There is no model yet, so nothing is suggested.")
        session.show_page_link("models", "Train a model")
        return
    if workspace.blind_view.waiting or not roles.is_lead():
        return
    if not model.replaceable:
        _offer_retraining(workspace, model)
    elif not find_local_weights(model.about.settings["encoder"]):
        _offer_download(workspace, model.about.settings["encoder"])
    else:
        st.caption("The quick model learns from your decisions as you go.")
        if model.about.trained_on >= _MIN_RESPONSES_TO_OFFER_TUNING:
            session.show_page_link("models", "Fine-tune for better suggestions")


def _offer_retraining(workspace: Workspace, model: StoredModel) -> None:
    sentences = [f"Suggestions come from {model.title}, which learns only when you train again."]
    coded_since = stored_models.count_coded_since_training(workspace.database, workspace.group, model)
    if coded_since:
        sentences.append(f"{format_count(coded_since, 'response')} coded since it was trained.")
    unknown_codes = [code.name for code in workspace.group.codebook if code.id not in model.code_ids]
    if unknown_codes:
        sentences.append(f"It does not know {format_names(unknown_codes)}.")
    show_muted(" ".join(sentences))
    session.show_page_link("models", "Train again")


def _offer_download(workspace: Workspace, encoder: str) -> None:
    st.caption("The quick model goes by spelling alone so far. With a language model it understands meaning too.")
    size = f" ({DOWNLOAD_MEGABYTES[encoder]} MB)" if encoder in DOWNLOAD_MEGABYTES else ""
    action_button(
        f"Download the language model from huggingface.co{size}",
        lambda _: background.start_training(workspace.database, workspace.group, Recipe.of(effort="quick")),
        then=say_nothing,
    )
