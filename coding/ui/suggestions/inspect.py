"""The Inspect page: two models' reasons for one response, side by side, as in Card and Smith's Figures 3 and 4."""

import io
from collections.abc import Sequence
from typing import IO

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from coding.domain.decisions import Status
from coding.domain.opinions import describe_opinion
from coding.domain.phrases import format_names
from coding.formats.word_chart import stacked_charts, word_chart
from coding.models.kinds.registry import KINDS
from coding.store.jobs import State
from coding.store.responses import Entry
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.actions import action_button, say_nothing
from coding.ui.common.downloads import download_button
from coding.ui.common.safe_text import escape_markdown, show_message, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.ui.suggestions.aligned_table import Panel, aligned_table
from coding.ui.suggestions.pickers import ask_for_words, choose_model
from coding.workflows.jobs import control
from coding.workflows.suggestions.opinions import opinions_on
from coding.workflows.suggestions.stepping import Among, step_to_response
from coding.workflows.suggestions.stored_models import StoredModel, open_model
from coding.workflows.training.background import start_training
from coding.workflows.training.recipe import Recipe

_KIND_FOR_FIGURE = {3: "linear", 4: "lstm"}  # what is trained if the group has no model for a figure
_LEAST_CODES = 3
_MAX_CODES_NAMED = 50


def inspect_page(workspace: Workspace, models: Sequence[StoredModel]) -> None:
    """Show one response, and how the chosen models explain it."""
    controls = st.container(horizontal=True, vertical_alignment="center")
    response_slot = st.container(gap="xxsmall", key="inspected")
    choices = st.container(horizontal=True, vertical_alignment="center")
    with choices:
        chosen = _choose_models(workspace, models)
    with controls:
        entry = _step(workspace, chosen, notices=response_slot)
    if entry is None:
        return
    workspace.record_shown([entry])
    given = workspace.group.codebook.names_of(entry.standing.codes)
    [opinion] = opinions_on(workspace.database, workspace.group, [entry.response])
    with response_slot:
        _show_response(entry, given)
        show_muted(describe_opinion(opinion, workspace.group.codebook) if opinion else "")
    with st.spinner("Reading the response"):
        panels = [
            Panel(model.title, open_model(workspace.group, model).explain(entry.response, opinion)) for model in chosen
        ]
    suggested = [code for panel in panels for code in panel.explanation.suggested]
    codes = list(dict.fromkeys([*suggested, *given, *panels[0].explanation.likeliest(_LEAST_CODES)]))
    with choices:
        with st.popover("Show more"):
            codes += [code for code in _ask_for_more_codes(workspace) if code not in codes]
            panels += _ask_for_gradients(workspace, chosen, entry, codes)
        if roles.is_lead():
            name = f"{workspace.name}-explanation-{entry.response.key}.svg"
            download_button("Download as SVG", lambda out: _write_figure(out, panels, codes), name)
    st.html(aligned_table(panels, codes))


def _choose_models(workspace: Workspace, models: Sequence[StoredModel]) -> list[StoredModel]:
    """Show a list of models for each figure, or the button that trains one. Return the one or two that are chosen."""
    chosen = []
    for figure, kind in _KIND_FOR_FIGURE.items():
        fitting = [model for model in models if KINDS[model.about.kind].figure == figure]
        # The quick model stands in for one that is missing. Any model can be chosen in either place.
        stand_ins = [model for model in models if not KINDS[model.about.kind].figure and model not in chosen]
        if fitting or stand_ins:
            offered = {model.id: model for model in (*fitting, *stand_ins, *models)}
            label = f"Model for Figure {figure}"
            chosen.append(choose_model(workspace, list(offered.values()), label, label))
        if not fitting and roles.is_lead():
            _offer_training(workspace, kind)
    return list({model.id: model for model in chosen}.values())


def _offer_training(workspace: Workspace, kind: str) -> None:
    job = control.latest_job(workspace.database, workspace.group)
    is_for_this = job is not None and list(job.task.get("kinds", ())) == [kind]
    if job and is_for_this and job.state is State.RUNNING:
        _follow_training(workspace)
        return
    title = KINDS[kind].title.replace("Linear", "linear")
    action_button(
        f"Train the {title}",
        lambda _: start_training(workspace.database, workspace.group, Recipe.of(kind, keep_active=True)),
        then=say_nothing,
        help="It is trained for comparison. Your suggestions stay those of the active model.",
    )
    if job and is_for_this and job.state is State.FAILED:
        show_message(job.message, "error")


