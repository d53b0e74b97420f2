"""What can go wrong with a language model's server, in plain words."""

import re
from typing import TYPE_CHECKING

from coding.domain.errors import UnavailableError
from coding.runtime.environment import KEY_VARIABLE

if TYPE_CHECKING:
    from openai import APIError

_MAX_QUOTED_CHARACTERS = 200  # of a server's own message
_TOO_LONG = re.compile(r"exceed_context_size|context[ _](size|length|window)|maximum context", re.IGNORECASE)


class RequestFailedError(UnavailableError):
    """One request got no valid reply. The next may."""


class ServerTroubleError(RequestFailedError):
    """The server is loading, overloaded or broken."""


class RequestRefusedError(RequestFailedError):
    """The server does not take a request of this form."""


class PromptTooLongError(RequestFailedError):
    """The prompt does not fit the model's context."""

    def __init__(self) -> None:
        super().__init__(
            "The model's context is too short for the codebook and the response. Start the server with a longer one, "
            "such as 8192 for each request: that is Context length in Ollama and LM Studio, and -c in llama-server."
        )


class UnknownRouteError(UnavailableError):
    """The server has no such address or model."""


def explain(error: "APIError", url: str, key: str) -> UnavailableError:
    """Return the error to raise in place of one of the client library's. It never holds the key."""
    import openai

    if isinstance(error, openai.APITimeoutError):
        return ServerTroubleError(f"{url} did not answer in time. Choose a smaller model, or ask fewer at once.")
    if not isinstance(error, openai.APIStatusError):
        if type(error.__cause__).__name__ != "ConnectError":
            return ServerTroubleError(f"{url} broke off the connection. Look at its log.")
        if "SSL" in str(error.__cause__):
            return UnavailableError(f"{url} has no valid certificate. Ask whoever runs it, or check http and https.")
        return UnavailableError(f"Nothing is listening at {url}. Start the server, and check its address and port.")
    status = error.status_code
    body = error.response.text.replace(key, "[key]") if key else error.response.text
    said = " ".join(body.split())[:_MAX_QUOTED_CHARACTERS]
    if status in (401, 403):
        problem = "did not accept the key" if key else "wants a key"
        return UnavailableError(f"{url} {problem}. Type the right one in the app, or set {KEY_VARIABLE} to it.")
    if 300 <= status < 400:
        return UnavailableError(f"{url} points to another address, which is never followed. Give that address itself.")
    if status in (404, 405, 501):
        return UnknownRouteError(f"{url} does not know that address or model. Check both. It said: {said}")
    if status == 429:
        return ServerTroubleError(f"{url} takes no more requests for now. Wait, or ask fewer at once.")
    if status == 503:
        return ServerTroubleError(f"The model at {url} is still loading, or busy. Try again in a minute.")
    if _TOO_LONG.search(body):
        return PromptTooLongError()
    if status >= 500:
        return ServerTroubleError(f"{url} failed with the error {status}. Look at its log. It said: {said}")
    return RequestRefusedError(f"{url} refused the request. Try another model. It said: {said}")
