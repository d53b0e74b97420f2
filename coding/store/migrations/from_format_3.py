"""From format 3, where each response held its own variables, to format 4, where respondents are records."""

import json
import sqlite3
from collections import defaultdict
from itertools import groupby
from operator import itemgetter

from coding.domain.phrases import unused_name
from coding.store.migrations.scripts import run_script

_NO_VARIABLES = "{}"


def migrate(db: sqlite3.Connection) -> None:
    """Make the records of respondents, move their variables and exclusions there, and drop the old places."""
    run_script(db, "migrations/from_format_3.sql")
    _create_respondents(db)
    _share_variables(db)
    _move_exclusions(db)
    db.execute("DROP TABLE excluded")
    db.execute("ALTER TABLE groups DROP COLUMN numbered_from")


def _create_respondents(db: sqlite3.Connection) -> None:
    numberings = _find_numberings(db)
    db.executemany("INSERT OR IGNORE INTO numberings (name) VALUES (?)", [[name] for name in numberings.values()])
    db.create_function("numbering_of", 2, lambda *key: numberings.get(key, ""), deterministic=True)
    db.execute(
        """INSERT OR IGNORE INTO respondents (label, wave, numbering, variables)
           SELECT respondent, wave, numbering_of(question_id, wave), '{}' FROM responses ORDER BY id"""
    )
    db.execute(
        """UPDATE responses SET respondent_id = (
               SELECT p.id FROM respondents p WHERE label = respondent AND p.wave = responses.wave
               AND numbering = numbering_of(question_id, responses.wave))"""
    )
    db.execute("CREATE INDEX responses_by_respondent ON responses (respondent_id)")


def _find_numberings(db: sqlite3.Connection) -> dict[tuple[int, str], str]:
    """Return the name of the numbering of each question and wave whose ids are row numbers.

    Format 3 kept only the name of each group's first such file. Files of one name are taken for the same file if they
    have the same wave and the same last row.
    """
    [purged] = db.execute("SELECT coalesce(sum(respondents), 0) FROM purges").fetchone()
    group_sizes = dict(db.execute("SELECT group_id, count(*) FROM responses GROUP BY group_id"))
    rows = db.execute(
        """SELECT group_id, question_id, wave, numbered_from, max(CAST(respondent AS INTEGER))
           FROM responses r JOIN groups g ON g.id = group_id WHERE numbered_from != '' GROUP BY question_id, wave
           HAVING min(CAST(CAST(respondent AS INTEGER) AS TEXT) = respondent) ORDER BY min(r.id)"""
    )
    names: dict[tuple[str, str, int], str] = {}
    numberings = {}
    for group_id, question_id, wave, file, last_row in rows:
        if last_row <= group_sizes[group_id] + purged:  # or else these are real ids, from a later file
            numberings[question_id, wave] = names.setdefault((file, wave, last_row), unused_name(file, names.values()))
    return numberings


def _share_variables(db: sqlite3.Connection) -> None:
    """Move the values on which all of a respondent's responses agree to the respondent."""
    rows = db.execute("SELECT respondent_id, id, kept FROM responses INDEXED BY responses_by_respondent ORDER BY 1")
    for respondent_id, own_rows in groupby(rows, itemgetter(0)):
        stored = {key: kept for _, key, kept in own_rows}
        if set(stored.values()) == {_NO_VARIABLES}:
            continue
        by_response = {key: json.loads(kept) for key, kept in stored.items()}
        first, *others = by_response.values()
        shared = {name: value for name, value in first.items() if all(other.get(name) == value for other in others)}
        layers = {key: {name: kept[name] for name in kept if name not in shared} for key, kept in by_response.items()}
        db.executemany(
            "INSERT INTO layers (respondent_id, response_id, import_id, variables) VALUES (?, ?, 0, ?)",
            [(respondent_id, key, json.dumps(values)) for key, values in ({0: shared} | layers).items() if values],
        )
    db.execute(
        """UPDATE responses SET kept = coalesce(
               (SELECT variables FROM layers l WHERE l.respondent_id = responses.respondent_id
                AND response_id = responses.id), '{}') WHERE kept != '{}'"""
    )
    db.execute(
        """UPDATE respondents SET variables = l.variables FROM layers l
           WHERE l.respondent_id = respondents.id AND response_id = 0"""
    )


def _move_exclusions(db: sqlite3.Connection) -> None:
    """Exclude a respondent everywhere if every group that they answered in excluded them, for the same reason."""
    rows = db.execute(
        """SELECT DISTINCT respondent_id, r.group_id, reason FROM (
               SELECT respondent_id, group_id, respondent, wave FROM responses
               WHERE (respondent, wave) IN (SELECT respondent, wave FROM excluded)) r
           LEFT JOIN excluded USING (group_id, respondent, wave)"""
    )
    reasons: dict[int, dict[int, str | None]] = defaultdict(dict)
    for respondent_id, group_id, reason in rows:
        reasons[respondent_id][group_id] = reason
    for respondent_id, by_group in reasons.items():
        distinct = set(by_group.values())
        exclusions = {0: distinct.pop()} if len(distinct) == 1 else by_group
        db.executemany(
            "INSERT INTO exclusions (respondent_id, group_id, reason) VALUES (?, ?, ?)",
            [(respondent_id, group_id, reason) for group_id, reason in exclusions.items() if reason is not None],
        )
