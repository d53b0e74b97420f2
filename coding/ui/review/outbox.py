"""The server's side of the review card's outbox (`assets/review/outbox.js`), which delivers a coder's decisions."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import streamlit as st

from coding.domain.decisions import Action, Decision
from coding.domain.errors import RejectedDecisionError, SurveyCoderError
from coding.domain.groups import Group
from coding.models.base.cache import fingerprint
from coding.store.database import Database
from coding.ui.auth import roles
from coding.ui.common.components import component_key, read_assets
from coding.ui.common.safe_text import show_message
from coding.ui.common.session import Workspace
from coding.workflows.projects.question_groups import list_groups
from coding.workflows.review.blind_view import record_shown
from coding.workflows.review.recording import DecisionRequest, read_project_uid, record_decisions


def latest_message(key: str) -> dict[str, Any]:
    """Return the latest message from the component with this key, or an empty one."""
    return dict(st.session_state.get(key, {}).get("message") or {})


def receive_decisions(database: Database, key: str) -> dict[str, Any]:
    """Commit the decisions in a component's latest message, and return the receipt to send back to it.

    The receipt lists as `saved` every request that the browser can stop sending, including those that were refused.
    """
    # Each account has its own outbox, or on a shared computer one would deliver another's decisions.
    outbox_name = f"{read_project_uid(database)}/{fingerprint([roles.account_name()])}"
    group_by_id = {group.id: group for group in list_groups(database)}
    message = latest_message(key)
    saved: list[str] = []
    notices: list[str] = []
    error = ""
    try:
        for group_id, sent in groupby(message.get("decisions", []), lambda fields: fields["group"]):
            requests = [_parse_request(fields) for fields in sent]
            notices.extend(_record_group(database, group_by_id, group_id, requests))
            saved += [request.decision.request for request in requests]
        for coder, keys in message.get("seen", {}).items():
            record_shown(database, roles.account_name() or coder, keys)
    except SurveyCoderError as failure:
        error = str(failure)
    return {"project": outbox_name, "saved": saved, "notices": notices, "error": error}


def _record_group(
    database: Database, group_by_id: Mapping[int, Group], group_id: int, requests: Sequence[DecisionRequest]
) -> Iterator[str]:
    """Record one group's decisions, and yield the notices for their coder.

    A decision that can never be stored must not hold up the others, so after a refusal they are tried one by one.
    """
    if group_id not in group_by_id:
        yield from ("A decision was dropped: its group is no longer in this project." for _ in requests)
        return
    try:
        yield from map(str, record_decisions(database, group_by_id[group_id], requests))
    except RejectedDecisionError:
        for request in requests:
            try:
                yield from map(str, record_decisions(database, group_by_id[group_id], [request]))
            except RejectedDecisionError as refusal:
                yield str(refusal)


def _parse_request(fields: dict[str, Any]) -> DecisionRequest:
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
        propagate=bool(fields.get("propagate")),
        new_codes=tuple(fields.get("newCodes", ())) if roles.is_lead() else (),
        one_question=bool(fields.get("asked")),
        blind=bool(fields.get("blind")),
    )


def mount_outbox_sender(workspace: Workspace) -> None:
    """Add a hidden component that delivers the decisions that were still unsaved when the coder left Review."""
    key = component_key("outbox", workspace)
    receipt = receive_decisions(workspace.database, key)
    component = st.components.v2.component(
        "outbox_sender", js=read_assets("review/outbox.js", "review/outbox_sender.js")
    )
    with st.container(key="outbox_sender"):
        component(key=key, data=receipt, on_message_change=lambda: None)
    for notice in filter(None, [*receipt["notices"], receipt["error"]]):
        show_message(notice, "warning")
