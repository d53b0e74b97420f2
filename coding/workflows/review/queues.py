"""The queues, which decide what responses a coder is shown next."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

import numpy as np

from coding.domain.changes import Edit
from coding.domain.codebook import Code
from coding.domain.decisions import Status
from coding.domain.errors import NotFoundError
from coding.domain.groups import Group
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress
from coding.store import audits, blinding, coders, responses
from coding.store.counts import responses as response_counts
from coding.store.database import Connection, Database
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.workflows.review import ranking, second_look
from coding.workflows.review.blind_view import BlindView
from coding.workflows.review.browsing import list_entries_by_keys, list_response_keys
from coding.workflows.suggestions.stored_models import active_model

TEACHING_POOL_SIZE = 3000
"""The number of distinct uncoded answers among which the most instructive are sought."""
_CHUNK_SIZE = 200  # responses loaded in one read while a queue is filled
_MAX_CANDIDATES = 100 * _CHUNK_SIZE  # the search for responses to show stops after this many
_OPEN = Filter(statuses=(Status.OPEN,))
_CODED = Filter(statuses=(Status.CODED,))
_SKIPPED = Filter(statuses=(Status.SKIPPED,))


class Order(StrEnum):
    """The kinds of queue. Each has its own responses, in its own order."""

    TEACH = "teach"
    REPEATED = "repeated"
    LEAST_SURE = "least-sure"
    MOST_SURE = "most-sure"
    RANDOM = "random"
    FILE = "file"
    ONE_CODE = "one-code"
    NEW_CODE = "new-code"
    SECOND_LOOK = "second-look"
    BLIND = "blind"
    DISPUTES = "disputes"
    SEEN = "seen"

    @classmethod
    def named(cls, name: str) -> "Order":
        """Return the order with this name, or raise an error that lists the choices."""
        if name not in list(cls):
            choices = format_names(cls, most=len(cls))
            raise NotFoundError(f"There is no queue called “{name}”. Choose from {choices}.")
        return cls(name)


@dataclass(frozen=True)
class Queue:
    """A coder's choice of what to read next."""

    order: Order = Order.TEACH
    code: int | None = None
    """The id of the code that a one-code or new-code queue is about."""
    propagate: bool = True
    """Whether identical answers are shown and decided once."""

    @property
    def needs_preparing(self) -> bool:
        """Whether `prepare_queue` has work to do for this queue, which may take a while."""
        return self.order is Order.SECOND_LOOK

    def asked_codes(self, group: Group) -> tuple[int, ...]:
        """Return the codes that a new-code queue asks about: its code, and the others from the same split.

        Every other queue asks about the whole codebook, and returns an empty tuple.
        """
        if self.order is not Order.NEW_CODE or self.code not in group.codebook.ids:
            return ()
        for change in group.changes:
            if change.edit is Edit.SPLIT and not change.undone and self.code in change.new:
                return tuple(code for code in group.codebook.ids if code in change.new)
        return tuple(code for code in group.codebook.ids if code == self.code)

    def waiting_filter(self) -> Filter:
        """Return the filter for the responses that this queue draws from."""
        if self.order is Order.NEW_CODE:
            return Filter(statuses=(Status.CODED,), unknown=self.code, automatic=False)
        if self.order is Order.BLIND:
            return Filter(statuses=WITH_TEXT)
        if self.order is Order.DISPUTES:
            return Filter(statuses=(Status.DISPUTED,))
        return _CODED if self.order is Order.SECOND_LOOK else _OPEN


def remembered_queue(database: Database, group: Group, coder: str) -> Queue:
    """Return the queue that the coder last chose in this group, or else the group's default.

    A queue about a code that has since left the codebook gives way to the default order.
    """
    with database.read() as db:
        stored = db.fact(_queue_fact(group, coders.known_as(db, coder))) or db.fact(_queue_fact(group, ""))
    fields = json.loads(stored or "{}")
    fields["order"] = Order(fields.get("order", Queue.order))
    queue = Queue(**fields)
    if queue.order in (Order.ONE_CODE, Order.NEW_CODE) and queue.code not in group.codebook.ids:
        return Queue(propagate=queue.propagate)
    return queue


def remember_queue(database: Database, group: Group, coder: str, queue: Queue) -> None:
    """Store the coder's choice of queue. An empty `coder` sets the default for coders who have not chosen."""
    with database.write() as db:
        db.set_fact(_queue_fact(group, coders.register(db, coder)), json.dumps(asdict(queue)))


def _queue_fact(group: Group, coder: str) -> str:
    return f"queue of {group.id} for {coder}"


def prepare_queue(database: Database, group: Group, queue: Queue, progress: Progress = no_progress) -> None:
    """Do the work that a queue needs before it is opened: the second-look queue needs its doubts found."""
    if queue.needs_preparing:
        second_look.find_doubts(database, group, progress)


def count_unjudged_codes(database: Database, group: Group) -> dict[Code, int]:
    """Return the codes that some coded responses have neither a yes nor a no for, with the number of responses."""
    with database.read() as db:
        judged_counts = response_counts.count_judged(db, group.id)
    unjudged = {}
    for code in group.codebook:
        total = sum(count for judged, count in judged_counts if code.id not in judged)
        if total:
            unjudged[code] = total
    return unjudged


