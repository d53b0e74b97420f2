"""Keeping suggestions and other people's codes from a coder who is to code blind, and noting who has seen what."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from coding.domain.decisions import Action
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.resolution import resolve_standing
from coding.domain.tokens import hash_text
from coding.store import audits, blinding, decisions
from coding.store.database import Connection, Database
from coding.store.responses import Entry


@dataclass(frozen=True)
class BlindView:
    group: Group
    coder: str
    hidden: frozenset[int]
    """The sample of an open audit, and the coder's share of any round that they have not finished."""
    waiting: tuple[int, ...]
    """Those that the coder has yet to code, and can still code blind."""
    already_seen: int
    """How many more would be waiting, had the coder not seen their suggestions."""

    @classmethod
    def of(cls, db: Connection, group: Group, coder: str) -> Self:
        own = blinding.assignments(db, group.id, coder)
        unfinished = {assignment.round for assignment in own if not assignment.done}
        open_audits = [audit for audit in audits.of_group(db, group.id) if audit.unread]
        hidden = {a.key for a in own if a.round in unfinished}.union(*(audit.sample for audit in open_audits))
        todo = {a.key for a in own if not a.done}.union(*(audit.unread for audit in open_audits))
        seen = blinding.keys_shown_to(db, coder, todo)
        # In an order of the coder's own, so that two who share an audit do not work on the same response.
        waiting = sorted(todo - seen, key=lambda key: hash_text(coder, str(key)))
        return cls(group, coder, frozenset(hidden), tuple(waiting), len(seen))

    def masked(self, db: Connection, entry: Entry, always: bool = False) -> Entry:
        """If it is hidden: with the coder's own decisions alone, and no suggestion."""
        if not always and entry.response.key not in self.hidden:
            return entry
        log = decisions.log(db, entry.response.key)
        own = resolve_standing(
            [d for d in log if d.coder == self.coder or d.action is Action.REOPEN], False, self.group.changes
        )
        return entry._replace(standing=replace(own, last_request=entry.standing.last_request), suggestion=None)

    def visible(self, entries: Iterable[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.response.key not in self.hidden]


def load_blind_view(database: Database, group: Group, coder: str) -> BlindView:
    """Return what is hidden from the coder in this group, and what they have yet to code blind."""
    with database.read() as db:
        return BlindView.of(db, group, coder)


def count_seen_undecided(database: Database, group: Group, coder: str) -> int:
    """Return the number of responses that no person has decided, and that the coder can no longer code blind."""
    with database.read() as db:
        return len(blinding.undecided_shown_to(db, group.id, coder))


def record_shown(database: Database, coder: str, keys: Sequence[int]) -> None:
    """This coder can no longer code these responses blind."""
    with database.read() as db:
        new = set(keys) - blinding.keys_shown_to(db, coder, keys)
    if new:
        with suppress(SurveyCoderError), database.write() as db:  # a read-only project can still be looked at
            blinding.record_shown(db, coder, new)
