"""Respondents' variables.

A value belongs to the respondent, unless one response has a value of its own. Each import's values are kept as a
*layer*, and the columns `respondents.variables` and `responses.kept` hold what the layers add up to. So an import can
be taken back whatever came after it.
"""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from coding.store.conditions import NOT_DELETED
from coding.store.database import Connection
from coding.store.respondents.records import WITHIN, Scope

SHARED = 0
"""Stands in the place of a response's key, for values that all of a respondent's responses share."""


class ResponseVariables(NamedTuple):
    """The variables of one response."""

    record: int
    """The id of the respondent's record."""
    key: int
    group_id: int
    shared: dict[str, str]
    own: dict[str, str]

    def value(self, name: str) -> str | None:
        """Return the value that counts for this response, or None if it lacks the variable."""
        return self.own.get(name, self.shared.get(name))


_SELECT = """SELECT p.id, r.id, r.group_id, p.variables, r.kept
             FROM responses r JOIN respondents p ON p.id = r.respondent_id"""


def within(db: Connection, scope: Scope) -> Iterator[ResponseVariables]:
    """Yield the variables of every response within a scope."""
    return _select(db, WITHIN, *scope)


def of_response(db: Connection, key: int) -> ResponseVariables:
    """Return the variables of the response with that key."""
    return next(_select(db, "r.id = ?", key))


def _select(db: Connection, condition: str, *parameters: object) -> Iterator[ResponseVariables]:
    for record, key, group_id, shared, own in db.execute(f"{_SELECT} WHERE {condition}", parameters):
        yield ResponseVariables(record, key, group_id, json.loads(shared), {} if own == "{}" else json.loads(own))


def names(db: Connection) -> list[str]:
    """Return the name of every variable that any response of the project has."""
    shared = f"""SELECT DISTINCT key FROM respondents p, json_each(variables) WHERE variables != '{{}}'
                 AND EXISTS (SELECT 1 FROM responses WHERE respondent_id = p.id AND {NOT_DELETED})"""
    own = f"SELECT DISTINCT key FROM responses, json_each(kept) WHERE kept != '{{}}' AND {NOT_DELETED}"
    return list(dict.fromkeys(name for query in (shared, own) for [name] in db.execute(query)))


def put(db: Connection, record: int, key: int, values: Mapping[str, str]) -> None:
    """Give values to one response or, with the key `SHARED`, to its respondent, as part of the current import."""
    if not values:
        return
    patch = json.dumps(values)
    db.execute(
        """INSERT INTO layers (respondent_id, response_id, import_id, variables) VALUES (?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET variables = json_patch(variables, excluded.variables)""",
        [record, key, db.import_id, patch],
    )
    if key == SHARED:
        db.execute("UPDATE respondents SET variables = json_patch(variables, ?) WHERE id = ?", [patch, record])
    else:
        db.execute("UPDATE responses SET kept = json_patch(kept, ?) WHERE id = ?", [patch, key])


def record_first_layers(db: Connection, after_record: int) -> None:
    """Note the variables that the current import gave to the respondents whose records follow `after_record`."""
    db.execute(
        """INSERT OR REPLACE INTO layers (respondent_id, response_id, import_id, variables)
           SELECT id, 0, ?, variables FROM respondents WHERE id > ? AND variables != '{}'""",
        [db.import_id, after_record],
    )


def remove_layers(db: Connection, import_id: int) -> int:
    """Take back the values that an import gave, and return the number of respondents who had any."""
    query = "SELECT respondent_id, response_id FROM layers WHERE import_id = ?"
    remaining: dict[tuple[int, int], dict[str, str]] = {owner: {} for owner in db.execute(query, [import_id])}
    db.execute("DELETE FROM layers WHERE import_id = ?", [import_id])
    query = "SELECT variables FROM layers WHERE respondent_id = ? AND response_id = ? ORDER BY import_id"
    for (record, key), values in remaining.items():
        for [layer] in db.execute(query, [record, key]):
            values |= json.loads(layer)
        if key == SHARED:
            db.execute("UPDATE respondents SET variables = ? WHERE id = ?", [json.dumps(values), record])
        else:
            db.execute("UPDATE responses SET kept = ? WHERE id = ?", [json.dumps(values), key])
    db.execute("DELETE FROM variables WHERE name NOT IN (SELECT key FROM layers, json_each(variables))")
    return len({record for record, _ in remaining})


def variable_wordings(db: Connection) -> dict[str, str]:
    """Return the question that each variable asked, by the variable's name, where its file gave one."""
    return dict(db.execute("SELECT name, wording FROM variables"))


def add_wordings(db: Connection, wordings_by_name: Mapping[str, str]) -> None:
    """Store the question that each variable asked. A variable that has a wording already keeps it."""
    query = "INSERT INTO variables (name, wording) VALUES (?, ?) ON CONFLICT (name) DO NOTHING"
    db.executemany(query, wordings_by_name.items())
