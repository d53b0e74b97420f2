"""What every way of importing shares: choosing the project that receives the data, and opening it afterwards."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from coding.store.database import Database
from coding.ui.common import session
from coding.ui.common.safe_text import show_after_rerun, show_muted
from coding.workflows.importing.importer import ImportSummary
from coding.workflows.projects import listing


def choose_destination(suggested_name: str) -> Database | str:
    """Return the open project or, if there is none, ask for the name of a new one and return that."""
    database = session.current_project()
    if database:
        show_muted(f"This goes into the project “{database.folder.name}”. To start a new one, go to Overview.")
        return database
    return st.text_input("Name of the new project", suggested_name)


def open_destination(destination: Database | str) -> Database:
    """Return the database of what `choose_destination` returned: the open project, or a new one of that name."""
    if isinstance(destination, str):
        return Database(listing.new_project_folder(destination), create=True)
    return destination


def finish_import(database: Database, summaries: Sequence[ImportSummary]) -> NoReturn:
    """Open the project at the first group that was imported into, and show the summaries on its Overview page."""
    session.open_project(database.folder, summaries[0].group)
    for summary in summaries:
        show_after_rerun(summary, "warning" if summary.changed else "success")
    session.go_to_page("home")
