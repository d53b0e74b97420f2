"""Deleted groups and questions. Nothing of theirs is lost: they are only hidden, until they are recovered."""

import uuid
from dataclasses import dataclass
from datetime import datetime

from coding.domain.phrases import format_count
from coding.domain.responses import Question, Response
from coding.store import groups
from coding.store.database import Connection, timestamp


@dataclass(frozen=True)
class Deletion:
    """A deleted group or question. As a string, it says what was deleted, and when."""

    number: int
    """The number by which it is recovered."""
    group: str
    """The name of the deleted group, or of the group that the question was in."""
    question: str | None
    """The name of the deleted question, or None for a whole group."""
    responses: int
    """How many responses it holds."""
    time: str
    """When it was deleted, in UTC and in ISO 8601 form."""

    def __str__(self) -> str:
        what = f"group “{self.group}”" if self.question is None else f"question “{self.question}” of “{self.group}”"
        when = f"{datetime.fromisoformat(self.time).astimezone():%d %b %Y, %H:%M}"
        return f"{self.number}. {when}: the {what}, with {format_count(self.responses, 'response')}"


def all_deletions(db: Connection) -> list[Deletion]:
    """Return what can be recovered, newest first."""
    rows = db.execute(
        """SELECT d.id, coalesce((SELECT name FROM deletions WHERE group_id = d.from_group), g.name, d.name),
                  iif(d.from_group, d.name, NULL), (SELECT count(*) FROM responses WHERE group_id = d.group_id), d.time
           FROM deletions d LEFT JOIN groups g ON g.id = d.from_group ORDER BY d.id DESC"""
    )
    return [Deletion(*row) for row in rows]


def delete_group(db: Connection, group_id: int, name: str) -> None:
    """Hide a group, and free its name."""
    groups.rename(db, group_id, uuid.uuid4().hex)
    _record(db, group_id, None, name)


def delete_question(db: Connection, group_id: int, question_id: int, name: str) -> None:
    """Move a question and its responses into a new hidden group. Their suggestions would go stale, and are dropped."""
    holder = groups.add(db, uuid.uuid4().hex)
    db.execute(
        "DELETE FROM suggestions WHERE response_id IN (SELECT id FROM responses WHERE question_id = ?)", [question_id]
    )
    _move_question(db, question_id, holder)
    _record(db, holder, group_id, name)


def _record(db: Connection, hidden_group: int, from_group: int | None, name: str) -> None:
    query = "INSERT INTO deletions (group_id, from_group, name, time) VALUES (?, ?, ?, ?)"
    db.execute(query, [hidden_group, from_group, name, timestamp()])


def _move_question(db: Connection, question_id: int, group_id: int) -> None:
    db.execute("UPDATE questions SET group_id = ? WHERE id = ?", [group_id, question_id])
    db.execute("UPDATE responses SET group_id = ? WHERE question_id = ?", [group_id, question_id])


def groups_of(db: Connection, number: int) -> tuple[int, int | None]:
    """Return the id of a deletion's hidden group and, for a question, of the group that it came from."""
    hidden, origin = db.execute("SELECT group_id, from_group FROM deletions WHERE id = ?", [number]).fetchone()
    return hidden, origin


def recover_group(db: Connection, group_id: int, name: str) -> None:
    """Show a deleted group again, under this name."""
    groups.rename(db, group_id, name)
    db.execute("DELETE FROM deletions WHERE group_id = ?", [group_id])


def recover_question(db: Connection, holder: int, group_id: int) -> None:
    """Move the question of a hidden group back. The caller must resolve its responses' standings again."""
    [question_id] = groups.questions(db, holder)
    _move_question(db, question_id, group_id)
    db.execute("DELETE FROM deletions WHERE group_id = ?", [holder])
    db.execute("DELETE FROM groups WHERE id = ?", [holder])


def give_new_identity(db: Connection, question_id: int, name: str) -> None:
    """Rename a question as if it had been imported under that name, so that it shares no answers with a namesake."""
    db.create_function("answer_hash", 1, lambda text: Response(text, Question(name)).answer_hash, deterministic=True)
    db.execute("UPDATE responses SET answer = answer_hash(text) WHERE question_id = ?", [question_id])
    groups.rename_question(db, question_id, name, former_names=())
