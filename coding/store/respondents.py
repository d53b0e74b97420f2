"""Respondents, across groups: their variables, and who is left out of results."""

import json
from collections.abc import Iterable, Mapping

from coding.store.database import Connection

Who = tuple[str, str]
"""An id and a wave."""


def ids(db: Connection, wave: str | None = None) -> list[str]:
    """In import order; in one wave, or in any."""
    query = "SELECT respondent FROM responses WHERE wave = coalesce(?, wave) ORDER BY id"
    return list(dict.fromkeys(key for [key] in db.execute(query, [wave])))


def waves(db: Connection) -> list[str]:
    return [wave for [wave] in db.execute("SELECT DISTINCT wave FROM responses ORDER BY 1")]


def named(db: Connection, keys: Iterable[str], wave: str | None) -> set[Who]:
    query = """SELECT DISTINCT respondent, wave FROM responses
               WHERE respondent IN (SELECT value FROM json_each(?)) AND wave = coalesce(?, wave)"""
    return set(db.execute(query, [json.dumps(list(keys)), wave]))


def variable(db: Connection, name: str) -> dict[Who, str]:
    """Each respondent's value, where there is one."""
    query = "SELECT respondent, wave, value FROM responses, json_each(kept) WHERE key = ?"
    return {(key, wave): value for key, wave, value in db.execute(query, [name])}


def variable_names(db: Connection) -> list[str]:
    return [name for [name] in db.execute("SELECT DISTINCT key FROM responses, json_each(kept) WHERE kept != '{}'")]


def add_variables(db: Connection, group_id: int, values: Mapping[str, dict[str, str]], wave: str | None) -> int:
    """By id. Returns how many responses got any."""
    query = "SELECT id, respondent, kept FROM responses WHERE group_id = ? AND wave = coalesce(?, wave)"
    rows = [
        (json.dumps(json.loads(kept) | values[respondent]), key)
        for key, respondent, kept in db.execute(query, [group_id, wave])
        if respondent in values
    ]
    db.executemany("UPDATE responses SET kept = ? WHERE id = ?", rows)
    return len(rows)


def excluded(db: Connection) -> dict[Who, str]:
    """With the reason for each."""
    return {(key, wave): reason for key, wave, reason in db.execute("SELECT respondent, wave, reason FROM excluded")}


def exclude(db: Connection, some: Iterable[Who], reason: str) -> None:
    db.executemany("INSERT OR REPLACE INTO excluded VALUES (?, ?, ?)", ((*who, reason) for who in some))


def include(db: Connection, some: Iterable[Who]) -> None:
    db.executemany("DELETE FROM excluded WHERE respondent = ? AND wave = ?", some)
