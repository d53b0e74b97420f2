"""The record of each file that changed the project, and the rows that each one wrote."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from coding.store.conditions import IN_JSON_LIST, NOT_COPIED_OR_AUTOMATIC, NOT_UNDONE
from coding.store.copies.backups import Occasion
from coding.store.database import Connection, Database, timestamp

ImportKind = Literal["responses", "variables", "codebook", "settlement"]


@dataclass(frozen=True)
class Import:
    """A file that changed the project. As a string, it says when, and what the file brought."""

    number: int
    """The number by which the import is taken back."""
    kind: str
    """What the file held: `responses`, `variables`, `codebook`, or a `settlement` of disputes."""
    file: str
    """The file's name."""
    summary: str
    """What it changed, in counts."""
    time: str
    """When it was imported, in UTC and in ISO 8601 form."""
    undone: bool
    """Whether it has been taken back."""

    def __str__(self) -> str:
        when = f"{datetime.fromisoformat(self.time).astimezone():%d %b %Y, %H:%M}"
        return f"{self.number}. {when}, “{self.file}”{' (taken back)' if self.undone else ''}: {self.summary}"


class ReplacedText(NamedTuple):
    """A text that an import replaced."""

    key: int
    """The response's key."""
    old_text: str
    reopening: int
    """The id of the entry in the decision log that records the replacement."""
    next_reopening: int | None
    """The same for a later import that replaced the text again, if there is one."""


class _NothingChangedError(Exception):
    """Ends the transaction of an import that brought nothing new."""


@contextmanager
def recording(database: Database, occasion: Occasion, *, dry_run: bool) -> Iterator[Connection]:
    """Yield a transaction whose rows belong to a new import. It is committed only if the block calls `finish`.

    With `dry_run`, it is never committed.
    """
    with suppress(_NothingChangedError), database.rehearse() if dry_run else database.write(backup=occasion) as db:
        [db.import_id] = db.execute("SELECT coalesce(max(id), 0) + 1 FROM imports").fetchone()
        yield db
        if not db.execute("SELECT 1 FROM imports WHERE id = ?", [db.import_id]).fetchone():
            raise _NothingChangedError


def finish(db: Connection, kind: ImportKind, file: str, summary: str) -> None:
    """Store the record of the transaction's import. `summary` must name no respondent, and quote no response."""
    query = "INSERT INTO imports (id, kind, file, summary, time) VALUES (?, ?, ?, ?, ?)"
    db.execute(query, [db.import_id, kind, file, summary, timestamp()])
    db.purpose = f"“{file}”"


def all_imports(db: Connection) -> list[Import]:
    """Return the project's imports, newest first."""
    rows = db.execute("SELECT id, kind, file, summary, time, undone FROM imports ORDER BY id DESC")
    return [
        Import(number, kind, file, summary, time, bool(undone)) for number, kind, file, summary, time, undone in rows
    ]


def mark_undone(db: Connection, import_id: int) -> None:
    """Record that an import has been taken back."""
    db.execute("UPDATE imports SET undone = 1 WHERE id = ?", [import_id])


def add_to_summary(db: Connection, import_id: int, sentence: str) -> None:
    """Append a sentence to an import's summary."""
    db.execute("UPDATE imports SET summary = summary || ' ' || ? WHERE id = ?", [sentence, import_id])


def added_responses(db: Connection, import_id: int) -> list[int]:
    """Return the keys of the responses that an import added."""
    return [key for [key] in db.execute("SELECT id FROM responses WHERE import_id = ?", [import_id])]


def codings(db: Connection, import_id: int) -> list[int]:
    """Return the ids of the codings that an import made, with the copies that followed from them."""
    query = "SELECT id FROM decisions WHERE import_id = ? AND action = 'code'"
    return [decision for [decision] in db.execute(query, [import_id])]


