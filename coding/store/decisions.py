"""The decision log. Appending to it also updates the standing that is stored with the response."""

import json
import uuid
from collections.abc import Collection, Sequence
from dataclasses import replace
from time import time_ns
from typing import Any

from coding.domain.changes import Change
from coding.domain.decisions import Action, Decision, Source, Standing, Status
from coding.domain.resolution import resolve_standing, with_further_coder
from coding.store.conditions import IN_JSON_LIST, NOT_COPIED_OR_AUTOMATIC, NOT_UNDONE
from coding.store.database import Connection, timestamp

_COLUMNS = """response_id, action, codes, judged, coder, source, unsure, reason, suggestion, model_id, request, after,
              undoes, batch, imported, time, seen_before, by_names"""
_PLACEHOLDERS = ", ".join("?" for _ in _COLUMNS.split(","))
_STANDING_COLUMNS = "status, codes, judged, source, coder, unsure, reason, last_request"
_REST_OF_BATCH = f"""FROM decisions d
    WHERE batch = ? AND batch != '' AND request != batch AND action != 'undo' AND {NOT_UNDONE}"""
_HAS_BLIND_DECISION = "EXISTS (SELECT 1 FROM decisions b WHERE b.response_id = r.id AND b.source = 'blind')"


def append(db: Connection, decision: Decision, changes: Sequence[Change]) -> Standing:
    """Add a decision to the log, and return the response's new standing. `changes` is its codebook's history.

    The decision is stored with the present time, and with a new request key if it has none.
    """
    _insert(db, decision)
    return update_standing(db, decision.response, changes)


def append_for_further_coder(db: Connection, decision: Decision, changes: Sequence[Change]) -> Standing | None:
    """Add one more coder's blind decision without reading the log, so that a large team's imports stay quick.

    Return the new standing, or None, having changed nothing, unless the log holds only other coders' blind decisions
    of which the last judged all the same codes, and no code has ever been replaced.
    """
    if decision.source is not Source.BLIND or not decision.judged or any(each.old or each.undone for each in changes):
        return None
    row = db.execute(
        f"""SELECT {_STANDING_COLUMNS}, (SELECT judged FROM decisions WHERE id = last_decision) FROM responses r
            WHERE id = ? AND status IN ('coded', 'disputed')
              AND NOT EXISTS (SELECT 1 FROM decisions WHERE response_id = r.id AND source IS NOT 'blind')""",
        [decision.response],
    ).fetchone()
    if row is None or not decision.judged <= db.members(row[-1]):
        return None
    before = standing_from_row(db, row[:-1])
    if f"; {decision.coder}; " in f"; {before.coder}; ":
        return None
    decision = replace(decision, request=decision.request or _new_request())
    standing = with_further_coder(before, decision)
    _store_standing(db, decision.response, standing, _insert(db, decision))
    return standing


def _new_request() -> str:
    """Return a unique key. Keys rise with time, so an import writes to the end of their index only."""
    return f"{time_ns():016x}{uuid.uuid4().hex[-16:]}"


def _insert(db: Connection, decision: Decision) -> int:
    values = [
        decision.response,
        decision.action,
        db.set_id(decision.codes),
        db.set_id(decision.judged),
        decision.coder,
        decision.source,
        decision.unsure,
        decision.reason,
        db.set_id(decision.suggestion),
        decision.model,
        decision.request or _new_request(),
        decision.after,
        decision.undoes,
        decision.batch,
        decision.imported,
        timestamp(),
        decision.seen_before,
        decision.by_names,
    ]
    query = f"INSERT INTO decisions ({_COLUMNS}, import_id) VALUES ({_PLACEHOLDERS}, ?)"
    return db.execute(query, [*values, db.import_id]).lastrowid or 0


def resolve_all_standings(db: Connection, group_id: int, changes: Sequence[Change]) -> None:
    """Work out and store the standing of each of a group's responses again, after a change to the codebook."""
    for [key] in db.execute("SELECT id FROM responses WHERE group_id = ? AND last_decision", [group_id]).fetchall():
        update_standing(db, key, changes)


