"""Taking back what an import did to a codebook, code by code, as far as nobody has built on it."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

from coding.domain.changes import Change, Edit
from coding.domain.codebook import Codebook
from coding.domain.groups import Group
from coding.domain.phrases import format_names
from coding.store import codes, decisions
from coding.store.database import Connection


@dataclass
class CodebookOutcome:
    """The names of the codes that were removed, described as before, or had to be kept as they are."""

    removed: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)


def take_back_changes(db: Connection, group: Group, change_ids: Container[int], in_use: set[int]) -> CodebookOutcome:
    """Take back the changes with these ids. A code stays if it is `in_use`, or if a later change has touched it."""
    outcome = CodebookOutcome()
    for change in reversed(group.changes):
        if change.id not in change_ids:
            continue
        affected = frozenset((*change.new, *change.old, *codes.state_before(db, change).ids))
        free = affected - _touched_since(db, group.id, change)
        if change.edit is Edit.ADD:
            free -= in_use
        free &= set(group.codebook.ids)
        outcome.kept += group.codebook.names_of(affected - free)
        if not free:
            continue
        (outcome.restored if change.edit is Edit.DESCRIBE else outcome.removed).extend(group.codebook.names_of(free))
        if change.undone:  # the import had brought a retired code back
            codes.redo(db, change)
        else:
            codes.undo(db, _split_off(db, group, change, free, is_whole=free == affected))
    codes.forget_redos(db, group.id)
    if outcome.removed:
        decisions.resolve_all_standings(db, group.id, codes.history(db, group.id))
    outcome.restored = [name for name in outcome.restored if name not in outcome.removed]
    return outcome


def _touched_since(db: Connection, group_id: int, change: Change) -> set[int]:
    """Return the ids of the codes that a later change has edited, or has ever merged, split or retired."""
    touched: set[int] = set()
    for later in codes.history(db, group_id):
        if later.id > change.id:
            touched.update(later.old, () if later.undone else codes.state_before(db, later).ids)
    return touched


def _split_off(db: Connection, group: Group, change: Change, part: frozenset[int], *, is_whole: bool) -> Change:
    """Return a stored change that does to the codes in `part` what `change` did, and take them out of `change`."""
    before = codes.state_before(db, change)
    before_of_part = Codebook(tuple(code for code in before if code.id in part), group.codebook.one_code)
    if is_whole:
        codes.narrow(db, change, before_of_part)
        return change
    rest = replace(change, new=tuple(code for code in change.new if code not in part))
    codes.narrow(db, rest, replace(before, codes=tuple(code for code in before if code.id not in part)))
    verb = "Added" if change.edit is Edit.ADD else "Edited"
    summary = f"{verb} {format_names(group.codebook.names_of(part))}"
    split_off = replace(change, summary=summary, new=tuple(code for code in change.new if code in part))
    return replace(split_off, id=codes.record(db, group.id, split_off, before_of_part))
