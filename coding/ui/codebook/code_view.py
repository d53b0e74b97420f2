"""Everything about one code: its definition, its answers, the words that drive it, and how well it is agreed on."""

from collections.abc import Callable, Sequence

import streamlit as st

from coding.domain.codebook import Code
from coding.domain.phrases import format_count
from coding.store.responses import Entry
from coding.ui.auth import roles
from coding.ui.codebook.code_form import show_code_form
from coding.ui.codebook.restructuring import show_split_form
from coding.ui.common import session
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_errors, show_heading, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.ui.quotations.panels import show_quotations_of_code
from coding.workflows.codebook.usage import Use, find_examples, read_model_record
from coding.workflows.reliability.agreement import format_coefficient, measure_agreement
from coding.workflows.suggestions.code_profile import profile_code
from coding.workflows.suggestions.stored_models import active_model, open_model

_MAX_CONFUSED_CODES = 6


def show_code(workspace: Workspace, code: Code, use: Use) -> None:
    """Show one code's view."""
    with st.container(gap=None):
        show_heading(code.name)
        show_muted(f"Given to {format_count(use.given, 'response')}, and suggested for {use.suggested:,} more.")
    views: dict[str, Callable[[Workspace, Code], None]] = {
        "Definition": show_code_form if roles.is_lead() else _show_definition,
        "Answers": _show_answers,
        "Words": _show_words,
        "Agreement": _show_agreement,
        "Memos and quotations": lambda workspace, code: show_quotations_of_code(workspace, code.name),
    }
    if roles.is_lead():
        views["Split"] = show_split_form
    for tab, show in zip(st.tabs(list(views), on_change="rerun", key="view of a code"), views.values(), strict=True):
        if tab.open:  # only then, since whoever sees answers has seen their suggestions
            with tab, show_errors():
                show(workspace, code)


def _show_definition(_workspace: Workspace, code: Code) -> None:
    show_quote(code.definition or "This code has no definition.")
    show_muted("\n".join(f"For example: {example}" for example in code.examples))


def _show_answers(workspace: Workspace, code: Code) -> None:
    examples = find_examples(workspace.database, workspace.group, code, workspace.blind_view.hidden)
    workspace.record_shown(entry for entry, _ in (*examples.typical, *examples.borderline))
    if st.button("Read and correct all its answers"):
        st.session_state[Draft("browse", workspace.scope).field("Code")["key"]] = code.name
        session.go_to_page("responses")
    typical, borderline = st.columns(2)
    with typical:
        _list_answers("Typical", examples.typical, code, "No response has this code, given or suggested.")
    with borderline:
        _list_answers(
            "Borderline", examples.borderline, code, "The model is in doubt about none, or there is no model."
        )


def _list_answers(title: str, answers: Sequence[tuple[Entry, float | None]], code: Code, if_none: str) -> None:
    st.subheader(title, anchor=False)
    if not answers:
        st.caption(if_none)
    for (response, standing, _, _), probability in answers:
        verdict = "given" if code.id in standing.codes else "not given" if code.id in standing.judged else "undecided"
        by_model = "" if probability is None else f" · the model says {probability:.0%}"
        with st.container(gap=None):
            show_quote(response.text)
            show_muted(f"Respondent {response.id} · {verdict}{by_model}")


def _show_words(workspace: Workspace, code: Code) -> None:
    from coding.ui.common import charts  # it brings in altair, which the page can do without until now

    model = active_model(workspace.database, workspace.group)
    if model is None or code.id not in model.code_ids:
        st.caption("No model knows this code yet. Train one under Models.")
        return
    with st.spinner("Reading responses with and without this code"):
        profile = profile_code(workspace.database, workspace.group, open_model(workspace.group, model), code.name)
    if not profile.words:
        st.caption("No word stands out.")
        return
    show_muted(f"What counts most in {model.title}, over {format_count(profile.responses_read, 'response')}.")
    charts.show_figure(charts.strength_chart(profile))


def _show_agreement(workspace: Workspace, code: Code) -> None:
    group = workspace.group
    if roles.may_visit("coders"):
        st.subheader("Between coders", anchor=False)
        agreement = measure_agreement(workspace.database, group)
        alpha, _ = agreement.codes[code.name]
        if agreement.compared[code.name]:
            compared = format_count(agreement.compared[code.name], "response")
            st.write(
                f"Krippendorff's alpha is {format_coefficient(alpha)}, on {compared} that two or more coded blind. "
                f"Of those, {agreement.given[code.name]:,} got the code from anybody."
            )
        else:
            st.write("No two coders have judged this code blind yet. You can assign them responses under Reliability.")

    st.subheader("Between people and the model", anchor=False)
    model = active_model(workspace.database, group)
    record = read_model_record(group, model, code) if model else None
    if record is None:
        st.write("No model has been tested on this code as it is now. Train one under Models.")
        return
    sentences = [f"Of the responses that the model was tested on, people gave this code to {record.held_out:,}."]
    if record.recall is not None:
        sentences.append(f"The model found {record.recall:.0%} of those (recall).")
    if record.precision is not None:
        sentences.append(f"Where it suggested the code, people agreed in {record.precision:.0%} (precision).")
    st.write(" ".join(sentences))
    st.subheader("Confused with", anchor=False)
    confused = list(record.confused_with.items())[:_MAX_CONFUSED_CODES]
    lines = [f"{name}: {format_count(times, 'time')}" for name, times in confused]
    show_muted("\n".join(lines) or "The model confused it with no other code.")
