"""Changes to a codebook, and how judgements on its earlier codes carry over to its current ones.

Decisions are never rewritten. A merge or a split makes new codes, and each judgement is translated when it is read.
`carry_over_marks` does so for coders' decisions, and `successor_of` for the codes of models and audits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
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


class Mark(NamedTuple):
    """One yes or no on one code. A code without a mark is unknown."""

    position: int
    """Where the mark's decision stands among the response's decisions. A later decision has a higher position."""
    given: bool
    """True for yes, and False for no."""


Marks = dict[int, Mark]
"""One coder's marks on one response, by the code's id."""


class _Replacement(NamedTuple):
    """Codes that took the place of others: several by one in a merge, one by several in a split, or one by none."""

    sources: tuple[int, ...]
    targets: tuple[int, ...]


def carry_over_marks(marks: Marks, changes: Sequence[Change]) -> Marks:
    """Translate marks on any codes that the codebook has ever had into marks on its current codes.

    - A merged code is yes if any of its sources was yes, no if all were no, and otherwise unknown.
    - The parts of a split code are no if the code was no. If it was yes they are unknown, since any may be meant.
    - A mark on a retired code is dropped.

    Undoing a merge counts as a split, and undoing a split as a merge.
    """
    marks = dict(marks)
    for replacement in _list_replacements(changes):
        _apply_replacement(marks, replacement)
    return marks


def successor_of(code: int, changes: Sequence[Change]) -> int | None:
    """Return the current code that applies wherever `code` did, or None if `code` has been split or retired."""
    for sources, targets in _list_replacements(changes):
        if code in sources:
            if len(targets) != 1:
                return None
            [code] = targets
    return code


def _list_replacements(changes: Sequence[Change]) -> list[_Replacement]:
    """Return the steps that lead from whatever codes a decision knew to the current codes.

    A decision may have been made while a change was in force that has since been undone. So the steps first back out
    of the undone changes, newest first, and then go through the other changes, oldest first.
    """
    backwards = [_Replacement(change.new, change.old) for change in reversed(changes) if change.undone and change.new]
    forwards = [_Replacement(change.old, change.new) for change in changes if not change.undone and change.old]
    return backwards + forwards


def _apply_replacement(marks: Marks, replacement: _Replacement) -> None:
    """Move the marks on a replacement's sources to its targets, in place."""
    sources, targets = replacement
    source_marks = [marks.pop(code) for code in sources if code in marks]
    if not source_marks:
        return
    position = max(mark.position for mark in source_marks)
    any_yes = any(mark.given for mark in source_marks)
    all_known = len(source_marks) == len(sources)
    # A target that was judged directly, and later than the sources, keeps its own mark.
    outdated = [code for code in targets if code not in marks or marks[code].position <= position]
    if any_yes and len(targets) > 1:
        _drop_contradicted_marks(marks, outdated)
    elif any_yes or all_known:
        marks.update(dict.fromkeys(outdated, Mark(position, given=any_yes)))


def _drop_contradicted_marks(marks: Marks, parts: Sequence[int]) -> None:
    """Make the parts of a split code unknown, in place, if their marks contradict a later yes on the whole code.

    The yes means that at least one part applies. Earlier marks agree with that if any of them is a yes, and then stay.
    """
    if not any(code in marks and marks[code].given for code in parts):
        for code in parts:
            marks.pop(code, None)
