import streamlit as st

from coding.ui import access, accounts, overview, projects, session

if space := session.current():
    overview.where_it_stands(space)
else:
    st.write(
        "Survey Coder helps you code open-ended survey responses. It learns from those that you have coded, suggests "
        "codes for the rest, and shows the words behind each suggestion. Your data never leaves "
        + ("your lab's server." if access.account() else "this computer.")
    )
if access.is_lead():
    projects.new_project()
projects.project_list()
if access.is_lead():
    with st.expander("Open a project from elsewhere"):
        projects.from_elsewhere()
    if access.account():
        with st.expander("Accounts"):
            accounts.accounts_form()
