"""Data, Backups: restore a backup, or download a copy of the project."""

import streamlit as st

from coding.ui.common import session
from coding.ui.projects import backups

database = session.require_project()
st.write(
    "Every decision is saved as it is made. A backup is taken by itself before each import and each change to the "
    "codebook. Backups lie in the project's folder, so keep an archive somewhere else too."
)
backups.show_restore_form(database.folder)
backups.show_copy_buttons(database)
