"""Changes to a codebook, and how judgements on its earlier codes carry over to its current ones.

Decisions are never rewritten. A merge or a split makes new codes, and each judgement is translated when it is read.
`marks.counting_marks` does so for coders' decisions, and `successor_of` for the codes of models and audits.
"""

from collections.abc import Sequence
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


def descendants_of(codes: frozenset[int], changes: Sequence[Change]) -> frozenset[int]:
    """Return these codes, together with every code that has been made out of them by a merge or a split."""
    for sources, targets in forward_replacements(changes):
        if not codes.isdisjoint(sources):
            codes |= frozenset(targets)
    return codes


def past_histories(changes: Sequence[Change]) -> list[tuple[Change, ...]]:
    """Return the forms that a codebook's history can have had, as far as they differ in what they do to decisions.

    A redo leaves no trace, so each form comes with those that undoing its latest changes would give.
    """
    forms: dict[tuple[Change, ...], None] = {(): None}  # an ordered set
    for length, latest in enumerate(changes, start=1):
        history = [
            replace(change, undone=change.undone and max(change.undone_after, change.id) < latest.id)
            for change in changes[:length]
        ]
        forms[structural_changes(history)] = None
        undone_next = [position for position in range(length) if changes[position].undone_after == latest.id]
        for position in (*reversed(undone_next), *reversed(range(length))):
            if history[position].old or changes[position].undone:
                history[position] = replace(history[position], undone=True)
                forms[structural_changes(history)] = None
    return list(forms)


def structural_changes(history: Sequence[Change]) -> tuple[Change, ...]:
    """Return the changes that took codes out of the codebook: merges, splits, retirements and undone additions."""
    return tuple(change for change in history if change.old or (change.new and change.undone))
