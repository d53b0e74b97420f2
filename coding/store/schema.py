"""The format of a project's database: creating its tables, and migrating an older format to the current one."""

import sqlite3
import uuid
from collections.abc import Callable

from coding.store.migrations import from_format_3
from coding.store.migrations.scripts import run_script

APPLICATION_ID = int.from_bytes(b"SvCd", "big")
"""The number in a database file's header that marks it as a Survey Coder project."""
FORMAT = 4
MIGRATIONS: dict[int, Callable[[sqlite3.Connection], None]] = {3: from_format_3.migrate}
"""For each older format, the step that turns it into the next. Format 3 is the first that was released.

To change `schema.sql`: raise `FORMAT`, add a step here, and store a project of the new format in `tests/stored`.
"""


def format_of(db: sqlite3.Connection) -> int | None:
    """Return a database's project format, or 0 for an empty file, or None for another program's database."""
    if db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
        return int(db.execute("PRAGMA user_version").fetchone()[0])
    return None if db.execute("SELECT 1 FROM sqlite_master").fetchone() else 0


def create(db: sqlite3.Connection) -> None:
    """Create the tables of a new project in an empty database, and give the project a random identity."""
    run_script(db, "schema.sql")
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
    db.execute("INSERT INTO facts (name, value) VALUES ('uid', ?)", [uuid.uuid4().hex])


def migrate(db: sqlite3.Connection) -> None:
    """Bring a database up to the current format, within the caller's transaction.

    Foreign keys must be off in that transaction, so that a step may rebuild a table. They are checked at the end.
    """
    for old_format in range(format_of(db) or FORMAT, FORMAT):
        MIGRATIONS[old_format](db)
        db.execute(f"PRAGMA user_version = {old_format + 1}")
    check_references(db)


def check_references(db: sqlite3.Connection) -> None:
    """Raise `sqlite3.IntegrityError` if any row refers to a row that does not exist."""
    if db.execute("PRAGMA foreign_key_check").fetchone():
        raise sqlite3.IntegrityError("a row refers to one that is not there")


def tables(db: sqlite3.Connection) -> list[str]:
    """Return the names of a database's tables, without SQLite's own."""
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    return [name for [name] in db.execute(query)]
