"""The responses that each coder is assigned to code blind, and the responses whose codes each coder has been shown."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from coding.store.conditions import IN_JSON_LIST
from coding.store.database import Connection, timestamp

CODED_BLIND = """SELECT 1 FROM decisions d WHERE d.response_id = r.id AND d.source = 'blind' AND d.action = 'code'
    AND NOT EXISTS (SELECT 1 FROM decisions u WHERE u.response_id = r.id
                    AND (u.undoes = d.request OR (u.action = 'reopen' AND u.id > d.id)))"""
"""A subquery that finds the blind decisions `d` in force on the response `r`: not undone, and on its current text."""


class Assignment(NamedTuple):
    """One response that one coder is to code blind."""

    round: int
    """The round of assignments, numbered from 1 within the group."""
    coder: str
    key: int
    """The response's key."""
    done: bool
    """Whether the coder has coded the response blind, or the response is blank."""


def add_round(db: Connection, group_id: int, keys: Mapping[str, Sequence[int]]) -> None:
    """Store a new round of assignments. `keys` holds the responses for each coder, by the coder's name."""
    round_id = db.execute("INSERT INTO rounds (group_id, time) VALUES (?, ?)", [group_id, timestamp()]).lastrowid
    for coder, coder_keys in keys.items():
        rows = ((coder, key, round_id) for key in coder_keys)
        db.executemany("INSERT INTO assignments (coder, response_id, round_id) VALUES (?, ?, ?)", rows)


def assignments(db: Connection, group_id: int, coder: str | None = None) -> list[Assignment]:
    """Return a group's assignments, for one coder or for all, with the earliest round first."""
    rounds = db.execute("SELECT id FROM rounds WHERE group_id = ? ORDER BY id", [group_id])
    round_ids = [round_id for [round_id] in rounds]
    coder_condition = "? IS NULL" if coder is None else "a.coder = ?"
    rows = db.execute(
        f"""SELECT round_id, a.coder, r.id, status = 'blank' OR EXISTS ({CODED_BLIND} AND d.coder = a.coder)
            FROM assignments a JOIN responses r ON r.id = a.response_id
            WHERE +r.group_id = ? AND {coder_condition} ORDER BY round_id""",
        [group_id, coder],
    )
    return [Assignment(round_ids.index(round_id) + 1, name, key, bool(done)) for round_id, name, key, done in rows]


def withdraw(db: Connection, coder: str, keys: Iterable[int]) -> None:
    """Take these responses off a coder's assignments, and delete any round that is then empty."""
    db.executemany("DELETE FROM assignments WHERE coder = ? AND response_id = ?", ((coder, key) for key in keys))
    db.execute("DELETE FROM rounds WHERE id NOT IN (SELECT round_id FROM assignments)")


def record_shown(db: Connection, coder: str, keys: Iterable[int]) -> None:
    """Record that a coder has seen the suggestions or other people's codes for these responses."""
    query = "INSERT OR IGNORE INTO shown (coder, response_id) SELECT ?, id FROM responses WHERE id = ?"
    db.executemany(query, ((coder, key) for key in keys))


def keys_shown_to(db: Connection, coder: str, keys: Iterable[int]) -> set[int]:
    """Return the keys, out of `keys`, of the responses whose suggestions or codes a coder has seen."""
    query = f"SELECT response_id FROM shown WHERE coder = ? AND response_id {IN_JSON_LIST}"
    return {key for [key] in db.execute(query, [coder, json.dumps(list(keys))])}


def undecided_shown_to(db: Connection, group_id: int, coder: str) -> list[int]:
    """Return the keys of the responses that no person has decided, and that this coder can no longer code blind."""
    query = """SELECT id FROM shown s JOIN responses r ON id = response_id
               WHERE s.coder = ? AND +group_id = ? AND (+status IN ('open', 'skipped') OR source = 'automatic')"""
    return [key for [key] in db.execute(query, [coder, group_id])]
