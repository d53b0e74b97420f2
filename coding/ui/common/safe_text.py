"""Showing users' text as text. Nearly every Streamlit label reads Markdown, and would fetch an image named in it."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from html import escape
from typing import Literal

import streamlit as st

from coding.domain.errors import user_message
from coding.domain.progress import Progress
from coding.domain.tokens import split_words
from coding.runtime.error_log import log_error

Tone = Literal["info", "success", "warning", "error"]


def show_message(text: object, tone: Tone = "info") -> None:
    """Show text in a coloured box. Anything but a string, such as an error or a summary, is shown as its `str`."""
    role = "alert" if tone == "error" else "status"
    st.html(f'<div class="sc-notice sc-{tone}" role="{role}">{escape(str(text))}</div>')


def show_heading(text: str) -> None:
    """Show text as a second-level heading."""
    st.html(f'<div class="sc-heading" role="heading" aria-level="2" dir="auto">{escape(text)}</div>')


def show_muted(text: str) -> None:
    """Show text small and faint, like a caption. Empty text shows nothing."""
    if text:
        st.html(f'<div class="sc-muted" dir="auto">{escape(text)}</div>')


def show_quote(text: str, marked: Collection[int] = (), tag: Literal["del", "ins"] = "ins") -> None:
    """Show a response, with the words at the `marked` positions struck out (`del`) or underlined (`ins`)."""
    html = ""
    end = 0
    for position, word in enumerate(split_words(text)):
        if position in marked:
            html += f"{escape(text[end : word.start])}<{tag}>{escape(word.text)}</{tag}>"
            end = word.end
    st.html(f'<div class="sc-quote" dir="auto">{html}{escape(text[end:])}</div>')


def escape_markdown(word: str) -> str:
    """Escape a single word or mark for use in a label.

    Longer text from a user could still form a link or an emoji, so it must never go in a label.
    """
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", word)


def show_after_rerun(text: object, tone: Tone = "success") -> None:
    """Keep a message, to be shown after the coming rerun or change of page."""
    st.session_state.setdefault("waiting_messages", []).append((str(text), tone))


def show_waiting_messages() -> None:
    """Show the messages that `show_after_rerun` kept, once."""
    with st.container():  # always there, so that what follows keeps its place and its state
        for text, tone in st.session_state.pop("waiting_messages", []):
            show_message(text, tone)


@contextmanager
def show_errors() -> Iterator[None]:
    """Show any error from the block that the user can put right as a message. A bug is logged and raised again."""
    try:
        yield
    except Exception as error:
        message = user_message(error)
        if message is None:
            log_error("showing a page", error)
            raise
        show_message(message, "error")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show a progress bar while the block runs, and yield the callback that moves it."""
    bar = st.progress(0.0, "Working")

    def update(done: float, message: str) -> None:
        bar.progress(min(done, 1.0), escape_markdown(message))

    try:
        yield update
    finally:
        bar.empty()
