"""What stands before every request: the host and origin checks, the login, and the content security policy."""

import base64
import hashlib
import ipaddress
import os
import re
import socket
from contextlib import suppress
from importlib.resources import files
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from coding.runtime.environment import NAMES_VARIABLE, SERVER_VARIABLE, is_loopback, on_server
from coding.ui.auth import login
from coding.workflows.projects.accounts import Accounts, LoginLimiter, account_of


class SecurityMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._login_limiter, self._headers = app, LoginLimiter(), _headers()
        if Accounts().all():  # for as long as it runs, even if the last account is removed
            os.environ[SERVER_VARIABLE] = "1"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        answer = await self._answer(scope, receive) if scope["type"] in ("http", "websocket") else None
        if answer is None:
            await self._app(scope, receive, with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await answer(scope, receive, with_headers)

    async def _answer(self, scope: Scope, receive: Receive) -> Response | None:
        """None lets the request through."""
        request = HTTPConnection(scope)
        if refusal := _from_elsewhere(request):
            return PlainTextResponse(refusal, 403)
        if not on_server():
            return None
        path, method = scope["path"], scope.get("method")
        if method and path in ("/login", "/logout"):
            return await login.answer(Request(scope, receive), self._login_limiter)
        account = await run_in_threadpool(account_of, request.cookies.get(login.COOKIE, ""))
        if account is None:
            opens_a_page = method == "GET" and re.fullmatch(r"/\w*", path)
            return RedirectResponse("/login", 303) if opens_a_page else PlainTextResponse("Log in first.", 401)
        if not account.lead and (method not in (None, "GET", "HEAD") or path.startswith("/media/")):
            return PlainTextResponse("Only a lead uploads and downloads.", 403)
        return None


def _from_elsewhere(request: HTTPConnection) -> str:
    """Another site's page can reach this server under that site's name, or with its origin."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    name = ""
    with suppress(ValueError):
        name = (urlsplit(f"//{host}").hostname or "").rstrip(".")
    if not on_server() and request.client and not is_loopback(request.client.host):
        return "This app has no accounts, so it serves its own computer only."
    if "@" in host or not (is_loopback(name) or (on_server() and _is_ours(name))):
        return "This app does not answer to that name. Whoever runs it can add the name with --public-name."
    # Streamlit would look up this computer's public address in order to judge a foreign origin.
    if origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}"):
        return "This app answers its own pages only."
    return ""


def _is_ours(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))  # a number cannot be made to point somewhere else
    return name in (socket.gethostname().lower(), *os.environ.get(NAMES_VARIABLE, "").lower().split())


def _headers() -> dict[str, str]:
    page = files("streamlit").joinpath("static", "index.html").read_bytes().replace(b"\r\n", b"\n")
    inline = (hashlib.sha256(script).digest() for script in re.findall(rb"(?s)<script>(.*?)</script>", page))
    policy = {
        "default-src": "'self'",
        # Components are loaded from blobs.
        "script-src": " ".join(["'self' blob:", *(f"'sha256-{base64.b64encode(each).decode()}'" for each in inline)]),
        "style-src": "'self' 'unsafe-inline'",
        "img-src": "'self' data: blob:",
        "font-src": "'self' data:",
        "object-src": "'none'",
        "base-uri": "'none'",
        "form-action": "'self'",
        "frame-ancestors": "'none'",
    }
    return {
        "Content-Security-Policy": "; ".join(f"{what} {sources}" for what, sources in policy.items()),
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "X-DNS-Prefetch-Control": "off",
    }
