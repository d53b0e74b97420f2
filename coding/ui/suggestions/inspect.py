"""Why models suggest what they do: for one response, and for one code."""

from collections.abc import Sequence

import streamlit as st

from coding.domain.decisions import Status
from coding.domain.explanation import Explanation
from coding.domain.phrases import format_count, format_names
from coding.domain.responses import Response
from coding.store import responses
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.ui.common import charts, session
from coding.ui.common.safe_text import show_heading, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.workflows.suggestions.code_profile import profile_code
from coding.workflows.suggestions.stored_models import StoredModel, open_model


def choose_model(space: Workspace, models: Sequence[StoredModel], key: str) -> StoredModel:
    by_title = {model.title: model for model in models}
    return by_title[st.selectbox("Model", by_title, key=f"{key} {space.scope} {space.group.active_model}")]


def choose_response(space: Workspace, page: str) -> Entry | None:
    """The one that another page sent, or one found by a search."""
    search, choice = st.columns([1, 3])
    words = search.text_input("Find a response", placeholder="Words or an id", key=f"find {page} {space.scope}")
    sent = None if words else session.focused_response(space, page)
    with space.database.read() as db:
        found = list(responses.entries(db, space.group.id, Filter(words, statuses=WITH_TEXT), limit=200))
    by_key = {entry.response.key: entry for entry in space.blind_view.visible(([sent[0]] if sent else []) + found)}
    key = choice.selectbox(
        "Response",
        by_key,
        format_func=lambda key: f"{(r := by_key[key].response).id} · {r.question.name[:24]} · {r.text[:110]}",
        placeholder="No response matches",
        key=f"response {page} {space.scope} {words} {sent and sent[1]}",
    )
    space.record_shown(filter(None, [by_key.get(key)]))
    return by_key.get(key)


def codes_to_show(space: Workspace, explanations: Sequence[Explanation], given: Sequence[str] = ()) -> list[str]:
    """Those suggested or given, the next likeliest, and any that the user adds."""
    usual = dict.fromkeys([*(c for e in explanations for c in e.suggested), *given, *explanations[0].likeliest(5)])
    label, key = "More codes in the charts", f"more codes {space.scope}"
    more = st.multiselect(label, space.group.codebook.names, key=key, placeholder=label, label_visibility="collapsed")
    return list(dict.fromkeys([*usual, *more]))


def one_response(space: Workspace, models: Sequence[StoredModel]) -> None:
    if (entry := choose_response(space, "inspect")) is None:
        return
    response, given = entry.response, space.group.codebook.names_of(entry.standing.codes)
    show_muted(response.question.label)
    show_quote(response.text)
    with st.container(horizontal=True, vertical_alignment="center"):
        undecided = (
            "Coders disagree on this response."
            if entry.standing.status is Status.DISPUTED
            else "Nobody has coded it yet."
        )
        decided = (
            f"Coded as: {format_names(given, most=50) or 'no code'}. Models learn from it, so they may fit it too well."
        )
        show_muted(decided if entry.standing.decided else undecided)
        if st.button("Open in What-if"):
            session.go_to_page("what_if", response.key)
        if st.button("Open in Review"):
            session.go_to_page("review", response.key)

    by_title = {model.title: model for model in models}
    newest_of_each = list({model.about.kind: model.title for model in reversed(models)}.values())
    default = list(dict.fromkeys([models[0].title, *reversed(newest_of_each)]))[:2]
    left, right = st.columns(2)
    titles = left.multiselect(
        "Models", by_title, default, key=f"inspected {space.scope} {len(models)}", label_visibility="collapsed"
    )
    if not titles:
        return
    with st.spinner("Reading the response"):
        explanations = [open_model(space.group, by_title[title]).explain(response) for title in titles]
    with right:
        codes = codes_to_show(space, explanations, given)
    for title, explanation in zip(titles, explanations, strict=True):
        _figure(space, by_title[title], response, explanation, [code for code in codes if code in explanation.codes])
    st.caption("✓ marks a suggested code. Point at a cell for its value, or at a chart to download it as an image.")


def _figure(
    space: Workspace, model: StoredModel, response: Response, explanation: Explanation, codes: list[str]
) -> None:
    show_heading(model.title)
    st.caption(charts.READINGS[explanation.unit])
    charts.show_words(explanation, codes)
    predictor = open_model(space.group, model)
    if predictor.attributable and st.toggle("Show integrated gradients (Captum)", key=f"gradients {model.id}"):
        with st.spinner("Computing integrated gradients"):
            attributions = predictor.attribute(response, codes)
        st.caption(charts.READINGS[attributions.unit])
        charts.show_words(attributions, codes)


def one_code(space: Workspace, models: Sequence[StoredModel]) -> None:
    left, right = st.columns(2)
    with right:
        predictor = open_model(space.group, choose_model(space, models, "profiled"))
    code = left.selectbox("Code", predictor.codes, key=f"profiled code {space.scope}")
    show_muted(next(known.definition for known in space.group.codebook if known.name == code))
    with st.spinner("Reading responses with and without this code"):
        profile = profile_code(space.database, space.group, predictor, code, space.blind_view.hidden)
    space.record_shown(entry for entry, _ in profile.examples)
    words, examples = st.columns([2, 3])
    with words:
        st.subheader("Strongest words", anchor=False)
        if profile.words:
            charts.show_figure(charts.strength_chart(profile))
        st.caption(
            f"From {format_count(profile.read, 'response')}, with and without the code."
            if profile.words
            else "No word stands out."
        )
    with examples:
        st.subheader("Example responses", anchor=False)
        for entry, chance in profile.examples:
            with st.container(gap=None):
                show_quote(entry.response.text)
                origin = "coded" if entry.standing.decided else "suggested"
                show_muted(f"Respondent {entry.response.id} · {origin} · probability {chance:.0%}")
        if not profile.examples:
            st.caption("No response has this code, given or suggested.")