def next_in_queue(database: Database, group: Group, queue: Queue, limit: int, blind_view: BlindView) -> list[Entry]:
    """Return the next responses of a queue, at most `limit` of them.

    In a queue of uncoded responses, disputes come after them, and then the responses skipped longest ago.
    Responses that the coder is to code blind appear in the blind queue alone.
    """
    if queue.order is Order.BLIND:
        return _next_blind(database, group, limit, blind_view)
    if queue.order is Order.SEEN:
        return _next_seen(database, group, limit, blind_view)
    each_answer_once = queue.propagate and queue.order is not Order.SECOND_LOOK
    with database.read() as db:
        skipped_answers = {response.answer for response in responses.distinct_answers(db, group.id, _SKIPPED)}
    chosen: list[Entry] = []
    chosen_answers = set()
    for entry in _candidates(database, group, queue, limit):
        status = entry.standing.status
        answer = entry.response.answer
        repeats_chosen = answer in chosen_answers and status is not Status.DISPUTED
        repeats_skipped = answer in skipped_answers and status is Status.OPEN
        is_repeat = each_answer_once and (repeats_chosen or repeats_skipped)
        if not is_repeat and entry.response.key not in blind_view.hidden:
            chosen.append(entry)
            chosen_answers.add(answer)
        if len(chosen) == limit:
            break
    return chosen


def _next_blind(database: Database, group: Group, limit: int, blind_view: BlindView) -> list[Entry]:
    with database.read() as db:
        skipped = responses.last_skipped(db, blind_view.waiting)
        keys = sorted(blind_view.waiting, key=lambda key: key in skipped)[:limit]
        return [blind_view.masked(db, entry) for entry in list_entries_by_keys(database, group, keys)]


def _next_seen(database: Database, group: Group, limit: int, blind_view: BlindView) -> list[Entry]:
    with database.read() as db:
        seen = Filter(keys=tuple(blinding.undecided_shown_to(db, group.id, blind_view.coder)))
        return blind_view.visible(responses.entries(db, group.id, seen, by_last_decision=True))[:limit]


def _candidates(database: Database, group: Group, queue: Queue, limit: int) -> Iterator[Entry]:
    """Yield the queue's responses in order, identical answers included, loading only as many as are asked for."""
    keys = _waiting_keys(database, group, queue)
    postponed = []
    for start in range(0, min(len(keys), _MAX_CANDIDATES), _CHUNK_SIZE):
        chunk = keys[start : start + _CHUNK_SIZE].tolist()
        with database.read() as db:
            entries = list_entries_by_keys(database, group, chunk)
            skipped = responses.last_skipped(db, chunk) if queue.order is Order.NEW_CODE else set()
        postponed += [entry for entry in entries if entry.response.key in skipped]
        yield from (entry for entry in entries if entry.response.key not in skipped)
    yield from postponed
    if queue.waiting_filter() != _OPEN or queue.order is Order.REPEATED:
        return
    for status in (Status.DISPUTED, Status.SKIPPED):
        with database.read() as db:
            entries = list(responses.entries(db, group.id, Filter(statuses=(status,)), limit, by_last_decision=True))
        yield from entries


def _waiting_keys(database: Database, group: Group, queue: Queue) -> np.ndarray:
    """Return the keys of the responses that are waiting in the queue, in its order, as a flat array."""
    if queue.order is Order.SECOND_LOOK:
        keys = np.array([doubt.key for doubt in second_look.open_doubts(database, group)], dtype=np.intp)
    else:
        model = active_model(database, group)
        with database.read() as db:
            version = (responses.count(db, group.id), model.id if model else None)
        keys = _ordered_keys(database.folder, group, Queue(queue.order, queue.code), version)
    return keys[np.isin(keys, list_response_keys(database, group, queue.waiting_filter()))]


@lru_cache(maxsize=8)
def _ordered_keys(folder: Path, group: Group, queue: Queue, version: object) -> np.ndarray:
    """Return the responses' keys as a flat array, with the keys to show first at the front.

    `version` only keys the cache: the order holds until the model or the number of responses changes.
    """
    database = Database(folder)
    with database.read() as db:
        if queue.order is Order.REPEATED:
            return np.array(_most_repeated_keys(db, group), dtype=np.intp)
        by_confidence = queue.order in (Order.LEAST_SURE, Order.MOST_SURE)
        keys = np.array(responses.keys(db, group.id, Filter(), by_confidence), dtype=np.intp)
    if queue.order is Order.MOST_SURE:
        return keys[::-1]
    if queue.order in (Order.RANDOM, Order.TEACH):
        keys = np.random.default_rng(group.id).permutation(keys)
    first: list[int] = []
    if queue.order is Order.TEACH:
        first = ranking.rank_by_teaching_value(database, group, TEACHING_POOL_SIZE)
    elif queue.order in (Order.ONE_CODE, Order.NEW_CODE) and queue.code in group.codebook.ids:
        first = _first_for_code(database, group, queue, queue.code)
    return np.append(np.array(first, dtype=np.intp), keys[~np.isin(keys, first)])


def _most_repeated_keys(db: Connection, group: Group) -> list[int]:
    """Return one key for each answer that was given more than once and is not coded anywhere, the commonest first."""
    repeats = responses.distinct_answers(db, group.id, Filter(statuses=WITH_TEXT))
    coded = {response.answer for response in responses.distinct_answers(db, group.id, _CODED)}
    uncoded = [response for response in repeats if repeats[response] > 1 and response.answer not in coded]
    return [response.key for response in sorted(uncoded, key=lambda response: -repeats[response])]


def _first_for_code(database: Database, group: Group, queue: Queue, code: int) -> list[int]:
    """Return the keys that lead a queue about one code, the likeliest first.

    In a new-code queue the audits' samples come before them, because an audit waits for those answers.
    """
    asked = queue.asked_codes(group)
    likeliest = ranking.rank_for_code(database, group, code, asked or (code,), queue.waiting_filter())
    if not asked:
        return likeliest
    with database.read() as db:
        audited = {key for audit in audits.of_group(db, group.id) for key in audit.sample}
    return [*sorted(audited), *(key for key in likeliest if key not in audited)]
