"""The list of a project's models."""

import json
from typing import NamedTuple

from coding.store import responses
from coding.store.database import Connection


class ModelRow(NamedTuple):
    id: int
    folder: str
    codes: tuple[int | None, ...]
    loaded_from: str
    last_decision: int
    about: str


def of_group(db: Connection, group_id: int) -> list[ModelRow]:
    """Newest first."""
    rows = db.execute(
        "SELECT id, folder, codes, loaded_from, last_decision, about FROM models WHERE group_id = ? ORDER BY id DESC",
        [group_id],
    )
    return [ModelRow(key, folder, tuple(json.loads(codes)), *rest) for key, folder, codes, *rest in rows]


def add(db: Connection, group_id: int, row: ModelRow) -> int:
    added = db.execute(
        """INSERT INTO models (group_id, folder, codes, loaded_from, last_decision, about, last_response)
           VALUES (?, ?, ?, ?, ?, ?, (SELECT coalesce(max(id), 0) FROM responses))""",
        [group_id, row.folder, json.dumps(row.codes), row.loaded_from, row.last_decision, row.about],
    )
    return added.lastrowid or 0


def set_active(db: Connection, group_id: int, model_id: int) -> None:
    db.execute("UPDATE groups SET active_model = ? WHERE id = ?", [model_id, group_id])


def remove(db: Connection, model_id: int) -> None:
    """Its files stay until `model_files.sweep`."""
    db.execute("DELETE FROM models WHERE id = ?", [model_id])


def retire(db: Connection, gone: set[str]) -> None:
    """Remove the models that have those folders, and the suggestions that came from them."""
    chosen, values = "SELECT id FROM models WHERE folder IN (SELECT value FROM json_each(?))", [json.dumps(list(gone))]
    for [group_id] in db.execute(f"SELECT id FROM groups WHERE active_model IN ({chosen})", values).fetchall():
        responses.clear_suggestions(db, group_id)
        db.execute("UPDATE groups SET active_model = NULL WHERE id = ?", [group_id])
        db.set_fact(f"refresh of {group_id}", "")
    db.execute(f"DELETE FROM models WHERE id IN ({chosen})", values)


def folders(db: Connection) -> set[str]:
    return {folder for [folder] in db.execute("SELECT folder FROM models")}


def active(db: Connection, group_id: int) -> int | None:
    model_id: int | None = db.execute("SELECT active_model FROM groups WHERE id = ?", [group_id]).fetchone()[0]
    return model_id
