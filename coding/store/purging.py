"""Erasing respondents from the database, and from every backup of it."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from coding.domain.errors import SurveyCoderError
from coding.domain.tokens import normalize_text
from coding.store import models, respondents, schema
from coding.store.copies import backups
from coding.store.database import Connection, check_format, timestamp, transaction
from coding.store.respondents import WITH_IDS, Scope

_TABLES_ABOUT_RESPONSES = ("decisions", "suggestions", "assignments", "shown", "frames")
"""Every table with a `response_id` column. A purge leaves behind the rows of a table that is missing here."""
_IN_KEYS = "IN (SELECT value FROM json_each(?))"
_QUOTATION_PUNCTUATION = "\"'“”‘’«».… "
_MAX_COMMONPLACE_CHARACTERS = 20  # a text up to this long is not taken as quoted just because an example contains it


def count(db: Connection) -> int:
    """Count the respondents who have been purged from the project."""
    return int(db.execute("SELECT coalesce(sum(respondents), 0) FROM purges").fetchone()[0])


def erase(db: Connection, ids: Sequence[str], scope: Scope) -> tuple[int, int]:
    """Erase the respondents with these ids, and return how many responses and how many models were deleted."""
    id_values = [json.dumps(ids), *scope]
    rows = db.execute(f"SELECT id, respondent, text FROM responses WHERE {WITH_IDS}", id_values).fetchall()
    if not rows:
        return 0, 0
    keys = [key for key, _, _ in rows]
    texts = {text for _, _, text in rows} | _replaced_texts(db, keys)
    _delete_responses(db, keys)
    db.execute(f"DELETE FROM excluded WHERE {WITH_IDS}", id_values)
    _delete_audits_without_sample(db)
    db.execute("DELETE FROM facts WHERE name LIKE 'second look%' OR name LIKE 'search of%'")
    _delete_quoting_examples(db, {normalize_text(text) for text in texts})
    model_count = _retire_models_trained_since(db, min(keys))
    respondent_count = len({respondent for _, respondent, _ in rows})
    db.execute("INSERT INTO purges (time, respondents) VALUES (?, ?)", [timestamp(), respondent_count])
    return len(rows), model_count


def _replaced_texts(db: Connection, keys: list[int]) -> set[str]:
    """Return the earlier texts of these responses, which the log keeps as the reasons for reopening them."""
    query = f"SELECT reason FROM decisions WHERE response_id {_IN_KEYS} AND action = 'reopen'"
    return {text for [text] in db.execute(query, [json.dumps(keys)])}


def _delete_responses(db: Connection, keys: list[int]) -> None:
    values = [json.dumps(keys)]
    for table in _TABLES_ABOUT_RESPONSES:
        db.execute(f"DELETE FROM {table} WHERE response_id {_IN_KEYS}", values)
    db.execute(f"DELETE FROM responses WHERE id {_IN_KEYS}", values)


def _delete_audits_without_sample(db: Connection) -> None:
    audit_ids = "SELECT id FROM audits EXCEPT SELECT audit_id FROM frames WHERE sampled"
    db.execute(f"DELETE FROM frames WHERE audit_id IN ({audit_ids})")
    db.execute(f"DELETE FROM audits WHERE id IN ({audit_ids})")


def _retire_models_trained_since(db: Connection, key: int) -> int:
    """Remove every model that was trained here after the response with that key came in, and return their number.

    That takes in the models of other groups, since models read the uncoded texts of every group too.
    """
    query = "SELECT folder FROM models WHERE loaded_from = '' AND last_response >= ?"
    folder_names = {folder for [folder] in db.execute(query, [key])}
    models.retire(db, folder_names)
    return len(folder_names)


def _delete_quoting_examples(db: Connection, erased_texts: set[str]) -> None:
    """Delete the examples that quote an erased text, from the codes and from the codebook's history.

    An example stays if a remaining response has the same words. `erased_texts` must be normalized.
    """
    db.create_function("fold", 1, normalize_text, deterministic=True)

    @cache
    def must_go(example: str) -> bool:
        words = normalize_text(example).strip(_QUOTATION_PUNCTUATION)
        if not any(_quotes(words, text) for text in erased_texts):
            return False
        return not db.execute("SELECT 1 FROM responses WHERE instr(fold(text), ?)", [words]).fetchone()

    def keep_allowed(examples: list[str]) -> list[str]:
        return [example for example in examples if not must_go(example)]

    for code_id, examples_json in db.execute("SELECT id, examples FROM codes").fetchall():
        examples = keep_allowed(json.loads(examples_json))
        db.execute("UPDATE codes SET examples = ? WHERE id = ?", [json.dumps(examples), code_id])
    for change_id, before_json in db.execute("SELECT id, before FROM changes").fetchall():
        before = json.loads(before_json)
        for code in before["codes"]:
            code["examples"] = keep_allowed(code["examples"])
        db.execute("UPDATE changes SET before = ? WHERE id = ?", [json.dumps(before), change_id])


def _quotes(example: str, text: str) -> bool:
    """Return whether an example is the text, is several words out of the text, or contains a long text whole."""
    if example == text.strip(". "):
        return True
    if " " not in example:
        return False
    return example in text or (len(text) > _MAX_COMMONPLACE_CHARACTERS and text in example)


def find_in_backups(project: Path, ids: Sequence[str], scope: Scope) -> set[str]:
    """Return the ids, out of `ids`, that some backup holds. After a restore, a respondent may be nowhere else."""
    backed_up: set[str] = set()
    for backup in backups.of_project(project):
        with suppress(sqlite3.DatabaseError), closing(Connection(backup.path)) as db:
            backed_up.update(respondent for respondent, _ in respondents.find_by_ids(db, ids, scope))
    return backed_up


def erase_from_backups(project: Path, ids: Sequence[str], scope: Scope) -> None:
    """Erase the respondents with these ids from every backup. A backup that cannot be read is deleted."""
    for backup in backups.of_project(project):
        try:
            with transaction(backup.path, foreign_keys=False) as db:
                check_format(db, backup.name)
                schema.migrate(db)
                response_count, _ = erase(db, ids, scope)
            if response_count:
                compact(backup.path)
        except sqlite3.OperationalError:  # the disk is at fault, and not the backup
            raise
        except (sqlite3.DatabaseError, SurveyCoderError):
            backup.path.unlink()


def compact(path: Path) -> None:
    """Rewrite a database file, so that no trace of deleted rows is left.

    Deleting overwrites a row with zeroes, but an index may have copied a key to where only a rewrite reaches it.
    """
    with closing(Connection(path)) as db:
        db.execute("VACUUM")
