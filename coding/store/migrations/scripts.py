"""Running the SQL files that create and alter tables."""

import sqlite3
from importlib.resources import files


def run_script(db: sqlite3.Connection, file: str) -> None:
    """Run one of the store's SQL files statement by statement, because `executescript` would end the transaction."""
    script = files("coding.store").joinpath(file).read_text(encoding="utf-8")
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
