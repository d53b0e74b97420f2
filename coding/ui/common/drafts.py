"""Keeping what a user has typed into a form while they visit other pages, until it has been saved."""

import uuid
from typing import Literal, TypedDict

import streamlit as st

from coding.ui.common.safe_text import show_after_rerun


class _KeptField(TypedDict):
    key: str
    persist_state: Literal["session"]


class Draft:
    """The fields of one form. A form of the same name in another project or group needs another `scope`."""

    def __init__(self, name: str, scope: str = "") -> None:
        self._key = f"draft of {name} in {scope}"

    def field(self, name: str) -> _KeptField:
        """Return the arguments that make a widget keep its value, as in `st.text_input(label, **draft.field("x"))`."""
        return {"key": f"{self._key} {st.session_state.get(self._key, '')} {name}", "persist_state": "session"}

    def clear(self) -> None:
        """Empty every field."""
        st.session_state[self._key] = uuid.uuid4().hex

    def report_and_clear(self, result: object) -> None:
        """Show an action's result, and empty every field. It serves as the `then` of an action."""
        self.clear()
        show_after_rerun(result)
