"""Erasing respondents from the database, and from every backup of it."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from coding.domain.errors import SurveyCoderError
from coding.domain.masking import shared_passages
from coding.domain.responses import Respondent
from coding.domain.tokens import normalize_text
from coding.store import models, schema
from coding.store.conditions import IN_JSON_LIST
from coding.store.copies import backups
from coding.store.database import Connection, check_format, timestamp, transaction
from coding.store.history import removal
from coding.store.respondents.records import Scope

_QUOTATION_PUNCTUATION = "\"'“”‘’«».… "
_MAX_COMMONPLACE_CHARACTERS = 20  # a text up to this long is not taken as quoted just because an example contains it


class Trace(NamedTuple):
    """One response that a database holds of a respondent."""

    key: int
    respondent: Respondent
    text: str
    group_id: int
    """The response's group. For a deleted question, it is the group that the question was in."""
    group: str

    def is_within(self, scope: Scope) -> bool:
        """Return whether the response is in the scope's group and wave."""
        return scope.group_id in (None, self.group_id) and scope.wave in (None, self.respondent.wave)


def find_traces(db: Connection, labels: Collection[str]) -> list[Trace]:
    """Return the responses, deleted or not, of everybody who has one of these ids or row numbers."""
    query = f"""SELECT r.id, label, p.wave, numbering, text, g.id,
                       coalesce((SELECT name FROM deletions WHERE group_id = g.id), g.name)
                FROM respondents p JOIN responses r ON respondent_id = p.id JOIN groups g
                  ON g.id = coalesce((SELECT from_group FROM deletions WHERE group_id = r.group_id), r.group_id)
                WHERE label {IN_JSON_LIST} ORDER BY r.id"""
    rows = db.execute(query, [json.dumps(list(labels))])
    return [Trace(key, Respondent(label, wave, numbering), *rest) for key, label, wave, numbering, *rest in rows]


def count(db: Connection) -> int:
    """Count the respondents who have been purged from the project."""
    return int(db.execute("SELECT coalesce(sum(respondents), 0) FROM purges").fetchone()[0])


def erase(db: Connection, traces: Sequence[Trace], everything: Sequence[Trace]) -> int:
    """Erase these responses, and return how many models were deleted.

    `everything` is what is being erased from the project and from all its backups. A model may have read a response,
    and an example may quote it, even if this database no longer has it.
    """
    keys = [trace.key for trace in traces]
    texts = {trace.text for trace in everything} | _replaced_texts(db, keys)
    removal.remove_responses(db, keys)
    removal.forget_derived_facts(db)
    _delete_quoting_examples(db, {normalize_text(text) for text in texts})
    _erase_from_memos(db, texts)
    if traces:
        people = len({trace.respondent.full_id for trace in traces})
        db.execute("INSERT INTO purges (time, respondents) VALUES (?, ?)", [timestamp(), people])
    return _retire_models_trained_since(db, min(trace.key for trace in everything))


def _replaced_texts(db: Connection, keys: list[int]) -> set[str]:
    """Return the earlier texts of these responses, which the log keeps as the reasons for reopening them."""
    query = f"SELECT reason FROM decisions WHERE response_id {IN_JSON_LIST} AND action = 'reopen'"
    return {text for [text] in db.execute(query, [json.dumps(keys)])}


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


def _erase_from_memos(db: Connection, erased_texts: set[str]) -> None:
    """Replace what the remaining memos quote of an erased text, unless a remaining response has the same words."""
    for memo_id, memo in db.execute("SELECT id, text FROM memos").fetchall():
        cleaned = memo
        for text in erased_texts:
            for start, end in reversed(shared_passages(cleaned, text)):
                words = normalize_text(cleaned[start:end])
                if not db.execute("SELECT 1 FROM responses WHERE instr(fold(text), ?)", [words]).fetchone():
                    cleaned = f"{cleaned[:start]}[erased]{cleaned[end:]}"
        db.execute("UPDATE memos SET text = ? WHERE id = ?", [cleaned, memo_id])


def _quotes(example: str, text: str) -> bool:
    """Return whether an example is the text, is several words out of the text, or contains a long text whole."""
    if example == text.strip(". "):
        return True
    if " " not in example:
        return False
    return example in text or (len(text) > _MAX_COMMONPLACE_CHARACTERS and text in example)


def find_in_backups(project: Path, labels: Collection[str]) -> dict[Path, list[Trace]]:
    """Return what `find_traces` finds in each readable backup. After a restore, a respondent may be nowhere else."""
    traces = {}
    for backup in backups.of_project(project):
        with suppress(_UnreadableBackupError), _open_backup(backup.path) as db:
            traces[backup.path] = find_traces(db, labels)
    return traces


class _UnreadableBackupError(Exception):
    """A backup is damaged, or is of a format that this version cannot read."""


@contextmanager
def _open_backup(path: Path) -> Iterator[Connection]:
    """Yield a write transaction on a backup, which is first brought up to the current format."""
    try:
        with transaction(path, foreign_keys=False) as db:
            stored_format = check_format(db, path.stem)
            if not stored_format:
                raise _UnreadableBackupError
            if stored_format != schema.FORMAT:
                schema.migrate(db)
            yield db
    except sqlite3.OperationalError:  # the disk is at fault, and not the backup
        raise
    except (sqlite3.DatabaseError, SurveyCoderError) as error:
        raise _UnreadableBackupError from error


def erase_from_backups(project: Path, traces: Mapping[Path, Sequence[Trace]], everything: Sequence[Trace]) -> None:
    """Erase the given responses from each backup. A backup that `traces` lacks could not be read, and is deleted."""
    for backup in backups.of_project(project):
        if backup.path not in traces:
            backup.path.unlink()
            continue
        with _open_backup(backup.path) as db:
            erase(db, traces[backup.path], everything)
        if traces[backup.path]:
            compact(backup.path)


def compact(path: Path) -> None:
    """Rewrite a database file, so that no trace of deleted rows is left.

    Deleting overwrites a row with zeroes, but an index may have copied a key to where only a rewrite reaches it.
    """
    with closing(Connection(path)) as db:
        db.execute("VACUUM")
