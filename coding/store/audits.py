"""Audits, each with its frozen frame."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from coding.domain.decisions import CodeIds
from coding.store.blinding import CODED_BLIND
from coding.store.database import Connection


class FrameRow(NamedTuple):
    key: int
    codes: CodeIds
    confidence: float
    band: int
    unit: int
    sampled: bool


@dataclass(frozen=True)
class Audit:
    id: int
    model: str
    seed: int
    by_respondent: bool
    replaces: bool
    time: str
    acceptance: dict[str, Any]
    sample: tuple[int, ...]
    unread: tuple[int, ...]
    """Of the sample, those that nobody has coded blind."""
    disputed: tuple[int, ...]

    @property
    def complete(self) -> bool:
        return not self.unread and not self.disputed


def add(
    db: Connection, group_id: int, model: str, seed: int, by_respondent: bool, replaces: bool, frame: Iterable[FrameRow]
) -> None:
    facts = [group_id, model, seed, by_respondent, replaces, datetime.now(UTC).isoformat(timespec="seconds")]
    audit_id = db.execute("INSERT INTO audits VALUES (NULL, ?, ?, ?, ?, ?, ?, '')", facts).lastrowid
    rows = [(audit_id, row.key, db.set_id(row.codes), *row[2:]) for row in frame]
    db.executemany("INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def remove(db: Connection, audit_id: int) -> None:
    db.execute("DELETE FROM frames WHERE audit_id = ?", [audit_id])
    db.execute("DELETE FROM audits WHERE id = ?", [audit_id])


def of_group(db: Connection, group_id: int) -> list[Audit]:
    """Oldest first."""
    query = (
        "SELECT id, model, seed, by_respondent, replaces, time, acceptance FROM audits WHERE group_id = ? ORDER BY id"
    )
    audits = []
    for key, model, seed, by_respondent, replaces, time, acceptance in db.execute(query, [group_id]).fetchall():
        rows = db.execute(
            f"""SELECT r.id, status != 'blank' AND NOT EXISTS ({CODED_BLIND}), status = 'disputed'
                FROM frames INDEXED BY frames_sampled JOIN responses r ON r.id = response_id
                WHERE audit_id = ? AND sampled""",
            [key],
        ).fetchall()
        sample, unread, disputed = (tuple(row[0] for row in rows if row[column]) for column in range(3))
        facts = bool(by_respondent), bool(replaces), time, json.loads(acceptance or "{}")
        audits.append(Audit(key, model, seed, *facts, sample, unread, disputed))
    return audits


def frame(db: Connection, audit_id: int) -> list[FrameRow]:
    query = "SELECT response_id, codes, confidence, band, unit, sampled FROM frames WHERE audit_id = ? ORDER BY 1"
    return [
        FrameRow(key, db.members(codes), confidence, band, unit, bool(sampled))
        for key, codes, confidence, band, unit, sampled in db.execute(query, [audit_id]).fetchall()
    ]


def frame_keys(db: Connection, audit_id: int) -> set[int]:
    return {key for [key] in db.execute("SELECT response_id FROM frames WHERE audit_id = ?", [audit_id])}


def set_acceptance(db: Connection, audit_id: int, acceptance: dict[str, Any]) -> None:
    db.execute("UPDATE audits SET acceptance = ? WHERE id = ?", [json.dumps(acceptance), audit_id])


def within_frame(db: Connection, audit_id: int, keys: Iterable[int]) -> set[int]:
    query = "SELECT response_id FROM frames WHERE audit_id = ? AND response_id IN (SELECT value FROM json_each(?))"
    return {key for [key] in db.execute(query, [audit_id, json.dumps(list(keys))])}
