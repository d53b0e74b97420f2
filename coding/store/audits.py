"""Audits, each with its frame: the responses that the sample was drawn from, as they were at the draw."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from coding.domain.decisions import CodeIds
from coding.store.blinding import CODED_BLIND
from coding.store.database import Connection, timestamp


class FrameRow(NamedTuple):
    """One response of an audit's frame, frozen before the draw."""

    key: int
    """The response's key."""
    codes: CodeIds
    """The codes that the model suggested."""
    confidence: float
    """The model's confidence in that suggestion."""
    band: int
    """The band of confidence that the response falls in. Band 0 is the most confident."""
    unit: int
    """The number of the unit that is drawn: the response itself, or its respondent."""
    sampled: bool
    """Whether the response was drawn."""


@dataclass(frozen=True)
class Audit:
    """A random sample of responses that people code blind, in order to measure a model's errors."""

    id: int
    """The audit's number in the project."""
    model: str
    """The audited model, described in words, since the model itself may be replaced."""
    seed: int
    """The seed of the random draw."""
    by_respondent: bool
    """Whether whole respondents were drawn, instead of single responses."""
    replaces: bool
    """Whether this audit, once it is complete, takes the place of all earlier audits."""
    time: str
    """When the sample was drawn, in UTC and in ISO 8601 form."""
    acceptance: dict[str, Any]
    """What was accepted unread on the strength of this audit. It is empty if nothing was."""
    sample: tuple[int, ...]
    """The keys of the responses that were drawn."""
    unread: tuple[int, ...]
    """The keys of the drawn responses that nobody has coded blind yet."""
    disputed: tuple[int, ...]
    """The keys of the drawn responses on which coders disagree."""

    @property
    def complete(self) -> bool:
        """Whether the whole sample has been coded blind, and no dispute is left in it."""
        return not self.unread and not self.disputed


def add(
    db: Connection, group_id: int, model: str, seed: int, by_respondent: bool, replaces: bool, frame: Iterable[FrameRow]
) -> None:
    """Store a new audit with its frame."""
    audit_id = db.execute(
        "INSERT INTO audits (group_id, model, seed, by_respondent, replaces, time) VALUES (?, ?, ?, ?, ?, ?)",
        [group_id, model, seed, by_respondent, replaces, timestamp()],
    ).lastrowid
    rows = [(audit_id, row.key, db.set_id(row.codes), row.confidence, row.band, row.unit, row.sampled) for row in frame]
    db.executemany(
        """INSERT INTO frames (audit_id, response_id, codes, confidence, band, unit, sampled)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        rows,
    )


def remove(db: Connection, audit_id: int) -> None:
    """Delete an audit and its frame. The decisions on its sample stay."""
    db.execute("DELETE FROM frames WHERE audit_id = ?", [audit_id])
    db.execute("DELETE FROM audits WHERE id = ?", [audit_id])


def of_group(db: Connection, group_id: int) -> list[Audit]:
    """Return a group's audits, oldest first."""
    rows = db.execute(
        "SELECT id, model, seed, by_respondent, replaces, time, acceptance FROM audits WHERE group_id = ? ORDER BY id",
        [group_id],
    ).fetchall()
    audits = []
    for audit_id, model, seed, by_respondent, replaces, time, acceptance in rows:
        sample = _read_sample(db, audit_id)
        audit = Audit(
            id=audit_id,
            model=model,
            seed=seed,
            by_respondent=bool(by_respondent),
            replaces=bool(replaces),
            time=time,
            acceptance=json.loads(acceptance or "{}"),
            sample=tuple(key for key, _, _ in sample),
            unread=tuple(key for key, is_unread, _ in sample if is_unread),
            disputed=tuple(key for key, _, is_disputed in sample if is_disputed),
        )
        audits.append(audit)
    return audits


def _read_sample(db: Connection, audit_id: int) -> list[tuple[int, bool, bool]]:
    """Return each drawn response's key, whether it is still unread, and whether it is in dispute."""
    query = f"""SELECT r.id, status != 'blank' AND NOT EXISTS ({CODED_BLIND}), status = 'disputed'
                FROM frames INDEXED BY frames_sampled JOIN responses r ON r.id = response_id
                WHERE audit_id = ? AND sampled"""
    return db.execute(query, [audit_id]).fetchall()


def frame(db: Connection, audit_id: int) -> list[FrameRow]:
    """Return an audit's frame, in import order."""
    query = "SELECT response_id, codes, confidence, band, unit, sampled FROM frames WHERE audit_id = ? ORDER BY 1"
    return [
        FrameRow(key, db.members(codes), confidence, band, unit, bool(sampled))
        for key, codes, confidence, band, unit, sampled in db.execute(query, [audit_id]).fetchall()
    ]


def frame_keys(db: Connection, audit_id: int) -> set[int]:
    """Return the keys of all the responses in an audit's frame."""
    return {key for [key] in db.execute("SELECT response_id FROM frames WHERE audit_id = ?", [audit_id])}


def set_acceptance(db: Connection, audit_id: int, acceptance: dict[str, Any]) -> None:
    """Record what was accepted unread on the strength of an audit. An empty record means that nothing was."""
    db.execute("UPDATE audits SET acceptance = ? WHERE id = ?", [json.dumps(acceptance), audit_id])


def within_frame(db: Connection, audit_id: int, keys: Iterable[int]) -> set[int]:
    """Return the keys, out of `keys`, that are in an audit's frame."""
    query = "SELECT response_id FROM frames WHERE audit_id = ? AND response_id IN (SELECT value FROM json_each(?))"
    return {key for [key] in db.execute(query, [audit_id, json.dumps(list(keys))])}
