"""The review card. The browser is sent the next responses ahead of time, so that it never waits for the server."""

from typing import Any

import streamlit as st

from coding.ui.common import session
from coding.ui.common.queue_choice import QUEUES, changed_queue
from coding.ui.common.safe_text import errors_shown
from coding.ui.review import outbox
from coding.ui.review.payload import Cards
from coding.workflows.training.background import keep_fresh


@st.fragment
def review_card() -> None:
    with errors_shown():
        key = outbox.component_key("card", session.workspace())
        answer = outbox.receive(session.workspace().database, key)
        space, message = session.workspace(), outbox.message(key)  # a decision may have added a code
        if (wanted := message.get("whatIf")) and not answer["error"]:
            session.go("what_if", wanted)
        queue = changed_queue(space, message.get("queue"))
        component = st.components.v2.component(
            "review_card",
            html=outbox.asset("card.html"),
            css=outbox.asset("card.css"),
            js=outbox.asset("outbox.js", "deck.js", "elements.js", "finder.js", "card.js"),
        )
        data: dict[str, Any] = {"training": keep_fresh(space.database, space.group), "orders": QUEUES}
        data["answered"] = message.get("queue")
        component(key=key, data=answer | data | Cards(space, queue).for_browser(), on_message_change=lambda: None)
