"""The login page, which is served without Streamlit."""

import zlib
from html import escape
from http import HTTPStatus
from string import Template
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from coding.domain.errors import SurveyCoderError
from coding.runtime.environment import projects_folder
from coding.runtime.paths import ASSETS
from coding.workflows.projects.accounts import LOGIN_SECONDS, LoginLimiter, TooManyAttemptsError, log_out

COOKIE = f"survey_coder_{zlib.crc32(bytes(projects_folder())):08x}"
"""The name of the login cookie. Each server has its own, since browsers do not tell cookies apart by port."""
_MAX_FORM_BYTES = 8192  # anybody can post to the login page, so no more than this is read


async def handle_request(request: Request, login_limiter: LoginLimiter) -> Response:
    """Answer a request for `/login` or `/logout`."""
    if request.url.path == "/logout":
        return await _log_out(request)
    if request.method == "POST":
        return await _log_in(request, login_limiter)
    return _render_page()


async def _log_out(request: Request) -> Response:
    await run_in_threadpool(log_out, request.cookies.get(COOKIE, ""))
    response = RedirectResponse("/login", HTTPStatus.SEE_OTHER)
    response.delete_cookie(COOKIE)
    return response


async def _log_in(request: Request, login_limiter: LoginLimiter) -> Response:
    form = await _read_form(request)
    if form is None:
        return _render_page("That is too long for a name and a password.", status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    name = form.get("name", "")
    address = request.client.host if request.client else ""
    try:
        token = await run_in_threadpool(login_limiter.log_in, name, form.get("password", ""), address)
    except TooManyAttemptsError as error:
        return _render_page(str(error), name, HTTPStatus.TOO_MANY_REQUESTS)
    except SurveyCoderError as error:
        return _render_page(str(error), name, HTTPStatus.UNAUTHORIZED)
    response = RedirectResponse("/", HTTPStatus.SEE_OTHER)
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    response.set_cookie(COOKIE, token, max_age=LOGIN_SECONDS, secure=secure, httponly=True, samesite="strict")
    return response


async def _read_form(request: Request) -> dict[str, str] | None:
    """Return the fields of a posted form, or None if the form is too long."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            return None
    return dict(parse_qsl(body.decode(errors="replace")))


def _render_page(problem: str = "", name: str = "", status: HTTPStatus = HTTPStatus.OK) -> Response:
    template = Template((ASSETS / "login.html").read_text(encoding="utf-8"))
    page = template.substitute(problem=escape(problem), name=escape(name))
    return HTMLResponse(page, status, headers={"Cache-Control": "no-store"})
