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
    role = "alert" if tone == "error" else "status"
    st.html(f'<div class="sc-notice sc-{tone}" role="{role}">{escape(str(text))}</div>')


def show_heading(text: str) -> None:
    st.html(f'<div class="sc-heading" role="heading" aria-level="2" dir="auto">{escape(text)}</div>')


def show_muted(text: str) -> None:
    if text:
        st.html(f'<div class="sc-muted" dir="auto">{escape(text)}</div>')


def show_quote(text: str, marked: Collection[int] = (), tag: Literal["del", "ins"] = "ins") -> None:
    """A response, with the words at some positions struck out or underlined."""
    html, end = "", 0
    for position, word in enumerate(split_words(text)):
        if position in marked:
            html += f"{escape(text[end : word.start])}<{tag}>{escape(word.text)}</{tag}>"
            end = word.end
    st.html(f'<div class="sc-quote" dir="auto">{html}{escape(text[end:])}</div>')


def escape_markdown(word: str) -> str:
    """A single word or mark as a label. Longer text can still form a link or an emoji, so it never goes in one."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", word)


def show_after_rerun(text: object, tone: Tone = "success") -> None:
    """After the coming rerun or change of page."""
    st.session_state.setdefault("to_say", []).append((str(text), tone))


def show_waiting_messages() -> None:
    with st.container():  # always there, so that what follows keeps its place and its state
        for text, tone in st.session_state.pop("to_say", []):
            show_message(text, tone)


@contextmanager
def show_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if (message := user_message(error)) is None:
            log_error("showing a page", error)
            raise
        show_message(message, "error")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    bar = st.progress(0.0, "Working")

    def show(done: float, message: str) -> None:
        bar.progress(min(done, 1.0), escape_markdown(message))

    try:
        yield show
    finally:
        bar.empty()
