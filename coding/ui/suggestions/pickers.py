"""The widgets that choose a model and a response. They are made for one horizontal row."""

from collections.abc import Sequence

import streamlit as st

from coding.domain.responses import Response
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.ui.common import session
from coding.ui.common.session import Workspace
from coding.workflows.review.browsing import list_entries
from coding.workflows.suggestions.stored_models import StoredModel

_MAX_RESPONSES_LISTED = 200
_QUESTION_CHARACTERS = 24  # how much of a question's name, and of a response's text, one line of the list shows
_TEXT_CHARACTERS = 110


def choose_model(workspace: Workspace, models: Sequence[StoredModel], key: str, label: str = "Model") -> StoredModel:
    """Show a list of the models, and return the chosen one. The first is the default."""
    by_title = {model.title: model for model in models}
    key = f"{key} {workspace.scope} {models[0].id}"
    return by_title[
        st.selectbox(label, by_title, key=key, width=210, label_visibility="collapsed", persist_state="session")
    ]


def ask_for_words(workspace: Workspace, page: str) -> str:
    """Show the box that narrows the responses down, and return what is in it."""
    key = f"find {page} {workspace.scope}"
    return st.text_input(
        "Find a response", placeholder="Words or an id", key=key, width=170, label_visibility="collapsed"
    )


def choose_response(workspace: Workspace, page: str) -> Entry | None:
    """Show a search box and a list, and return the chosen response. One that another page sent here comes first."""
    words = ask_for_words(workspace, page)
    focused = None if words else session.focused_response(workspace, page)
    entries = list_entries(
        workspace.database, workspace.group, Filter(words=words, statuses=WITH_TEXT), limit=_MAX_RESPONSES_LISTED
    )
    ticket = None
    if focused:
        focused_entry, ticket = focused
        entries.insert(0, focused_entry)
    by_key = {entry.response.key: entry for entry in workspace.blind_view.visible(entries)}
    chosen_key = st.selectbox(
        "Response",
        by_key,
        format_func=lambda key: _describe_response(by_key[key].response),
        placeholder="No response matches",
        key=f"response {page} {workspace.scope} {words} {ticket}",
        label_visibility="collapsed",
    )
    chosen = by_key.get(chosen_key)
    workspace.record_shown([chosen] if chosen else [])
    return chosen


def _describe_response(response: Response) -> str:
    return f"{response.id} · {response.question.name[:_QUESTION_CHARACTERS]} · {response.text[:_TEXT_CHARACTERS]}"
