"""Changes to a codebook, and how judgements on its earlier codes carry over.

Decisions are never rewritten. A merge or a split makes new codes, and each judgement is translated when it is read.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Edit(StrEnum):
    ADD = "add"
    DESCRIBE = "describe"
    MERGE = "merge"
    SPLIT = "split"
    RETIRE = "retire"


@dataclass(frozen=True)
class Change:
    edit: Edit
    summary: str
    old: tuple[int, ...] = ()
    """The codes that it takes out of the codebook, and those that it puts in."""
    new: tuple[int, ...] = ()
    coder: str = ""
    time: str = ""
    undone: bool = False
    id: int = 0


class Mark(NamedTuple):
    """One judgement on one code."""

    when: int
    """Its decision's position in the response's log."""
    given: bool


def _steps(changes: Sequence[Change]) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """From whatever codes a decision knew to today's: back out of the undone changes, then through the others."""
    back = [(change.new, change.old) for change in reversed(changes) if change.undone]
    return [step for step in back + [(c.old, c.new) for c in changes if not c.undone] if step[0]]


def carry_over_marks(marks: dict[int, Mark], changes: Sequence[Change]) -> dict[int, Mark]:
    """Merged: yes if any source is yes, no if all are no. Split: no gives no, and yes gives unknown."""
    marks = dict(marks)
    for sources, targets in _steps(changes):
        known = [marks.pop(code) for code in sources if code in marks]
        if not known:
            continue
        when, given = max(mark.when for mark in known), any(mark.given for mark in known)
        outdated = [code for code in targets if code not in marks or marks[code].when <= when]
        if given and len(targets) > 1:
            if not any(code in marks and marks[code].given for code in outdated):
                marks = {code: mark for code, mark in marks.items() if code not in outdated}
        elif given or len(known) == len(sources):
            marks |= dict.fromkeys(outdated, Mark(when, given))
    return marks


def successor_of(code: int, changes: Sequence[Change]) -> int | None:
    """Today's code that applies wherever this one did, if there is one."""
    for sources, targets in _steps(changes):
        if code in sources:
            if len(targets) != 1:
                return None
            [code] = targets
    return code
