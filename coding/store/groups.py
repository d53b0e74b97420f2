"""Question groups, with their questions and codes."""

import json
from collections.abc import Sequence

from coding.domain.codebook import Codebook
from coding.domain.errors import InvalidInputError, NotFoundError, NotReadyError
from coding.domain.groups import DEFAULT_GROUP, Group
from coding.domain.phrases import format_names
from coding.domain.responses import Question
from coding.domain.tokens import normalize_text
from coding.store import codes
from coding.store.database import Connection

_MAX_NAMES_IN_MESSAGE = 20
_NOT_DELETED = "id NOT IN (SELECT group_id FROM deletions)"


def all_groups(db: Connection) -> list[Group]:
    """Return every group of the project, oldest first."""
    return [get(db, group_id) for group_id in ids(db)]


def ids(db: Connection) -> list[int]:
    """Return the id of every group of the project, oldest first."""
    return [group_id for [group_id] in db.execute(f"SELECT id FROM groups WHERE {_NOT_DELETED} ORDER BY id")]


def get(db: Connection, group_id: int, *, even_if_deleted: bool = False) -> Group:
    """Return the group with that id, with its questions, its codebook and the codebook's history."""
    query = f"SELECT name, about, one_code, weight, active_model FROM groups WHERE id = ? AND (? OR {_NOT_DELETED})"
    row = db.execute(query, [group_id, even_if_deleted]).fetchone()
    if row is None:
        raise NotFoundError("This question group has just been deleted or taken back. Choose another, or recover it.")
    name, about, one_code, weight, active_model = row
    return Group(
        id=group_id,
        name=name,
        about=about,
        questions=tuple(questions(db, group_id).values()),
        codebook=Codebook(tuple(codes.of_group(db, group_id)), one_code=bool(one_code)),
        active_model=active_model,
        changes=tuple(codes.history(db, group_id)),
        weight=weight,
    )


def find(db: Connection, name: str | None) -> Group | None:
    """Return the group with that name, or None if there is no such group yet.

    Without a name, return the project's only group, and raise `InvalidInputError` if it has several.
    """
    ids_by_name = dict(db.execute(f"SELECT name, id FROM groups WHERE {_NOT_DELETED} ORDER BY id"))
    if name is None and len(ids_by_name) > 1:
        names = format_names(ids_by_name, most=_MAX_NAMES_IN_MESSAGE)
        raise InvalidInputError(f"This project has several groups: {names}. Name one.", argument="group")
    for stored_name, group_id in ids_by_name.items():
        if name is None or normalize_text(stored_name) == normalize_text(name):
            return get(db, group_id)
    return None


def require(db: Connection, name: str | None) -> Group:
    """Return the group that `find` finds, and raise an error if there is none."""
    group = find(db, name)
    if group is not None:
        return group
    other_groups = all_groups(db)
    if not other_groups:
        raise NotReadyError("This project has no responses yet. Import a file first.")
    names = format_names((other.name for other in other_groups), most=_MAX_NAMES_IN_MESSAGE)
    raise NotFoundError(f"This project has no group “{name}”. Its groups are {names}.")


def ensure(db: Connection, name: str | None, about: str = "") -> Group:
    """Return the group that `find` finds, and create the group if there is none."""
    if name is not None and not name.strip():
        raise InvalidInputError("A question group needs a name. Type one.")
    group = find(db, name)
    if group is not None:
        return group
    return get(db, add(db, (name or DEFAULT_GROUP).strip(), about))


def add(db: Connection, name: str, about: str = "") -> int:
    """Store a new group, and return its id."""
    query = "INSERT INTO groups (name, about, import_id) VALUES (?, ?, ?)"
    return db.execute(query, [name, about, db.import_id]).lastrowid or 0


def rename(db: Connection, group_id: int, name: str) -> None:
    """Give a group another name."""
    db.execute("UPDATE groups SET name = ? WHERE id = ?", [name, group_id])


def questions(db: Connection, group_id: int) -> dict[int, Question]:
    """Return a group's questions by id, in import order."""
    query = "SELECT id, name, wording, attributes, former_names FROM questions WHERE group_id = ? ORDER BY id"
    return {
        question_id: Question(name, wording, tuple(json.loads(attributes)), tuple(json.loads(former_names)))
        for question_id, name, wording, attributes, former_names in db.execute(query, [group_id])
    }


def question_ids(db: Connection, group_id: int) -> dict[str, int]:
    """Return the id of each of a group's questions, by its present name."""
    return dict(db.execute("SELECT name, id FROM questions WHERE group_id = ?", [group_id]))


def add_question(db: Connection, group_id: int, question: Question) -> int:
    """Store a new question of a group, and return its id."""
    added = db.execute(
        "INSERT INTO questions (group_id, name, wording, attributes) VALUES (?, ?, ?, ?)",
        [group_id, question.name, question.wording, json.dumps(question.attributes)],
    )
    return added.lastrowid or 0


def update_question(db: Connection, group_id: int, question: Question) -> None:
    """Overwrite the wording and attributes of the group's question that has this question's name."""
    db.execute(
        "UPDATE questions SET wording = ?, attributes = ? WHERE group_id = ? AND name = ?",
        [question.wording, json.dumps(question.attributes), group_id, question.name],
    )


def rename_question(db: Connection, question_id: int, name: str, former_names: Sequence[str]) -> None:
    """Give a question another name. The first of `former_names` must be the name that its answers are hashed with."""
    db.execute(
        "UPDATE questions SET name = ?, former_names = ? WHERE id = ?", [name, json.dumps(former_names), question_id]
    )


def set_weight(db: Connection, group_id: int, variable: str) -> None:
    """Set which variable holds a group's survey weights, as part of the current import."""
    query = "INSERT OR REPLACE INTO weightings (group_id, import_id, weight) VALUES (?, ?, ?)"
    db.execute(query, [group_id, db.import_id, variable])
    db.execute("UPDATE groups SET weight = ? WHERE id = ?", [variable, group_id])


def remove_weightings(db: Connection, import_id: int) -> None:
    """Give each group the weights that it would have without an import."""
    db.execute("DELETE FROM weightings WHERE import_id = ?", [import_id])
    db.execute(
        """UPDATE groups SET weight = coalesce(
               (SELECT weight FROM weightings WHERE group_id = groups.id ORDER BY import_id DESC), '')"""
    )
