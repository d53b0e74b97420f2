"""The list of a group's models, with how well each did on held-out responses."""

from functools import partial

import streamlit as st

from coding.domain.phrases import format_count
from coding.samples import anes
from coding.store.model_files import SUFFIX
from coding.ui.common import session
from coding.ui.common.actions import action_button, say_nothing
from coding.ui.common.downloads import download_button
from coding.ui.common.safe_text import show_heading, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.ui.training.model_details import offer_learning_curve, show_model_details
from coding.workflows.suggestions import predicting
from coding.workflows.suggestions.stored_models import (
    StoredModel,
    count_coded_since_training,
    list_models_of_unknown_kind,
)
from coding.workflows.training import model_exchange


def model_list(workspace: Workspace) -> None:
    """Show a card for each of the group's models, newest first."""
    for model in list_models_of_unknown_kind(workspace.database, workspace.group):
        show_message(f"{model.title} was made by a newer Survey Coder. Update Survey Coder to use it.", "warning")
    models = workspace.models()
    if not models:
        return
    st.header("Your models", anchor=False)
    st.caption(
        "Scores run from 0 to 1. They come from a test run, trained without a fifth of the coded responses, and "
        "scored on that fifth. Repeats of an answer count once, so surveys with many stock answers do better in use."
    )
    show_muted(workspace.group.about)
    if workspace.group.about == anes.CREDIT:
        session.show_page_link(
            "benchmark", "The papers score other rows, by another rule. Benchmark compares like with like"
        )
    for model in models:
        is_active = model.id == workspace.group.active_model
        with st.container(border=True):
            _show_card(workspace, model, is_active=is_active)
        if is_active:
            offer_learning_curve(workspace)


def _show_card(workspace: Workspace, model: StoredModel, *, is_active: bool) -> None:
    title_column, score_column, active_column, download_column = st.columns(
        [4, 3, 1.7, 1.7], vertical_alignment="center"
    )
    with title_column.container(gap=None):
        _show_title(model)
    with score_column.container(gap=None):
        _show_score(model)
    if is_active:
        active_column.badge("Active", icon=":material/check:", color="green")
    else:
        with active_column:
            activate = partial(predicting.activate_model, workspace.database, workspace.group, model)
            action_button("Make active", activate, then=say_nothing, key=f"activate {model.id}", width="stretch")
    with download_column:
        _offer_download(workspace, model)
    _show_warnings(workspace, model, is_active=is_active)
    if is_active:
        _show_next_steps(workspace, model)
    details = st.expander("Scores per code, confidence, and settings", key=f"details {model.folder}", on_change="rerun")
    if details.open:
        with details:
            show_model_details(workspace, model)


def _show_title(model: StoredModel) -> None:
    show_heading(model.title)
    local_time = model.about.trained.astimezone()
    origin = f", loaded from {model.loaded_from}" if model.loaded_from else ""
    show_muted(f"Trained on {format_count(model.about.trained_on, 'response')}, {local_time:%d %b %Y, %H:%M}{origin}")


def _show_score(model: StoredModel) -> None:
    evaluation = model.about.evaluation
    if evaluation is None:
        show_heading("Not tested yet")
        show_muted("Its probabilities are uncalibrated.")
        return
    low, high = evaluation.intervals["sample_f1"]
    show_heading(f"Sample F1 {evaluation.scores['sample_f1']:.2f}")
    where = " in its own project" if model.loaded_from else ""
    show_muted(f"95% interval {low:.2f} to {high:.2f}; {evaluation.held_out:,} held out{where}")


def _offer_download(workspace: Workspace, model: StoredModel) -> None:
    write = partial(model_exchange.write_model_file, workspace.group, model)
    file_name = f"{workspace.name}-{model.about.kind}-{model.id}{SUFFIX}"
    tooltip = "One file, to load into another project. It holds words from the responses, so share it with care."
    download_button("Download", write, file_name, f"download {model.id}", tooltip)


def _show_warnings(workspace: Workspace, model: StoredModel, *, is_active: bool) -> None:
    evaluation = model.about.evaluation
    if evaluation:
        show_muted(
            f"On answers that it had not learnt from, its suggestion was exactly right for "
            f"{evaluation.scores['subset_accuracy']:.0%}. Sample F1 also credits a partly right one; 1 is perfect."
        )
    if evaluation and evaluation.assisted:
        show_muted(
            f"{evaluation.assisted:,} held-out responses were coded with a suggestion in view. People lean "
            "toward suggestions, so the score may be flattering."
        )
    mismatches = model.mismatches(workspace.group)
    if mismatches and model.replaceable and is_active:
        show_muted("The codebook has changed. This model catches up when you next open Review.")
    else:
        for note in model.about.notes + mismatches:
            show_message(note, "warning")


def _show_next_steps(workspace: Workspace, model: StoredModel) -> None:
    newly_coded = count_coded_since_training(workspace.database, workspace.group, model)
    if newly_coded and not model.replaceable:
        show_muted(
            f"{format_count(newly_coded, 'response')} coded since it was trained. Train again to learn from them."
        )
    with st.container(horizontal=True):
        session.show_page_link("inspect", "See its reasons")
        session.show_page_link("review", "Review its suggestions")
