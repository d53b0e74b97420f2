"""What the three ways of loading share, and the two that need no file of the user's."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import streamlit as st

from coding.runtime.environment import on_server
from coding.samples import anes
from coding.store.database import Database
from coding.ui.common import session
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_muted
from coding.workflows.importing import samples
from coding.workflows.importing.importer import ImportSummary
from coding.workflows.projects import listing


def destination(suggested_name: str) -> "Database | str":
    """The open project or, if there is none, the name for a new one."""
    if database := session.current_project():
        show_muted(f"This goes into the project “{database.folder.name}”. To start a new one, go to Overview.")
        return database
    return st.text_input("Name of the new project", suggested_name)


def database_for(target: "Database | str") -> Database:
    return Database(listing.new_project_folder(target), create=True) if isinstance(target, str) else target


def finish(database: Database, summaries: Sequence[ImportSummary]) -> NoReturn:
    session.open_project(database.folder, summaries[0].group)
    for summary in summaries:
        show_after_rerun(summary, "warning" if summary.changed else "success")
    session.go_to_page("home")


def anes_form() -> None:
    show_muted(anes.CREDIT)
    names = st.multiselect("Question groups", anes.group_names(), ["party"])
    show_muted("\n".join(question.wording for name in names for question in anes.questions(name)))
    sources = ["Download them from GitHub", *["From a folder"] * (not on_server())]
    from_folder = st.radio("Get the files", sources, horizontal=True) == "From a folder"
    folder = st.text_input("The folder that holds clean_data").strip().strip('"') if from_folder else ""
    uncoded = st.checkbox(
        "Leave a tenth of the responses uncoded, to review",
        value=True,
        help="They are the test rows of the published benchmark. Their professional codes stay in the export's "
        "column anes_codes, to compare with.",
    )
    target = destination("ANES 2008")
    if st.button("Load", type="primary", disabled=not names):
        with show_errors(), progress_bar() as progress:
            database = database_for(target)
            source = Path(folder).expanduser() if from_folder else None
            finish(database, samples.load_anes(database, names, source, uncoded, progress))


def sample_form() -> None:
    show_muted(samples.SAMPLE_ABOUT)
    target = destination("Sample")
    if st.button("Load", type="primary"):
        with show_errors():
            database = database_for(target)
            finish(database, samples.load_sample(database))
