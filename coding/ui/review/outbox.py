"""The server's side of the review card's outbox (`assets/review/outbox.js`)."""

from functools import cache
from itertools import groupby
from typing import Any

import streamlit as st

from coding.domain.decisions import Action, Decision
from coding.domain.errors import RejectedDecisionError, SurveyCoderError
from coding.models.base.cache import fingerprint
from coding.runtime.paths import ASSETS
from coding.store import groups
from coding.store.database import Database
from coding.ui.auth import roles
from coding.ui.common.safe_text import show_message
from coding.ui.common.session import Workspace, current_coder
from coding.workflows.review.blind_view import record_shown
from coding.workflows.review.recording import DecisionRequest, record_decisions


@cache
def asset(*names: str) -> str:
    return "\n".join((ASSETS / "review" / name).read_text(encoding="utf-8") for name in names)


def message(key: str) -> dict[str, Any]:
    """The latest from the component with that key."""
    return dict(st.session_state.get(key, {}).get("message") or {})


def receive(database: Database, key: str) -> dict[str, Any]:
    """Commit the decisions in a component's message, and return the answer for it."""
    with database.read() as db:
        # Each account has its own outbox, or on a shared computer one would deliver another's decisions.
        project, by_id = (
            f"{db.fact('uid')}/{fingerprint([roles.account_name()])}",
            {group.id: group for group in groups.all_groups(db)},
        )
    saved: list[str] = []
    notices: list[str] = []
    error = ""
    try:
        for group_id, sent in groupby(message(key).get("decisions", []), lambda fields: fields["group"]):
            made = list(map(_made, sent))
            try:
                notices += record_decisions(database, by_id[group_id], made)
            except (RejectedDecisionError, KeyError):  # one that can never be stored must not hold up the others
                for one in made:
                    try:
                        notices += record_decisions(database, by_id[group_id], [one])
                    except RejectedDecisionError as refusal:
                        notices.append(str(refusal))
                    except KeyError:
                        notices.append("A decision was dropped: its group is no longer in this project.")
            saved += [one.decision.request for one in made]
        for who, keys in message(key).get("seen", {}).items():
            record_shown(database, roles.account_name() or who, keys)
    except SurveyCoderError as failure:
        error = str(failure)
    return {"project": project, "saved": saved, "notices": notices, "error": error}


def _made(fields: dict[str, Any]) -> DecisionRequest:
    suggestion = fields.get("suggestion")
    decision = Decision(
        response=fields["response"],
        action=Action(fields["action"]),
        codes=frozenset(fields.get("codes", ())),
        judged=frozenset(fields.get("judged", ())),
        coder=roles.account_name() or fields["coder"],
        unsure=bool(fields.get("unsure")),
        reason=fields.get("reason", "").strip(),
        suggestion=None if suggestion is None else frozenset(suggestion),
        model=fields.get("model"),
        request=fields["request"],
        after=fields["after"],
        undoes=fields.get("undoes", ""),
    )
    return DecisionRequest(
        decision,
        bool(fields.get("propagate")),
        tuple(fields.get("newCodes", ()) if roles.is_lead() else ()),
        bool(fields.get("asked")),
        bool(fields.get("blind")),
    )


def component_key(name: str, space: Workspace) -> str:
    """Its own for each group and coder. Hashed, since a key may hold no double underscore and their names might."""
    return f"{name}-{fingerprint([space.scope, current_coder()])}"


def outbox_sender(space: Workspace) -> None:
    """Unseen. Fetches decisions that were still on their way when the coder left the review page."""
    key = component_key("outbox", space)
    answer = receive(space.database, key)
    component = st.components.v2.component("outbox_sender", js=asset("outbox.js", "outbox_sender.js"))
    with st.container(key="outbox_sender"):
        component(key=key, data=answer, on_message_change=lambda: None)
    for notice in filter(None, [*answer["notices"], answer["error"]]):
        show_message(notice, "warning")
