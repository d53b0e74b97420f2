"""The table that lists a project's models. Their files are handled in `model_files`."""

import json
from typing import NamedTuple

from coding.store import responses
from coding.store.conditions import IN_JSON_LIST
from coding.store.database import Connection


class ModelRow(NamedTuple):
    """What the database holds about one model."""

    id: int
    folder: str
    """The name of the model's folder under `models/`."""
    codes: tuple[int | None, ...]
    """For each of the model's own codes, that code's id in this project, or None if it has none."""
    loaded_from: str
    """The name of the file that the model was loaded from, or an empty string if it was trained here."""
    last_decision: int
    """The id of the project's latest decision when the training data was read, or 0 for a loaded model."""
    about: str
    """The model's metadata, as JSON."""


def of_group(db: Connection, group_id: int) -> list[ModelRow]:
    """Return a group's models, newest first."""
    rows = db.execute(
        "SELECT id, folder, codes, loaded_from, last_decision, about FROM models WHERE group_id = ? ORDER BY id DESC",
        [group_id],
    )
    return [
        ModelRow(model_id, folder, tuple(json.loads(codes)), loaded_from, last_decision, about)
        for model_id, folder, codes, loaded_from, last_decision, about in rows
    ]


def add(db: Connection, group_id: int, row: ModelRow) -> int:
    """Store a new model of a group, and return its id. `row.id` is ignored."""
    added = db.execute(
        """INSERT INTO models (group_id, folder, codes, loaded_from, last_decision, about, last_response)
           VALUES (?, ?, ?, ?, ?, ?, (SELECT coalesce(max(id), 0) FROM responses))""",
        [group_id, row.folder, json.dumps(row.codes), row.loaded_from, row.last_decision, row.about],
    )
    return added.lastrowid or 0


def set_active(db: Connection, group_id: int, model_id: int) -> None:
    """Record which model makes a group's suggestions."""
    db.execute("UPDATE groups SET active_model = ? WHERE id = ?", [model_id, group_id])


def remove(db: Connection, model_id: int) -> None:
    """Take a model off the list. Its files stay until `model_files.delete_unused` runs."""
    db.execute("DELETE FROM models WHERE id = ?", [model_id])


def retire(db: Connection, folder_names: set[str]) -> None:
    """Remove the models that have these folders, and the suggestions that came from them."""
    model_ids = f"SELECT id FROM models WHERE folder {IN_JSON_LIST}"
    values = [json.dumps(list(folder_names))]
    for [group_id] in db.execute(f"SELECT id FROM groups WHERE active_model IN ({model_ids})", values).fetchall():
        responses.clear_suggestions(db, group_id)
        db.execute("UPDATE groups SET active_model = NULL WHERE id = ?", [group_id])
        db.set_fact(f"refresh of {group_id}", "")
    db.execute(f"DELETE FROM models WHERE id IN ({model_ids})", values)


def folders(db: Connection) -> set[str]:
    """Return the folder names of all the project's models."""
    return {folder for [folder] in db.execute("SELECT folder FROM models")}


def active(db: Connection, group_id: int) -> int | None:
    """Return the id of the model that makes a group's suggestions, or None if there is none."""
    model_id: int | None = db.execute("SELECT active_model FROM groups WHERE id = ?", [group_id]).fetchone()[0]
    return model_id