def update_standing(db: Connection, key: int, changes: Sequence[Change]) -> Standing:
    """Work out a response's standing from its log, store it, and return it."""
    query = "SELECT text, (SELECT max(id) FROM decisions WHERE response_id = r.id) FROM responses r WHERE id = ?"
    text, last_decision = db.execute(query, [key]).fetchone()
    standing = resolve_standing(log(db, key), blank=not text.strip(), changes=changes)
    _store_standing(db, key, standing, last_decision or 0)
    return standing


def _store_standing(db: Connection, key: int, standing: Standing, last_decision: int) -> None:
    db.execute(
        f"UPDATE responses SET ({_STANDING_COLUMNS}, last_decision) = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
        [
            standing.status,
            db.set_id(standing.codes),
            db.set_id(standing.judged),
            standing.source,
            standing.coder,
            standing.unsure,
            standing.reason,
            standing.last_request,
            last_decision,
            key,
        ],
    )


def log(db: Connection, key: int) -> list[Decision]:
    """Return the whole log of the response with that key, oldest first."""
    rows = db.execute(f"SELECT {_COLUMNS} FROM decisions WHERE response_id = ? ORDER BY id", [key])
    return [_decision_from_row(db, row) for row in rows]


def latest_undoable(db: Connection, group_id: int, coder: str, limit: int) -> list[Decision]:
    """Return a coder's latest decisions and skips that have not been undone, newest first.

    A batch is represented by its first decision. Imported decisions are left out.
    """
    rows = db.execute(
        f"""SELECT {_COLUMNS} FROM decisions d
            WHERE coder = ? AND NOT imported AND batch IN ('', request) AND action != 'undo'
              AND (SELECT group_id FROM responses WHERE id = d.response_id) = ? AND {NOT_UNDONE}
            ORDER BY id DESC LIMIT ?""",
        [coder, group_id, limit],
    )
    return [_decision_from_row(db, row) for row in rows]


def latest_redoable(db: Connection, group_id: int, coder: str) -> Decision | None:
    """Return the coder's latest undo that has not been redone, or None if they have decided anything since."""
    rows = db.execute(
        f"""SELECT {_COLUMNS} FROM decisions d
            WHERE coder = ? AND NOT imported AND batch IN ('', request)
              AND (SELECT group_id FROM responses WHERE id = d.response_id) = ?
              AND (undoes = '' OR (action = 'undo' AND {NOT_UNDONE}))
            ORDER BY id DESC LIMIT 1""",
        [coder, group_id],
    )
    return next((undo for undo in (_decision_from_row(db, row) for row in rows) if undo.undoes), None)


def taken_back_by(db: Connection, undo_request: str) -> list[Decision]:
    """Return the decisions that an undo took back, with the rest of their batch, oldest first."""
    query = f"""SELECT {_COLUMNS} FROM decisions WHERE request IN (
                    SELECT undoes FROM decisions WHERE request = :undo
                    UNION SELECT undoes FROM decisions WHERE batch = :undo AND batch != '') ORDER BY id"""
    return [_decision_from_row(db, row) for row in db.execute(query, {"undo": undo_request})]


def rest_of_batch(db: Connection, request: str) -> list[Decision]:
    """Return the other decisions of the batch that began with `request`, leaving out any that have been undone."""
    return [
        _decision_from_row(db, row) for row in db.execute(f"SELECT {_COLUMNS} {_REST_OF_BATCH}", [request]).fetchall()
    ]


def count_rest_of_batch(db: Connection, request: str) -> int:
    """Count the decisions that `rest_of_batch` returns."""
    return int(db.execute(f"SELECT count(*) {_REST_OF_BATCH}", [request]).fetchone()[0])


def of_group(db: Connection, group_id: int, blind_only: bool = False) -> dict[int, list[Decision]]:
    """Return the logs of a group's responses, by key. `blind_only` keeps only the logs that hold a blind decision."""
    condition = f"group_id = ? AND {_HAS_BLIND_DECISION}" if blind_only else "group_id = ?"
    query = f"""SELECT {_COLUMNS} FROM decisions
                WHERE response_id IN (SELECT id FROM responses r WHERE {condition}) ORDER BY id"""
    logs: dict[int, list[Decision]] = {}
    for row in db.execute(query, [group_id]).fetchall():
        decision = _decision_from_row(db, row)
        logs.setdefault(decision.response, []).append(decision)
    return logs


