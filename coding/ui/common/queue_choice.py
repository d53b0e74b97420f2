"""The choice of a queue, which the card's own controls make."""

from typing import Any

import streamlit as st

from coding.ui.common import session
from coding.ui.common.safe_text import progress_bar, show_errors
from coding.ui.common.session import Workspace
from coding.workflows.review.queues import Order, Queue
from coding.workflows.review.second_look import find_doubts

QUEUES = [
    (Order.TEACH, "What teaches the model most"),
    (Order.REPEATED, "Most repeated answers first"),
    (Order.BLIND, "Blind: assigned to me, and the audit"),
    (Order.DISPUTES, "Settle disagreements"),
    (Order.SEEN, "Seen by me, but not decided"),
    (Order.LEAST_SURE, "Least sure first"),
    (Order.MOST_SURE, "Most sure first"),
    (Order.RANDOM, "Random order"),
    (Order.FILE, "File order"),
    (Order.ONE_CODE, "One code at a time"),
    (Order.NEW_CODE, "Ask coded responses about a new code"),
    (Order.SECOND_LOOK, "Second look at doubtful decisions"),
]


def apply_queue_change(space: Workspace, wish: dict[str, Any] | None) -> Queue:
    """The coder's queue, after any wish from the card that has not been granted yet."""
    with st.container():  # always there, so that the card keeps its place and its state
        if wish and st.session_state.get("granted") != wish:
            st.session_state.granted = wish
            with show_errors():
                choose_queue(space, Queue(Order.named(wish["order"]), wish["code"], wish["propagate"]))
    with space.database.read() as db:
        return Queue.remembered(db, space.group, session.current_coder())


def choose_queue(space: Workspace, queue: Queue) -> None:
    with space.database.read() as db:
        before = Queue.remembered(db, space.group, session.current_coder())
    if queue.order is Order.SECOND_LOOK and before.order is not Order.SECOND_LOOK:
        with progress_bar() as progress:
            find_doubts(space.database, space.group, progress)
    with space.database.write() as db:
        queue.remember(db, space.group, session.current_coder())
