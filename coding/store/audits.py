"""The rounds of an audit, each with its sample and the probabilities that it was drawn with."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from coding.domain.decisions import CodeIds
from coding.store.blinding import CODED_BLIND
from coding.store.conditions import IN_JSON_LIST, NOT_DELETED, NOT_READ
from coding.store.database import Connection, timestamp

DESIGN_ROW = np.dtype([("key", "<i8"), ("probability", "<f8"), ("unit", "<i4"), ("band", "i1"), ("available", "?")])
"""What a round stores of every response of its group, as `stats.sampling.design.Round` explains it."""


class FrameRow(NamedTuple):
    """One drawn response, as it was at the draw. An audit of project format 3 has a row for the undrawn too."""

    key: int
    """The response's key."""
    codes: CodeIds
    """The codes that the model suggested."""
    confidence: float
    """The model's confidence in that suggestion."""
    band: int
    """The band of confidence that the response falls in. Band 0 is the most confident."""
    unit: int
    """The number of the unit that is drawn: an answer, or a respondent."""
    sampled: bool
    """Whether the response was drawn."""


@dataclass(frozen=True)
class Audit:
    """One round of the audit: a random sample of responses that people code blind."""

    id: int
    """The round's number in the project."""
    model: str
    """The model whose doubts guided the draw, in words."""
    seed: int
    """The seed of the random draw."""
    by_respondent: bool
    """Whether whole respondents were drawn, instead of single responses."""
    replaces: bool
    """Whether it takes the place of all earlier rounds. Only an audit of project format 3 can."""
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
    db: Connection,
    group_id: int,
    *,
    model: str,
    seed: int,
    by_respondent: bool,
    sample: Iterable[FrameRow],
    design: np.ndarray,
) -> None:
    """Store a new round. `design` is an array of `DESIGN_ROW`."""
    audit_id = db.execute(
        "INSERT INTO audits (group_id, model, seed, by_respondent, replaces, time) VALUES (?, ?, ?, ?, 0, ?)",
        [group_id, model, seed, by_respondent, timestamp()],
    ).lastrowid
    rows = [(audit_id, row.key, db.set_id(row.codes), row.confidence, row.band, row.unit) for row in sample]
    db.executemany(
        """INSERT INTO frames (audit_id, response_id, codes, confidence, band, unit, sampled)
           VALUES (?, ?, ?, ?, ?, ?, 1)""",
        rows,
    )
    set_design(db, audit_id or 0, design)


def design(db: Connection, audit_id: int) -> np.ndarray | None:
    """Return a round's array of `DESIGN_ROW`, or None for an audit of project format 3."""
    [stored] = db.execute("SELECT design FROM audits WHERE id = ?", [audit_id]).fetchone()
    return None if stored is None else np.frombuffer(stored, DESIGN_ROW)


def set_design(db: Connection, audit_id: int, rows: np.ndarray) -> None:
    """Store a round's array of `DESIGN_ROW`."""
    db.execute("UPDATE audits SET design = ? WHERE id = ?", [rows.tobytes(), audit_id])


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
        sample = _read_sample(db, audit_id, group_id)
        if not sample:  # all of it is in a deleted question
            continue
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


def _read_sample(db: Connection, audit_id: int, group_id: int) -> list[tuple[int, bool, bool]]:
    """Return each drawn response's key, whether it is still unread, and whether it is in dispute."""
    query = f"""SELECT r.id, status != 'blank' AND NOT EXISTS ({CODED_BLIND}), status = 'disputed'
                FROM frames INDEXED BY frames_sampled JOIN responses r ON r.id = response_id
                WHERE audit_id = ? AND sampled AND +group_id = ?"""
    return db.execute(query, [audit_id, group_id]).fetchall()


def frame(db: Connection, audit_id: int) -> list[FrameRow]:
    """Return a round's stored responses, in import order, without those of deleted questions."""
    query = f"""SELECT response_id, f.codes, confidence, band, unit, sampled
                FROM frames f CROSS JOIN responses r ON r.id = response_id
                WHERE audit_id = ? AND {NOT_DELETED} ORDER BY 1"""
    return [
        FrameRow(key, db.members(codes), confidence, band, unit, bool(sampled))
        for key, codes, confidence, band, unit, sampled in db.execute(query, [audit_id]).fetchall()
    ]


def set_acceptance(db: Connection, audit_id: int, acceptance: dict[str, Any]) -> None:
    """Record what was accepted unread on the strength of an audit. An empty record means that nothing was."""
    db.execute("UPDATE audits SET acceptance = ? WHERE id = ?", [json.dumps(acceptance), audit_id])


def is_in_a_sample(db: Connection, key: int) -> bool:
    """Return whether any round has drawn this response."""
    query = "SELECT 1 FROM audits JOIN frames ON audit_id = audits.id AND response_id = ? WHERE sampled"
    return db.execute(query, [key]).fetchone() is not None


def unread_identical_answers(db: Connection, audit_id: int) -> dict[int, list[int]]:
    """Return, by the key of each coded response of a round that drew answers, its identical answers nobody has read."""
    query = f"""SELECT drawn, other.id FROM (
                    SELECT r.id AS drawn, r.group_id AS drawn_group, r.answer AS drawn_answer
                    FROM audits a JOIN frames ON audit_id = a.id JOIN responses r ON r.id = response_id
                    WHERE a.id = ? AND design IS NOT NULL AND NOT by_respondent AND r.status = 'coded')
                JOIN responses other INDEXED BY responses_by_answer ON group_id = drawn_group AND answer = drawn_answer
                WHERE status != 'disputed' AND {NOT_READ}"""
    unread: dict[int, list[int]] = {}
    for drawn, key in db.execute(query, [audit_id]):
        unread.setdefault(drawn, []).append(key)
    return unread


def count_seen_before(db: Connection, keys: Iterable[int]) -> int:
    """Count the responses, out of `keys`, that were coded blind by somebody who had once seen their suggestion."""
    query = f"""SELECT count(*) FROM responses r
                WHERE id {IN_JSON_LIST} AND EXISTS ({CODED_BLIND} AND d.seen_before)"""
    return int(db.execute(query, [json.dumps(list(keys))]).fetchone()[0])
