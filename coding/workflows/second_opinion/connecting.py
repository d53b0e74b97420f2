"""Choosing a server and a model, checking them, and making sure that no text leaves the computer without consent."""

import json
from dataclasses import asdict, dataclass
from typing import NamedTuple

from coding.domain.codebook import Code, Codebook
from coding.domain.errors import ConsentError, InvalidInputError, NotReadyError, UnavailableError
from coding.domain.phrases import format_names
from coding.domain.responses import Response
from coding.language_model.chat import Chat
from coding.language_model.errors import UnknownRouteError
from coding.language_model.prompts import CodingPrompts, parse_names
from coding.language_model.server import TIMEOUT_SECONDS, Server
from coding.store import jobs, replies
from coding.store.database import Database
from coding.workflows.jobs import control
from coding.workflows.jobs.task_types import SECOND_OPINION, type_of

MAX_PARALLEL = 64
_CHOICE_FACT = "language model"
_CHECK_CODEBOOK = Codebook(
    (Code("Transport", "Buses, trains and roads", id=1), Code("Housing", "Homes and rents", id=2))
)
_CHECK_TEXT = "We need more buses."


@dataclass(frozen=True)
class Choice:
    """The language model that a project asks, and how. It never holds a key."""

    url: str
    """The server's address, which usually ends in `/v1`."""
    name: str
    """The model's name on that server."""
    mask: bool = False
    """Whether likely e-mail addresses and phone numbers are masked before anything is sent."""
    parallel: int = 1
    """How many requests are under way at once."""
    timeout: float = TIMEOUT_SECONDS
    """The seconds to wait for a reply."""

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InvalidInputError("No language model is named. Choose one of the server's.", argument="name")
        if not 1 <= self.parallel <= MAX_PARALLEL or not self.timeout > 0:
            raise InvalidInputError(f"Ask 1 to {MAX_PARALLEL} at once, and wait for more than 0 seconds.")


class Link(NamedTuple):
    """A model that may be asked."""

    chat: Chat
    choice: Choice
    destination: str
    """The other computers that texts go to, or an empty string if they stay on this one."""


def load_choice(database: Database) -> Choice | None:
    """Return the language model that the project last used, if any."""
    with database.read() as db:
        stored = db.fact(_CHOICE_FACT)
    return Choice(**json.loads(stored)) if stored else None


def require_choice(database: Database) -> Choice:
    """Return the language model that the project last used."""
    choice = load_choice(database)
    if choice is None:
        raise NotReadyError("The project is connected to no language model. Name a server and a model.", argument="url")
    return choice


def give_consent(database: Database, destination: str) -> None:
    """Record that the project's texts may be sent to that computer."""
    with database.write() as db:
        replies.give_consent(db, destination)


def _require_consent(database: Database | None, destination: str, *, consent: bool) -> None:
    """Raise `ConsentError` unless texts may go to `destination`. A consent that is given now is stored."""
    if not destination:
        return
    if database and consent:
        give_consent(database, destination)
    elif database:
        with database.read() as db:
            consent = replies.has_consent(db, destination)
    if not consent:
        raise ConsentError(destination)


def _find_destination(database: Database | None, server: Server, name: str, *, consent: bool) -> str:
    """Return where the texts for a model go. Another computer is not even asked for its models without consent."""
    _require_consent(database, server.other_computer, consent=consent)
    server.models()
    forwarded = server.forwards_to(name)
    _require_consent(database, forwarded, consent=consent)
    return " and ".join(filter(None, [server.other_computer, forwarded]))


def open_chat(database: Database, choice: Choice, key: str | None = None, *, consent: bool = False) -> Link:
    """Reach the model, and remember it for the project. No text is sent yet."""
    server = Server(choice.url, key, timeout=choice.timeout)
    destination = _find_destination(database, server, choice.name, consent=consent)
    with database.write() as db:
        db.set_fact(_CHOICE_FACT, json.dumps(asdict(choice) | {"url": server.url}))
        db.set_fact(f"{_CHOICE_FACT} destination", destination)
    return Link(Chat(server, choice.name), choice, destination)


def last_destination(database: Database) -> str:
    """Return the other computers that the project's language model was last found to be on, if any."""
    with database.read() as db:
        return db.fact(f"{_CHOICE_FACT} destination")


def describe_destination(destination: str) -> str:
    """Return the sentence that says where texts go."""
    return f"Texts are sent to {destination}, off this computer." if destination else "Texts stay on this computer."


def list_server_models(
    database: Database | None, url: str, key: str | None = None, *, consent: bool = False
) -> list[str]:
    """Return the names of the models at an address."""
    server = Server(url, key, retries=0)
    _require_consent(database, server.other_computer, consent=consent)
    return server.models()


def check_model(
    database: Database | None,
    url: str,
    name: str | None = None,
    key: str | None = None,
    codebook: Codebook | None = None,
    *,
    consent: bool = False,
) -> str:
    """Check a server and, if one is named, a model. Return sentences that say what works, or raise what does not.

    The model is asked about a made-up answer, under the codebook if there is one, which shows whether that fits.
    """
    names = list_server_models(database, url, key, consent=consent)
    listed = format_names(names, most=len(names)) or "none"
    if not name:
        return f"The server answers. Its models: {listed}."
    server = Server(url, key, retries=0)
    destination = _find_destination(database, server, name, consent=consent)
    prompts = CodingPrompts(codebook or _CHECK_CODEBOOK, mask=True)
    try:
        Chat(server, name).ask(prompts.about(Response(_CHECK_TEXT)), parse_names)
    except UnknownRouteError:
        if name in names:
            raise
        raise UnavailableError(f"The server has no model “{name}”. Its models: {listed}.") from None
    fits = " The codebook fits its context." if codebook else ""
    return f"“{name}” answers in the right form.{fits} {describe_destination(destination)}"


def disconnect(database: Database) -> str:
    """Stop every run, forget the server, and withdraw every consent. Replies and the record stay."""
    with database.read() as db:
        running = [jobs.get(db, job_id) for job_id in jobs.running_ids(db)]
    for job in running:
        if type_of(job.task) == SECOND_OPINION:
            control.cancel(database, job.id)
    with database.write() as db:
        db.set_fact(_CHOICE_FACT, "")
        replies.withdraw_consents(db)
    return "The project is connected to no language model now, and every consent is withdrawn."
