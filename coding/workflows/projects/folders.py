"""Renaming, deleting and recovering a whole project. Each moves the project's folder in one step.

A deleted project lies in the hidden folder `.deleted` beside where it was, in a folder named after the time.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.phrases import format_names, unused_name
from coding.store.copies import strays
from coding.store.database import FILE_NAME, Database, explain_storage_errors
from coding.workflows.jobs import control
from coding.workflows.projects.listing import places_of_deleted_projects, remember_place_of_deletion, safe_folder_name

_DELETED_FOLDER = ".deleted"
_TIME_FORMAT = "%Y%m%d-%H%M%S-%f"


@dataclass(frozen=True)
class DeletedProject:
    """A project that can be recovered."""

    path: Path
    """Where it lies now."""
    time: datetime

    def __str__(self) -> str:
        return f"{self.path.name}, deleted on {self.time.astimezone():%d %b %Y, %H:%M}"


def describe_stray_copies(database: Database) -> str:
    """Return a warning that names the copies of the database in the project's folder, or an empty string."""
    copies = strays.database_copies(database.folder)
    if not copies:
        return ""
    return (
        f"The folder of “{database.folder.name}” also holds {format_names(copies)}, perhaps left by a sync tool. Such "
        "a copy may hold work that the project lacks, and erasing a respondent does not reach it. Check it, and then "
        "move or delete it."
    )


def rename_project(database: Database, name: str) -> Path:
    """Give a project's folder another name, and return its new path. Running jobs are cancelled."""
    _require_own_folder(database.folder)
    target = database.folder.with_name(safe_folder_name(name))
    if target.exists() and not target.samefile(database.folder):
        raise InvalidInputError(f"There is a folder “{target.name}” beside the project already. Choose another name.")
    _move(database, target)
    return target


def delete_project(database: Database) -> str:
    """Delete a project so that it can be recovered, and return sentences that say so. Running jobs are cancelled."""
    folder = database.folder
    _require_own_folder(folder)
    other_files = strays.foreign_files(folder)
    target = folder.parent / _DELETED_FOLDER / f"{datetime.now(UTC):{_TIME_FORMAT}}" / folder.name
    _move(database, target)
    remember_place_of_deletion(folder.parent)
    taken_along = f", with {format_names(other_files)} in its folder" if other_files else ""
    return (
        f"The project “{folder.name}” is deleted{taken_along}. It can be recovered. To be rid of it for good, delete "
        f"the folder {target.parent}."
    )


def _require_own_folder(folder: Path) -> None:
    """Refuse to move a folder that is more than a project, such as somebody's Documents."""
    other_folders = [name for name in strays.foreign_files(folder) if (folder / name).is_dir()]
    if other_folders:
        raise InvalidInputError(
            f"The folder of “{folder.name}” also holds {format_names(other_folders)}, which would move with it. Take "
            "that out first."
        )


def _move(database: Database, target: Path) -> None:
    control.cancel_all(database.folder)
    with database.read(), explain_storage_errors(database.folder):  # reading reports a project that has been moved
        target.parent.mkdir(parents=True, exist_ok=True)
    with explain_storage_errors(database.folder):
        database.folder.rename(target)


def list_deleted_projects(places: list[Path] | None = None) -> list[DeletedProject]:
    """Return the projects that were deleted in these folders, or in any that the app knows, newest first."""
    deleted = set()
    for place in places or places_of_deleted_projects():
        for path in (place / _DELETED_FOLDER).glob(f"*/*/{FILE_NAME}"):
            with suppress(ValueError):  # not a folder that we named
                time = datetime.strptime(path.parents[1].name, _TIME_FORMAT).replace(tzinfo=UTC)
                deleted.add(DeletedProject(path.parent, time))
    return sorted(deleted, key=lambda project: project.time, reverse=True)


def find_deleted_project(folder: Path) -> DeletedProject:
    """Return the project that was deleted last at this path."""
    deleted = list_deleted_projects([folder.parent])
    for project in deleted:
        if project.path.name == folder.name:
            return project
    names = format_names(dict.fromkeys(project.path.name for project in deleted))
    others = f"These were: {names}." if names else "Give the path that the project had."
    raise NotFoundError(f"No project “{folder.name}” was deleted in {folder.parent}. {others}")


def recover_project(deleted: DeletedProject) -> Path:
    """Put a deleted project back, and return its folder. If its name is taken, it gets a number after the name."""
    place = deleted.path.parents[2]
    with explain_storage_errors(place):
        target = place / unused_name(deleted.path.name, (path.name for path in place.iterdir()))
        deleted.path.rename(target)
    with suppress(OSError):
        deleted.path.parent.rmdir()
    return target
