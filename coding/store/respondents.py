"""Respondents: their variables, and who is left out of results."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from coding.store.database import Connection

RespondentKey = tuple[str, str]
"""An id and a wave."""


class Scope(NamedTuple):
    """One group or all, and one wave or all. As values, it fills in `WITHIN`."""

    group_id: int | None = None
    wave: str | None = None


WITHIN = "group_id = coalesce(?, group_id) AND wave = coalesce(?, wave)"
WITH_IDS = f"respondent IN (SELECT value FROM json_each(?)) AND {WITHIN}"


def ids(db: Connection, scope: Scope) -> list[str]:
    """In import order."""
    query = f"SELECT respondent FROM responses WHERE {WITHIN} ORDER BY id"
    return list(dict.fromkeys(key for [key] in db.execute(query, scope)))


def waves(db: Connection) -> list[str]:
    return [wave for [wave] in db.execute("SELECT DISTINCT wave FROM responses ORDER BY 1")]


def find_by_ids(db: Connection, keys: Iterable[str], scope: Scope) -> set[RespondentKey]:
    return set(db.execute(f"SELECT respondent, wave FROM responses WHERE {WITH_IDS}", [json.dumps([*keys]), *scope]))


def variable(db: Connection, name: str, scope: Scope) -> dict[RespondentKey, str]:
    """Each respondent's value, where there is one."""
    query = f"SELECT respondent, wave, value FROM responses, json_each(kept) WHERE key = ? AND {WITHIN}"
    return {(key, wave): value for key, wave, value in db.execute(query, [name, *scope])}


def variable_names(db: Connection) -> list[str]:
    return [name for [name] in db.execute("SELECT DISTINCT key FROM responses, json_each(kept) WHERE kept != '{}'")]


def wordings(db: Connection) -> dict[str, str]:
    """By variable."""
    return dict(db.execute("SELECT name, wording FROM variables"))


def add_wordings(db: Connection, given: Mapping[str, str]) -> None:
    query = "INSERT INTO variables VALUES (?, ?) ON CONFLICT (name) DO NOTHING"
    db.executemany(query, given.items())


def add_variables(db: Connection, scope: Scope, values_of: Callable[[str], dict[str, str]]) -> None:
    """`values_of` takes an id."""
    found = db.execute(f"SELECT id, respondent, kept FROM responses WHERE {WITHIN}", scope).fetchall()
    rows = ((json.dumps(json.loads(kept) | values_of(respondent)), key) for key, respondent, kept in found)
    db.executemany("UPDATE responses SET kept = ? WHERE id = ?", rows)


def excluded(db: Connection, group_id: int | None) -> dict[RespondentKey, str]:
    """With the reason for each; from one group's results, or from any."""
    rows = db.execute(f"SELECT respondent, wave, reason FROM excluded WHERE {WITHIN}", Scope(group_id))
    return {(key, wave): reason for key, wave, reason in rows}


def exclude(db: Connection, group_id: int | None, some: Iterable[RespondentKey], reason: str) -> None:
    query = "INSERT OR REPLACE INTO excluded SELECT id, ?, ?, ? FROM groups WHERE id = coalesce(?, id)"
    db.executemany(query, ((*who, reason, group_id) for who in some))


def include(db: Connection, group_id: int | None, some: Iterable[RespondentKey]) -> None:
    db.executemany(f"DELETE FROM excluded WHERE respondent = ? AND {WITHIN}", ((key, group_id, w) for key, w in some))