def replaced_texts(db: Connection, import_id: int) -> list[ReplacedText]:
    """Return the texts that an import replaced."""
    query = """SELECT response_id, reason, id, (SELECT min(id) FROM decisions later WHERE later.id > d.id
                                                AND later.response_id = d.response_id AND later.action = 'reopen')
               FROM decisions d WHERE import_id = ? AND action = 'reopen'"""
    return [ReplacedText(*row) for row in db.execute(query, [import_id])]


def decisions_on_text(db: Connection, replaced: ReplacedText) -> list[int]:
    """Return the ids of the replacement itself, and of the codings and skips of the text that it brought."""
    query = """SELECT id FROM decisions
               WHERE response_id = ? AND id >= ? AND id < coalesce(?, id + 1) AND action != 'undo'"""
    return [decision for [decision] in db.execute(query, [replaced.key, replaced.reopening, replaced.next_reopening])]


def pass_old_text_on(db: Connection, replaced: ReplacedText) -> None:
    """Make the next replacement of a text remember the text from before this replacement."""
    db.execute("UPDATE decisions SET reason = ? WHERE id = ?", [replaced.old_text, replaced.next_reopening])


def count_later_decisions(db: Connection, import_id: int, keys: list[int], decision_ids: list[int]) -> int:
    """Count people's codings, other than the import's own, that are on these responses or have these ids."""
    query = f"""SELECT count(*) FROM decisions d
                WHERE (response_id {IN_JSON_LIST} OR id {IN_JSON_LIST}) AND import_id != ? AND action = 'code'
                  AND NOT (imported AND batch != '') AND {NOT_COPIED_OR_AUTOMATIC} AND {NOT_UNDONE}"""
    return int(db.execute(query, [json.dumps(keys), json.dumps(decision_ids), import_id]).fetchone()[0])


def count_annotations(db: Connection, keys: list[int]) -> int:
    """Count the quotations and memos on these responses."""
    query = f"""SELECT count(*) FROM (SELECT response_id FROM quotations UNION ALL SELECT response_id FROM memos)
                WHERE response_id {IN_JSON_LIST}"""
    return int(db.execute(query, [json.dumps(keys)]).fetchone()[0])


def codebook_changes(db: Connection, import_id: int) -> dict[int, set[int]]:
    """Return, by group id, the ids of the changes that an import made to a codebook, or undid.

    Those that had to stay when an earlier import was taken back are included, since they may be free to go now.
    """
    by_group: dict[int, set[int]] = {}
    query = """SELECT group_id, id FROM changes WHERE undone_by_import = :id
               OR (NOT undone AND import_id IN (SELECT id FROM imports WHERE undone OR id = :id))"""
    for group_id, change_id in db.execute(query, {"id": import_id}):
        by_group.setdefault(group_id, set()).add(change_id)
    return by_group


def codes_given(db: Connection) -> set[int]:
    """Return the ids of the codes that any person's coding gives, unless it has been undone."""
    query = f"""SELECT DISTINCT codes FROM decisions d WHERE action = 'code' AND {NOT_COPIED_OR_AUTOMATIC}
                AND {NOT_UNDONE}"""
    return {code for [set_id] in db.execute(query).fetchall() for code in db.members(set_id)}


def count_codings(db: Connection, import_id: int) -> int:
    """Count the codings that were read from an import's file."""
    query = "SELECT count(*) FROM decisions WHERE import_id = ? AND action = 'code' AND imported AND batch = ''"
    return int(db.execute(query, [import_id]).fetchone()[0])


def has_taught_a_model(db: Connection, import_id: int) -> bool:
    """Return whether a model was trained on an import's codings."""
    query = """SELECT 1 FROM models JOIN (
                   SELECT group_id, min(d.id) AS first FROM decisions d JOIN responses r ON r.id = response_id
                   WHERE d.import_id = ? GROUP BY group_id) USING (group_id) WHERE last_decision >= first"""
    return db.execute(query, [import_id]).fetchone() is not None
