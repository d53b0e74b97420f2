"""The log of what people decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

CodeIds = frozenset[int]


class Action(StrEnum):
    CODE = "code"
    SKIP = "skip"
    UNDO = "undo"
    REOPEN = "reopen"
    """The text was replaced, which voids what was decided before. The old text is kept as the reason."""


class Source(StrEnum):
    IMPORTED = "imported"
    """From a file, without a coder's name."""
    BLIND = "blind"
    """Decided without seeing a suggestion or anyone else's codes."""
    ACCEPTED = "accepted"
    CORRECTED = "corrected"
    ADJUDICATED = "adjudicated"
    """Decided in view of another coder's differing codes."""
    PROPAGATED = "propagated"
    """Copied from a person's decision on an identical answer."""
    AUTOMATIC = "automatic"
    """A suggestion accepted unread, under an audit's error bound."""
    SUGGESTED = "suggested"
    """Nobody has decided. Only exports use it."""

    @property
    def assisted(self) -> bool:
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
    OPEN = "open"
    SKIPPED = "skipped"
    CODED = "coded"
    DISPUTED = "disputed"
    BLANK = "blank"


@dataclass(frozen=True, slots=True)
class Decision:
    response: int
    """The response's key."""
    action: Action = Action.CODE
    codes: CodeIds = frozenset()
    judged: CodeIds = frozenset()
    """The codes that were considered: those not given are no, and all others stay unknown."""
    coder: str = ""
    source: Source | None = None
    unsure: bool = False
    reason: str = ""
    suggestion: CodeIds | None = None
    """What was on screen, if anything, and from which model."""
    model: int | None = None
    request: str = ""
    """Unique to this decision, so that sending it again writes it once."""
    after: str | None = None
    """The request of the response's last decision when the coder saw it: "" for none, None if not from a screen."""
    undoes: str = ""
    """The request that an undo takes back."""
    batch: str = ""
    """The request of the first of several decisions made at once. They are undone together."""
    imported: bool = False
    time: str = ""


@dataclass(frozen=True, slots=True)
class Standing:
    """Where a response stands after all its decisions."""

    status: Status = Status.OPEN
    codes: CodeIds = frozenset()
    judged: CodeIds = frozenset()
    """The codes with a final yes or no. In a dispute, those that the coders agree on."""
    source: Source | None = None
    coder: str = ""
    unsure: bool = False
    reason: str = ""
    last_request: str = ""

    @property
    def decided(self) -> bool:
        return self.source is not None

    @property
    def read(self) -> bool:
        """Decided by a person, here or on an identical answer."""
        return self.source is not None and self.source.read

    @property
    def read_or_disputed(self) -> bool:
        """Whether `codes` and `judged` come from people. In a dispute they hold what the coders agree on."""
        return self.read or self.status is Status.DISPUTED


def decisions_in_force(log: Sequence[Decision]) -> list[Decision]:
    """A response's decisions and skips, oldest first, without those undone or made on an earlier text."""
    undone = {decision.undoes for decision in log if decision.action is Action.UNDO}
    standing: list[Decision] = []
    for decision in log:
        if decision.action is Action.REOPEN:
            standing.clear()
        elif decision.action is not Action.UNDO and decision.request not in undone:
            standing.append(decision)
    return standing
