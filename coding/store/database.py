"""A project's folder and its SQLite file. Every use is one short transaction on a connection of its own."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import overload

from coding.domain.decisions import CodeIds
from coding.domain.errors import (
    DamagedProjectError,
    InvalidInputError,
    NotFoundError,
    ProjectBusyError,
    StorageError,
    UnavailableError,
)
from coding.store import schema
from coding.store.copies import backups
from coding.store.copies.backups import Occasion

FILE_NAME = "project.sqlite"

_LOCK_WAIT_SECONDS = 60  # how long to wait for another writer before the project is reported as busy
_BRIEF_LOCK_WAIT_MILLISECONDS = 200  # the same, for a write that had better fail than hold up a page
_NEW_FILE_PAGE_BYTES = 16384
_WRITE_CACHE_KB = 400_000  # once a transaction has filled its cache, readers are locked out until it ends
_THREAD_STATE = threading.local()

_NOT_WRITABLE = "cannot be written to. Check the folder's permissions, or copy it to your own disk."
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is being written to by another program. Try again when that has finished.",
    sqlite3.SQLITE_FULL: "is on a full disk. Nothing was changed: free some space and try again.",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check that its drive is connected and has space.",
    sqlite3.SQLITE_READONLY: _NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _NOT_WRITABLE,
}


class Connection(sqlite3.Connection):
    """A connection that serves one transaction.

    Each distinct set of codes is stored once, in `code_sets`, and other tables refer to it by id. The connection
    remembers the sets that it has looked up.

    Attributes:
        import_id: The import that the transaction belongs to, or 0. The rows that it writes carry this id.
        purpose: What the transaction does, in words. A backup that is taken before it says so.
    """

    def __init__(self, path: Path | str) -> None:
        super().__init__(path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
        self.execute("PRAGMA trusted_schema = OFF")
        self.import_id = 0
        self.purpose = ""
        self._members: dict[int, CodeIds] = {}
        self._set_ids: dict[CodeIds, int] = {}

    @overload
    def set_id(self, codes: CodeIds) -> int: ...
    @overload
    def set_id(self, codes: CodeIds | None) -> int | None: ...
    def set_id(self, codes: CodeIds | None) -> int | None:
        """Return the id of a set of codes, storing the set first if it is new. None gives None."""
        if codes is None:
            return None
        if codes not in self._set_ids:
            members = json.dumps(sorted(codes))
            self.execute("INSERT OR IGNORE INTO code_sets (members) VALUES (?)", [members])
            [self._set_ids[codes]] = self.execute("SELECT id FROM code_sets WHERE members = ?", [members]).fetchone()
        return self._set_ids[codes]

    def members(self, set_id: int | None) -> CodeIds:
        """Return the codes in the stored set with that id. None gives the empty set."""
        if set_id is None:
            return frozenset()
        if set_id not in self._members:
            [members] = self.execute("SELECT members FROM code_sets WHERE id = ?", [set_id]).fetchone()
            self._members[set_id] = frozenset(json.loads(members))
        return self._members[set_id]

    def read_all_sets(self) -> None:
        """Read every set of codes at once, which is far quicker than `members` reading thousands one by one."""
        query = "SELECT '[' || group_concat('[' || id || ',' || members || ']') || ']' FROM code_sets"
        [listed] = self.execute(query).fetchone()
        self._members.update((set_id, frozenset(members)) for set_id, members in json.loads(listed or "[]"))

    def fact(self, name: str) -> str:
        """Return the value stored under a name in the table `facts`, or an empty string if there is none."""
        row = self.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return str(row[0]) if row else ""

    def set_fact(self, name: str, value: str) -> None:
        """Store a value under a name in the table `facts`, replacing any earlier value."""
        self.execute("INSERT OR REPLACE INTO facts (name, value) VALUES (?, ?)", [name, value])


class Database:
    """A project's database. Opening a project of an older format backs it up and migrates it.

    With `create`, a missing project reads as empty, and is made by the first write.

    The journal is SQLite's default, not WAL, which is unsafe on the synced and network drives where projects live.
    """

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder.expanduser().resolve()
        self.path = self.folder / FILE_NAME
        self._has_existed = False
        if self.folder.is_file():
            raise InvalidInputError(f"“{folder}” is a file, but a project is a folder. Name the project's folder.")
        if not create and not self.path.is_file():
            raise NotFoundError(
                f"“{folder}” is not a Survey Coder project: it has no {FILE_NAME}. Check the name, or import a file "
                "to create it."
            )
        with self.read() as db:
            outdated = schema.format_of(db) != schema.FORMAT
        if outdated:
            with self.write(backup="migration", foreign_keys=False) as db:
                schema.migrate(db)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Yield a connection that sees one consistent state of the project.

        A read within a read, in the same thread, shares the outer connection. A second connection could deadlock: it
        would wait for a writer that is itself waiting for the first connection.
        """
        open_reads: dict[Path, Connection] = vars(_THREAD_STATE).setdefault("open_reads", {})
        if self.path in open_reads:
            yield open_reads[self.path]
            return
        with explain_storage_errors(self.folder), self._begin_read() as db:
            open_reads[self.path] = db
            try:
                yield db
            finally:
                del open_reads[self.path]

    @contextmanager
    def _begin_read(self) -> Iterator[Connection]:
        """Yield a read transaction on the project or, if it does not exist yet, an empty project in memory."""
        with closing(Connection(self.path if self._exists() else ":memory:")) as db:
            db.execute("BEGIN")
            if check_format(db, self.folder.name):
                yield db
                return
        with closing(Connection(":memory:")) as empty:
            schema.create(empty)
            yield empty

    def _exists(self) -> bool:
        """Return whether the project has been created. Raise an error if it was there once, and is gone."""
        exists = self.path.exists()
        if self._has_existed and not exists:
            raise NotFoundError(
                f"The project “{self.folder.name}” has been moved, renamed or deleted since it was opened. Open it "
                "where it is now. Nothing was changed."
            )
        self._has_existed = exists
        return exists

    @contextmanager
    def rehearse(self, *, foreign_keys: bool = True) -> Iterator[Connection]:
        """Yield a connection like `write`, but drop all its changes at the end. It shows what a write would do."""
        with explain_storage_errors(self.folder):
            path = self.path if self._exists() else ":memory:"
            with transaction(path, foreign_keys=foreign_keys, commit=False) as db:
                if not check_format(db, self.folder.name):
                    schema.create(db)
                yield db

    @contextmanager
    def write(
        self, backup: Occasion | None = None, *, foreign_keys: bool = True, wait: bool = True
    ) -> Iterator[Connection]:
        """Yield a connection whose changes are all on the disk when the block ends, or all dropped if it raises.

        `backup` asks for a backup of the project as it was, and names the occasion. Unless the user requested it, the
        backup is kept only if something changes. `foreign_keys` and `wait` are as in `transaction`.
        """
        with explain_storage_errors(self.folder):
            if not self._exists():
                self.folder.mkdir(parents=True, exist_ok=True)
            with transaction(self.path, foreign_keys=foreign_keys, wait=wait) as db:
                stored_format = check_format(db, self.folder.name)
                self._has_existed = True
                is_new = stored_format == 0
                if is_new:
                    schema.create(db)
                if is_new or not backup:
                    yield db
                    return
                with backups.draft_backup(self.path) as draft:
                    yield db
                    if db.total_changes or stored_format != schema.FORMAT or backup == "request":
                        backups.keep(draft, backup, db.purpose)


