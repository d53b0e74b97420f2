"""Starting a project, and opening one."""

from datetime import datetime
from pathlib import Path

import streamlit as st

from coding.domain.decisions import Status
from coding.domain.errors import DamagedProjectError, SurveyCoderError
from coding.domain.phrases import format_count
from coding.runtime.environment import on_server, projects_folder
from coding.runtime.paths import APP_FOLDER
from coding.store import groups, responses
from coding.store.database import Database
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.safe_text import show_after_rerun, show_errors, show_heading, show_message, show_muted
from coding.ui.projects import backups
from coding.workflows.importing import samples
from coding.workflows.projects import listing
from coding.workflows.review.queues import Order, Queue


def new_project() -> None:
    st.header("Start a new project", anchor=False)
    sample, own, anes = (column.container(border=True, height="stretch") for column in st.columns(3))
    if sample.button("Try the sample", type="secondary" if session.current_workspace() else "primary", width="stretch"):
        with show_errors():
            database = Database(listing.new_project_folder("Sample"), create=True)
            samples.load_sample(database)
            session.open_project(database.folder)
            group = session.require_workspace().group
            with database.write() as db:  # the usual queue would start with the hardest
                Queue(Order.FILE).remember(db, group, coder="")
            show_after_rerun(
                "This model-written sample is for trying things. Press Enter to accept, or tick other codes.", "info"
            )
            session.go_to_page("review")
    sample.caption("Model-written answers about where people live, two thirds of them coded.")
    for box, label, source, caption in (
        (own, "Upload my own file", "My own file", "From a survey platform, Excel, SPSS or Stata; coded or not."),
        (anes, "Load ANES 2008", "ANES 2008", "The professionally coded survey of the two papers, in ten groups."),
    ):
        if box.button(label, width="stretch"):
            session.close_project()
            st.session_state.source = source
            session.go_to_page("data")
        box.caption(caption)


def project_list() -> None:
    folders = listing.known_projects(roles.account_name())
    if folders:
        st.header("Your projects", anchor=False)
    elif not roles.is_lead():
        show_message("There is no project yet. A lead can start one.")
    for folder in folders:
        with st.container(border=True):
            try:
                _listed(Database(folder))
            except SurveyCoderError as error:
                show_message(error, "error")
                if isinstance(error, DamagedProjectError) and roles.is_lead():
                    backups.restore_form(folder)


def _listed(database: Database) -> None:
    with database.read() as db:
        counts = [responses.status_counts(db, group_id) for group_id in groups.ids(db)]
    coded, total = sum(c[Status.CODED] for c in counts), sum(sum(c.values()) - c[Status.BLANK] for c in counts)
    changed = datetime.fromtimestamp(database.path.stat().st_mtime)
    about, action = st.columns([6, 1], vertical_alignment="center")
    with about.container(gap=None):
        show_heading(database.folder.name)
        show_muted(
            f"{format_count(len(counts), 'question group')} · {coded:,} of {total:,} coded · {changed:%d %b %Y, %H:%M}"
        )
    if action.button("Open", key=f"open {database.folder}", width="stretch", help="Carry on where you stopped."):
        _open(database.folder)


def from_elsewhere() -> None:
    backups.archive_form()
    if not on_server():
        path = st.text_input("Or a project's folder").strip().strip('"')
        if st.button("Open the folder", disabled=not path):
            with show_errors():
                _open(Path(path))
        show_muted(f"New projects are saved in {projects_folder()}")


def _open(folder: Path) -> None:
    page = session.open_project(folder)
    known = page.isidentifier() and (APP_FOLDER / "pages" / f"{page}.py").is_file() and roles.may_visit(page)
    session.go_to_page(page if known else "review")
