"""Data, Rename or delete: rename, delete and recover questions, groups and the project."""

import streamlit as st

from coding.ui.common import session
from coding.ui.projects import organise

database = session.require_project()
st.write("Whatever you delete can be recovered, with all its decisions: a project under Overview, and the rest here.")
organise.show_deletions(database)
if workspace := session.current_workspace():
    organise.show_group_forms(workspace)
organise.show_project_form(database)
