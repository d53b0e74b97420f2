"""The records of respondents, and the files whose row numbers serve as their ids."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from coding.domain.phrases import unused_name
from coding.domain.responses import Respondent
from coding.store.conditions import NOT_DELETED
from coding.store.database import Connection


class Scope(NamedTuple):
    """The part of a project to look in: one group or all (None), and one wave or all (None)."""

    group_id: int | None = None
    wave: str | None = None


WITHIN = f"r.group_id = coalesce(?, r.group_id) AND r.wave = coalesce(?, r.wave) AND r.{NOT_DELETED}"
"""An SQL condition on the responses `r`, whose parameters are the two fields of a `Scope`."""


def within(db: Connection, scope: Scope) -> dict[int, Respondent]:
    """Return, by the id of their record, the respondents who have a response within a scope, in import order."""
    query = f"""SELECT id, label, wave, numbering FROM respondents
                WHERE id IN (SELECT respondent_id FROM responses r WHERE {WITHIN}) ORDER BY id"""
    return {record: Respondent(*fields) for record, *fields in db.execute(query, scope)}


def waves(db: Connection) -> list[str]:
    """Return the project's waves, sorted. Responses without a wave count as the wave with an empty name."""
    return [wave for [wave] in db.execute(f"SELECT DISTINCT wave FROM responses WHERE {NOT_DELETED} ORDER BY 1")]


def last_record(db: Connection) -> int:
    """Return the id of the newest record, or 0 if the project has no respondent."""
    return int(db.execute("SELECT coalesce(max(id), 0) FROM respondents").fetchone()[0])


def ensure(db: Connection, respondent: Respondent, variables: Mapping[str, str]) -> int:
    """Return the id of a respondent's record. A new one gets the variables, and then needs `record_first_layers`."""
    query = "INSERT OR IGNORE INTO respondents (label, wave, numbering, variables) VALUES (?, ?, ?, ?)"
    added = db.execute(query, [*respondent, json.dumps(variables) if variables else "{}"])
    if added.rowcount:
        return added.lastrowid or 0
    query = "SELECT id FROM respondents WHERE label = ? AND wave = ? AND numbering = ?"
    return int(db.execute(query, respondent).fetchone()[0])


def groups_answered(db: Connection, record: int) -> set[int]:
    """Return the ids of the groups in which a respondent has a response."""
    query = f"SELECT group_id FROM responses WHERE respondent_id = ? AND {NOT_DELETED}"
    return {group_id for [group_id] in db.execute(query, [record])}


def add_numbering(db: Connection, file: str) -> str:
    """Give the row numbers of a file that is new to the project a name, and return it."""
    name = unused_name(file, ["id", *(name for [name] in db.execute("SELECT name FROM numberings"))])
    db.execute("INSERT INTO numberings (name) VALUES (?)", [name])
    return name


def numberings_in_use(db: Connection) -> set[str]:
    """Return the numberings that any respondent has."""
    return {name for [name] in db.execute("SELECT DISTINCT numbering FROM respondents WHERE numbering != ''")}


def sample_numbered_texts(db: Connection, most: int) -> dict[tuple[str, int], dict[str, str]]:
    """Return, by numbering and question id, the first `most` texts that were imported, by row number."""
    samples: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    if db.execute("SELECT 1 FROM numberings").fetchone():
        query = """SELECT numbering, question_id, text, label
                   FROM responses r JOIN respondents p ON p.id = respondent_id
                   WHERE numbering != '' AND status != 'blank' ORDER BY r.id"""
        for numbering, question_id, text, row_number in db.execute(query):
            if len(sample := samples[numbering, question_id]) < most:
                sample[row_number] = text
    return samples
