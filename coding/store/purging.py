"""Erasing respondents from the database, and from every copy of it."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from coding.domain.errors import SurveyCoderError
from coding.domain.tokens import normalize_text
from coding.store import backups, models, respondents, schema
from coding.store.database import Connection, check_format, transaction
from coding.store.respondents import WITH_IDS, Scope


def count(db: Connection) -> int:
    """Of the respondents who have been purged."""
    return int(db.execute("SELECT coalesce(sum(respondents), 0) FROM purges").fetchone()[0])


def erase(db: Connection, ids: Sequence[str], scope: Scope) -> tuple[int, int]:
    """Returns how many responses went, and how many models.

    Models read the uncoded texts of every group too, so all go that were trained here since the responses came.
    """
    rows = db.execute(
        f"SELECT id, respondent, text FROM responses WHERE {WITH_IDS}", [json.dumps(ids), *scope]
    ).fetchall()
    if not rows:
        return 0, 0
    theirs, keys = "IN (SELECT value FROM json_each(?))", [json.dumps([key for key, _, _ in rows])]
    corrected = db.execute(f"SELECT reason FROM decisions WHERE response_id {theirs} AND action = 'reopen'", keys)
    texts = {text for _, _, text in rows} | {text for [text] in corrected}
    for table in ("decisions", "suggestions", "assignments", "shown", "frames"):
        db.execute(f"DELETE FROM {table} WHERE response_id {theirs}", keys)
    db.execute(f"DELETE FROM responses WHERE id {theirs}", keys)
    db.execute(f"DELETE FROM excluded WHERE {WITH_IDS}", [json.dumps(ids), *scope])
    spent = "SELECT id FROM audits EXCEPT SELECT audit_id FROM frames WHERE sampled"
    db.execute(f"DELETE FROM frames WHERE audit_id IN ({spent})")
    db.execute(f"DELETE FROM audits WHERE id IN ({spent})")
    db.execute("DELETE FROM facts WHERE name LIKE 'second look%' OR name LIKE 'search of%'")
    _forget_examples(db, set(map(normalize_text, texts)))
    query = "SELECT folder FROM models WHERE loaded_from = '' AND last_response >= ?"
    models.retire(db, retired := {folder for [folder] in db.execute(query, [min(key for key, _, _ in rows)])})
    found = {respondent for _, respondent, _ in rows}
    db.execute("INSERT INTO purges VALUES (?, ?)", [datetime.now(UTC).isoformat(timespec="seconds"), len(found)])
    return len(rows), len(retired)


def _forget_examples(db: Connection, texts: set[str]) -> None:
    """A code's examples often quote responses, and so does its history. What others have said too can stay."""
    db.create_function("fold", 1, normalize_text, deterministic=True)

    @cache
    def is_theirs(example: str) -> bool:
        words = normalize_text(example).strip("\"'“”‘’«».… ")
        quotes = any(
            words == text.strip(". ") or (" " in words and (words in text or (len(text) > 20 and text in words)))
            for text in texts
        )
        return quotes and not db.execute("SELECT 1 FROM responses WHERE instr(fold(text), ?)", [words]).fetchone()

    def without(examples: list[str]) -> list[str]:
        return [example for example in examples if not is_theirs(example)]

    for key, examples in db.execute("SELECT id, examples FROM codes").fetchall():
        db.execute("UPDATE codes SET examples = ? WHERE id = ?", [json.dumps(without(json.loads(examples))), key])
    for key, stored in db.execute("SELECT id, before FROM changes").fetchall():
        before = json.loads(stored)
        before["codes"] = [code | {"examples": without(code["examples"])} for code in before["codes"]]
        db.execute("UPDATE changes SET before = ? WHERE id = ?", [json.dumps(before), key])


def in_backups(project: Path, ids: Sequence[str], scope: Scope) -> set[str]:
    """After a restore, a respondent may be nowhere else."""
    found: set[str] = set()
    for backup in backups.of_project(project):
        with suppress(sqlite3.DatabaseError), closing(Connection(backup.path)) as db:
            found.update(key for key, _ in respondents.find_by_ids(db, ids, scope))
    return found


def erase_from_backups(project: Path, ids: Sequence[str], scope: Scope) -> None:
    """A copy that cannot be read is deleted."""
    for backup in backups.of_project(project):
        try:
            with transaction(backup.path, references=False) as db:
                check_format(db, backup.name)
                schema.migrate(db)
                held, _ = erase(db, ids, scope)
            if held:
                compact(backup.path)
        except sqlite3.OperationalError:  # the disk's fault, and not the copy's
            raise
        except (sqlite3.DatabaseError, SurveyCoderError):
            backup.path.unlink()


def compact(path: Path) -> None:
    """Deleting zeroes a row, but an index may have copied a key to where only a rewrite reaches it."""
    with closing(Connection(path)) as db:
        db.execute("VACUUM")
