"""A project's folder and its SQLite file. Every use is one short transaction on a connection of its own."""

import json
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import overload

from coding.domain.decisions import CodeIds
from coding.domain.errors import SurveyCoderError

FILE_NAME = "project.sqlite"
FORMAT = 2
_APPLICATION_ID = int.from_bytes(b"SvCd", "big")


class Connection(sqlite3.Connection):
    """One transaction. It remembers the code sets that it has looked up."""

    def __init__(self, path: Path | str) -> None:
        super().__init__(path, timeout=60, isolation_level=None)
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
        with self.read():
            pass

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._explained(), closing(Connection(self.path if self.path.exists() else ":memory:")) as connection:
            connection.execute("BEGIN")
            if self._is_new(connection):
                with closing(Connection(":memory:")) as empty:
                    _create_schema(empty)
                    yield empty
            else:
                yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on the disk when the block ends."""
        with self._explained():
            self.folder.mkdir(parents=True, exist_ok=True)
            with closing(Connection(self.path)) as connection:
                connection.execute("PRAGMA foreign_keys = ON")
                connection.execute("PRAGMA cache_size = -200000")  # kB; once that is full, readers are locked out
                connection.execute("BEGIN IMMEDIATE")
                if self._is_new(connection):
                    _create_schema(connection)
                yield connection
                connection.execute("COMMIT")

    def _is_new(self, connection: Connection) -> bool:
        [application] = connection.execute("PRAGMA application_id").fetchone()
        [found] = connection.execute("PRAGMA user_version").fetchone()
        if application != _APPLICATION_ID:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise SurveyCoderError(f"“{self.path}” belongs to another program. Choose another folder.")
            return True
        if found > FORMAT:
            raise SurveyCoderError(
                f"“{self.folder.name}” has project format {found}, and this Survey Coder reads up to format {FORMAT}. "
                "Update Survey Coder to open it."
            )
        if found < FORMAT:
            raise SurveyCoderError(
                f"“{self.folder.name}” was made by a development version of Survey Coder (project format {found}). "
                "Export its codes with that version, and import them into a new project."
            )
        return False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SurveyCoderError(
                f"“{self.folder}” cannot be written to: {error.strerror}. Nothing was changed."
            ) from None
        except sqlite3.DatabaseError as error:
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if cause is None:
                raise
            raise SurveyCoderError(f"The project “{self.folder.name}” {cause}") from None


_DAMAGED = f"has a damaged {FILE_NAME}. Put back a copy of the folder from your backup."
_NOT_WRITABLE = "cannot be written to. Check the folder's permissions, or copy it to your own disk."
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is being written to by another program. Try again when that has finished.",
    sqlite3.SQLITE_FULL: "is on a full disk. Nothing was changed: free some space and try again.",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check that its drive is connected and has space.",
    sqlite3.SQLITE_READONLY: _NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _NOT_WRITABLE,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


def _create_schema(connection: Connection) -> None:
    # Statement by statement, because executescript would end the transaction.
    statement = ""
    for line in files("coding.store").joinpath("schema.sql").read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            connection.execute(statement)
            statement = ""
    connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")
    connection.set_fact("uid", uuid.uuid4().hex)
