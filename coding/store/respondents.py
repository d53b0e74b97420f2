"""Respondents: their variables, and who is left out of results."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from coding.store.database import Connection

RespondentKey = tuple[str, str]
"""A respondent's id, and a wave."""


class Scope(NamedTuple):
    """The part of a project to look in: one group or all (None), and one wave or all (None)."""

    group_id: int | None = None
    wave: str | None = None


WITHIN = "group_id = coalesce(?, group_id) AND wave = coalesce(?, wave)"
"""An SQL condition whose parameters are the two fields of a `Scope`."""
WITH_IDS = f"respondent IN (SELECT value FROM json_each(?)) AND {WITHIN}"
"""An SQL condition whose parameters are a JSON list of respondent ids, and then the two fields of a `Scope`."""


def ids(db: Connection, scope: Scope) -> list[str]:
    """Return the distinct respondent ids within a scope, in import order."""
    query = f"SELECT respondent FROM responses WHERE {WITHIN} ORDER BY id"
    return list(dict.fromkeys(respondent for [respondent] in db.execute(query, scope)))


def waves(db: Connection) -> list[str]:
    """Return the project's waves, sorted. Responses without a wave count as the wave with an empty name."""
    return [wave for [wave] in db.execute("SELECT DISTINCT wave FROM responses ORDER BY 1")]


def find_by_ids(db: Connection, keys: Iterable[str], scope: Scope) -> set[RespondentKey]:
    """Return the id and wave of each respondent within a scope whose id is one of `keys`."""
    query = f"SELECT respondent, wave FROM responses WHERE {WITH_IDS}"
    return set(db.execute(query, [json.dumps(list(keys)), *scope]))


def variable(db: Connection, name: str, scope: Scope) -> dict[RespondentKey, str]:
    """Return each respondent's value of a variable. Respondents who lack the variable are left out."""
    query = f"SELECT respondent, wave, value FROM responses, json_each(kept) WHERE key = ? AND {WITHIN}"
    return {(respondent, wave): value for respondent, wave, value in db.execute(query, [name, *scope])}


def variable_names(db: Connection) -> list[str]:
    """Return the name of every variable that any response of the project has."""
    return [name for [name] in db.execute("SELECT DISTINCT key FROM responses, json_each(kept) WHERE kept != '{}'")]


def wordings(db: Connection) -> dict[str, str]:
    """Return the question that each variable asked, by the variable's name, where its file gave one."""
    return dict(db.execute("SELECT name, wording FROM variables"))


def add_wordings(db: Connection, wordings_by_name: Mapping[str, str]) -> None:
    """Store the question that each variable asked. A variable that has a wording already keeps it."""
    query = "INSERT INTO variables (name, wording) VALUES (?, ?) ON CONFLICT (name) DO NOTHING"
    db.executemany(query, wordings_by_name.items())


def add_variables(db: Connection, scope: Scope, values_of: Callable[[str], dict[str, str]]) -> None:
    """Add or overwrite variables on every response within a scope. `values_of` gives them for a respondent's id."""
    rows = db.execute(f"SELECT id, respondent, kept FROM responses WHERE {WITHIN}", scope).fetchall()
    updates = ((json.dumps(json.loads(kept) | values_of(respondent)), key) for key, respondent, kept in rows)
    db.executemany("UPDATE responses SET kept = ? WHERE id = ?", updates)


def excluded(db: Connection, group_id: int | None) -> dict[RespondentKey, str]:
    """Return the respondents who are left out of one group's results, or of any group's, each with the reason."""
    rows = db.execute(f"SELECT respondent, wave, reason FROM excluded WHERE {WITHIN}", Scope(group_id))
    return {(respondent, wave): reason for respondent, wave, reason in rows}


def exclude(db: Connection, group_id: int | None, keys: Iterable[RespondentKey], reason: str) -> None:
    """Leave respondents out of one group's results, or out of every group's if `group_id` is None."""
    query = """INSERT OR REPLACE INTO excluded (group_id, respondent, wave, reason)
               SELECT id, ?, ?, ? FROM groups WHERE id = coalesce(?, id)"""
    db.executemany(query, ((respondent, wave, reason, group_id) for respondent, wave in keys))


def include(db: Connection, group_id: int | None, keys: Iterable[RespondentKey]) -> None:
    """Take excluded respondents back into one group's results, or into every group's if `group_id` is None."""
    query = f"DELETE FROM excluded WHERE respondent = ? AND {WITHIN}"
    db.executemany(query, ((respondent, group_id, wave) for respondent, wave in keys))
