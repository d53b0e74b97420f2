"""What surrounds every page: the style, the sidebar, the tabs, and the last handler of errors."""

from collections.abc import Mapping
from functools import cache
from html import escape

import streamlit as st
from streamlit.navigation.page import Page

from coding.runtime.memory import reduce_garbage_collection
from coding.runtime.paths import ASSETS
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.actions import drop_previews_unless_on, finish_pending_action
from coding.ui.common.safe_text import show_errors, show_muted, show_waiting_messages
from coding.ui.common.session import Workspace
from coding.ui.review import outbox
from coding.ui.second_opinion.run import show_run_in_sidebar
from coding.ui.training.job_progress import show_job_in_sidebar
from coding.workflows.projects.question_groups import list_groups

Steps = Mapping[str, Mapping[str, str]]
"""The steps of the work by title. Each maps the names of its pages to their titles."""


def run_app(steps: Steps) -> None:
    """Draw the navigation and the sidebar, then run the script of the page that the user is on."""
    reduce_garbage_collection()
    allowed_steps = {step: _allowed_pages(pages) for step, pages in steps.items()}
    scripts = {}
    for pages in allowed_steps.values():
        for name, title in pages.items():
            scripts[name] = st.Page(f"pages/{name}.py", title=title)
    script = st.navigation(list(scripts.values()), position="hidden")
    page = script.url_path or "home"
    step = next(step for step, pages in allowed_steps.items() if page in pages)

    _apply_style(script.title, step)
    session.drop_focus_unless_for(page)
    drop_previews_unless_on(page)
    _show_step_links(allowed_steps, scripts, page)
    _show_tabs(step, {name: scripts[name] for name in allowed_steps[step]}, page)
    with show_errors():
        with st.container():  # always there, so that what follows keeps its place and its state
            finish_pending_action()
            workspace = session.current_workspace()
            show_waiting_messages()
        with st.sidebar:
            _mount_tab_script()
            _show_account()
            if workspace:
                _show_workspace_sidebar(workspace, page)
        if workspace:
            session.remember_place(workspace, page)
        script.run()


def _allowed_pages(pages: Mapping[str, str]) -> dict[str, str]:
    return {name: title for name, title in pages.items() if roles.may_visit(name)}


def _apply_style(page_title: str, step: str) -> None:
    logo = str(ASSETS / "logo.svg")
    window_title = " · ".join(dict.fromkeys([page_title, step, "Survey Coder"]))
    st.set_page_config(window_title, logo, layout="wide")
    st.html(ASSETS / "app.css")
    st.logo(logo)


def _show_step_links(steps: Steps, scripts: Mapping[str, Page], page: str) -> None:
    with st.sidebar.container(key="steps", gap=None):
        for step, pages in steps.items():
            if pages:
                target = page if page in pages else next(iter(pages))
                st.page_link(scripts[target], label=step, width="stretch")


def _show_tabs(step: str, scripts: Mapping[str, Page], page: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="tabs"):
        st.title(step, anchor=False, width="content")
        if len(scripts) > 1:
            for name, script in scripts.items():
                with st.container(key="tab-here" if name == page else f"tab-{name}", width="content"):
                    st.page_link(script)


def _mount_tab_script() -> None:
    component = st.components.v2.component("tab", js=_read_tab_script())
    with st.container(key="tab_script"):
        component(key="tab", data={"coder": "" if roles.account() else session.current_coder()})


@cache
def _read_tab_script() -> str:
    return (ASSETS / "tab.js").read_text(encoding="utf-8")


def _show_account() -> None:
    name = roles.account_name()
    if name:
        st.html(f'<div class="sc-muted">{escape(name)} · <a href="/logout" target="_self">Log out</a></div>')


def _show_workspace_sidebar(workspace: Workspace, page: str) -> None:
    show_muted(f"Project: {workspace.database.folder.name}")
    group_names = {group.id: group.name for group in list_groups(workspace.database)}

    # These widgets show the session's values and do not own them, because opening a project sets them too.
    st.session_state.group_widget = workspace.group.id
    st.session_state.coder_widget = session.current_coder()
    if len(group_names) > 1:
        st.selectbox(
            "Question group",
            group_names,
            format_func=group_names.__getitem__,
            key="group_widget",
            on_change=_copy_from_widget,
            args=("group",),
        )
    if not roles.account():
        st.text_input(
            "Your name",
            key="coder_widget",
            on_change=_copy_from_widget,
            args=("coder",),
            help="Stored with each decision.",
        )
    if page != "review":
        outbox.mount_outbox_sender(workspace)
    if page != "models":
        show_job_in_sidebar(workspace)
    if page != "second_opinion":
        show_run_in_sidebar(workspace)


def _copy_from_widget(name: str) -> None:
    st.session_state[name] = st.session_state[f"{name}_widget"]
