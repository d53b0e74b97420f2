"""Asking the language model about some answers, and storing each reply as it comes."""

from collections import deque
from collections.abc import Iterator, Sequence
from queue import SimpleQueue
from threading import Thread

from coding.domain.decisions import CodeIds
from coding.domain.errors import NotReadyError, UnavailableError
from coding.domain.groups import Group
from coding.domain.responses import Response
from coding.language_model.errors import PromptTooLongError, RequestFailedError, ServerTroubleError
from coding.language_model.prompts import CodingPrompts
from coding.runtime.error_log import log_error
from coding.store import replies
from coding.store.database import Database
from coding.store.replies import Reply, Run
from coding.workflows.second_opinion.connecting import Link
from coding.workflows.suggestions.opinions import codebook_fingerprint

_MAX_TROUBLES_IN_A_ROW = 5  # then the server is at fault, and going on would only record more failures
_ORDINARY_CHARACTERS = 500  # if not even so short an answer fits the context, the codebook is to blame

_Outcome = tuple[CodeIds, str] | Exception


def require_codebook(group: Group) -> None:
    """Raise `NotReadyError` unless the group has codes to ask about."""
    if not group.codebook:
        raise NotReadyError(f"The group “{group.name}” has no codes yet. Write or import a codebook first.")


def ask_and_store(
    database: Database, group: Group, link: Link, answers: Sequence[Response], *, in_turn: bool
) -> Iterator[tuple[Response, Reply]]:
    """Yield each answer with its reply, once that is stored. An error that no answer would escape ends it."""
    if not answers:
        return
    prompts = CodingPrompts(group.codebook, mask=link.choice.mask)
    run = Run(
        model=link.choice.name,
        url=link.chat.server.url,
        destination=link.destination,
        prompt=prompts.for_the_record(),
        settings=link.chat.settings | {"contact details masked": link.choice.mask},
        codebook=codebook_fingerprint(group.codebook),
        asked=frozenset(group.codebook.ids),
    )
    with database.write() as db:
        run_id = replies.add_run(db, group.id, run)
    troubles = 0
    for response, outcome in _ask_side_by_side(link, prompts, answers):
        troubles = troubles + 1 if isinstance(outcome, ServerTroubleError | PromptTooLongError) else 0
        if isinstance(outcome, Exception):
            _raise_unless_one_failure(outcome, response, troubles)
        codes, reason = (None, str(outcome)) if isinstance(outcome, Exception) else outcome
        reply = Reply(response.answer_hash, run_id, codes, reason, in_turn)
        with database.write() as db:
            replies.put(db, response, reply)
            if in_turn:
                replies.mark_in_turn(db, group.id, reply.answer)
            if run.settings | link.chat.settings != run.settings:
                run.settings.update(link.chat.settings)
                replies.set_settings(db, run_id, run.settings)
        yield response, reply


def _raise_unless_one_failure(error: Exception, response: Response, troubles: int) -> None:
    if not isinstance(error, UnavailableError):
        raise error
    is_codebook_too_long = isinstance(error, PromptTooLongError) and len(response.text) < _ORDINARY_CHARACTERS
    if is_codebook_too_long or troubles >= _MAX_TROUBLES_IN_A_ROW or not isinstance(error, RequestFailedError):
        raise UnavailableError(f"{error} The replies so far are kept.") from None


def _ask_side_by_side(
    link: Link, prompts: CodingPrompts, answers: Sequence[Response]
) -> Iterator[tuple[Response, _Outcome]]:
    """Yield each answer's outcome as it comes. The next request is sent only once an outcome has been taken.

    The threads are daemons, so that Ctrl+C need not wait for a slow model.
    """
    waiting = deque(answers)
    outcomes: SimpleQueue[tuple[Response, _Outcome]] = SimpleQueue()

    def ask(response: Response) -> None:
        try:
            outcomes.put((response, link.chat.ask(prompts.about(response), prompts.parse)))
        except Exception as error:  # raised again, or recorded, by whoever takes the outcome
            if not isinstance(error, UnavailableError):
                log_error("asking a language model", error)
            outcomes.put((response, error))

    def send_next() -> None:
        if waiting:
            Thread(target=ask, args=[waiting.popleft()], daemon=True).start()

    for _ in range(link.choice.parallel):
        send_next()
    for _ in answers:
        yield outcomes.get()
        send_next()
