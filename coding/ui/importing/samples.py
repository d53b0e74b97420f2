"""The forms that load a survey without a file of the user's: ANES 2008, and the built-in sample."""

from pathlib import Path

import streamlit as st

from coding.domain.progress import Progress
from coding.runtime.environment import on_server
from coding.samples import anes
from coding.store.database import Database
from coding.ui.common.safe_text import show_muted
from coding.ui.importing.destination import choose_destination, show_import_button
from coding.workflows.importing import samples
from coding.workflows.importing.summary import ImportSummary

_DOWNLOAD = "Download them from GitHub"
_FROM_FOLDER = "From a folder"


def anes_form() -> None:
    """Show the form that loads question groups of ANES 2008. On a server, the files can only be downloaded."""
    show_muted(anes.CREDIT)
    names = st.multiselect("Question groups", anes.group_names(), default=["party"])
    wordings = []
    for name in names:
        wordings += [question.wording for question in anes.questions(name)]
    show_muted("\n".join(wordings))
    sources = [_DOWNLOAD] if on_server() else [_DOWNLOAD, _FROM_FOLDER]
    from_folder = st.radio("Get the files", sources, horizontal=True) == _FROM_FOLDER
    typed_folder = st.text_input("The folder that holds clean_data").strip().strip('"') if from_folder else ""
    leave_test_uncoded = st.checkbox(
        "Leave a tenth of the responses uncoded, to review",
        value=True,
        help="They are the test rows of the published benchmark. Their professional codes stay in the export's "
        "column anes_codes, to compare with.",
    )
    destination = choose_destination("ANES 2008")
    folder = Path(typed_folder).expanduser() if from_folder else None

    def run(database: Database, progress: Progress, dry_run: bool) -> list[ImportSummary]:
        return samples.load_anes(database, names, folder, leave_test_uncoded, progress, dry_run=dry_run)

    if names:
        show_import_button("Load", destination, run, choices=(names, folder, leave_test_uncoded))


def sample_form() -> None:
    """Show the form that loads the built-in sample survey."""
    show_muted(samples.SAMPLE_ABOUT)
    destination = choose_destination("Sample")
    show_import_button(
        "Load", destination, lambda database, _, dry_run: samples.load_sample(database, dry_run=dry_run), "the sample"
    )
