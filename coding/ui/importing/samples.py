"""The forms that load a survey without a file of the user's: ANES 2008, and the built-in sample."""

from pathlib import Path

import streamlit as st

from coding.runtime.environment import on_server
from coding.samples import anes
from coding.ui.common.safe_text import progress_bar, show_errors, show_muted
from coding.ui.importing.destination import choose_destination, finish_import, open_destination
from coding.workflows.importing import samples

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
    if st.button("Load", type="primary", disabled=not names):
        with show_errors(), progress_bar() as progress:
            database = open_destination(destination)
            folder = Path(typed_folder).expanduser() if from_folder else None
            summaries = samples.load_anes(
                database, names, folder, leave_test_uncoded=leave_test_uncoded, progress=progress
            )
            finish_import(database, summaries)


def sample_form() -> None:
    """Show the form that loads the built-in sample survey."""
    show_muted(samples.SAMPLE_ABOUT)
    destination = choose_destination("Sample")
    if st.button("Load", type="primary"):
        with show_errors():
            database = open_destination(destination)
            finish_import(database, samples.load_sample(database))
