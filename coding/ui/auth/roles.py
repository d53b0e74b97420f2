"""Who is using this tab, and what they may do. On a laptop it is whoever sits at it, and everything."""

import streamlit as st

from coding.runtime.environment import on_server
from coding.store.accounts import Account
from coding.ui.auth.login import COOKIE
from coding.workflows.projects.accounts import account_of

_FOR_CODERS = ("home", "responses", "codebook", "inspect", "what_if", "review", "batch")


def account() -> Account | None:
    """None on a laptop. It is looked up at every run, so a removed account loses its open tabs too."""
    if not on_server():
        return None
    if (found := account_of(st.context.cookies.get(COOKIE, ""))) is None:
        st.html('<p role="alert">You are logged out. <a href="/login" target="_self">Log in again</a></p>')
        st.stop()
    return found


def account_name() -> str:
    return found.name if (found := account()) else ""


def is_lead() -> bool:
    return found.lead if (found := account()) else True


def may_visit(page: str) -> bool:
    return page in _FOR_CODERS or is_lead()
