"""Question groups, with their questions and codes."""

import json

from coding.domain.codebook import Codebook
from coding.domain.errors import InvalidInputError, NotFoundError, NotReadyError
from coding.domain.groups import DEFAULT_GROUP, Group
from coding.domain.phrases import format_names
from coding.domain.responses import Question
from coding.domain.tokens import normalize_text
from coding.store import codes
from coding.store.database import Connection

_MAX_NAMES_IN_MESSAGE = 20


def all_groups(db: Connection) -> list[Group]:
    """Return every group of the project, oldest first."""
    return [get(db, group_id) for group_id in ids(db)]


def ids(db: Connection) -> list[int]:
    """Return the id of every group of the project, oldest first."""
    return [group_id for [group_id] in db.execute("SELECT id FROM groups ORDER BY id")]


def get(db: Connection, group_id: int) -> Group:
    """Return the group with that id, with its questions, its codebook and the codebook's history."""
    query = "SELECT name, about, one_code, weight, active_model FROM groups WHERE id = ?"
    name, about, one_code, weight, active_model = db.execute(query, [group_id]).fetchone()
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
    ids_by_name = dict(db.execute("SELECT name, id FROM groups ORDER BY id"))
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
    added = db.execute("INSERT INTO groups (name, about) VALUES (?, ?)", [(name or DEFAULT_GROUP).strip(), about])
    return get(db, added.lastrowid or 0)


def questions(db: Connection, group_id: int) -> dict[int, Question]:
    """Return a group's questions by id, in import order."""
    rows = db.execute("SELECT id, name, wording, attributes FROM questions WHERE group_id = ? ORDER BY id", [group_id])
    return {
        question_id: Question(name, wording, tuple(json.loads(attributes)))
        for question_id, name, wording, attributes in rows
    }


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


def set_weight(db: Connection, group_id: int, column: str) -> None:
    """Set which kept column holds a group's survey weights."""
    db.execute("UPDATE groups SET weight = ? WHERE id = ?", [column, group_id])


def record_numbering_file(db: Connection, group_id: int, file: str) -> None:
    """Record that a group took this file's row numbers as respondent ids. Only the first such file is kept."""
    db.execute("UPDATE groups SET numbered_from = ? WHERE id = ? AND numbered_from = ''", [file, group_id])


def groups_share_ids(db: Connection) -> bool:
    """Return whether a respondent id means the same person in every group.

    It does not if some groups took their ids from the row numbers of another file: number 2 is then not one person.
    """
    query = "SELECT count(DISTINCT numbered_from) FROM groups WHERE id IN (SELECT group_id FROM questions)"
    return bool(db.execute(query).fetchone()[0] <= 1)
