"""Who is to code what blind, and who has been shown what."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from coding.store.database import Connection

CODED_BLIND = """SELECT 1 FROM decisions d WHERE d.response_id = r.id AND d.source = 'blind' AND d.action = 'code'
    AND NOT EXISTS (SELECT 1 FROM decisions u WHERE u.response_id = r.id
                    AND (u.undoes = d.request OR (u.action = 'reopen' AND u.id > d.id)))"""
"""A subquery: has the response `r` a blind decision in force?"""


class Assignment(NamedTuple):
    round: int
    coder: str
    key: int
    done: bool


def add_round(db: Connection, group_id: int, keys: Mapping[str, Sequence[int]]) -> None:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    round_id = db.execute("INSERT INTO rounds VALUES (NULL, ?, ?)", [group_id, now]).lastrowid
    rows = ((coder, key, round_id) for coder, own in keys.items() for key in own)
    db.executemany("INSERT INTO assignments VALUES (?, ?, ?)", rows)


def assignments(db: Connection, group_id: int, coder: str | None = None) -> list[Assignment]:
    """Rounds are numbered from 1 within the group."""
    rounds = [key for [key] in db.execute("SELECT id FROM rounds WHERE group_id = ? ORDER BY id", [group_id])]
    rows = db.execute(
        f"""SELECT round_id, a.coder, r.id, status = 'blank' OR EXISTS ({CODED_BLIND} AND d.coder = a.coder)
            FROM assignments a JOIN responses r ON r.id = a.response_id
            WHERE +r.group_id = ? AND {"a.coder = ?" if coder is not None else "? IS NULL"} ORDER BY round_id""",
        [group_id, coder],
    )
    return [Assignment(rounds.index(round_id) + 1, who, key, bool(done)) for round_id, who, key, done in rows]


def withdraw(db: Connection, coder: str, keys: Iterable[int]) -> None:
    db.executemany("DELETE FROM assignments WHERE coder = ? AND response_id = ?", ((coder, key) for key in keys))
    db.execute("DELETE FROM rounds WHERE id NOT IN (SELECT round_id FROM assignments)")


def record_shown(db: Connection, coder: str, keys: Iterable[int]) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO shown SELECT ?, id FROM responses WHERE id = ?", ((coder, key) for key in keys)
    )


def keys_shown_to(db: Connection, coder: str, keys: Iterable[int]) -> set[int]:
    """Those of the keys."""
    query = "SELECT response_id FROM shown WHERE coder = ? AND response_id IN (SELECT value FROM json_each(?))"
    return {key for [key] in db.execute(query, [coder, json.dumps(list(keys))])}


def undecided_shown_to(db: Connection, group_id: int, coder: str) -> list[int]:
    """The responses that nobody has decided, and that this coder could no longer code blind."""
    query = """SELECT id FROM shown s JOIN responses r ON id = response_id
               WHERE s.coder = ? AND +group_id = ? AND (+status IN ('open', 'skipped') OR source = 'automatic')"""
    return [key for [key] in db.execute(query, [coder, group_id])]
