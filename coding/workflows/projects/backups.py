"""Backups, and the archive in which a project travels."""

from pathlib import Path
from typing import IO

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_names
from coding.runtime.error_log import log_error
from coding.store import archives, audits, backups, decisions, groups, responses, restoring
from coding.store.backups import Backup
from coding.store.database import Database
from coding.workflows.jobs import control
from coding.workflows.suggestions.stored_models import list_models


def list_backups(folder: Path) -> list[Backup]:
    """Return the backups of the project in `folder`, newest first."""
    return backups.of_project(folder)


def write_archive(database: Database, out: IO[bytes]) -> None:
    """Write the whole project to `out` as one archive, without its caches and backups."""
    archives.pack(database, out)


def back_up(database: Database) -> Backup:
    with database.write(backup="request"):
        pass
    return backups.of_project(database.folder)[0]


def restore(folder: Path, name: str | None = None) -> str:
    """The newest backup, unless one is named. It takes a folder, since a damaged project cannot be opened."""
    found = backups.of_project(folder)
    if not found:
        raise SurveyCoderError(f"“{folder.name}” has no backup. Put back a copy of its folder, or open its archive.")
    if (chosen := next((backup for backup in found if name in (None, backup.name)), None)) is None:
        raise SurveyCoderError(
            f"There is no backup “{name}”. Choose from {format_names(backup.name for backup in found)}."
        )
    control.cancel_all(folder)
    restoring.restore(folder, chosen)
    return f"Restored: {chosen}. The project as it was a moment ago is kept among its backups."


def open_archive(name: str, file: IO[bytes], folder: Path) -> Database:
    with archives.unpacked(name, file, folder.expanduser().resolve()) as draft:
        try:
            _read_through(draft)
        except Exception as error:  # whatever a row can hold that we would not have written
            log_error("opening an archive", error)
            raise SurveyCoderError(f"“{name}” holds a damaged project. Have it made again.") from error
    return Database(folder)


def _read_through(database: Database) -> None:
    with database.read() as db:
        for group in (found := groups.all_groups(db)):
            audits.of_group(db, group.id)
            for entry in responses.entries(db, group.id):
                if entry.standing.last_request:
                    decisions.log(db, entry.response.key)
    for group in found:
        for model in list_models(database, group):
            model.about.describe()
