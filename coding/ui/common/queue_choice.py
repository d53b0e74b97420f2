"""Switching the coder's review queue, from the card's own controls or from another page."""

from typing import Any

import streamlit as st

from coding.domain.phrases import format_count
from coding.ui.common import session
from coding.ui.common.safe_text import progress_bar, show_errors, show_message
from coding.ui.common.session import Workspace
from coding.workflows.review.queues import (
    Order,
    Queue,
    count_unjudged_codes,
    prepare_queue,
    remember_queue,
    remembered_queue,
)

QUEUE_LABELS = [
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
_ORDERS_OF_UNCODED = (Order.TEACH, Order.LEAST_SURE, Order.MOST_SURE, Order.RANDOM, Order.FILE)


def apply_queue_change(workspace: Workspace, change: dict[str, Any] | None) -> Queue:
    """Apply any pending queue change from the review card, then return the coder's queue."""
    with st.container():  # always there, so that the card keeps its place and its state
        if change and st.session_state.get("applied_queue_change") != change:
            st.session_state.applied_queue_change = change
            with show_errors():
                queue = Queue(order=Order.named(change["order"]), code=change["code"], propagate=change["propagate"])
                choose_queue(workspace, queue)
    return remembered_queue(workspace.database, workspace.group, session.current_coder())


def choose_queue(workspace: Workspace, queue: Queue) -> None:
    """Make this the current coder's queue. It is prepared only if the coder was on another order."""
    coder = session.current_coder()
    previous = remembered_queue(workspace.database, workspace.group, coder)
    if queue.needs_preparing and queue.order is not previous.order:
        with progress_bar() as progress:
            prepare_queue(workspace.database, workspace.group, queue, progress)
    remember_queue(workspace.database, workspace.group, coder, queue)


def leave_special_queue(workspace: Workspace) -> None:
    """Go back to the default queue, if the coder's present one would not show the responses that are still uncoded."""
    queue = remembered_queue(workspace.database, workspace.group, session.current_coder())
    if queue.order not in _ORDERS_OF_UNCODED:
        choose_queue(workspace, Queue(Order.TEACH, propagate=queue.propagate))


def offer_new_code_queues(workspace: Workspace, most: int = 3) -> None:
    """Name the newest codes that coded responses have not been checked for, each with a button for its queue."""
    unjudged_counts = count_unjudged_codes(workspace.database, workspace.group)
    for code, count in list(unjudged_counts.items())[-most:]:
        with st.container(horizontal=True, vertical_alignment="center"):
            coded = format_count(count, "coded response")
            show_message(f"Nobody has checked {coded} for “{code.name}”, so exports leave that cell empty.")
            if st.button("Check them", key=f"ask {code.id}", help="The likeliest responses come first."):
                choose_queue(workspace, Queue(Order.NEW_CODE, code.id))
                session.go_to_page("review")
