"""Trying the language model, and improving the definitions where it errs."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_message
from coding.ui.common.session import Workspace
from coding.ui.second_opinion.connection import link_opener
from coding.workflows.codebook.editing import edit_codes
from coding.workflows.review.blind_view import record_shown
from coding.workflows.second_opinion.connecting import Choice
from coding.workflows.second_opinion.drafting import draft_definition
from coding.workflows.second_opinion.trial import Trial, try_language_model


def show_trial(workspace: Workspace, choice: Choice) -> None:
    """Show the button for a trial, what the last one found, and the form for a code's definition."""
    st.header("1. Try it", anchor=False)
    result_key = f"trial in {workspace.scope}"
    open_link = link_opener(workspace, choice)
    hidden = workspace.blind_view.hidden
    action_button(
        "Try it on 30 answers",
        lambda progress: try_language_model(workspace.database, workspace.group, open_link(), hidden, progress),
        then=lambda trial: st.session_state.update({result_key: trial}),
    )
    trial: Trial | None = st.session_state.get(result_key)
    if trial:
        show_message(trial)
        _show_answers(workspace, trial)
    _show_definition_form(workspace, choice, trial)


def _show_answers(workspace: Workspace, trial: Trial) -> None:
    """List the answers, with those on which it differs from people first."""
    tried = [each for each in trial.answers if each.response.key not in workspace.blind_view.hidden]
    tried.sort(key=lambda each: each.marked == each.given)
    record_shown(workspace.database, session.current_coder(), [each.response.key for each in tried])

    def listed(codes: tuple[str, ...] | None) -> str:
        return "" if codes is None else "; ".join(codes) or "(no code)"

    rows = [(each.response.text, listed(each.given), listed(each.marked), each.reason) for each in tried]
    columns = ["Answer", "People's codes", "The model's codes", "The model's reason"]
    widths = dict.fromkeys(columns, st.column_config.TextColumn(width="medium"))
    st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True, height=250, column_config=widths)


def _show_definition_form(workspace: Workspace, choice: Choice, trial: Trial | None) -> None:
    database = workspace.database
    group = workspace.group
    errors = {
        code: f"{code} (missed {missed}, added {added})" for code, missed, added in (trial.errors if trial else ())
    }
    names = [name for name in dict.fromkeys([*errors, *group.codebook.names]) if name in group.codebook.names]
    with st.expander("Improve a definition", expanded=bool(errors)):
        code = group.code(st.selectbox("Code", names, format_func=lambda name: errors.get(name, name), width=520))
        draft_key = f"drafted definition of {code.id} {code.definition} in {workspace.scope}"
        start = st.session_state.get(draft_key, code.definition)
        text = st.text_area(
            "What it means, what to include and what to exclude", start, **Draft(draft_key).field(start)
        )
        open_link = link_opener(workspace, choice)
        hidden = workspace.blind_view.hidden
        coder = session.current_coder()

        def save(_: object) -> str:
            edit_codes(database, group, [replace(code, definition=text.strip())], coder=coder)
            return f"The definition of “{code.name}” is saved. Try it again to see the effect."

        with st.container(horizontal=True):
            action_button(
                "Let the model draft it",
                lambda _: draft_definition(database, group, open_link(), code.name, hidden),
                then=lambda drafted: st.session_state.update({draft_key: drafted}),
            )
            action_button("Save the definition", save, disabled=text.strip() == code.definition)
