"""The decisions in a response's log, and the standing that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

CodeIds = frozenset[int]


class Action(StrEnum):
    """What an entry in the decision log does."""

    CODE = "code"
    SKIP = "skip"
    UNDO = "undo"
    REOPEN = "reopen"
    """The text was replaced, which voids what was decided before. The old text is kept as the reason."""


class Source(StrEnum):
    """Where a response's codes came from."""

    IMPORTED = "imported"
    """Read from a file, without a coder's name."""
    BLIND = "blind"
    """Decided without seeing a suggestion or anyone else's codes."""
    ACCEPTED = "accepted"
    """A person saw the suggestion, and kept it."""
    CORRECTED = "corrected"
    """A person saw the suggestion, and changed it."""
    ADJUDICATED = "adjudicated"
    """Decided in view of another coder's differing codes."""
    PROPAGATED = "propagated"
    """Copied from a person's decision on an identical answer."""
    AUTOMATIC = "automatic"
    """A suggestion that was accepted unread, under an audit's error bound."""
    SUGGESTED = "suggested"
    """A suggestion that nobody has decided on. Only exports use this source."""

    @property
    def assisted(self) -> bool:
        """Whether a person decided with a suggestion or another coder's codes in view."""
        return self in (Source.ACCEPTED, Source.CORRECTED, Source.ADJUDICATED)

    @property
    def by_person(self) -> bool:
        """Whether a person decided this very response. Models learn from these decisions alone."""
        return self not in (Source.PROPAGATED, Source.AUTOMATIC, Source.SUGGESTED)

    @property
    def read(self) -> bool:
        """Whether a person decided this response, or an identical answer whose codes were copied to it."""
        return self.by_person or self is Source.PROPAGATED


class Status(StrEnum):
    """How far the coding of a response has got."""

    OPEN = "open"
    """Nobody has coded or skipped the response."""
    SKIPPED = "skipped"
    """Somebody passed over the response, and nobody has coded it."""
    CODED = "coded"
    """The response has final codes. There may be none, if no code applies."""
    DISPUTED = "disputed"
    """Coders disagree on at least one code."""
    BLANK = "blank"
    """The response has no text."""


@dataclass(frozen=True, slots=True)
class Decision:
    """One entry in a response's log: a coding, a skip, an undo or a change of text."""

    response: int
    """The response's key."""
    action: Action = Action.CODE
    codes: CodeIds = frozenset()
    """The ids of the codes that were given."""
    judged: CodeIds = frozenset()
    """The ids of the codes that were considered. Any of them that was not given is no. Other codes stay unknown."""
    coder: str = ""
    source: Source | None = None
    unsure: bool = False
    reason: str = ""
    suggestion: CodeIds | None = None
    """The suggested codes that were on screen, or None if there was no suggestion."""
    model: int | None = None
    """The id of the model that made the suggestion."""
    request: str = ""
    """A key that is unique to this decision, so that a decision sent twice is stored once."""
    after: str | None = None
    """The request of the response's last decision when the coder saw the response.

    It is empty if the response had no decision, and None if this decision did not come from a screen.
    """
    undoes: str = ""
    """The request that an undo takes back. On a coding or a skip, it is the undo that this redoes."""
    batch: str = ""
    """The request of the first of several decisions that were made at once. They are undone together."""
    imported: bool = False
    """Whether the decision was read from a file."""
    time: str = ""
    """When the decision was stored, in UTC and in ISO 8601 form."""
    seen_before: bool = False
    """Whether this blind decision on a sampled response is by a coder who had once seen its suggestion."""
    by_names: bool = False
    """Whether it was imported as a list of the codes that apply, which says no to the rest of the coders' codebook."""


@dataclass(frozen=True, slots=True)
class Standing:
    """Where a response stands after all its decisions."""

    status: Status = Status.OPEN
    """How far the coding of the response has got."""
    codes: CodeIds = frozenset()
    """The ids of the final codes. In a dispute, these are the codes that the coders agree to give."""
    judged: CodeIds = frozenset()
    """The ids of the codes with a final yes or no. In a dispute, these are the codes that the coders agree on."""
    source: Source | None = None
    """Where the codes came from, or None if the response is undecided or in dispute."""
    coder: str = ""
    """The names of the coders whose decisions count, joined by semicolons."""
    unsure: bool = False
    """Whether any coder's latest decision or skip is flagged as unsure."""
    reason: str = ""
    """The reasons that came with each coder's latest decision or skip, joined by semicolons."""
    last_request: str = ""
    """The request of the last entry in the response's log, or an empty string if the log is empty."""

    @property
    def decided(self) -> bool:
        """Whether the response has final codes, from any source."""
        return self.source is not None

    @property
    def read(self) -> bool:
        """Whether a person decided this response, or an identical answer whose codes were copied to it."""
        return self.source is not None and self.source.read

    @property
    def read_or_disputed(self) -> bool:
        """Whether `codes` and `judged` come from people. In a dispute they hold what the coders agree on."""
        return self.read or self.status is Status.DISPUTED


def decisions_in_force(log: Sequence[Decision]) -> list[Decision]:
    """Return a response's codings and skips, oldest first, without any that were undone or made on an earlier text."""
    undone_requests = {decision.undoes for decision in log if decision.action is Action.UNDO}
    in_force: list[Decision] = []
    for decision in log:
        if decision.action is Action.REOPEN:
            in_force.clear()
        elif decision.action is not Action.UNDO and decision.request not in undone_requests:
            in_force.append(decision)
    return in_force
