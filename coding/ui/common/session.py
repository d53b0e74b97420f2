"""Which project, group and coder this browser tab is working with. Session state holds only ids and drafts."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import streamlit as st

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import DEFAULT_GROUP, Group
from coding.store.database import Database
from coding.store.responses import Entry, Filter
from coding.ui.auth import roles
from coding.ui.common.safe_text import show_after_rerun, show_message
from coding.workflows.projects import listing
from coding.workflows.projects.bookmarks import Bookmark, load_bookmark, resume_group, save_bookmark
from coding.workflows.projects.folders import describe_stray_copies
from coding.workflows.projects.question_groups import list_groups
from coding.workflows.review.blind_view import BlindView, list_masked_entries, load_blind_view, record_shown
from coding.workflows.suggestions import stored_models
from coding.workflows.suggestions.stored_models import StoredModel

UNNAMED_CODER = "Coder 1"


@dataclass(frozen=True)
class Workspace:
    """The project and the question group that a page works on."""

    database: Database
    group: Group

    @property
    def scope(self) -> str:
        """A part for widget keys that names the project and group, so that no draft follows the user to another."""
        return f"{self.database.folder}:{self.group.id}"

    @property
    def name(self) -> str:
        """The start of a downloaded file's name: the project's name, and the group's unless that is the default."""
        return f"{self.database.folder.name}-{self.group.name}".removesuffix(f"-{DEFAULT_GROUP}")

    @cached_property
    def blind_view(self) -> BlindView:
        """What the current coder may see. Whatever a page sends to the browser about a response goes through it."""
        return load_blind_view(self.database, self.group, current_coder())

    def entry(self, key: int) -> Entry | None:
        """Return the response with this key as the current coder may see it, or None if it is not in the group."""
        entries = list_masked_entries(self.database, self.blind_view, Filter(keys=(key,)))
        return entries[0] if entries else None

    def record_shown(self, entries: Iterable[Entry]) -> None:
        """Note that the current coder has seen these responses' suggestions or codes, and is not blind to them."""
        record_shown(self.database, current_coder(), [entry.response.key for entry in entries])

    def models(self) -> list[StoredModel]:
        """Return the group's stored models."""
        return stored_models.list_models(self.database, self.group)


def current_project() -> Database | None:
    """Return the open project, if any. A new tab, or one whose server was restarted, resumes the one last opened."""
    try:
        if "project" not in st.session_state:
            st.session_state.coder = st.query_params.get("coder", "")  # as `assets/tab.js` left it before a reload
            close_project()
            recent = listing.known_projects(roles.account_name())
            if recent:
                open_project(recent[0])
        return Database(st.session_state.project) if st.session_state.project else None
    except SurveyCoderError as error:
        close_project()
        show_after_rerun(error, "error")
        return None


def open_project(folder: Path, group: str | None = None) -> str:
    """Open a project in this tab, and return the page where the user stopped, or an empty string.

    It opens on the named group, or else on the group where the user stopped. The tab keeps its coder,
    if it has one.
    """
    database = Database(folder)
    bookmark = load_bookmark(database, roles.account_name())
    id_by_name = {known.name: known.id for known in list_groups(database)}
    first_id = next(iter(id_by_name.values()), None)
    st.session_state.project = database.folder
    st.session_state.group = id_by_name.get(group or bookmark.group, first_id)
    st.session_state.coder = st.session_state.get("coder") or bookmark.coder
    st.session_state.pop("focus", None)
    listing.remember_project(database.folder, roles.account_name())
    if roles.is_lead() and (warning := describe_stray_copies(database)):
        show_after_rerun(warning, "warning")
    return bookmark.page


def close_project() -> None:
    """Leave this tab without an open project."""
    st.session_state.project = None
    st.session_state.group = None


def remember_place(workspace: Workspace, page: str) -> None:
    """Store the user's group, name and page in the project, if they changed. The home page is not remembered."""
    bookmark = Bookmark(
        group=workspace.group.name, coder=roles.account_name() or typed_name(), page="" if page == "home" else page
    )
    if st.session_state.get("saved_bookmark") != (workspace.scope, bookmark):
        st.session_state.saved_bookmark = (workspace.scope, bookmark)
        save_bookmark(workspace.database, roles.account_name(), bookmark)


def current_coder() -> str:
    """Return the name to store with decisions: the account's, or the one typed in, or else one that names nobody."""
    return roles.account_name() or typed_name() or UNNAMED_CODER


def typed_name() -> str:
    """Return the name that was typed in for this tab, which may be empty."""
    return str(st.session_state.get("coder", "")).strip()


def current_workspace() -> Workspace | None:
    """Return the open project with its chosen group, or None if no project is open or it has no group."""
    database = current_project()
    if database is None:
        return None
    group = resume_group(database, st.session_state.group)
    st.session_state.group = group.id if group else None
    return Workspace(database, group) if group else None


def require_project() -> Database:
    """Return the project of a page that needs no group. Without one, the page ends here."""
    database = current_project()
    if database is None:
        stop_with_link("No project is open.", "home", "Start or open a project")
    return database


def require_workspace() -> Workspace:
    """Return the workspace of a page that needs a group. Without one, the page ends here."""
    workspace = current_workspace()
    if workspace is None:
        stop_with_link("There are no responses to work on yet.", "home", "Start or open a project")
    return workspace


def require_workspace_with_model() -> tuple[Workspace, list[StoredModel]]:
    """Return the workspace and its models, the active one first. Without a model, the page ends here."""
    workspace = require_workspace()
    models = workspace.models()
    if not models:
        stop_with_link(
            "This page shows a model's reasons, and the group has no model yet.", "models", "Train or load a model"
        )
    return workspace, sorted(models, key=lambda model: model.id != workspace.group.active_model)


def stop_with_link(reason: str, page: str, label: str) -> NoReturn:
    """End the page with a reason, and a link to the page where the user can put that right."""
    show_message(reason if roles.may_visit(page) else f"{reason} A lead can see to that.")
    show_page_link(page, label)
    st.stop()


def show_page_link(page: str, label: str) -> None:
    """Show a link to a page, if the user may visit it."""
    if roles.may_visit(page):
        st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_forward:")


def go_to_page(page: str, response: int | None = None) -> NoReturn:
    """Switch to a page, and have it show the response with this key, if one is given."""
    if response is not None:
        st.session_state.focus = (page, response, uuid.uuid4().hex)
    st.switch_page(f"pages/{page}.py")


def focused_response(workspace: Workspace, page: str) -> tuple[Entry, str] | None:
    """Return the response that another page sent to this one, if any, and a ticket that is new each time."""
    target_page, key, ticket = st.session_state.get("focus", ("", 0, ""))
    if target_page != page:
        return None
    entry = workspace.entry(key)
    return (entry, ticket) if entry else None


def drop_focus_unless_for(page: str) -> None:
    """Forget the response that was sent to a page, once the user is on another page."""
    if "focus" in st.session_state and st.session_state.focus[0] != page:
        del st.session_state.focus
