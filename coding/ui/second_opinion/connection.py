"""Connecting to a language model, and agreeing that texts leave the computer."""

from collections.abc import Callable

import streamlit as st

from coding.domain.errors import ConsentError
from coding.domain.progress import Progress
from coding.language_model.server import NONE_FOUND, Server, find_servers
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_after_rerun, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.second_opinion import connecting
from coding.workflows.second_opinion.connecting import MAX_PARALLEL, Choice, Link


def key_for(url: str) -> str | None:
    """Return the key that was typed in this tab for that address, or None for the environment's."""
    return st.session_state.get(f"key for {url}") or None


def link_opener(workspace: Workspace, choice: Choice) -> Callable[[], Link]:
    """Return a function that reaches the model, and that can be called outside the page's thread."""
    key = key_for(choice.url)
    return lambda: connecting.open_chat(workspace.database, choice, key)


def show_connection(workspace: Workspace) -> Choice | None:
    """Show which model the project asks and where texts go, or else the form. Return the model, if there is one."""
    choice = connecting.load_choice(workspace.database)
    if choice is None:
        st.write(
            "A language model on your computer or your university's server can read each answer with your codebook. "
            "That gives better suggestions while little is coded. Its marks are only evidence: you still decide."
        )
        _show_form(workspace, None)
        return None
    destination = connecting.last_destination(workspace.database)
    masking = " Contact details are masked first." if choice.mask else ""
    where = f"{connecting.describe_destination(destination)}{masking}"
    show_message(f"Connected to “{choice.name}” at {choice.url}. {where}", "warning" if destination else "info")
    with st.expander("Change the connection, or type its key"):
        _show_form(workspace, choice)
        action_button("Disconnect", lambda _: connecting.disconnect(workspace.database))
    return choice


def _show_form(workspace: Workspace, before: Choice | None) -> None:
    if st.button("Look for a server on this computer"):
        st.session_state.models_by_url = {server.url: server.models for server in find_servers()}
        if not any(st.session_state.models_by_url.values()):
            show_message(NONE_FOUND, "warning")
    models_by_url = st.session_state.setdefault("models_by_url", {})
    first_found = next((url for url, names in models_by_url.items() if names), "")
    draft = Draft("language model", workspace.scope)
    show_muted(" ".join(f"{url} has {len(names)} to choose from." for url, names in models_by_url.items()))
    with st.container(horizontal=True):
        url = st.text_input(
            "Address",
            before.url if before else first_found,
            placeholder="http://localhost:11434/v1",
            **draft.field(f"url {first_found if not before else before.url}"),
        )
        names = list(
            dict.fromkeys([*([before.name] if before and before.url == url else []), *models_by_url.get(url, ())])
        )
        name = st.selectbox("Model", names, accept_new_options=True, placeholder="Type it, or connect to list them")
        key = st.text_input(
            "Key, if the server needs one", type="password", help="It is never stored.", **draft.field(f"key {url}")
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        parallel = st.number_input("Requests at once", 1, MAX_PARALLEL, before.parallel if before else 1, width=160)
        mask = st.checkbox("Mask e-mail addresses and phone numbers first", bool(before and before.mask))
    _show_connect_button(workspace, url, name, key, mask=mask, parallel=parallel)


def _show_connect_button(
    workspace: Workspace, url: str, name: str | None, key: str, *, mask: bool, parallel: int
) -> None:
    database = workspace.database
    consent_key = f"consent needed for {workspace.scope} {url} {name}"

    def connect(_: Progress) -> str | list[str] | ConsentError:
        try:
            if not name:
                return connecting.list_server_models(database, url, key or None)
            report = connecting.check_model(database, url, name, key or None, workspace.group.codebook)
            connecting.open_chat(database, Choice(url, name, mask, parallel), key or None)
        except ConsentError as error:
            return error
        return report

    def follow_up(outcome: str | list[str] | ConsentError) -> None:
        st.session_state[f"key for {Server(url).url}"] = key
        st.session_state[consent_key] = outcome if isinstance(outcome, ConsentError) else None
        if isinstance(outcome, list):
            st.session_state.models_by_url[url] = outcome
            show_after_rerun("The server answers. Choose a model, and connect." if outcome else NONE_FOUND, "info")
        elif isinstance(outcome, str):
            show_after_rerun(outcome)

    refusal = st.session_state.get(consent_key)
    if refusal is None:
        action_button("Connect", connect, then=follow_up, type="primary", disabled=not url.strip())
        return

    def agree(progress: Progress) -> str | list[str] | ConsentError:
        connecting.give_consent(database, refusal.destination)
        return connect(progress)

    show_message(refusal, "warning")
    is_sure = st.checkbox("My ethics approval allows this project's texts to be sent there")
    action_button("Agree and connect", agree, then=follow_up, disabled=not is_sure)
