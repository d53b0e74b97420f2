"""The widgets that choose a model, a response and the codes to chart."""

from collections.abc import Sequence

import streamlit as st

from coding.domain.explanation import Explanation
from coding.domain.responses import Response
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.ui.common import session
from coding.ui.common.session import Workspace
from coding.workflows.review.browsing import list_entries
from coding.workflows.suggestions.stored_models import StoredModel

_MAX_RESPONSES_LISTED = 200
_QUESTION_CHARACTERS = 24  # how much of a question's name, and of a response's text, one line of the list shows
_TEXT_CHARACTERS = 110
_LIKELIEST_CODES_CHARTED = 5


def choose_model(workspace: Workspace, models: Sequence[StoredModel], key: str) -> StoredModel:
    """Show a list of the models, and return the chosen one."""
    by_title = {model.title: model for model in models}
    return by_title[st.selectbox("Model", by_title, key=f"{key} {workspace.scope} {workspace.group.active_model}")]


def choose_response(workspace: Workspace, page: str) -> Entry | None:
    """Show a search box and a list, and return the chosen response. One that another page sent here comes first."""
    search_column, list_column = st.columns([1, 3])
    words = search_column.text_input(
        "Find a response", placeholder="Words or an id", key=f"find {page} {workspace.scope}"
    )
    focused = None if words else session.focused_response(workspace, page)
    entries = list_entries(
        workspace.database, workspace.group, Filter(words=words, statuses=WITH_TEXT), limit=_MAX_RESPONSES_LISTED
    )
    ticket = None
    if focused:
        focused_entry, ticket = focused
        entries.insert(0, focused_entry)
    by_key = {entry.response.key: entry for entry in workspace.blind_view.visible(entries)}
    chosen_key = list_column.selectbox(
        "Response",
        by_key,
        format_func=lambda key: _describe_response(by_key[key].response),
        placeholder="No response matches",
        key=f"response {page} {workspace.scope} {words} {ticket}",
    )
    chosen = by_key.get(chosen_key)
    workspace.record_shown([chosen] if chosen else [])
    return chosen


def choose_codes(workspace: Workspace, explanations: Sequence[Explanation], given: Sequence[str] = ()) -> list[str]:
    """Return the codes to chart: those suggested or given, the next likeliest, and any that the user adds."""
    suggested = [code for explanation in explanations for code in explanation.suggested]
    likeliest = explanations[0].likeliest(_LIKELIEST_CODES_CHARTED)
    label = "More codes in the charts"
    added = st.multiselect(
        label,
        workspace.group.codebook.names,
        key=f"more codes {workspace.scope}",
        placeholder=label,
        label_visibility="collapsed",
    )
    return list(dict.fromkeys([*suggested, *given, *likeliest, *added]))


def _describe_response(response: Response) -> str:
    return f"{response.id} · {response.question.name[:_QUESTION_CHARACTERS]} · {response.text[:_TEXT_CHARACTERS]}"
