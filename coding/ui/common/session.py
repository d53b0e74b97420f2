"""Which project, group and coder this browser tab is working with. Session state holds only ids and drafts."""

import getpass
import json
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import streamlit as st

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import DEFAULT_GROUP, Group
from coding.store import groups, responses
from coding.store.database import Database
from coding.store.responses import Entry, Filter
from coding.ui.auth import roles
from coding.ui.common.safe_text import show_after_rerun, show_message
from coding.workflows.projects import listing
from coding.workflows.review.blind_view import BlindView, record_shown
from coding.workflows.suggestions import stored_models
from coding.workflows.suggestions.stored_models import StoredModel


@dataclass(frozen=True)
class Workspace:
    database: Database
    group: Group

    @property
    def scope(self) -> str:
        """For widget keys, so that a draft never follows the user into another group."""
        return f"{self.database.folder}:{self.group.id}"

    @property
    def name(self) -> str:
        """For downloads."""
        return self.database.folder.name if self.group.name == DEFAULT_GROUP else self.group.name

    @cached_property
    def blind_view(self) -> BlindView:
        """Whatever a page sends to the browser about a response goes through this."""
        with self.database.read() as db:
            return BlindView.of(db, self.group, current_coder())

    def entry(self, key: int) -> Entry | None:
        with self.database.read() as db:
            found = next(responses.entries(db, self.group.id, Filter(keys=(key,))), None)
            return found and self.blind_view.masked(db, found)

    def record_shown(self, entries: Iterable[Entry]) -> None:
        record_shown(self.database, current_coder(), [entry.response.key for entry in entries])

    def models(self) -> list[StoredModel]:
        return stored_models.list_models(self.database, self.group)


def current_project() -> Database | None:
    """A new tab, or one whose server was restarted, carries on with the project last opened."""
    try:
        if "project" not in st.session_state:
            close_project()
            for folder in listing.known_projects(roles.account_name())[:1]:
                open_project(folder)
        return Database(st.session_state.project) if st.session_state.project else None
    except SurveyCoderError as error:
        close_project()
        show_after_rerun(error, "error")
        return None


def open_project(folder: Path, group: str | None = None) -> str:
    """Returns the page where its coder stopped."""
    database = Database(folder)
    with database.read() as db:
        place = json.loads(db.fact(f"place of {roles.account_name()}") or "{}")
        ids = {found.name: found.id for found in groups.all_groups(db)}
        st.session_state.project = database.folder
        st.session_state.group = ids.get(group or place.get("group", ""), next(iter(ids.values()), None))
        st.session_state.coder = place.get("coder") or current_coder()
    st.session_state.pop("focus", None)
    listing.remember_project(database.folder, roles.account_name())
    return str(place.get("page", ""))


def close_project() -> None:
    st.session_state.project = st.session_state.group = None


def remember_place(space: Workspace, page: str) -> None:
    place = {"group": space.group.name, "coder": current_coder()} | ({"page": page} if page != "home" else {})
    if st.session_state.get("noted") != (space.scope, place):
        st.session_state.noted = (space.scope, place)
        # A read-only project can still be looked at, and so can one that is busy with a long import.
        with suppress(SurveyCoderError), space.database.write(wait=False) as db:
            name = f"place of {roles.account_name()}"
            db.set_fact(name, json.dumps(json.loads(db.fact(name) or "{}") | place))


def current_coder() -> str:
    if name := roles.account_name() or st.session_state.get("coder", "").strip():
        return str(name)
    with suppress(OSError, KeyError, ImportError):
        return getpass.getuser()
    return "coder"


def current_workspace() -> Workspace | None:
    if (database := current_project()) is None:
        return None
    with database.read() as db:
        ids = groups.ids(db)
        if st.session_state.group not in ids:  # a restore may have taken it away
            st.session_state.group = next(iter(ids), None)
        return Workspace(database, groups.get(db, st.session_state.group)) if ids else None


def require_workspace() -> Workspace:
    """For a page that needs a group; without one, the page ends here."""
    return current_workspace() or stop_with_link(
        "There are no responses to work on yet.", "home", "Start or open a project"
    )


def require_workspace_with_model() -> tuple[Workspace, list[StoredModel]]:
    """The models come with the active one first."""
    space = require_workspace()
    if not (models := space.models()):
        stop_with_link(
            "This page shows a model's reasons, and the group has no model yet.", "models", "Train or load a model"
        )
    return space, sorted(models, key=lambda model: model.id != space.group.active_model)


def stop_with_link(why: str, page: str, way_out: str) -> NoReturn:
    show_message(why + " A lead can see to that." * (not roles.may_visit(page)))
    show_page_link(page, way_out)
    st.stop()


def show_page_link(page: str, label: str) -> None:
    if roles.may_visit(page):
        st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_forward:")


def go_to_page(page: str, response: int | None = None) -> NoReturn:
    """Change page, and have it show that response."""
    if response is not None:
        st.session_state.focus = (page, response, uuid.uuid4().hex)
    st.switch_page(f"pages/{page}.py")


def focused_response(space: Workspace, page: str) -> tuple[Entry, str] | None:
    """The response that another page sent here, and a ticket that is new each time."""
    target, key, ticket = st.session_state.get("focus", ("", 0, ""))
    return (entry, ticket) if target == page and (entry := space.entry(key)) else None
