"""The project's format: making it, and bringing an older one up to it."""

import sqlite3
import uuid
from importlib.resources import files

APPLICATION_ID = int.from_bytes(b"SvCd", "big")
FORMAT = 3
MIGRATIONS: dict[int, str] = {}
"""By format, the SQL that turns it into the next. Format 3 is the first that was released.

To change `schema.sql`: raise `FORMAT`, add the step here, and store a project of the new format in `tests/stored`.
"""


def format_of(db: sqlite3.Connection) -> int | None:
    """0 for an empty file, and None for another program's."""
    if db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
        return int(db.execute("PRAGMA user_version").fetchone()[0])
    return None if db.execute("SELECT 1 FROM sqlite_master").fetchone() else 0


def create(db: sqlite3.Connection) -> None:
    _run(db, files("coding.store").joinpath("schema.sql").read_text(encoding="utf-8"))
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
    db.execute("INSERT INTO facts VALUES ('uid', ?)", [uuid.uuid4().hex])


def migrate(db: sqlite3.Connection) -> None:
    """Within the caller's transaction. Foreign keys are off in it, so that a step may rebuild a table."""
    for old in range(format_of(db) or FORMAT, FORMAT):
        _run(db, MIGRATIONS[old])
        db.execute(f"PRAGMA user_version = {old + 1}")
    check_references(db)


def check_references(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA foreign_key_check").fetchone():
        raise sqlite3.IntegrityError("a row refers to one that is not there")


def tables(db: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    return [name for [name] in db.execute(query)]


def _run(db: sqlite3.Connection, script: str) -> None:
    """Statement by statement, because `executescript` would end the transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
