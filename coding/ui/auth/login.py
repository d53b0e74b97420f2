"""The login page, which is served without Streamlit."""

import zlib
from html import escape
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
"""Its own for each server, since browsers do not tell cookies apart by port."""
_LONGEST_FORM = 8192  # bytes


async def answer(request: Request, login_limiter: LoginLimiter) -> Response:
    if request.url.path == "/logout":
        await run_in_threadpool(log_out, request.cookies.get(COOKIE, ""))
        (response := RedirectResponse("/login", 303)).delete_cookie(COOKIE)
        return response
    if request.method != "POST":
        return _page()
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LONGEST_FORM:
            return _page("That is too long for a name and a password.", status=413)
    form = dict(parse_qsl(body.decode(errors="replace")))
    name, address = form.get("name", ""), request.client.host if request.client else ""
    try:
        token = await run_in_threadpool(login_limiter.log_in, name, form.get("password", ""), address)
    except SurveyCoderError as error:
        return _page(str(error), name, 429 if isinstance(error, TooManyAttemptsError) else 401)
    response = RedirectResponse("/", 303)
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    response.set_cookie(COOKIE, token, LOGIN_SECONDS, secure=secure, httponly=True, samesite="strict")
    return response


def _page(problem: str = "", name: str = "", status: int = 200) -> Response:
    template = Template((ASSETS / "login.html").read_text(encoding="utf-8"))
    page = template.substitute(problem=escape(problem), name=escape(name))
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
