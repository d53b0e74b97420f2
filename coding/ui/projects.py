"""The first page: where the open project stands, how to start one, and the list of the others."""

from datetime import datetime
from pathlib import Path

import streamlit as st

from coding.domain.decisions import Status
from coding.domain.errors import counted
from coding.formats.bundled import APP_FOLDER
from coding.store import groups, responses
from coding.store.database import Database
from coding.ui import session
from coding.ui.session import Workspace
from coding.ui.text import errors_shown, heading, muted, say_next
from coding.workflows import examples, shelf
from coding.workflows.advice import advise


def next_step(space: Workspace) -> None:
    with space.database.read() as db:
        counts = responses.status_counts(db, space.group.id)
    coded, left = counts[Status.CODED], sum(counts.values()) - counts[Status.BLANK] - counts[Status.CODED]
    page, step, why = advise(space.database, space.group, session.coder())
    st.progress(coded / max(coded + left, 1), f"{coded:,} of {counted(coded + left, 'response')} coded")
    with st.container(horizontal=True):
        session.link(page, f"Next: {step}")
        if page == "themes":
            session.link("codebook", "Or write or upload a codebook")
    muted(why)


def open_project_status(space: Workspace) -> None:
    with st.container(border=True):
        heading(f"{space.database.folder.name}: {space.group.name}")
        muted(space.group.about)
        next_step(space)


def new_project() -> None:
    st.header("Start a new project", anchor=False)
    sample, own, anes = (column.container(border=True, height="stretch") for column in st.columns(3))
    if sample.button("Try the sample", type="secondary" if session.current() else "primary", width="stretch"):
        with errors_shown():
            database = Database(shelf.free_folder("Sample"), create=True)
            examples.load_sample(database)
            session.open_project(database.folder)
            say_next(f"The sample is loaded. Train a model on its coded responses.\n{examples.SAMPLE_ABOUT}")
            session.go("models")
    sample.caption("Model-written answers about where people live, two thirds of them coded.")
    for box, label, source, caption in (
        (own, "Upload my own file", "My own file", "CSV or Excel, coded or not. It stays on this computer."),
        (anes, "Load ANES 2008", "ANES 2008", "The professionally coded survey of the two papers, in ten groups."),
    ):
        if box.button(label, width="stretch"):
            session.close_project()
            st.session_state.source = source
            session.go("data")
        box.caption(caption)


def project_list() -> None:
    folders = shelf.known_projects()
    if folders:
        st.header("Your projects", anchor=False)
    for folder in folders:
        with st.container(border=True), errors_shown():
            with Database(folder).read() as db:
                found = groups.all_groups(db)
                counts = [responses.status_counts(db, group.id) for group in found]
            coded, total = sum(c[Status.CODED] for c in counts), sum(sum(c.values()) - c[Status.BLANK] for c in counts)
            changed = datetime.fromtimestamp(Database(folder).path.stat().st_mtime)
            about, action = st.columns([6, 1], vertical_alignment="center")
            with about.container(gap=None):
                heading(folder.name)
                muted(f"{counted(len(found), 'group')} · {coded:,} of {total:,} coded · {changed:%d %b %Y, %H:%M}")
            if action.button("Open", key=f"open {folder}", width="stretch", help="Carry on where you stopped."):
                _open(folder)
    with st.expander("Open a project from another folder"):
        muted(f"New projects are saved in {shelf.projects_folder()}")
        path = st.text_input("The project's folder")
        if st.button("Open folder", disabled=not path):
            with errors_shown():
                _open(Path(path.strip().strip('"')))


def _open(folder: Path) -> None:
    page = session.open_project(folder)
    session.go(page if page.isidentifier() and (APP_FOLDER / "pages" / f"{page}.py").is_file() else "review")
