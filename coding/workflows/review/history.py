"""Reading past decisions: a response's history, and a coder's latest work."""

from typing import NamedTuple

from coding.domain.codebook import Codebook
from coding.domain.decisions import Decision
from coding.domain.groups import Group
from coding.store import coders, codes, decisions
from coding.store.database import Database

_ACCEPTANCE_WINDOW = 50  # the coder's latest decisions, among which accepted suggestions are counted


class UndoableDecision(NamedTuple):
    """A decision that its coder can still undo."""

    decision: Decision
    earlier: list[Decision]
    """The decisions on the same response before this one, oldest first."""
    together: int
    """The number of further responses that an undo takes back with it: the rest of its batch, and its copies."""


def list_decisions(database: Database, key: int) -> list[Decision]:
    """Return every decision on the response with this key, oldest first."""
    with database.read() as db:
        return decisions.log(db, key)


def codebook_with_former_codes(database: Database, group: Group) -> Codebook:
    """Return the codebook with the codes that have left it, which old decisions may still name."""
    with database.read() as db:
        return Codebook((*group.codebook, *codes.of_group(db, group.id, active=False)))


def list_undoable(database: Database, group: Group, coder: str, limit: int) -> list[UndoableDecision]:
    """Return the coder's latest decisions that can be undone, newest first."""
    undoable = []
    with database.read() as db:
        for decision in decisions.latest_undoable(db, group.id, coders.known_as(db, coder), limit):
            log = decisions.log(db, decision.response)
            undoable.append(
                UndoableDecision(
                    decision, log[: log.index(decision)], decisions.count_rest_of_batch(db, decision.request)
                )
            )
    return undoable


def can_undo_batch(database: Database, group: Group, coder: str) -> bool:
    """Return whether the coder's next undo would take back a batch."""
    with database.read() as db:
        latest = decisions.latest_undoable(db, group.id, coders.known_as(db, coder), 1)
    return bool(latest and latest[0].batch)


def count_recently_accepted(database: Database, group: Group, coder: str) -> tuple[int, int]:
    """Return how many of the coder's latest decisions on a suggestion took it unchanged, and how many there were.

    Decisions made in a batch are not counted.
    """
    with database.read() as db:
        latest = decisions.latest_undoable(db, group.id, coders.known_as(db, coder), _ACCEPTANCE_WINDOW)
    on_suggestions = [
        decision for decision in latest if decision.suggestion is not None and decision.source and not decision.batch
    ]
    accepted = sum(decision.codes == decision.suggestion for decision in on_suggestions)
    return accepted, len(on_suggestions)
