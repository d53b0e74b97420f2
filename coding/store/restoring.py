"""A project's rows from another database file: a backup, or the one in an archive."""

import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from coding.domain.errors import DamagedProjectError, SurveyCoderError
from coding.runtime.drafts import draft_in
from coding.store import backups, model_files, models, schema
from coding.store.backups import Backup
from coding.store.database import FILE_NAME, Connection, Database, check_format, explain_storage_errors, transaction


def restore(folder: Path, backup: Backup) -> None:
    """The project as it is now is kept too: as a backup or, if it is damaged, as the file that it is."""
    with (
        explain_storage_errors(folder),
        draft_in(folder) as copy,
        _up_to_date(shutil.copyfile(backup.path, copy), backup.name) as source,
    ):
        if not _is_sound(folder):
            backups.set_aside(folder / FILE_NAME)
        with Database(folder, create=True).write(backup="restore", references=False) as db:
            _replace_rows(db, source, folder)


def rebuild(folder: Path, foreign: Path, name: str) -> None:
    """A new database of our own schema. Of the foreign one only the rows come along, so no trigger or view runs."""
    with _up_to_date(foreign, name) as source, Database(folder, create=True).write(references=False) as db:
        _replace_rows(db, source, folder)
        db.set_fact("uid", uuid.uuid4().hex)  # or a browser would hand it decisions that are meant for the original


def _is_sound(folder: Path) -> bool:
    with suppress(DamagedProjectError), Database(folder, create=True).read() as db:
        return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    return False


@contextmanager
def _up_to_date(path: Path, name: str) -> Iterator[Connection]:
    """`path` is a copy that may be changed."""
    unusable = SurveyCoderError(f"“{name}” is damaged, or holds no project. Nothing was changed: choose another.")
    try:
        with transaction(path, references=False) as db:
            scripted = "SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view') OR sql LIKE 'CREATE VIRTUAL%'"
            if not check_format(db, name) or db.execute(scripted).fetchone():
                raise unusable
            schema.migrate(db)
            if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise unusable
        with closing(Connection(path)) as db:
            yield db
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise
        raise unusable from None


def _replace_rows(db: Connection, source: Connection, folder: Path) -> None:
    for table in schema.tables(db):
        if table != "purges":  # a restore undoes none
            db.execute(f"DELETE FROM {table}")
        if table != "jobs" and not db.execute(f"SELECT 1 FROM {table}").fetchone():
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            rows = source.execute(f"SELECT {', '.join(columns)} FROM {table}")
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
    models.retire(db, {name for name in models.folders(db) if not model_files.folder_exists(folder, name)})
    schema.check_references(db)