@contextmanager
def transaction(
    path: Path | str, *, foreign_keys: bool = True, wait: bool = True, commit: bool = True
) -> Iterator[Connection]:
    """Yield a connection that holds a file's write lock from the start, and commit if the block ends without an error.

    Without `foreign_keys`, the caller must check them. Without `wait`, it gives up soon if another writer has the lock.
    """
    with closing(Connection(path)) as db:
        if not wait:
            db.execute(f"PRAGMA busy_timeout = {_BRIEF_LOCK_WAIT_MILLISECONDS}")
        db.execute(f"PRAGMA page_size = {_NEW_FILE_PAGE_BYTES}")
        db.execute(f"PRAGMA foreign_keys = {int(foreign_keys)}")
        # These two together make a commit outlast a power cut.
        db.execute("PRAGMA synchronous = EXTRA")
        db.execute("PRAGMA fullfsync = ON")
        db.execute("PRAGMA secure_delete = ON")
        db.execute(f"PRAGMA cache_size = -{_WRITE_CACHE_KB}")  # a negative size counts kilobytes instead of pages
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT" if commit else "ROLLBACK")


def check_format(db: Connection, name: str) -> int:
    """Return a database's project format, or 0 for an empty file. Raise an error if this version cannot open it."""
    stored_format = schema.format_of(db)
    if stored_format is None:
        raise InvalidInputError(f"The {FILE_NAME} of “{name}” belongs to another program. Choose another project.")
    if stored_format > schema.FORMAT:
        raise UnavailableError(
            f"“{name}” has project format {stored_format}, and this Survey Coder reads up to format {schema.FORMAT}. "
            "Update Survey Coder to open it."
        )
    if stored_format not in (0, schema.FORMAT, *schema.MIGRATIONS):
        raise InvalidInputError(
            f"“{name}” was made by a development version of Survey Coder (project format {stored_format}). Export its "
            "codes with that version, and import them into a new project."
        )
    return stored_format


@contextmanager
def explain_storage_errors(folder: Path) -> Iterator[None]:
    """Turn the errors of disks and of SQLite, within the block, into errors that tell the user what to do."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"“{folder}” cannot be written to: {error.strerror}. Nothing was changed.") from None
    except sqlite3.DatabaseError as error:
        result_code = primary_result_code(error)
        if result_code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedProjectError(
                f"The project “{folder.name}” has a damaged {FILE_NAME}. Restore a backup: on the app's first page, "
                "or with “survey-coder backup restore”."
            ) from None
        if result_code not in _CAUSES:
            raise
        error_type = ProjectBusyError if result_code == sqlite3.SQLITE_BUSY else StorageError
        raise error_type(f"The project “{folder.name}” {_CAUSES[result_code]}") from None


def primary_result_code(error: sqlite3.DatabaseError) -> int:
    """Return SQLite's primary result code for an error, such as `SQLITE_BUSY`, or 0 if the error carries none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only add detail


def timestamp() -> str:
    """Return the present time as it is stored: in UTC, in ISO 8601 form, and to the second."""
    return datetime.now(UTC).isoformat(timespec="seconds")