@st.fragment(run_every=1)
def _follow_training(workspace: Workspace) -> None:
    job = control.latest_job(workspace.database, workspace.group)
    if job is None or job.state is not State.RUNNING:
        st.rerun()
    st.progress(min(job.done, 1.0), escape_markdown(job.message), width=240)


def _step(workspace: Workspace, models: Sequence[StoredModel], notices: DeltaGenerator) -> Entry | None:
    """Show the controls that step through the responses, and return the one to show."""
    words = ask_for_words(workspace, "inspect")
    kinds = [among for among in Among if among is not Among.MODELS_DISAGREE or len(models) > 1]
    among = st.selectbox("Step through", kinds, width=290, label_visibility="collapsed", key="inspect among")
    state = st.session_state.setdefault(
        f"inspecting {workspace.scope}", {"key": 0, "steps": [], "list": ("", Among.ALL)}
    )
    st.button("Previous", shortcut="Left", on_click=state["steps"].append, args=(-1,))
    st.button("Next", shortcut="Right", on_click=state["steps"].append, args=(1,))

    focused = session.focused_response(workspace, "inspect")
    if focused and state.get("ticket") != focused[1]:
        state.update(key=focused[0].response.key, ticket=focused[1], list=(words, among))
    if (
        state["list"] != (words, among)
        or state["key"] in workspace.blind_view.hidden
        or not workspace.entry(state["key"])
    ):
        state.update(key=0, list=(words, among))
        state["steps"][:] = [1]
    while state["steps"]:
        predictors = [] if among is Among.ALL else [open_model(workspace.group, model) for model in models]
        with notices, st.spinner("Looking for the next one"):
            step = step_to_response(
                workspace.database,
                workspace.group,
                predictors,
                among,
                state["key"],
                backward=state["steps"][0] < 0,
                words=words,
                hidden=workspace.blind_view.hidden,
            )
            state["key"] = step.key or state["key"]
            del state["steps"][:1]
        with notices:
            if step.key is None:
                show_message("There is no further response like that." if state["key"] else "No response matches.")
            elif not step.matches:
                show_message("None up to this response. Press the key again to search on.")
    entry = workspace.entry(state["key"])
    for page, label in (("what_if", "Open in What-if"), ("review", "Open in Review")):
        if entry and st.button(label):
            session.go_to_page(page, entry.response.key)
    return entry


def _show_response(entry: Entry, given: Sequence[str]) -> None:
    if entry.standing.decided:
        names = format_names(given, most=_MAX_CODES_NAMED) or "no code"
        standing = f"Coded as: {names}. Models learn from it, so they may fit it too well."
    else:
        standing = "Coders disagree on it." if entry.standing.status is Status.DISPUTED else "Nobody has coded it yet."
    show_quote(entry.response.text)
    show_muted(f"Respondent {entry.response.id} · {entry.response.question.name} · {standing}")


def _ask_for_more_codes(workspace: Workspace) -> list[str]:
    return st.multiselect(
        "More codes in the table", workspace.group.codebook.names, key=f"more codes {workspace.scope}", width=400
    )


def _ask_for_gradients(
    workspace: Workspace, models: Sequence[StoredModel], entry: Entry, codes: list[str]
) -> list[Panel]:
    """Offer integrated gradients, if one of the models is a neural network, and return their panel if wanted."""
    networks = [model for model in models if open_model(workspace.group, model).attributable]
    if not networks or not st.toggle("Show integrated gradients (Captum)", key=f"gradients {workspace.scope}"):
        return []
    with st.spinner("Computing integrated gradients"):
        attributions = open_model(workspace.group, networks[-1]).attribute(entry.response, codes)
    return [Panel(f"{networks[-1].title}, integrated gradients", attributions)]


def _write_figure(out: IO[bytes], panels: Sequence[Panel], codes: Sequence[str]) -> None:
    charts = [(title, word_chart(each, [code for code in codes if code in each.codes])) for title, each in panels]
    svg = io.StringIO()
    stacked_charts(charts).save(svg, format="svg")
    out.write(svg.getvalue().encode())
