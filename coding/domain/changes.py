"""Changes to a codebook, and how judgements on its earlier codes carry over to its current ones.

Decisions are never rewritten. A merge or a split makes new codes, and each judgement is translated when it is read.
`marks.counting_marks` does so for coders' decisions, and `successor_of` for the codes of models and audits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple


class Edit(StrEnum):
    """The kinds of change to a codebook."""

    ADD = "add"
    DESCRIBE = "describe"
    """Codes were renamed or described anew, or the one-code rule was switched. Every code keeps its id."""
    MERGE = "merge"
    SPLIT = "split"
    RETIRE = "retire"


@dataclass(frozen=True)
class Change:
    """One entry in a codebook's history."""

    edit: Edit
    """The kind of change."""
    summary: str
    """The change in words."""
    old: tuple[int, ...] = ()
    """The ids of the codes that the change takes out of the codebook."""
    new: tuple[int, ...] = ()
    """The ids of the codes that the change puts into the codebook."""
    coder: str = ""
    """Who made the change."""
    time: str = ""
    """When the change was made, in UTC and in ISO 8601 form."""
    undone: bool = False
    """Whether the change has been taken back. It stays in the history."""
    id: int = 0
    """The change's number in the project, or 0 if it is not stored yet."""
    undone_after: int = 0
    """The id of the codebook's latest change when this one was undone, or 0 if that is not known."""


class Replacement(NamedTuple):
    """Codes that took the place of others: several by one in a merge, one by several in a split, or one by none."""

    sources: tuple[int, ...]
    targets: tuple[int, ...]


def backward_replacements(changes: Sequence[Change]) -> list[Replacement]:
    """Return the steps that back out of the undone changes, newest first."""
    return [Replacement(change.new, change.old) for change in reversed(changes) if change.undone and change.new]


def forward_replacements(changes: Sequence[Change]) -> list[Replacement]:
    """Return the steps that go through the changes in force, oldest first."""
    return [Replacement(change.old, change.new) for change in changes if not change.undone and change.old]


def successor_of(code: int, changes: Sequence[Change]) -> int | None:
    """Return the current code that applies wherever `code` did, or None if `code` has been split or retired."""
    for sources, targets in backward_replacements(changes) + forward_replacements(changes):
        if code in sources:
            if len(targets) != 1:
                return None
            [code] = targets
    return code


def past_histories(changes: Sequence[Change]) -> Iterator[tuple[Change, ...]]:
    """Yield a codebook's history as it stood after each change and after each undo, oldest first."""
    history: list[Change] = []
    for change in changes:
        history.append(replace(change, undone=False))
        yield tuple(history)
        for position in reversed(range(len(history))):
            earlier = changes[position]
            if earlier.undone and max(earlier.undone_after, earlier.id) == change.id:
                history[position] = earlier
                yield tuple(history)


def active_codes(changes: Sequence[Change]) -> frozenset[int]:
    """Return the ids of the codes that a history leaves in the codebook."""
    in_force = [change for change in changes if not change.undone]
    added = frozenset(code for change in in_force for code in change.new)
    return added.difference(*(change.old for change in in_force))
