"""A group's codes, and the history of its codebook."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from coding.domain.changes import Change, Edit
from coding.domain.codebook import Code, Codebook
from coding.store.database import Connection

_FIELDS = "name, definition, number, parent, examples, exclusive"


def of_group(db: Connection, group_id: int, active: bool = True) -> list[Code]:
    query = f"SELECT id, {_FIELDS} FROM codes WHERE group_id = ? AND active = ? ORDER BY coalesce(place, id), id"
    return [
        Code(name, definition, key, number, parent, tuple(json.loads(examples)), bool(exclusive))
        for key, name, definition, number, parent, examples, exclusive in db.execute(query, [group_id, active])
    ]


def add(db: Connection, group_id: int, code: Code, in_place_of: int | None = None) -> int:
    query = f"""INSERT INTO codes ({_FIELDS}, group_id, place)
                VALUES (?, ?, ?, ?, ?, ?, ?, (SELECT coalesce(place, id) FROM codes WHERE id = ?))"""
    return db.execute(query, [*_values(code), group_id, in_place_of]).lastrowid or 0


def update(db: Connection, code: Code) -> None:
    db.execute(f"UPDATE codes SET ({_FIELDS}) = (?, ?, ?, ?, ?, ?) WHERE id = ?", [*_values(code), code.id])


def _values(code: Code) -> list[object]:
    return [code.name, code.definition, code.number, code.parent, json.dumps(code.examples), code.exclusive]


def set_one_code(db: Connection, group_id: int, one_code: bool) -> None:
    db.execute("UPDATE groups SET one_code = ? WHERE id = ?", [one_code, group_id])


def history(db: Connection, group_id: int) -> list[Change]:
    """Oldest first."""
    query = "SELECT edit, summary, old, new, coder, time, undone, id FROM changes WHERE group_id = ? ORDER BY id"
    return [
        Change(Edit(edit), summary, tuple(json.loads(old)), tuple(json.loads(new)), coder, time, bool(undone), key)
        for edit, summary, old, new, coder, time, undone, key in db.execute(query, [group_id])
    ]


def former_codes(db: Connection, group_id: int) -> list[Code]:
    """Codes as they were before they were renamed, merged, split or retired. A file may still use those names."""
    gone, found = {code.id: code for code in of_group(db, group_id, active=False)}, []
    query = "SELECT old, before FROM changes WHERE group_id = ? AND NOT undone ORDER BY id"
    for old, before in db.execute(query, [group_id]).fetchall():
        found += [Code(**fields) for fields in json.loads(before)["codes"]] + [gone[code] for code in json.loads(old)]
    return found


def record(db: Connection, group_id: int, change: Change, before: Codebook) -> None:
    """Takes the change's old codes out of the codebook. `before` holds what undoing it must put back as it was."""
    earlier = {"codes": [asdict(code) for code in before], "one_code": before.one_code}
    now = datetime.now(UTC).isoformat(timespec="seconds")
    sets = json.dumps(change.old), json.dumps(change.new)
    db.execute(
        "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
        [group_id, change.edit, change.summary, *sets, change.coder, now, json.dumps(earlier)],
    )
    _set_active(db, change.old, False)


def undo(db: Connection, change: Change) -> None:
    group_id, before = db.execute("SELECT group_id, before FROM changes WHERE id = ?", [change.id]).fetchone()
    db.execute("UPDATE changes SET undone = 1 WHERE id = ?", [change.id])
    _set_active(db, change.new, False)
    _set_active(db, change.old, True)
    for fields in json.loads(before)["codes"]:
        update(db, Code(**fields))
    if change.edit is Edit.DESCRIBE:
        set_one_code(db, group_id, json.loads(before)["one_code"])


def _set_active(db: Connection, ids: Sequence[int], active: bool) -> None:
    db.executemany("UPDATE codes SET active = ? WHERE id = ?", [(active, code) for code in ids])
