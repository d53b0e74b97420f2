"""How the user wants respondents arranged in results: the order and bands of variables, and saved sets of tables."""

import json
from typing import Any, NamedTuple

from coding.store.database import Connection


class Arrangement(NamedTuple):
    """How one variable's values are shown."""

    levels: tuple[str, ...] = ()
    """The values that come first, in order."""
    cuts: tuple[float, ...] = ()
    """For a number, where each band but the first begins."""


def of_project(db: Connection) -> dict[str, Arrangement]:
    """Return the arrangement of each variable that has one, by the variable's name."""
    rows = db.execute("SELECT variable, levels, cuts FROM arrangements")
    return {name: Arrangement(tuple(json.loads(levels)), tuple(json.loads(cuts))) for name, levels, cuts in rows}


def put(db: Connection, variable: str, arrangement: Arrangement) -> None:
    """Store a variable's arrangement, in place of any earlier one."""
    query = "INSERT OR REPLACE INTO arrangements (variable, levels, cuts) VALUES (?, ?, ?)"
    db.execute(query, [variable, *map(json.dumps, arrangement)])


def table_sets(db: Connection) -> dict[str, dict[str, Any]]:
    """Return the settings of each saved set of tables, by its name."""
    return {name: json.loads(settings) for name, settings in db.execute("SELECT name, settings FROM table_sets")}


def put_table_set(db: Connection, name: str, settings: dict[str, Any]) -> None:
    """Store a set of tables, in place of any of that name."""
    db.execute("INSERT OR REPLACE INTO table_sets (name, settings) VALUES (?, ?)", [name, json.dumps(settings)])
