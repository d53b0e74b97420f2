"""The Inspect page: why models suggest what they do, for one response or for one code."""

from collections.abc import Sequence

import streamlit as st

from coding.domain.decisions import Status
from coding.domain.explanation import Explanation
from coding.domain.opinions import describe_opinion
from coding.domain.phrases import format_count, format_names
from coding.domain.responses import Response
from coding.store.responses import Entry
from coding.ui.common import charts, session
from coding.ui.common.safe_text import show_heading, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.ui.suggestions.pickers import choose_codes, choose_model, choose_response
from coding.workflows.suggestions.code_profile import CodeProfile, profile_code
from coding.workflows.suggestions.opinions import opinions_on
from coding.workflows.suggestions.stored_models import StoredModel, open_model

_MODELS_COMPARED_AT_FIRST = 2
_MAX_CODES_NAMED = 50


def one_response(workspace: Workspace, models: Sequence[StoredModel]) -> None:
    """Show how the chosen models explain one response."""
    entry = choose_response(workspace, "inspect")
    if entry is None:
        return
    response = entry.response
    given = workspace.group.codebook.names_of(entry.standing.codes)
    _show_response(entry, given)
    [opinion] = opinions_on(workspace.database, workspace.group, [response])
    if opinion:
        show_muted(describe_opinion(opinion, workspace.group.codebook))

    by_title = {model.title: model for model in models}
    models_column, codes_column = st.columns(2)
    titles = models_column.multiselect(
        "Models",
        by_title,
        default=_default_titles(models),
        key=f"inspected {workspace.scope} {len(models)}",
        label_visibility="collapsed",
    )
    if not titles:
        return
    with st.spinner("Reading the response"):
        explanations = [open_model(workspace.group, by_title[title]).explain(response, opinion) for title in titles]
    with codes_column:
        codes = choose_codes(workspace, explanations, given)
    for title, explanation in zip(titles, explanations, strict=True):
        known_codes = [code for code in codes if code in explanation.codes]
        _show_explanation(workspace, by_title[title], response, explanation, known_codes)
    st.caption("✓ marks a suggested code. Point at a cell for its value, or at a chart to download it as an image.")


def one_code(workspace: Workspace, models: Sequence[StoredModel]) -> None:
    """Show one code's strongest words and example responses, according to the chosen model."""
    code_column, model_column = st.columns(2)
    with model_column:
        predictor = open_model(workspace.group, choose_model(workspace, models, "profiled"))
    name = code_column.selectbox("Code", predictor.codes, key=f"profiled code {workspace.scope}")
    show_muted(next(code.definition for code in workspace.group.codebook if code.name == name))
    with st.spinner("Reading responses with and without this code"):
        profile = profile_code(workspace.database, workspace.group, predictor, name, workspace.blind_view.hidden)
    workspace.record_shown(entry for entry, _ in profile.examples)
    words_column, examples_column = st.columns([2, 3])
    with words_column:
        _show_strongest_words(profile)
    with examples_column:
        _show_examples(profile)


def _show_response(entry: Entry, given: Sequence[str]) -> None:
    show_muted(entry.response.question.label)
    show_quote(entry.response.text)
    with st.container(horizontal=True, vertical_alignment="center"):
        if entry.standing.decided:
            names = format_names(given, most=_MAX_CODES_NAMED) or "no code"
            show_muted(f"Coded as: {names}. Models learn from it, so they may fit it too well.")
        elif entry.standing.status is Status.DISPUTED:
            show_muted("Coders disagree on this response.")
        else:
            show_muted("Nobody has coded it yet.")
        if st.button("Open in What-if"):
            session.go_to_page("what_if", entry.response.key)
        if st.button("Open in Review"):
            session.go_to_page("review", entry.response.key)


def _default_titles(models: Sequence[StoredModel]) -> list[str]:
    """Return the titles of the first model and of another to compare it with, which is the first of its kind."""
    first_of_each_kind = {model.about.kind: model.title for model in reversed(models)}
    titles = dict.fromkeys([models[0].title, *reversed(first_of_each_kind.values())])
    return list(titles)[:_MODELS_COMPARED_AT_FIRST]


def _show_explanation(
    workspace: Workspace, model: StoredModel, response: Response, explanation: Explanation, codes: list[str]
) -> None:
    show_heading(model.title)
    st.caption(charts.CHART_CAPTIONS[explanation.unit])
    charts.show_words(explanation, codes)
    predictor = open_model(workspace.group, model)
    if predictor.attributable and st.toggle("Show integrated gradients (Captum)", key=f"gradients {model.id}"):
        with st.spinner("Computing integrated gradients"):
            attributions = predictor.attribute(response, codes)
        st.caption(charts.CHART_CAPTIONS[attributions.unit])
        charts.show_words(attributions, codes)


def _show_strongest_words(profile: CodeProfile) -> None:
    st.subheader("Strongest words", anchor=False)
    if profile.words:
        charts.show_figure(charts.strength_chart(profile))
        st.caption(f"From {format_count(profile.responses_read, 'response')}, with and without the code.")
    else:
        st.caption("No word stands out.")


def _show_examples(profile: CodeProfile) -> None:
    st.subheader("Example responses", anchor=False)
    for entry, probability in profile.examples:
        with st.container(gap=None):
            show_quote(entry.response.text)
            origin = "coded" if entry.standing.decided else "suggested"
            show_muted(f"Respondent {entry.response.id} · {origin} · probability {probability:.0%}")
    if not profile.examples:
        st.caption("No response has this code, given or suggested.")
