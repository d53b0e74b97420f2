"""The checks on every request's host, origin and login, and the security headers on every response."""

import base64
import hashlib
import ipaddress
import os
import re
import socket
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from coding.runtime.environment import NAMES_VARIABLE, SERVER_VARIABLE, is_loopback, on_server
from coding.ui.auth import live, login
from coding.workflows.projects.accounts import Accounts, LoginLimiter, account_of

_WEBSOCKET_POLICY_VIOLATION = 1008


class SecurityMiddleware:
    """ASGI middleware that checks each request before the app sees it, and adds security headers to each response."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._login_limiter = LoginLimiter()
        self._headers = _build_security_headers()
        if Accounts().all():  # it stays a server for as long as it runs, even if the last account is removed
            os.environ[SERVER_VARIABLE] = "1"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on to the app, or answer it in the app's place."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        response = await self._intercept(scope, receive) if scope["type"] in ("http", "websocket") else None
        if response is None:
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": _WEBSOCKET_POLICY_VIOLATION})
        else:
            await response(scope, receive, send_with_headers)

    async def _intercept(self, scope: Scope, receive: Receive) -> Response | None:
        """Return the response to send in the app's place, or None to let the request through."""
        request = HTTPConnection(scope)
        refusal = _reason_to_refuse(request)
        if refusal:
            return PlainTextResponse(refusal, HTTPStatus.FORBIDDEN)
        if not on_server():
            return None
        path = scope["path"]
        method = scope.get("method")  # None for a websocket
        if method and path in ("/login", "/logout"):
            return await login.handle_request(Request(scope, receive), self._login_limiter)
        account = await run_in_threadpool(account_of, request.cookies.get(login.COOKIE, ""))
        if account is None:
            opens_a_page = method == "GET" and re.fullmatch(r"/\w*", path)
            if opens_a_page:
                return RedirectResponse("/login", HTTPStatus.SEE_OTHER)
            return PlainTextResponse("Log in first.", HTTPStatus.UNAUTHORIZED)
        is_upload = method not in (None, "GET", "HEAD") and not path.startswith(live.PREFIX)
        is_download = path.startswith("/media/")
        if not account.lead and (is_upload or is_download):
            return PlainTextResponse("Only a lead uploads and downloads.", HTTPStatus.FORBIDDEN)
        return None


def _reason_to_refuse(request: HTTPConnection) -> str:
    """Return why a request is refused for where it comes from, or an empty string if it is not.

    Another site's page can reach this server in two ways: under that site's host name, or with that site's origin.
    """
    if not on_server() and request.client and not is_loopback(request.client.host):
        return "This app has no accounts, so it serves its own computer only."
    host = request.headers.get("host", "")
    if not _is_allowed_host(host):
        return "This app does not answer to that name. Whoever runs it can add the name with --public-name."
    # This is not left to Streamlit, which would look up this computer's public address to judge a foreign origin.
    origin = request.headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}"):
        return "This app answers its own pages only."
    return ""


def _is_allowed_host(host: str) -> bool:
    """Return whether a `Host` header names this computer or, on a server, one of the server's names."""
    if "@" in host:
        return False
    name = ""
    with suppress(ValueError):
        name = (urlsplit(f"//{host}").hostname or "").rstrip(".")
    return is_loopback(name) or (on_server() and _is_server_name(name))


def _is_server_name(name: str) -> bool:
    with suppress(ValueError):
        ipaddress.ip_address(name)
        return True  # unlike a name, a numeric address cannot be made to point somewhere else
    return name in (socket.gethostname().lower(), *os.environ.get(NAMES_VARIABLE, "").lower().split())


def _build_security_headers() -> dict[str, str]:
    policy = {
        "default-src": "'self'",
        "script-src": " ".join(["'self' blob:", *_hash_inline_scripts()]),  # components are loaded from blobs
        "style-src": "'self' 'unsafe-inline'",
        "img-src": "'self' data: blob:",
        "font-src": "'self' data:",
        "object-src": "'none'",
        "base-uri": "'none'",
        "form-action": "'self'",
        "frame-ancestors": "'none'",
    }
    return {
        "Content-Security-Policy": "; ".join(f"{directive} {sources}" for directive, sources in policy.items()),
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "X-DNS-Prefetch-Control": "off",
    }


def _hash_inline_scripts() -> list[str]:
    """Return the policy's sources that allow the inline scripts of Streamlit's own page, and no other inline script."""
    page = files("streamlit").joinpath("static", "index.html").read_bytes().replace(b"\r\n", b"\n")
    digests = [hashlib.sha256(script).digest() for script in re.findall(rb"(?s)<script>(.*?)</script>", page)]
    return [f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests]
