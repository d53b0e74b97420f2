"""A direct line from a component in the browser to a function of its page, for answers that cannot wait for a rerun.

A page that the user may see offers a function, and passes the secret address on to its component. The request still
goes through the checks of `middleware`. Nothing that changes a project may be offered here.
"""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from coding.domain.errors import user_message
from coding.runtime.error_log import log_error

Answerer = Callable[[Any], Any]
"""Takes a request's JSON, and returns that of the answer. It runs outside Streamlit, so it cannot use the session."""

PREFIX = "/live/"
_MAX_OFFERS = 200  # about one for each open tab; the oldest lapses, until its page is drawn again
_MAX_REQUEST_BYTES = 2_000_000
_offers: OrderedDict[str, Answerer] = OrderedDict()
_lock = threading.Lock()


def offer(answerer: Answerer) -> str:
    """Offer a function in place of this tab's last, and return its address relative to the page."""
    token: str = st.session_state.setdefault("live token", secrets.token_urlsafe())
    with _lock:
        _offers[token] = answerer
        _offers.move_to_end(token)
        if len(_offers) > _MAX_OFFERS:
            _offers.popitem(last=False)
    return f".{PREFIX}{token}"


async def _answer(request: Request) -> Response:
    answerer = _offers.get(request.path_params["token"])
    if answerer is None:
        return JSONResponse({"error": "This page has lapsed. Reload it."}, HTTPStatus.NOT_FOUND)
    if int(request.headers.get("content-length", _MAX_REQUEST_BYTES)) >= _MAX_REQUEST_BYTES:
        return JSONResponse({"error": "This text is too long. Shorten it."}, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    try:
        return JSONResponse(await run_in_threadpool(answerer, await request.json()))
    except Exception as error:
        message = user_message(error)
        if message is None:
            log_error("answering a component", error)
        return JSONResponse({"error": message or "That failed unexpectedly. Reload the page."})


ROUTE = Route(f"{PREFIX}{{token}}", _answer, methods=["POST"])
