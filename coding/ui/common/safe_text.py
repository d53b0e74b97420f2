"""Showing users' text as text. Nearly every Streamlit label reads Markdown, and would fetch an image named in it."""

import math
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from typing import Literal

import streamlit as st

from coding.domain.errors import user_message
from coding.domain.progress import Progress
from coding.domain.tokens import split_words
from coding.runtime.error_log import log_error

Tone = Literal["info", "success", "warning", "error"]

_MIN_MESSAGE_SECONDS = 1  # a rerun that comes sooner than this was not asked for by somebody who has read the message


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


@dataclass
class _WaitingMessage:
    tone: Tone
    first_shown: float = math.inf


def show_after_rerun(text: object, tone: Tone = "success", place: str = "") -> None:
    """Keep a message, to be shown after the coming rerun or change of page: at the top, or at a named place."""
    st.session_state.setdefault("waiting_messages", {})[place, str(text)] = _WaitingMessage(tone)


def forget_messages() -> None:
    """Drop the messages that are waiting or still on show, since a new action is about to outdate them."""
    st.session_state.waiting_messages = {}


def show_waiting_messages(place: str = "") -> None:
    """Show the messages that `show_after_rerun` kept for a place. They go at the first rerun after a moment."""
    waiting = st.session_state.get("waiting_messages", {})
    now = time.monotonic()
    for (own_place, text), message in list(waiting.items()):
        if now > message.first_shown + _MIN_MESSAGE_SECONDS:
            waiting.pop((own_place, text), None)
        elif own_place == place:
            message.first_shown = min(message.first_shown, now)
            show_message(text, message.tone)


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
