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


def reorder(db: Connection, group_id: int, change_id: int, ids: Sequence[int]) -> None:
    """List the group's codes in this order, and keep the present order with the change, for its undo.

    A code that `ids` lacks comes last.
    """
    present = [code.id for code in of_group(db, group_id)]
    order = [code_id for code_id in dict.fromkeys([*ids, *present]) if code_id in present]
    db.executemany("UPDATE codes SET place = ? WHERE id = ?", zip(sorted(present), order, strict=True))
    query = "UPDATE changes SET before = json_set(before, '$.order', json(?)) WHERE id = ?"
    db.execute(query, [json.dumps(present), change_id])


def set_one_code(db: Connection, group_id: int, one_code: bool) -> None:
    """Set whether every response of a group gets exactly one code."""
    db.execute("UPDATE groups SET one_code = ? WHERE id = ?", [one_code, group_id])


def history(db: Connection, group_id: int) -> list[Change]:
    """Return the changes to a group's codebook, oldest first, including the undone ones."""
    query = """SELECT edit, summary, old, new, coder, time, undone, id, undone_after FROM changes
               WHERE group_id = ? ORDER BY id"""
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
            undone_after=undone_after,
        )
        for edit, summary, old, new, coder, time, undone, change_id, undone_after in db.execute(query, [group_id])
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


def all_names(db: Connection, group_id: int) -> dict[int, set[str]]:
    """Return every name that each of a group's codes has ever had, by the code's id."""
    names = {code: {name} for code, name in db.execute("SELECT id, name FROM codes WHERE group_id = ?", [group_id])}
    for [before] in db.execute("SELECT before FROM changes WHERE group_id = ?", [group_id]):
        for fields in json.loads(before)["codes"]:
            names[fields["id"]].add(fields["name"])
    return names


def record(db: Connection, group_id: int, change: Change, before: Codebook) -> int:
    """Add a change to the history, take its old codes out of the codebook, and return the change's id.

    `before` holds the codes and the one-code rule that undoing the change must put back.
    """
    forget_redos(db, group_id)
    fields = [change.edit, change.summary, json.dumps(change.old), json.dumps(change.new), change.coder, timestamp()]
    added = db.execute(
        """INSERT INTO changes (edit, summary, old, new, coder, time, group_id, before, import_id)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [*fields, group_id, _to_json(before), db.import_id],
    )
    _set_active(db, change.old, active=False)
    return added.lastrowid or 0


def _to_json(codebook: Codebook) -> str:
    return json.dumps({"codes": [asdict(code) for code in codebook], "one_code": codebook.one_code})


def state_before(db: Connection, change: Change) -> Codebook:
    """Return the codes that a change edited and the one-code rule, as they were before it."""
    before = json.loads(db.execute("SELECT before FROM changes WHERE id = ?", [change.id]).fetchone()[0])
    edited = (Code(**fields | {"examples": tuple(fields["examples"])}) for fields in before["codes"])
    return Codebook(tuple(edited), before["one_code"])


def narrow(db: Connection, change: Change, before: Codebook) -> None:
    """Overwrite which codes a stored change added and edited, when some of them are taken out of it."""
    query = "UPDATE changes SET new = ?, before = ? WHERE id = ?"
    db.execute(query, [json.dumps(change.new), _to_json(before), change.id])


def undo(db: Connection, change: Change, *, redoable: bool = False) -> None:
    """Mark a change as undone, and put the codebook back as it was before the change."""
    group_id = _exchange_descriptions(db, change)
    if not redoable:
        forget_redos(db, group_id)
    db.execute(
        """UPDATE changes SET undone = 1, redoable = ?, undone_by_import = ?,
           undone_after = (SELECT max(id) FROM changes WHERE group_id = ?) WHERE id = ?""",
        [redoable, db.import_id, group_id, change.id],
    )
    _set_active(db, change.new, active=False)
    _set_active(db, change.old, active=True)


def redo(db: Connection, change: Change) -> None:
    """Put an undone change back in force."""
    _exchange_descriptions(db, change)
    query = "UPDATE changes SET undone = 0, redoable = 0, undone_by_import = 0, undone_after = 0 WHERE id = ?"
    db.execute(query, [change.id])
    _set_active(db, change.new, active=True)
    _set_active(db, change.old, active=False)


def next_redo(db: Connection, group_id: int) -> Change | None:
    """Return the change that was undone last, or None if there is none or the codebook has been changed since."""
    [change_id] = db.execute("SELECT min(id) FROM changes WHERE group_id = ? AND redoable", [group_id]).fetchone()
    return next((change for change in history(db, group_id) if change.id == change_id), None)


def forget_redos(db: Connection, group_id: int) -> None:
    """Make the undone changes final, since they may not fit the codebook any more."""
    db.execute("UPDATE changes SET redoable = 0 WHERE group_id = ? AND redoable", [group_id])


def _exchange_descriptions(db: Connection, change: Change) -> int:
    """Swap the descriptions that a change has stored with those in the codebook, and return the group's id."""
    query = """SELECT group_id, one_code, json_extract(before, '$.order') FROM changes
               JOIN groups ON groups.id = group_id WHERE changes.id = ?"""
    group_id, one_code, order = db.execute(query, [change.id]).fetchone()
    if change.edit is Edit.DESCRIBE:
        stored = state_before(db, change)
        present = [code for code in of_group(db, group_id) if code.id in stored.ids]
        narrow(db, change, Codebook(tuple(present), bool(one_code)))
        for code in stored:
            update(db, code)
        set_one_code(db, group_id, stored.one_code)
        if order:
            reorder(db, group_id, change.id, json.loads(order))
    return int(group_id)


def _set_active(db: Connection, code_ids: Sequence[int], *, active: bool) -> None:
    db.executemany("UPDATE codes SET active = ? WHERE id = ?", [(active, code_id) for code_id in code_ids])
