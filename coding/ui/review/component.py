"""The review card. The browser is sent the next responses ahead of time, so that it never waits for the server."""

from typing import Any

import streamlit as st

from coding.ui.common import session
from coding.ui.common.queue_choice import QUEUES, apply_queue_change
from coding.ui.common.safe_text import show_errors
from coding.ui.review import outbox
from coding.ui.review.payload import CardPayload
from coding.workflows.training.background import retrain_if_due


@st.fragment
def review_card() -> None:
    with show_errors():
        key = outbox.component_key("card", session.require_workspace())
        answer = outbox.receive(session.require_workspace().database, key)
        space, message = session.require_workspace(), outbox.message(key)  # a decision may have added a code
        if (wanted := message.get("whatIf")) and not answer["error"]:
            session.go_to_page("what_if", wanted)
        queue = apply_queue_change(space, message.get("queue"))
        component = st.components.v2.component(
            "review_card",
            html=outbox.asset("card.html"),
            css=outbox.asset("card.css"),
            js=outbox.asset("outbox.js", "deck.js", "elements.js", "finder.js", "card.js"),
        )
        data: dict[str, Any] = {"training": retrain_if_due(space.database, space.group), "orders": QUEUES}
        data["answered"] = message.get("queue")
        component(key=key, data=answer | data | CardPayload(space, queue).for_browser(), on_message_change=lambda: None)
