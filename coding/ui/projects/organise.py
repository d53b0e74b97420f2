"""The forms that rename, delete and recover questions, question groups and projects."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import streamlit as st

from coding.domain.progress import Progress
from coding.store.database import Database
from coding.ui.common import session
from coding.ui.common.actions import action_button, report
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_after_rerun, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.projects import folders, organising
from coding.workflows.projects.folders import DeletedProject

Renamed = TypeVar("Renamed")


def show_group_forms(workspace: Workspace) -> None:
    """Show the forms that rename and delete one of the open group's questions, or the group itself."""
    database = workspace.database
    group = workspace.group
    if group.questions:
        st.header("A question", anchor=False)
        question = st.selectbox("Question", [question.name for question in group.questions], width=420)
        _show_rename_and_delete(
            "question",
            f"{workspace.scope} {question}",
            question,
            rename=partial(organising.rename_question, database, group, question),
            delete=partial(organising.delete_question, database, group, question),
        )
    st.header("This question group", anchor=False)
    _show_rename_and_delete(
        "group",
        workspace.scope,
        group.name,
        rename=partial(organising.rename_group, database, group),
        delete=partial(organising.delete_group, database, group),
    )


def show_project_form(database: Database) -> None:
    """Show the form that renames or deletes the open project."""

    def reopen(folder: Path) -> None:
        session.open_project(folder)
        show_after_rerun(f"The project is now called “{folder.name}”.")

    def close(message: str) -> str:
        session.close_project()
        show_after_rerun(message)
        return "home"

    st.header("The whole project", anchor=False)
    _show_rename_and_delete(
        "project",
        str(database.folder),
        database.folder.name,
        rename=partial(folders.rename_project, database),
        delete=partial(folders.delete_project, database),
        after_rename=reopen,
        after_delete=close,
    )


def _show_rename_and_delete(
    noun: str,
    scope: str,
    present_name: str,
    *,
    rename: Callable[[str], Renamed],
    delete: Callable[[], str],
    after_rename: Callable[[Renamed], None] = report,
    after_delete: Callable[[str], str | None] = report,
) -> None:
    draft = Draft(f"name of {noun} {present_name}", scope)

    def renamed(result: Renamed) -> None:
        draft.clear()
        after_rename(result)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(f"Name of the {noun}", present_name, width=420, **draft.field("name"))
        action_button(f"Rename the {noun}", lambda _: rename(name), then=renamed)
        action_button(f"Delete the {noun}", lambda _: delete(), then=after_delete)


def show_deletions(database: Database) -> None:
    """List the project's deleted groups and questions, if it has any, each with a button that recovers it."""
    deletions = organising.list_deletions(database)
    if deletions:
        st.header("Deleted", anchor=False)
    for deletion in deletions:
        with st.container(horizontal=True, vertical_alignment="center"):
            show_muted(str(deletion))
            action_button("Recover", partial(_recover, database, deletion.number), key=f"recover {deletion.number}")


def _recover(database: Database, number: int, _: Progress) -> str:
    return organising.recover(database, number)


def show_deleted_projects() -> None:
    """List the deleted projects, if there are any, each with a button that recovers it."""

    def recover(deleted: DeletedProject, _: Progress) -> Path:
        return folders.recover_project(deleted)

    def open_recovered(folder: Path) -> None:
        session.open_project(folder)
        show_after_rerun(f"The project “{folder.name}” is back.")

    deleted_projects = folders.list_deleted_projects()
    if not deleted_projects:
        return
    with st.expander("Deleted projects"):
        for deleted in deleted_projects:
            with st.container(horizontal=True, vertical_alignment="center"):
                show_muted(str(deleted))
                action_button("Recover", partial(recover, deleted), then=open_recovered, key=f"recover {deleted.path}")
