"""What every way of importing shares: choosing the project that receives the data, and opening it afterwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from coding.domain.progress import Progress
from coding.store.database import Database
from coding.ui.common import session
from coding.ui.common.actions import import_button
from coding.ui.common.safe_text import show_after_rerun, show_muted
from coding.workflows.importing.summary import ImportSummary, describe_all
from coding.workflows.projects import listing


def choose_destination(suggested_name: str) -> Database | str:
    """Return the open project or, if there is none, ask for the name of a new one and return that."""
    database = session.current_project()
    if database:
        show_muted(f"This goes into the project “{database.folder.name}”. To start a new one, go to Overview.")
        return database
    return st.text_input("Name of the new project", suggested_name)


@dataclass(frozen=True)
class _Outcome:
    """What one file brought to each of its groups."""

    database: Database
    summaries: Sequence[ImportSummary]

    @property
    def changes_existing(self) -> bool:
        return any(summary.changes_existing for summary in self.summaries)

    def __str__(self) -> str:
        return describe_all(self.summaries)


def show_import_button(
    label: str,
    destination: Database | str,
    run: Callable[[Database, Progress, bool], Sequence[ImportSummary]],
    choices: object,
) -> None:
    """Show the button that imports into what `choose_destination` returned, and then opens the project's Overview.

    `run` takes the project, a progress callback, and whether to make a dry run.
    """

    def work(progress: Progress, dry_run: bool) -> _Outcome:
        if isinstance(destination, Database):
            database = destination
        else:
            database = Database(listing.new_project_folder(destination), create=True)
        return _Outcome(database, run(database, progress, dry_run))

    import_button(label, work, choices=choices, then=_open_overview, can_overwrite=isinstance(destination, Database))


def _open_overview(outcome: _Outcome) -> str:
    session.open_project(outcome.database.folder, outcome.summaries[0].group)
    for summary in outcome.summaries:
        show_after_rerun(summary, "warning" if summary.changed else "success")
    return "home"
