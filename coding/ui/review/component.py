"""The review card. The browser is sent the next responses ahead of time, so that it never waits for the server."""

from typing import Any

import streamlit as st

from coding.ui.common import session
from coding.ui.common.components import component_key, load_component
from coding.ui.common.queue_choice import QUEUE_LABELS, apply_queue_change
from coding.ui.common.safe_text import show_errors
from coding.ui.common.session import Workspace
from coding.ui.quotations.panels import open_annotation_dialog
from coding.ui.review import outbox
from coding.ui.review.payload import CardPayload
from coding.workflows.review.code_keys import choose_code_key
from coding.workflows.training.background import retrain_if_due


@st.fragment
def review_card() -> None:
    """Act on the card's latest message, then show the card with the next responses of the coder's queue."""
    with show_errors():
        workspace = session.require_workspace()
        key = component_key("card", workspace)
        receipt = outbox.receive_decisions(workspace.database, key)
        workspace = session.require_workspace()  # read again, because a decision may have added a code
        message = outbox.latest_message(key)
        if message.get("whatIf") and not receipt["error"]:
            session.go_to_page("what_if", message["whatIf"])
        annotation = message.get("annotate")
        queue = apply_queue_change(workspace, message.get("queue"))
        if chosen_key := message.get("codeKey"):
            _choose_key_once(workspace, chosen_key)
        component = load_component("review/card", "review/outbox.js", "review/deck.js", "review/finder.js")
        data = {
            **receipt,
            "training": retrain_if_due(workspace.database, workspace.group),
            "orders": QUEUE_LABELS,
            "answered": message.get("queue"),
            "keyChosen": chosen_key and chosen_key["ticket"],
            "annotating": annotation and annotation["ticket"],
            **CardPayload(workspace, queue).for_browser(),
        }
        component(key=key, data=data, on_message_change=lambda: None)
        if annotation and st.session_state.get("annotation_ticket") != annotation["ticket"]:
            st.session_state.annotation_ticket = annotation["ticket"]
            if entry := workspace.entry(annotation["key"]):
                open_annotation_dialog(workspace, entry, annotation["passage"], annotation["codes"])


def _choose_key_once(workspace: Workspace, wish: dict[str, Any]) -> None:
    """Store the keys that the coder has chosen on the card. The card repeats its message until it is answered."""
    if st.session_state.get("key_ticket") != wish["ticket"]:
        for code, key in wish["choices"]:
            choose_code_key(workspace.database, workspace.group, session.current_coder(), code, key)
        st.session_state.key_ticket = wish["ticket"]
