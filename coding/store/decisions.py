"""The decision log."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from coding.domain.changes import Change
from coding.domain.decisions import Action, Decision, Source, Standing
from coding.domain.resolution import resolve_standing
from coding.store.conditions import NOT_COPIED_OR_AUTOMATIC
from coding.store.database import Connection

_COLUMNS = """response_id, action, codes, judged, coder, source, unsure, reason, suggestion, model_id, request, after,
              undoes, batch, imported, time"""
_NOT_UNDONE = "NOT EXISTS (SELECT 1 FROM decisions u WHERE u.response_id = d.response_id AND u.undoes = d.request)"


def append(db: Connection, decision: Decision, changes: Sequence[Change]) -> Standing:
    """Add to the log, and bring the response's standing up to date. `changes` are those of its codebook."""
    d = replace(
        decision,
        request=decision.request or uuid.uuid4().hex,
        time=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    what = [d.response, d.action, db.set_id(d.codes), db.set_id(d.judged), d.coder, d.source, d.unsure, d.reason]
    context = [db.set_id(d.suggestion), d.model, d.request, d.after, d.undoes, d.batch, d.imported, d.time]
    added = db.execute(f"INSERT INTO decisions ({_COLUMNS}) VALUES ({', '.join('?' * 16)})", what + context)
    db.execute("UPDATE responses SET last_decision = ? WHERE id = ?", [added.lastrowid, d.response])
    return _settle(db, d.response, changes)


def resolve_all_standings(db: Connection, group_id: int, changes: Sequence[Change]) -> None:
    """After a change to the codebook."""
    for [key] in db.execute("SELECT id FROM responses WHERE group_id = ? AND last_decision", [group_id]).fetchall():
        _settle(db, key, changes)


def _settle(db: Connection, key: int, changes: Sequence[Change]) -> Standing:
    [text] = db.execute("SELECT text FROM responses WHERE id = ?", [key]).fetchone()
    now = resolve_standing(log(db, key), not text.strip(), changes)
    final = [now.status, db.set_id(now.codes), db.set_id(now.judged), now.source, now.coder, now.unsure, now.reason]
    db.execute(
        "UPDATE responses SET (status, codes, judged, source, coder, unsure, reason, last_request) = "
        "(?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
        [*final, now.last_request, key],
    )
    return now


def log(db: Connection, key: int) -> list[Decision]:
    """One response's history, oldest first."""
    rows = db.execute(f"SELECT {_COLUMNS} FROM decisions WHERE response_id = ? ORDER BY id", [key])
    return [_decision(db, row) for row in rows]


def latest_undoable(db: Connection, group_id: int, coder: str, limit: int) -> list[Decision]:
    """This coder's latest decisions and skips that have not been undone, newest first; of a batch, its first."""
    rows = db.execute(
        f"""SELECT {_COLUMNS} FROM decisions d
            WHERE coder = ? AND NOT imported AND batch IN ('', request) AND action != 'undo'
              AND (SELECT group_id FROM responses WHERE id = d.response_id) = ? AND {_NOT_UNDONE}
            ORDER BY id DESC LIMIT ?""",
        [coder, group_id, limit],
    )
    return [_decision(db, row) for row in rows]


def rest_of_batch(db: Connection, request: str) -> list[Decision]:
    """The others that were made at once with that one, and have not been undone."""
    query = f"""SELECT {_COLUMNS} FROM decisions d
                WHERE batch = ? AND batch != '' AND request != batch AND action != 'undo' AND {_NOT_UNDONE}"""
    return [_decision(db, row) for row in db.execute(query, [request]).fetchall()]


def of_group(db: Connection, group_id: int, blind_only: bool = False) -> dict[int, list[Decision]]:
    """Each response's log; or only the logs that hold a blind decision."""
    blind = "AND EXISTS (SELECT 1 FROM decisions b WHERE b.response_id = r.id AND b.source = 'blind')" * blind_only
    query = f"""SELECT {_COLUMNS} FROM decisions
                WHERE response_id IN (SELECT id FROM responses r WHERE group_id = ? {blind}) ORDER BY id"""
    logs: dict[int, list[Decision]] = {}
    for row in db.execute(query, [group_id]).fetchall():
        logs.setdefault(row[0], []).append(_decision(db, row))
    return logs


def latest_id(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM decisions").fetchone()[0])


def count_coded_since(db: Connection, group_id: int, decision_id: int) -> int:
    """Responses that a person has coded, or stopped having coded, after that decision."""
    query = f"""SELECT count(DISTINCT response_id) FROM decisions
                WHERE id > ? AND action != 'skip' AND {NOT_COPIED_OR_AUTOMATIC}
                  AND (SELECT group_id FROM responses WHERE responses.id = response_id) = ?"""
    return int(db.execute(query, [decision_id, group_id]).fetchone()[0])


def _decision(db: Connection, row: tuple[Any, ...]) -> Decision:
    key, action, codes, judged, coder, source, unsure, reason, suggestion, model, request, after, undoes, *rest = row
    return Decision(
        response=key,
        action=Action(action),
        codes=db.members(codes),
        judged=db.members(judged),
        coder=coder,
        source=source and Source(source),
        unsure=bool(unsure),
        reason=reason,
        suggestion=suggestion and db.members(suggestion),
        model=model,
        request=request,
        after=after,
        undoes=undoes,
        batch=rest[0],
        imported=bool(rest[1]),
        time=rest[2],
    )
