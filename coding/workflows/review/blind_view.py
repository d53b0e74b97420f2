"""Hiding suggestions and other people's codes from a coder who is to code blind, and noting who has seen what."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from coding.domain.decisions import Action
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.resolution import resolve_standing
from coding.domain.tokens import hash_text
from coding.store import audits, blinding, coders, decisions, responses
from coding.store.database import Connection, Database
from coding.store.responses import Entry, Filter


@dataclass(frozen=True)
class BlindView:
    """What one coder may see of a group, and what they have yet to code blind."""

    group: Group
    coder: str
    hidden: frozenset[int]
    """The keys of an open audit's sample, and of the coder's share of any round that they have not finished."""
    waiting: tuple[int, ...]
    """The keys of the responses that the coder has yet to code, and can still code blind."""
    already_seen: int
    """How many more assigned responses would be waiting, had the coder not seen their suggestions."""

    @classmethod
    def of(cls, db: Connection, group: Group, coder: str) -> Self:
        """Read the coder's view inside an open transaction. `load_blind_view` opens one by itself."""
        coder = coders.known_as(db, coder)
        assignments = blinding.assignments(db, group.id, coder)
        unfinished_rounds = {assignment.round for assignment in assignments if not assignment.done}
        hidden = {assignment.key for assignment in assignments if assignment.round in unfinished_rounds}
        to_code = {assignment.key for assignment in assignments if not assignment.done}
        seen = blinding.keys_shown_to(db, coder, to_code)
        to_code -= seen
        for audit in audits.of_group(db, group.id):
            if audit.unread:
                hidden.update(audit.sample)
                to_code.update(audit.unread)  # even if the coder has seen their suggestions, which is then disclosed
        # Each coder gets a different order, so that two who share an audit do not work on the same response.
        waiting = sorted(to_code, key=lambda key: hash_text(coder, str(key)))
        already_seen = len(seen - to_code)
        return cls(group, coder, hidden=frozenset(hidden), waiting=tuple(waiting), already_seen=already_seen)

    def masked(self, db: Connection, entry: Entry, always: bool = False) -> Entry:
        """Return the entry as the coder may see it: if it is hidden, with their decisions alone and no suggestion.

        With `always`, the entry is masked even if it is not hidden.
        """
        if not always and entry.response.key not in self.hidden:
            return entry
        log = decisions.log(db, entry.response.key)
        visible_log = [decision for decision in log if decision.coder == self.coder or decision.action is Action.REOPEN]
        standing = resolve_standing(visible_log, blank=False, changes=self.group.changes)
        return entry._replace(standing=replace(standing, last_request=entry.standing.last_request), suggestion=None)

    def visible(self, entries: Iterable[Entry]) -> list[Entry]:
        """Return the entries that are not hidden from the coder."""
        return [entry for entry in entries if entry.response.key not in self.hidden]


def load_blind_view(database: Database, group: Group, coder: str) -> BlindView:
    """Return what is hidden from the coder in this group, and what they have yet to code blind."""
    with database.read() as db:
        return BlindView.of(db, group, coder)


def list_masked_entries(
    database: Database, blind_view: BlindView, only: Filter, limit: int = -1, offset: int = 0
) -> list[Entry]:
    """Return the responses that pass the filter, in import order, as the view's coder may see them."""
    with database.read() as db:
        entries = responses.entries(db, blind_view.group.id, only, limit, offset)
        return [blind_view.masked(db, entry) for entry in entries]


def mask_entry(database: Database, blind_view: BlindView, entry: Entry) -> Entry:
    """Return the entry with the coder's own decisions alone and no suggestion, whether or not it is hidden."""
    with database.read() as db:
        return blind_view.masked(db, entry, always=True)


def record_shown(database: Database, coder: str, keys: Sequence[int]) -> None:
    """Note that the coder has seen these responses' suggestions or codes."""
    with database.read() as db:
        newly_shown = set(keys) - blinding.keys_shown_to(db, coders.known_as(db, coder), keys)
    if newly_shown:
        with suppress(SurveyCoderError), database.write() as db:  # a read-only project can still be looked at
            blinding.record_shown(db, coders.register(db, coder), newly_shown)
