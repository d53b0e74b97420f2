"""The form in which a server's leads manage its accounts."""

import streamlit as st

from coding.ui.auth import roles
from coding.ui.common.safe_text import show_after_rerun, show_errors, show_muted
from coding.workflows.projects.accounts import MIN_PASSWORD_LENGTH, Accounts


def show_accounts_form() -> None:
    """Show the accounts, and a form that adds or changes one. Leads cannot remove their own account here."""
    accounts = Accounts()
    _show_account_list(accounts)
    _show_save_form(accounts)


def _show_account_list(accounts: Accounts) -> None:
    for name, lead in accounts.all():
        with st.container(horizontal=True, vertical_alignment="center"):
            show_muted(f"{name}, {'lead' if lead else 'coder'}")
            if name != roles.account_name() and st.button("Remove", key=f"remove {name}", type="tertiary"):
                with show_errors():
                    show_after_rerun(accounts.remove(name))
                    st.rerun()


def _show_save_form(accounts: Accounts) -> None:
    # The key holds the accounts, so the form is emptied whenever they change.
    with st.form(f"account {accounts.all()}", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name", autocomplete="off")
            password = st.text_input(f"Password, {MIN_PASSWORD_LENGTH} characters or more", type="password")
            lead = st.checkbox("Lead")
            saved = st.form_submit_button("Save the account")
        st.caption("For a name that is there already, this sets a new password and role.")
    if saved:
        with show_errors():
            show_after_rerun(accounts.add(name, password, lead=lead))
            st.rerun()
