"""Overview: see where the project stands, or start or open one."""

import streamlit as st

from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.projects import accounts, home, organise, overview

workspace = session.current_workspace()
if workspace:
    overview.show_overview(workspace)
else:
    machine = "your lab's server" if roles.account() else "this computer"
    st.write(
        "Survey Coder helps you code open-ended survey responses. It learns from those that you have coded, suggests "
        f"codes for the rest, and shows the words behind each suggestion. Your data never leaves {machine}."
    )
if roles.is_lead():
    home.show_new_project_choices()
home.show_project_list()
if roles.is_lead():
    organise.show_deleted_projects()
    with st.expander("Open a project from elsewhere"):
        home.show_open_from_elsewhere()
    if roles.account():
        with st.expander("Accounts"):
            accounts.show_accounts_form()
