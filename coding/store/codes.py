"""A group's codes, and the history of its codebook."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from coding.domain.changes import Change, Edit
from coding.domain.codebook import Code, Codebook
from coding.store.database import Connection, timestamp

_COLUMNS = "name, definition, number, parent, examples, exclusive"


def of_group(db: Connection, group_id: int, active: bool = True) -> list[Code]:
    """Return a group's codes in codebook order. With `active=False`, return the codes that have left the codebook."""
    query = f"SELECT id, {_COLUMNS} FROM codes WHERE group_id = ? AND active = ? ORDER BY coalesce(place, id), id"
    return [
        Code(
            name=name,
            definition=definition,
            id=code_id,
            number=number,
            parent=parent,
            examples=tuple(json.loads(examples)),
            exclusive=bool(exclusive),
        )
        for code_id, name, definition, number, parent, examples, exclusive in db.execute(query, [group_id, active])
    ]


def add(db: Connection, group_id: int, code: Code, in_place_of: int | None = None) -> int:
    """Store a new code, and return its id. It is listed last, or at the place of the code with the id `in_place_of`."""
    query = f"""INSERT INTO codes ({_COLUMNS}, group_id, place)
                VALUES (?, ?, ?, ?, ?, ?, ?, (SELECT coalesce(place, id) FROM codes WHERE id = ?))"""
    return db.execute(query, [*_column_values(code), group_id, in_place_of]).lastrowid or 0


def update(db: Connection, code: Code) -> None:
    """Overwrite the stored code that has this code's id."""
    db.execute(f"UPDATE codes SET ({_COLUMNS}) = (?, ?, ?, ?, ?, ?) WHERE id = ?", [*_column_values(code), code.id])


def _column_values(code: Code) -> list[object]:
    return [code.name, code.definition, code.number, code.parent, json.dumps(code.examples), code.exclusive]


def set_one_code(db: Connection, group_id: int, one_code: bool) -> None:
    """Set whether every response of a group gets exactly one code."""
    db.execute("UPDATE groups SET one_code = ? WHERE id = ?", [one_code, group_id])


def history(db: Connection, group_id: int) -> list[Change]:
    """Return the changes to a group's codebook, oldest first, including the undone ones."""
    query = "SELECT edit, summary, old, new, coder, time, undone, id FROM changes WHERE group_id = ? ORDER BY id"
    return [
        Change(
            edit=Edit(edit),
            summary=summary,
            old=tuple(json.loads(old)),
            new=tuple(json.loads(new)),
            coder=coder,
            time=time,
            undone=bool(undone),
            id=change_id,
        )
        for edit, summary, old, new, coder, time, undone, change_id in db.execute(query, [group_id])
    ]


def former_codes(db: Connection, group_id: int) -> list[Code]:
    """Return codes as they were before they were renamed, merged, split or retired. A file may still name them."""
    inactive = {code.id: code for code in of_group(db, group_id, active=False)}
    former: list[Code] = []
    query = "SELECT old, before FROM changes WHERE group_id = ? AND NOT undone ORDER BY id"
    for old, before in db.execute(query, [group_id]).fetchall():
        former += [Code(**fields) for fields in json.loads(before)["codes"]]
        former += [inactive[code_id] for code_id in json.loads(old)]
    return former


def record(db: Connection, group_id: int, change: Change, before: Codebook) -> None:
    """Add a change to the history, and take its old codes out of the codebook.

    `before` holds the codes and the one-code rule that undoing the change must put back.
    """
    before_json = json.dumps({"codes": [asdict(code) for code in before], "one_code": before.one_code})
    old_json = json.dumps(change.old)
    new_json = json.dumps(change.new)
    db.execute(
        "INSERT INTO changes (group_id, edit, summary, old, new, coder, time, before) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [group_id, change.edit, change.summary, old_json, new_json, change.coder, timestamp(), before_json],
    )
    _set_active(db, change.old, active=False)


def undo(db: Connection, change: Change) -> None:
    """Mark a change as undone, and put the codebook back as it was before the change."""
    group_id, before_json = db.execute("SELECT group_id, before FROM changes WHERE id = ?", [change.id]).fetchone()
    before = json.loads(before_json)
    db.execute("UPDATE changes SET undone = 1 WHERE id = ?", [change.id])
    _set_active(db, change.new, active=False)
    _set_active(db, change.old, active=True)
    for fields in before["codes"]:
        update(db, Code(**fields))
    if change.edit is Edit.DESCRIBE:
        set_one_code(db, group_id, before["one_code"])


def _set_active(db: Connection, code_ids: Sequence[int], *, active: bool) -> None:
    db.executemany("UPDATE codes SET active = ? WHERE id = ?", [(active, code_id) for code_id in code_ids])
