"""Who is using this browser tab, and what they may do. On a laptop nobody logs in, and everything is allowed."""

import streamlit as st

from coding.runtime.environment import on_server
from coding.store.accounts import Account
from coding.ui.auth.login import COOKIE
from coding.workflows.projects.accounts import account_of

_PAGES_FOR_CODERS = ("home", "responses", "codebook", "inspect", "what_if", "review", "batch")


def account() -> Account | None:
    """Return the account that is logged in, or None on a laptop. If the login has ended, the page stops here.

    The account is looked up at every run, so a removed account loses its open tabs too.
    """
    if not on_server():
        return None
    logged_in = account_of(st.context.cookies.get(COOKIE, ""))
    if logged_in is None:
        st.html('<p role="alert">You are logged out. <a href="/login" target="_self">Log in again</a></p>')
        st.stop()
    return logged_in


def account_name() -> str:
    """Return the name of the account that is logged in, or an empty string on a laptop."""
    logged_in = account()
    return logged_in.name if logged_in else ""


def is_lead() -> bool:
    """Return whether the user may manage data, codebooks, models and exports. On a laptop, everybody may."""
    logged_in = account()
    return logged_in.lead if logged_in else True


def may_visit(page: str) -> bool:
    """Return whether the user may open the page with that name. Leads may open every page."""
    return page in _PAGES_FOR_CODERS or is_lead()
