"""Starting a project, and opening one."""

from datetime import datetime
from pathlib import Path
from typing import Literal

import streamlit as st

from coding.domain.errors import DamagedProjectError, SurveyCoderError
from coding.domain.phrases import format_count
from coding.domain.progress import Progress
from coding.runtime.environment import on_server, projects_folder
from coding.runtime.paths import APP_FOLDER
from coding.store.database import Database
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.safe_text import show_after_rerun, show_errors, show_heading, show_message, show_muted
from coding.ui.projects import backups
from coding.workflows.importing import samples
from coding.workflows.projects import listing
from coding.workflows.projects.question_groups import require_group
from coding.workflows.projects.summary import count_coded_by_group
from coding.workflows.review.queues import Order, Queue, remember_queue


def show_new_project_choices() -> None:
    """Show the three ways to start a project: the sample, the user's own file, and ANES 2008."""
    st.header("Start a new project", anchor=False)
    sample_box, upload_box, anes_box = (column.container(border=True, height="stretch") for column in st.columns(3))

    button_type: Literal["primary", "secondary"] = "secondary" if session.current_workspace() else "primary"
    with sample_box:
        action_button("Try the sample", _create_sample_project, then=_open_sample, type=button_type, width="stretch")
    sample_box.caption("Model-written answers about where people live, two thirds of them coded.")

    if upload_box.button("Upload my own file", width="stretch"):
        _go_to_import("My own file")
    upload_box.caption("From a survey platform, Excel, SPSS or Stata; coded or not.")

    if anes_box.button("Load ANES 2008", width="stretch"):
        _go_to_import("ANES 2008")
    anes_box.caption("A real election survey, coded by professionals.")


def _create_sample_project(_: Progress) -> Path:
    database = Database(listing.new_project_folder("Sample"), create=True)
    samples.load_sample(database)
    # The usual queue would start with the hardest responses. A queue for no coder in particular serves everybody.
    remember_queue(database, require_group(database, None), coder="", queue=Queue(Order.FILE))
    return database.folder


def _open_sample(folder: Path) -> str:
    session.open_project(folder)
    show_after_rerun(
        "This model-written sample is for trying things. Press Enter to accept, or tick other codes.", "info"
    )
    return "review"


def _go_to_import(source: str) -> None:
    """Go to the Data page with no project open, and with `source` chosen there."""
    session.close_project()
    st.session_state.source = source
    session.go_to_page("data")


def show_project_list() -> None:
    """Show the user's projects, each with a button that opens it. A lead can restore a damaged project here."""
    folders = listing.known_projects(roles.account_name())
    if folders:
        st.header("Your projects", anchor=False)
    elif not roles.is_lead():
        show_message("There is no project yet. A lead can start one.")
    for folder in folders:
        with st.container(border=True):
            try:
                _show_project(Database(folder))
            except SurveyCoderError as error:
                show_message(error, "error")
                if isinstance(error, DamagedProjectError) and roles.is_lead():
                    backups.show_restore_form(folder)
    for folder in listing.unreachable_projects(roles.account_name()):
        show_message(
            f"The project in “{folder}” cannot be reached. Connect its drive, or ask for access to it.", "warning"
        )


def _show_project(database: Database) -> None:
    group_counts = count_coded_by_group(database)
    coded = sum(counts.coded for counts in group_counts)
    total = sum(counts.total for counts in group_counts)
    changed = datetime.fromtimestamp(database.path.stat().st_mtime)
    text_column, button_column = st.columns([6, 1], vertical_alignment="center")
    with text_column.container(gap=None):
        show_heading(database.folder.name)
        group_count = format_count(len(group_counts), "question group")
        show_muted(f"{group_count} · {coded:,} of {total:,} coded · {changed:%d %b %Y, %H:%M}")
    if button_column.button("Open", key=f"open {database.folder}", width="stretch", help="Carry on where you stopped."):
        _open_at_last_page(database.folder)


def show_open_from_elsewhere() -> None:
    """Show the forms that open an archive or, except on a server, a project in any folder."""
    backups.show_archive_form()
    if not on_server():
        path = st.text_input("Or a project's folder").strip().strip('"')
        if st.button("Open the folder", disabled=not path):
            with show_errors():
                _open_at_last_page(Path(path))
        show_muted(f"New projects are saved in {projects_folder()}")


def _open_at_last_page(folder: Path) -> None:
    """Open a project on the page where its coder stopped. The stored name of that page is not trusted."""
    page = session.open_project(folder)
    page_exists = page.isidentifier() and (APP_FOLDER / "pages" / f"{page}.py").is_file()
    session.go_to_page(page if page_exists and roles.may_visit(page) else "review")
