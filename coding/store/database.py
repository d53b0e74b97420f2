"""A project's folder and its SQLite file. Every use is one short transaction on a connection of its own."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import overload

from coding.domain.decisions import CodeIds
from coding.domain.errors import DamagedProjectError, SurveyCoderError
from coding.store import backups, schema
from coding.store.backups import Occasion

FILE_NAME = "project.sqlite"
_THREAD = threading.local()


class Connection(sqlite3.Connection):
    """One transaction. It remembers the code sets that it has looked up."""

    def __init__(self, path: Path | str) -> None:
        super().__init__(path, timeout=60, isolation_level=None)
        self.execute("PRAGMA trusted_schema = OFF")
        self._members: dict[int, CodeIds] = {}
        self._set_ids: dict[CodeIds, int] = {}

    @overload
    def set_id(self, codes: CodeIds) -> int: ...
    @overload
    def set_id(self, codes: CodeIds | None) -> int | None: ...
    def set_id(self, codes: CodeIds | None) -> int | None:
        if codes is not None and codes not in self._set_ids:
            members = json.dumps(sorted(codes))
            self.execute("INSERT OR IGNORE INTO code_sets (members) VALUES (?)", [members])
            [self._set_ids[codes]] = self.execute("SELECT id FROM code_sets WHERE members = ?", [members]).fetchone()
        return None if codes is None else self._set_ids[codes]

    def members(self, set_id: int | None) -> CodeIds:
        if set_id is not None and set_id not in self._members:
            [members] = self.execute("SELECT members FROM code_sets WHERE id = ?", [set_id]).fetchone()
            self._members[set_id] = frozenset(json.loads(members))
        return frozenset() if set_id is None else self._members[set_id]

    def fact(self, name: str) -> str:
        row = self.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return str(row[0]) if row else ""

    def set_fact(self, name: str, value: str) -> None:
        self.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value])


class Database:
    """With `create`, a missing project reads as empty and comes into being at the first write.

    The journal is SQLite's default, not WAL, which is unsafe on the synced and network drives where projects live.
    """

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder.expanduser().resolve()
        self.path = self.folder / FILE_NAME
        if self.folder.is_file():
            raise SurveyCoderError(f"“{folder}” is a file, but a project is a folder. Name the project's folder.")
        if not create and not self.path.is_file():
            raise SurveyCoderError(
                f"“{folder}” is not a Survey Coder project: it has no {FILE_NAME}. Check the name, or import a file "
                "to create it."
            )
        with self.read() as db:
            outdated = schema.format_of(db) != schema.FORMAT
        if outdated:
            with self.write(backup="migration", references=False) as db:
                schema.migrate(db)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A read within a read shares its connection. Another would wait for a writer that waits for the first."""
        reading: dict[Path, Connection] = vars(_THREAD).setdefault("reading", {})
        if self.path in reading:
            yield reading[self.path]
            return
        with explain_storage_errors(self.folder), self._readable() as db:
            reading[self.path] = db
            try:
                yield db
            finally:
                del reading[self.path]

    @contextmanager
    def _readable(self) -> Iterator[Connection]:
        with closing(Connection(self.path if self.path.exists() else ":memory:")) as db:
            db.execute("BEGIN")
            if check_format(db, self.folder.name):
                yield db
                return
        with closing(Connection(":memory:")) as empty:
            schema.create(empty)
            yield empty

    @contextmanager
    def write(self, backup: Occasion | None = None, references: bool = True, wait: bool = True) -> Iterator[Connection]:
        """All or nothing, and on the disk when the block ends. A backup is kept only if something changes."""
        with explain_storage_errors(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with transaction(self.path, references, wait) as db:
                if not (found := check_format(db, self.folder.name)):
                    schema.create(db)
                with backups.draft_backup(self.path) if backup and found else nullcontext() as draft:
                    yield db
                    if backup and draft and (db.total_changes or found != schema.FORMAT or backup == "request"):
                        backups.keep(draft, backup)


@contextmanager
def transaction(path: Path, references: bool = True, wait: bool = True) -> Iterator[Connection]:
    """It holds the file's write lock from the start. Without `references`, the caller checks foreign keys."""
    with closing(Connection(path)) as db:
        if not wait:
            db.execute("PRAGMA busy_timeout = 200")
        db.execute("PRAGMA page_size = 16384")  # of a new file
        db.execute(f"PRAGMA foreign_keys = {int(references)}")
        db.execute("PRAGMA synchronous = EXTRA")  # with the next, a commit outlasts a power cut
        db.execute("PRAGMA fullfsync = ON")
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA cache_size = -400000")  # kB; once that is full, readers are locked out
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT")


def check_format(db: Connection, name: str) -> int:
    """0 for an empty file."""
    found = schema.format_of(db)
    if found is None:
        raise SurveyCoderError(f"The {FILE_NAME} of “{name}” belongs to another program. Choose another project.")
    if found > schema.FORMAT:
        raise SurveyCoderError(
            f"“{name}” has project format {found}, and this Survey Coder reads up to format {schema.FORMAT}. Update "
            "Survey Coder to open it."
        )
    if found not in (0, schema.FORMAT, *schema.MIGRATIONS):
        raise SurveyCoderError(
            f"“{name}” was made by a development version of Survey Coder (project format {found}). Export its codes "
            "with that version, and import them into a new project."
        )
    return found


@contextmanager
def explain_storage_errors(folder: Path) -> Iterator[None]:
    """Turns what disks and SQLite report into what the user can do."""
    try:
        yield
    except OSError as error:
        raise SurveyCoderError(f"“{folder}” cannot be written to: {error.strerror}. Nothing was changed.") from None
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedProjectError(
                f"The project “{folder.name}” has a damaged {FILE_NAME}. Restore a backup: on the app's first page, "
                "or with “survey-coder backup restore”."
            ) from None
        if code not in _CAUSES:
            raise
        raise SurveyCoderError(f"The project “{folder.name}” {_CAUSES[code]}") from None


_NOT_WRITABLE = "cannot be written to. Check the folder's permissions, or copy it to your own disk."
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is being written to by another program. Try again when that has finished.",
    sqlite3.SQLITE_FULL: "is on a full disk. Nothing was changed: free some space and try again.",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check that its drive is connected and has space.",
    sqlite3.SQLITE_READONLY: _NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _NOT_WRITABLE,
}
