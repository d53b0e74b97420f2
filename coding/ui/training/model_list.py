"""The list of a group's models, with how well each did on held-out responses."""

from functools import partial

import streamlit as st

from coding.domain.phrases import format_count
from coding.samples import anes
from coding.store import decisions
from coding.store.model_files import SUFFIX
from coding.ui.common import session
from coding.ui.common.downloads import download_button
from coding.ui.common.safe_text import progress_bar, show_errors, show_heading, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.ui.training.model_details import curve_on_request, model_details
from coding.workflows.suggestions import predicting
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.training import model_exchange


def model_list(space: Workspace) -> None:
    models = space.models()
    if not models:
        return
    st.header("Your models", anchor=False)
    st.caption(
        "Scores run from 0 to 1. They come from a test run, trained without a fifth of the coded responses, and "
        "scored on that fifth. Repeats of an answer count once, so surveys with many stock answers do better in use."
    )
    show_muted(space.group.about)
    if space.group.about == anes.CREDIT:
        session.show_page_link(
            "benchmark", "The papers score other rows, by another rule. Benchmark compares like with like"
        )
    for model in models:
        with st.container(border=True):
            _summary(space, model)
            details = st.expander(
                "Scores per code, confidence, and settings", key=f"details {model.folder}", on_change="rerun"
            )
            if details.open:
                with details:
                    model_details(space, model)
        if model.id == space.group.active_model:
            curve_on_request(space)


def _summary(space: Workspace, model: StoredModel) -> None:
    about, active = model.about, model.id == space.group.active_model
    name, score, choose, file = st.columns([4, 3, 1.7, 1.7], vertical_alignment="center")
    with name.container(gap=None):
        show_heading(model.title)
        when = about.trained.astimezone()
        origin = f", loaded from {model.loaded_from}" if model.loaded_from else ""
        show_muted(f"Trained on {format_count(about.trained_on, 'response')}, {when:%d %b %Y, %H:%M}{origin}")
    with score.container(gap=None):
        if measured := about.evaluation:
            low, high = measured.intervals["sample_f1"]
            show_heading(f"Sample F1 {measured.scores['sample_f1']:.2f}")
            where = " in its own project" if model.loaded_from else ""
            show_muted(f"95% interval {low:.2f} to {high:.2f}; {measured.held_out:,} held out{where}")
        else:
            show_heading("Not tested yet")
            show_muted("Its probabilities are uncalibrated.")
    if active:
        choose.badge("Active", icon=":material/check:", color="green")
    elif choose.button("Make active", key=f"activate {model.id}", width="stretch"):
        with show_errors(), progress_bar() as progress:
            predicting.activate_model(space.database, space.group, model, progress)
            st.rerun()
    with file:
        care = "One file, to load into another project. It holds words from the responses, so share it with care."
        write = partial(model_exchange.write_model_file, space.group, model)
        download_button(
            "Download", write, f"{space.name}-{about.kind}-{model.id}{SUFFIX}", f"download {model.id}", care
        )
    if measured and measured.assisted:
        show_muted(
            f"{measured.assisted:,} held-out responses were coded with a suggestion in view. People lean "
            "toward suggestions, so the score may be flattering."
        )
    mismatches = model.mismatches(space.group)
    if mismatches and model.replaceable and active:
        show_muted("The codebook has changed. This model catches up when you next open Review.")
    else:
        for note in about.notes + mismatches:
            show_message(note, "warning")
    if active:
        with space.database.read() as db:
            since = 0 if model.loaded_from else decisions.count_coded_since(db, space.group.id, model.last_decision)
        if since and not model.replaceable:
            show_muted(f"{format_count(since, 'response')} coded since it was trained. Train again to learn from them.")
        with st.container(horizontal=True):
            session.show_page_link("inspect", "See its reasons")
            session.show_page_link("review", "Review its suggestions")
