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
    """A person who may log in to a lab server."""

    name: str
    """The name that they log in with, and that stands beside their decisions."""
    lead: bool
    """Whether they are a lead. Leads manage data, codebooks, models and exports, and the others code."""


def password_hashes(folder: Path) -> dict[Account, str]:
    """Return every account of a projects folder with its password's hash, in order of name."""
    rows = _read_rows(folder, "SELECT name, lead, password_hash FROM accounts ORDER BY name")
    return {Account(str(name), bool(lead)): str(password_hash) for name, lead, password_hash in rows}


def find_by_login(folder: Path, token_hash: str) -> Account | None:
    """Return the account that a login belongs to, or None if the login is unknown or has expired."""
    query = "SELECT name, lead FROM logins JOIN accounts USING (name) WHERE token_hash = ? AND expires > ?"
    rows = _read_rows(folder, query, token_hash, time.time())
    if not rows:
        return None
    name, lead = rows[0]
    return Account(str(name), bool(lead))


def put(folder: Path, account: Account, password_hash: str) -> None:
    """Add an account, or replace the account of that name. Whoever is logged in under the name is logged out."""
    with _write_transaction(folder) as db:
        db.execute(
            "INSERT OR REPLACE INTO accounts (name, lead, password_hash) VALUES (?, ?, ?)",
            [account.name, account.lead, password_hash],
        )
        db.execute("DELETE FROM logins WHERE name = ?", [account.name])


def remove(folder: Path, name: str) -> None:
    """Delete an account and its logins."""
    with _write_transaction(folder) as db:
        for table in ("accounts", "logins"):
            db.execute(f"DELETE FROM {table} WHERE name = ?", [name])


def add_login(folder: Path, token_hash: str, name: str, seconds: float) -> None:
    """Store a login that lasts for `seconds`, and delete the logins that have expired."""
    with _write_transaction(folder) as db:
        db.execute("DELETE FROM logins WHERE expires < ?", [time.time()])
        expires = time.time() + seconds
        db.execute("INSERT INTO logins (token_hash, name, expires) VALUES (?, ?, ?)", [token_hash, name, expires])


def remove_login(folder: Path, token_hash: str) -> None:
    """End a login."""
    with _write_transaction(folder) as db:
        db.execute("DELETE FROM logins WHERE token_hash = ?", [token_hash])


def _read_rows(folder: Path, query: str, *values: object) -> list[tuple[object, ...]]:
    """Run a query, or return no rows if no account has ever been stored."""
    path = folder / FILE_NAME
    if not path.is_file() or not path.stat().st_size:
        return []
    with explain_storage_errors(folder), closing(Connection(path)) as db:
        return db.execute(query, values).fetchall()


@contextmanager
def _write_transaction(folder: Path) -> Iterator[Connection]:
    with explain_storage_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / FILE_NAME
        if not path.exists():
            path.touch(mode=0o600)  # only its owner may read the hashes
        with transaction(path) as db:
            for statement in _SCHEMA:
                db.execute(statement)
            yield db
