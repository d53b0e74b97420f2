"""A server's accounts, for its leads."""

import streamlit as st

from coding.ui.auth import roles
from coding.ui.common.safe_text import show_after_rerun, show_errors, show_muted
from coding.workflows.projects.accounts import SHORTEST_PASSWORD, Accounts


def accounts_form() -> None:
    accounts = Accounts()
    for name, lead in accounts.all():
        with st.container(horizontal=True, vertical_alignment="center"):
            show_muted(f"{name}, {'lead' if lead else 'coder'}")
            if name != roles.account_name() and st.button("Remove", key=f"remove {name}", type="tertiary"):
                with show_errors():
                    show_after_rerun(accounts.remove(name))
                    st.rerun()
    with st.form(f"account {accounts.all()}", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name", autocomplete="off")
            password = st.text_input(f"Password, {SHORTEST_PASSWORD} characters or more", type="password")
            lead = st.checkbox("Lead")
            saved = st.form_submit_button("Save the account")
        st.caption("For a name that is there already, this sets a new password and role.")
    if saved:
        with show_errors():
            show_after_rerun(accounts.add(name, password, lead=lead))
            st.rerun()