def with_imported_codes(db: Connection, keys: list[int], coder: str) -> list[int]:
    """Return those of these responses whose present text has codes that were imported for this coder."""
    query = f"""SELECT DISTINCT response_id FROM decisions d
                WHERE response_id {IN_JSON_LIST} AND imported AND action = 'code' AND coder = ? AND {NOT_UNDONE}
                AND NOT EXISTS (SELECT 1 FROM decisions later WHERE later.response_id = d.response_id
                                AND later.id > d.id AND later.action = 'reopen')"""
    return [key for [key] in db.execute(query, [json.dumps(keys), coder])]


def latest_lists_of_names(db: Connection, group_id: int, waves: Collection[str]) -> list[Decision]:
    """Return the lists of names that were imported for a coder in these waves, and are still that coder's last word."""
    query = f"""SELECT {_COLUMNS} FROM decisions listed WHERE by_names AND coder != '' AND response_id IN (
                    SELECT id FROM responses WHERE group_id = ? AND wave {IN_JSON_LIST})
                AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.response_id = listed.response_id AND d.id > listed.id
                    AND (d.action = 'reopen' OR (d.coder = listed.coder AND d.action = 'code' AND {NOT_UNDONE})))"""
    return [_decision_from_row(db, row) for row in db.execute(query, [group_id, json.dumps(list(waves))]).fetchall()]


def latest_id(db: Connection) -> int:
    """Return the id of the project's latest decision, or 0 if there is none."""
    return int(db.execute("SELECT coalesce(max(id), 0) FROM decisions").fetchone()[0])


def count_coded_since(db: Connection, group_id: int, decision_id: int) -> int:
    """Count the responses that a person has coded, or whose coding was taken back, after the decision with that id."""
    query = f"""SELECT count(DISTINCT response_id) FROM decisions
                WHERE id > ? AND action != 'skip' AND {NOT_COPIED_OR_AUTOMATIC}
                  AND (SELECT group_id FROM responses WHERE responses.id = response_id) = ?"""
    return int(db.execute(query, [decision_id, group_id]).fetchone()[0])


def _decision_from_row(db: Connection, row: tuple[Any, ...]) -> Decision:
    key, action, codes, judged, coder, source, unsure, reason = row[:8]
    suggestion, model, request, after, undoes, batch, imported, time, seen_before, by_names = row[8:]
    return Decision(
        response=key,
        action=Action(action),
        codes=db.members(codes),
        judged=db.members(judged),
        coder=coder,
        source=Source(source) if source else None,
        unsure=bool(unsure),
        reason=reason,
        suggestion=db.members(suggestion) if suggestion else None,
        model=model,
        request=request,
        after=after,
        undoes=undoes,
        batch=batch,
        imported=bool(imported),
        time=time,
        seen_before=bool(seen_before),
        by_names=bool(by_names),
    )


def suggesting_models(db: Connection, group_id: int) -> set[int]:
    """Return the ids of the models whose suggestions were in view for a decision that has not been undone."""
    query = f"""SELECT DISTINCT model_id FROM decisions d JOIN responses r ON r.id = response_id
                WHERE group_id = ? AND action = 'code' AND model_id AND suggestion AND {NOT_UNDONE}"""
    return {model_id for [model_id] in db.execute(query, [group_id])}


def standing_from_row(db: Connection, row: tuple[Any, ...]) -> Standing:
    """Return the standing that is stored in a response's row."""
    status, codes, judged, source, coder, unsure, reason, last_request = row
    return Standing(
        status=Status(status),
        codes=db.members(codes),
        judged=db.members(judged),
        source=Source(source) if source else None,
        coder=coder,
        unsure=bool(unsure),
        reason=reason,
        last_request=last_request,
    )
