"""The button with which the project's language model proposes names for themes."""

from collections.abc import Callable

import streamlit as st

from coding.ui.auth import roles
from coding.ui.common.actions import action_button
from coding.ui.common.safe_text import show_muted
from coding.ui.common.session import Workspace
from coding.ui.second_opinion.connection import link_opener
from coding.workflows.codebook.themes import Themes
from coding.workflows.second_opinion.connecting import describe_destination, last_destination, load_choice
from coding.workflows.second_opinion.drafting import name_themes


def show_naming_button(workspace: Workspace, themes: Themes, use_names: Callable[[list[str]], None]) -> None:
    """Show the button, if the project is connected to a language model."""
    choice = load_choice(workspace.database)
    if choice is None or not roles.is_lead():
        return
    open_link = link_opener(workspace, choice)
    with st.container(horizontal=True, vertical_alignment="center"):
        action_button(
            "Let the language model name them",
            lambda progress: name_themes(workspace.database, workspace.group, open_link(), themes.themes, progress),
            then=use_names,
        )
        show_muted(describe_destination(last_destination(workspace.database)))
