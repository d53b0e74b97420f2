"""An OpenAI-compatible server: reaching it, listing its models, and telling where a text that is sent to it ends up."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from coding.domain.errors import InvalidInputError, UnavailableError
from coding.language_model.errors import RequestRefusedError, UnknownRouteError, explain
from coding.runtime.environment import KEY_VARIABLE, is_loopback

if TYPE_CHECKING:
    from openai import OpenAI

USUAL_ADDRESSES: Mapping[str, str] = {
    "http://127.0.0.1:11434/v1": "Ollama",
    "http://127.0.0.1:1234/v1": "LM Studio",
    "http://127.0.0.1:8080/v1": "llama-server",
    "http://127.0.0.1:9931/v1": "llama-server",
}
"""Where the common servers listen on this computer, unless they are told otherwise."""
NONE_FOUND = "No server with a model was found on this computer. Start Ollama, LM Studio's server or llama-server."
TIMEOUT_SECONDS = 300.0  # a laptop may need minutes to load a model and read the codebook for the first time
_RETRIES = 3  # of a timeout, a 429 or a 5xx, with the client library's pauses and the server's Retry-After
_SEARCH_SECONDS = 2
_CLOUD_TAG = re.compile(r"[:-]cloud$", re.IGNORECASE)


class FoundServer(NamedTuple):
    """A server that answers on this computer."""

    program: str
    """The program that usually listens at this address."""
    url: str
    """Its address."""
    models: list[str]
    """The names of its models."""


class Server:
    """A connection. Without a `key`, it uses the one in the environment, if any."""

    def __init__(
        self, url: str, key: str | None = None, *, timeout: float = TIMEOUT_SECONDS, retries: int = _RETRIES
    ) -> None:
        self.url = _check_url(url)
        self.key = (os.environ.get(KEY_VARIABLE, "") if key is None else key).strip()
        if not re.fullmatch(r"[ -~]*", self.key):
            raise InvalidInputError("The key has a character that no key can have. Copy it again.")
        self._timeout = timeout
        self._retries = retries

    @property
    def other_computer(self) -> str:
        """The server's host, unless that is this computer. Nothing is sent to find it out."""
        address = urlsplit(self.url)
        return "" if is_loopback(address.hostname or "") else address.netloc.lower()

    @cached_property
    def _client(self) -> "OpenAI":
        import openai

        # A proxy or a redirect would take the texts to a computer that nobody has agreed to.
        transport = openai.DefaultHttpxClient(trust_env=bool(self.other_computer), follow_redirects=False)
        return openai.OpenAI(
            base_url=self.url,
            api_key=self.key or "none",
            timeout=self._timeout,
            max_retries=self._retries,
            http_client=transport,
        )

    def request(self, path: str, body: Mapping[str, object] | None = None) -> dict[str, Any]:
        """Get a path, or post a body to it. Return the JSON object that comes back, or an empty one."""
        import openai

        try:
            if body is None:
                answer = self._client.get(path, cast_to=object)
            else:
                answer = self._client.post(path, cast_to=object, body=body)
        except openai.APIError as error:
            raise explain(error, self.url, self.key) from None
        except ValueError:  # it claimed to be JSON, and is not
            return {}
        return answer if isinstance(answer, dict) else {}

    def _records(self, path: str, field: str) -> list[dict[str, Any]] | None:
        """Return the list of records that a path answers with, or None if the server has nothing of the kind there."""
        with suppress(UnknownRouteError, RequestRefusedError):
            records = self.request(path).get(field)
            if isinstance(records, list):
                return [record for record in records if isinstance(record, dict)]
        return None

    def models(self) -> list[str]:
        """Return the names of the server's models."""
        records = self._records("/models", "data")
        if records is not None:
            return [str(record.get("id")) for record in records]
        if self._records("/v1/models", "data") is not None:
            raise UnavailableError(f"The address lacks /v1 at its end. Use {self.url}/v1.")
        raise UnavailableError(
            f"Something answers at {self.url}, but it lists no language models. Check the port, that the address ends "
            "in /v1, and that the server has a model."
        )

    def _ollama_record(self, route: str, model: str) -> dict[str, Any]:
        """Return what one of Ollama's own routes says of a model. Any other server gives an empty record."""
        records = self._records(f"{self.url.removesuffix('/v1')}/api/{route}", "models") or []
        names = (model.casefold(), f"{model.casefold()}:latest")
        return next((record for record in records if str(record.get("name")).casefold() in names), {})

    def forwards_to(self, model: str) -> str:
        """Return the host to which the server passes on the requests for a model, or an empty string."""
        remote = str(self._ollama_record("tags", model).get("remote_host") or "")
        if remote:
            return urlsplit(remote).hostname or remote
        return "ollama.com" if _CLOUD_TAG.search(model) else ""

    def silent_context(self, model: str) -> int | None:
        """Return the context of a model that Ollama has loaded, beyond which it cuts prompts without saying so."""
        length = self._ollama_record("ps", model).get("context_length")
        return length if isinstance(length, int) else None


def _check_url(url: str) -> str:
    url = url.strip().rstrip("/")
    url = url if "://" in url else f"http://{url}"
    with suppress(ValueError):
        address = urlsplit(url)
        if "@" in url or address.query or address.fragment:
            raise InvalidInputError(f"An address is stored, so it must hold no key. Set {KEY_VARIABLE} to the key.")
        is_plain = not re.search(r"[\s\\]", url) and url.isprintable()
        if is_plain and address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return url
    raise InvalidInputError("That is no server's address. Give one like http://localhost:11434/v1.")


def find_servers() -> list[FoundServer]:
    """Ask the usual addresses on this computer for their models. No key and no text is sent."""
    found = []
    for url, program in USUAL_ADDRESSES.items():
        with suppress(UnavailableError):
            found.append(FoundServer(program, url, Server(url, "", timeout=_SEARCH_SECONDS, retries=0).models()))
    return found
