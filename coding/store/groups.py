"""Groups with their questions and codes."""

import json

from coding.domain.codebook import Codebook
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import DEFAULT_GROUP, Group
from coding.domain.phrases import format_names
from coding.domain.responses import Question
from coding.domain.tokens import normalize_text
from coding.store import codes
from coding.store.database import Connection


def all_groups(db: Connection) -> list[Group]:
    return [get(db, group_id) for group_id in ids(db)]


def ids(db: Connection) -> list[int]:
    return [group_id for [group_id] in db.execute("SELECT id FROM groups ORDER BY id")]


def get(db: Connection, group_id: int) -> Group:
    query = "SELECT name, about, one_code, weight, active_model FROM groups WHERE id = ?"
    name, about, one_code, weight, active = db.execute(query, [group_id]).fetchone()
    codebook, asked = Codebook(tuple(codes.of_group(db, group_id)), bool(one_code)), questions(db, group_id).values()
    return Group(group_id, name, about, tuple(asked), codebook, active, tuple(codes.history(db, group_id)), weight)


def find(db: Connection, name: str | None) -> Group | None:
    """By name; without one, the project's only group. None if there is no such group yet."""
    named = dict(db.execute("SELECT name, id FROM groups ORDER BY id"))
    if name is None and len(named) > 1:
        raise SurveyCoderError(
            f"This project has several groups: {format_names(named, most=20)}. Name one.", argument="group"
        )
    return next(
        (get(db, named[known]) for known in named if name is None or normalize_text(known) == normalize_text(name)),
        None,
    )


def require(db: Connection, name: str | None) -> Group:
    if group := find(db, name):
        return group
    if names := [group.name for group in all_groups(db)]:
        raise SurveyCoderError(f"This project has no group “{name}”. Its groups are {format_names(names, most=20)}.")
    raise SurveyCoderError("This project has no responses yet. Import a file first.")


def ensure(db: Connection, name: str | None, about: str = "") -> Group:
    if name is not None and not name.strip():
        raise SurveyCoderError("A question group needs a name. Type one.")
    if group := find(db, name):
        return group
    added = db.execute("INSERT INTO groups (name, about) VALUES (?, ?)", [(name or DEFAULT_GROUP).strip(), about])
    return get(db, added.lastrowid or 0)


def questions(db: Connection, group_id: int) -> dict[int, Question]:
    rows = db.execute("SELECT id, name, wording, attributes FROM questions WHERE group_id = ? ORDER BY id", [group_id])
    return {key: Question(name, wording, tuple(json.loads(traits))) for key, name, wording, traits in rows}


def add_question(db: Connection, group_id: int, question: Question) -> int:
    added = db.execute(
        "INSERT INTO questions (group_id, name, wording, attributes) VALUES (?, ?, ?, ?)",
        [group_id, question.name, question.wording, json.dumps(question.attributes)],
    )
    return added.lastrowid or 0


def update_question(db: Connection, group_id: int, question: Question) -> None:
    db.execute(
        "UPDATE questions SET wording = ?, attributes = ? WHERE group_id = ? AND name = ?",
        [question.wording, json.dumps(question.attributes), group_id, question.name],
    )


def set_weight(db: Connection, group_id: int, column: str) -> None:
    db.execute("UPDATE groups SET weight = ? WHERE id = ?", [column, group_id])


def record_numbering_file(db: Connection, group_id: int, file: str) -> None:
    db.execute("UPDATE groups SET numbered_from = ? WHERE id = ? AND numbered_from = ''", [file, group_id])


def groups_share_ids(db: Connection) -> bool:
    """Not if some have the row numbers of another file: number 2 is then not one person."""
    query = "SELECT count(DISTINCT numbered_from) FROM groups WHERE id IN (SELECT group_id FROM questions)"
    return bool(db.execute(query).fetchone()[0] <= 1)
