"""What surrounds every page: the style, the sidebar, the tabs, and the last stop for errors."""

from collections.abc import Mapping
from html import escape

import streamlit as st

from coding.runtime.memory import reduce_garbage_collection
from coding.runtime.paths import ASSETS
from coding.store import groups
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.safe_text import show_errors, show_muted, show_waiting_messages
from coding.ui.common.session import Workspace
from coding.ui.review import outbox
from coding.ui.training.job_progress import job_in_sidebar


def run(steps: Mapping[str, Mapping[str, str]]) -> None:
    """`steps` gives each step's pages, with their titles."""
    reduce_garbage_collection()
    allowed = {step: {p: title for p, title in pages.items() if roles.may_visit(p)} for step, pages in steps.items()}
    scripts = {name: st.Page(f"pages/{name}.py", title=t) for pages in allowed.values() for name, t in pages.items()}
    script = st.navigation(list(scripts.values()), position="hidden")
    page, logo = script.url_path or "home", str(ASSETS / "logo.svg")
    step = next(step for step, pages in allowed.items() if page in pages)
    st.set_page_config(" · ".join(dict.fromkeys([script.title, step, "Survey Coder"])), logo, layout="wide")
    st.html(ASSETS / "app.css")
    st.logo(logo)
    if st.session_state.get("focus", [page])[0] != page:
        del st.session_state.focus
    with st.sidebar.container(key="steps", gap=None):
        for title, pages in allowed.items():
            if pages:
                st.page_link(scripts[page if page in pages else next(iter(pages))], label=title, width="stretch")
    with st.container(horizontal=True, vertical_alignment="center", key="tabs"):
        st.title(step, anchor=False, width="content")
        for name in allowed[step] if len(allowed[step]) > 1 else ():
            with st.container(key=f"tab-{'here' if name == page else name}", width="content"):
                st.page_link(scripts[name])
    with show_errors():
        space = session.current_workspace()
        with st.sidebar:
            if name := roles.account_name():
                st.html(f'<div class="sc-muted">{escape(name)} · <a href="/logout" target="_self">Log out</a></div>')
            if space:
                _sidebar(space, page)
        if space:
            session.remember_place(space, page)
        show_waiting_messages()
        script.run()


def _sidebar(space: Workspace, page: str) -> None:
    show_muted(f"Project: {space.database.folder.name}")
    with space.database.read() as db:
        names = {group.id: group.name for group in groups.all_groups(db)}

    def copy(to: str) -> None:
        st.session_state[to] = st.session_state[f"{to}_widget"]

    # These widgets show the session's values and do not own them, because opening a project sets them too.
    st.session_state.group_widget, st.session_state.coder_widget = space.group.id, session.current_coder()
    if len(names) > 1:
        st.selectbox("Question group", names, 0, names.__getitem__, "group_widget", on_change=copy, args=("group",))
    if not roles.account():
        about = "Stored with each decision."
        st.text_input("Your name", key="coder_widget", on_change=copy, args=("coder",), help=about)
    if page != "review":
        outbox.outbox_sender(space)
    if page != "models":
        job_in_sidebar(space)
