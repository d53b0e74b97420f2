"""What surrounds every page: the style, the sidebar, the tabs, and the last handler of errors."""

from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from html import escape

import streamlit as st
from streamlit.navigation.page import Page

from coding.runtime.memory import reduce_garbage_collection
from coding.runtime.paths import ASSETS
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.actions import drop_previews_unless_on, finish_pending_action
from coding.ui.common.components import read_assets
from coding.ui.common.safe_text import show_errors, show_muted, show_waiting_messages
from coding.ui.common.session import Workspace
from coding.ui.review import outbox
from coding.ui.second_opinion.run import show_run_in_sidebar
from coding.ui.training.job_progress import show_job_in_sidebar
from coding.workflows.projects.question_groups import list_groups

Steps = Mapping[str, Mapping[str, str]]
"""The steps of the work by title. Each maps the names of its pages to their titles."""


def run_app(steps: Steps, folded: Collection[str]) -> None:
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
    _show_tabs(step, {name: scripts[name] for name in allowed_steps[step]}, folded, page)
    with show_errors():
        with st.container(key="messages"):  # always there, so that what follows keeps its place and its state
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


@asynccontextmanager
async def print_address(_app: object) -> AsyncIterator[None]:
    """Say where the app is, when it starts. Streamlit's own greeting is off, since a pop-up comes with it."""
    address = f"{st.get_option('browser.serverAddress')}:{st.get_option('server.port')}"
    print(f"Survey Coder is running at http://{address}. To stop it, press Ctrl+C here.", flush=True)
    yield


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


def _show_tabs(step: str, scripts: Mapping[str, Page], folded: Collection[str], page: str) -> None:
    more = [name for name in scripts if name in folded and name != page]
    with st.container(horizontal=True, vertical_alignment="center", key="tabs"):
        st.title(step, anchor=False, width="content")
        for name, script in scripts.items():
            if len(scripts) > 1 and name not in more:
                with st.container(key="tab-here" if name == page else f"tab-{name}", width="content"):
                    st.page_link(script)
        if more:
            with st.popover("More", type="tertiary", key=f"more of {page}"):
                for name in more:
                    st.page_link(scripts[name])


def _mount_tab_script() -> None:
    component = st.components.v2.component("tab", js=read_assets("tab.js"))
    with st.container(key="tab_script"):
        component(key="tab", data={"coder": "" if roles.account() else session.typed_name()})


def _show_account() -> None:
    name = roles.account_name()
    if name:
        st.html(f'<div class="sc-muted">{escape(name)} · <a href="/logout" target="_self">Log out</a></div>')


def _show_workspace_sidebar(workspace: Workspace, page: str) -> None:
    show_muted(f"Project: {workspace.database.folder.name}")
    group_names = {group.id: group.name for group in list_groups(workspace.database)}

    # These widgets show the session's values and do not own them, because opening a project sets them too.
    st.session_state.group_widget = workspace.group.id
    st.session_state.coder_widget = session.typed_name()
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
            placeholder=session.UNNAMED_CODER,
            help="Stored with each decision. In a team, each person needs a name of their own.",
        )
    if page != "review":
        outbox.mount_outbox_sender(workspace)
    if page != "models":
        show_job_in_sidebar(workspace)
    if page != "second_opinion":
        show_run_in_sidebar(workspace)


def _copy_from_widget(name: str) -> None:
    st.session_state[name] = st.session_state[f"{name}_widget"]
