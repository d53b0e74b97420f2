"""The form in which a server's leads manage its accounts."""

from functools import partial

import streamlit as st

from coding.domain.progress import Progress
from coding.domain.tokens import normalize_text
from coding.ui.auth import roles
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_muted
from coding.workflows.projects.accounts import MIN_PASSWORD_LENGTH, Accounts, require_another_lead


def show_accounts_form() -> None:
    """Show the accounts, and a form that adds or changes one. Leads cannot remove their own account here."""
    accounts = Accounts()
    _show_account_list(accounts)
    _show_save_form(accounts)


def _show_account_list(accounts: Accounts) -> None:
    for name, lead in accounts.all():
        with st.container(horizontal=True, vertical_alignment="center"):
            show_muted(f"{name}, {'lead' if lead else 'coder'}")
            if name != roles.account_name():
                action_button("Remove", partial(_remove, accounts, name), key=f"remove {name}", type="tertiary")


def _remove(accounts: Accounts, name: str, _: Progress) -> str:
    require_another_lead(accounts, name)
    return accounts.remove(name)


def _show_save_form(accounts: Accounts) -> None:
    draft = Draft("account")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", autocomplete="off", **draft.field("name"))
        label = f"Password, {MIN_PASSWORD_LENGTH} characters or more"
        password = st.text_input(label, type="password", key=draft.field("password")["key"])
        role = st.selectbox("Role", ["Coder", "Lead"], index=None, placeholder="As before", **draft.field("role"))
    st.caption(
        "For a name that is there already, this sets a new password. A new account is a coder unless you choose."
    )

    def save(_: Progress) -> str:
        if role == "Coder":
            require_another_lead(accounts, name)
        was_lead = any(
            account.lead and normalize_text(account.name) == normalize_text(name) for account in accounts.all()
        )
        return accounts.add(name, password, lead=role == "Lead" if role else was_lead)

    action_button("Save the account", save, then=draft.report_and_clear)
