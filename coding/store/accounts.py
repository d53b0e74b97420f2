"""A lab server's accounts and logins, in a file of their own in the projects folder."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from coding.store.database import Connection, explain_storage_errors, transaction

FILE_NAME = "accounts.sqlite"
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS accounts (name TEXT PRIMARY KEY, lead INTEGER NOT NULL, password_hash TEXT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS logins (token_hash TEXT PRIMARY KEY, name TEXT NOT NULL, expires REAL NOT NULL)",
)


class Account(NamedTuple):
    name: str
    lead: bool
    """Leads manage data, codebooks, models and exports. The others code."""


def password_hashes(folder: Path) -> dict[Account, str]:
    rows = _rows(folder, "SELECT name, lead, password_hash FROM accounts ORDER BY name")
    return {Account(str(name), bool(lead)): str(stored) for name, lead, stored in rows}


def find_by_login(folder: Path, token_hash: str) -> Account | None:
    query = "SELECT name, lead FROM logins JOIN accounts USING (name) WHERE token_hash = ? AND expires > ?"
    return next((Account(str(name), bool(lead)) for name, lead in _rows(folder, query, token_hash, time.time())), None)


def put(folder: Path, account: Account, password_hash: str) -> None:
    """Whoever is logged in under that name is logged out."""
    with _writing(folder) as db:
        db.execute("INSERT OR REPLACE INTO accounts VALUES (?, ?, ?)", [*account, password_hash])
        db.execute("DELETE FROM logins WHERE name = ?", [account.name])


def remove(folder: Path, name: str) -> None:
    with _writing(folder) as db:
        for table in ("accounts", "logins"):
            db.execute(f"DELETE FROM {table} WHERE name = ?", [name])


def add_login(folder: Path, token_hash: str, name: str, seconds: float) -> None:
    with _writing(folder) as db:
        db.execute("DELETE FROM logins WHERE expires < ?", [time.time()])
        db.execute("INSERT INTO logins VALUES (?, ?, ?)", [token_hash, name, time.time() + seconds])


def remove_login(folder: Path, token_hash: str) -> None:
    with _writing(folder) as db:
        db.execute("DELETE FROM logins WHERE token_hash = ?", [token_hash])


def _rows(folder: Path, query: str, *values: object) -> list[tuple[object, ...]]:
    if not (path := folder / FILE_NAME).is_file() or not path.stat().st_size:
        return []
    with explain_storage_errors(folder), closing(Connection(path)) as db:
        return db.execute(query, values).fetchall()


@contextmanager
def _writing(folder: Path) -> Iterator[Connection]:
    with explain_storage_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not (path := folder / FILE_NAME).exists():
            path.touch(0o600)
        with transaction(path) as db:
            for statement in _SCHEMA:
                db.execute(statement)
            yield db
