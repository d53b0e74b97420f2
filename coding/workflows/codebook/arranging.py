"""Moving codes about in the codebook's tree."""

from collections.abc import Sequence
from dataclasses import replace

from coding.domain.changes import Change, Edit
from coding.domain.code_tree import PATH_SEPARATOR, all_nodes, split_path
from coding.domain.codebook import Codebook
from coding.domain.errors import InvalidInputError
from coding.domain.groups import Group
from coding.domain.phrases import format_names
from coding.store import codes
from coding.store.database import Database
from coding.workflows.codebook.editing import ChangeSummary, codebook_transaction
from coding.workflows.codebook.files import validate_codes


def move_codes(
    database: Database,
    group: Group,
    names: Sequence[str],
    *,
    parent: str | None = None,
    before: str | None = None,
    coder: str = "",
) -> ChangeSummary:
    """Put codes under a category, in front of another code, or both, as one change that can be undone.

    An empty `parent` is the top of the tree. Without a `parent`, they take the category of the code `before`.
    """
    with codebook_transaction(database, group) as (db, group):
        named = set(map(group.code, names))
        moved = [code for code in group.codebook if code in named]
        follower = group.code(before) if before else None
        if not moved or follower in moved or (parent is None and follower is None):
            raise InvalidInputError("Choose the codes to move, and a category or another code to put them before.")
        category = " ".join(parent.split()) if parent is not None else follower.parent if follower else ""
        _refuse_circle(group.codebook, category, {code.name for code in moved})

        summary = f"Moved {format_names(code.name for code in moved)}"
        if follower:
            summary += f" before “{follower.name}”"
        else:
            summary += f" under “{category}”" if category else " to the top level"
        change = Change(Edit.DESCRIBE, summary, coder=coder)
        change_id = codes.record(db, group.id, change, Codebook(tuple(moved), group.codebook.one_code))
        for code in validate_codes([replace(code, parent=category) for code in moved]):
            codes.update(db, code)
        if follower:
            order = [code.id for code in group.codebook if code not in named]
            position = order.index(follower.id)
            order[position:position] = [code.id for code in moved]
            codes.reorder(db, group.id, change_id, order)
        return ChangeSummary(summary)


def _refuse_circle(codebook: Codebook, category: str, moved_names: set[str]) -> None:
    known = codebook.find(category)
    wanted = known.name if known else PATH_SEPARATOR.join(split_path(category))
    for node in all_nodes(codebook):
        if node.name == wanted and moved_names & {ancestor.name for ancestor in node.path}:
            raise InvalidInputError(f"“{category}” is one of the codes to move, or lies under one. Choose another.")
