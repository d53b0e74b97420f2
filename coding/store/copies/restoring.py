"""Filling a project with the rows of another database file: a backup, or the database in an archive."""

import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from coding.domain.errors import DamagedProjectError, InvalidInputError
from coding.runtime.drafts import draft_in
from coding.store import model_files, models, replies, schema
from coding.store.copies import backups
from coding.store.copies.backups import Backup
from coding.store.database import (
    FILE_NAME,
    Connection,
    Database,
    check_format,
    explain_storage_errors,
    primary_result_code,
    transaction,
)


def restore(folder: Path, backup: Backup) -> None:
    """Put a project back as it was in a backup.

    The project as it is now is kept too: as another backup or, if it is damaged, as the damaged file itself.
    """
    with explain_storage_errors(folder), draft_in(folder) as copy:
        shutil.copyfile(backup.path, copy)
        with _open_source(copy, backup.name) as source:
            if not _is_intact(folder):
                backups.set_aside(folder / FILE_NAME)
            with Database(folder, create=True).write(backup="restore", foreign_keys=False) as db:
                _replace_rows(db, source, folder)


def rebuild(folder: Path, untrusted: Path, name: str) -> None:
    """Make a new database in `folder` out of an untrusted database file. Messages call that file `name`.

    The new database has our own schema. Only the rows come along, so no foreign trigger or view ever runs.
    """
    with _open_source(untrusted, name) as source, Database(folder, create=True).write(foreign_keys=False) as db:
        _replace_rows(db, source, folder)
        # With the original's identity, a browser would hand this project decisions that are meant for the original.
        db.set_fact("uid", uuid.uuid4().hex)


def _is_intact(folder: Path) -> bool:
    with suppress(DamagedProjectError), Database(folder, create=True).read() as db:
        return _passes_quick_check(db)
    return False


def _passes_quick_check(db: Connection) -> bool:
    return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")


def _holds_code(db: Connection) -> bool:
    """Return whether a database has a trigger, a view or a virtual table. No project has any."""
    query = "SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view') OR sql LIKE 'CREATE VIRTUAL%'"
    return db.execute(query).fetchone() is not None


@contextmanager
def _open_source(path: Path, name: str) -> Iterator[Connection]:
    """Check a database file, migrate it in place, and yield a connection to it. So `path` must be a copy."""
    unusable = InvalidInputError(f"“{name}” is damaged, or holds no project. Nothing was changed: choose another.")
    try:
        with transaction(path, foreign_keys=False) as db:
            if not check_format(db, name) or _holds_code(db):
                raise unusable
            schema.migrate(db)
            if not _passes_quick_check(db):
                raise unusable
        with closing(Connection(path)) as db:
            yield db
    except sqlite3.DatabaseError as error:
        if primary_result_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):  # the disk is at fault
            raise
        raise unusable from None


def _replace_rows(db: Connection, source: Connection, folder: Path) -> None:
    """Replace a project's rows with those of `source`, and drop the models whose files are not in `folder`."""
    for table in schema.tables(db):
        if table != "purges":  # a restore undoes no purge, so the project keeps its own record if it has one
            db.execute(f"DELETE FROM {table}")
        is_empty = not db.execute(f"SELECT 1 FROM {table}").fetchone()
        if is_empty and table != "jobs":  # a job names a process, which means nothing in another time or place
            _copy_table(db, source, table)
    replies.withdraw_consents(db)  # whoever restores a backup or opens an archive has not given them
    models.retire(db, {name for name in models.folders(db) if not model_files.folder_exists(folder, name)})
    schema.check_references(db)


def _copy_table(db: Connection, source: Connection, table: str) -> None:
    column_names = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
    columns = ", ".join(column_names)
    placeholders = ", ".join("?" for _ in column_names)
    rows = source.execute(f"SELECT {columns} FROM {table}")
    db.executemany(f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", rows)
