"""Making and restoring backups, and writing and opening archives, which hold a whole project in one file."""

from pathlib import Path
from typing import IO

from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.phrases import format_names
from coding.runtime.error_log import log_error
from coding.store import audits, decisions, groups, responses
from coding.store.copies import archives, backups, restoring
from coding.store.copies.backups import Backup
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
    """Back a project up now, and return the backup."""
    with database.write(backup="request"):
        pass  # a write that changes nothing still holds the lock under which backups are taken
    return backups.of_project(database.folder)[0]


def restore(folder: Path, name: str | None = None) -> str:
    """Restore the backup with that name, or the newest, and return a sentence that says so. Running jobs are cancelled.

    This takes a folder and not a `Database`, since a damaged project cannot be opened.
    """
    backup = _find_backup(folder, name)
    control.cancel_all(folder)
    restoring.restore(folder, backup)
    return f"Restored: {backup}. The project as it was a moment ago is kept among its backups."


def _find_backup(folder: Path, name: str | None) -> Backup:
    available = backups.of_project(folder)
    if not available:
        raise NotFoundError(f"“{folder.name}” has no backup. Put back a copy of its folder, or open its archive.")
    for backup in available:
        if name is None or backup.name == name:
            return backup
    names = format_names(backup.name for backup in available)
    raise NotFoundError(f"There is no backup “{name}”. Choose from {names}.")


def open_archive(name: str, file: IO[bytes], folder: Path) -> Database:
    """Unpack an archive as a new project in `folder`, or refuse the archive whole. Messages call the file `name`."""
    with archives.unpacked(name, file, folder.expanduser().resolve()) as draft:
        try:
            _read_everything(draft)
        except Exception as error:  # a row may hold anything that we would not have written
            log_error("opening an archive", error)
            raise InvalidInputError(f"“{name}” holds a damaged project. Have it made again.") from error
    return Database(folder)


def _read_everything(database: Database) -> None:
    """Read every group, audit, response, decision and model, so that a bad row fails now and not later in the app."""
    with database.read() as db:
        all_groups = groups.all_groups(db)
        for group in all_groups:
            audits.of_group(db, group.id)
            for entry in responses.entries(db, group.id):
                if entry.standing.last_request:
                    decisions.log(db, entry.response.key)
    for group in all_groups:
        for model in list_models(database, group):
            model.about.describe()
