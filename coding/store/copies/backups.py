"""Copies of the project's database under `backups/`, taken before any change that affects many rows."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from coding.runtime.drafts import draft_in, publish_draft

Occasion = Literal["import", "codebook", "variables", "migration", "restore", "request"]
"""Why a backup was taken."""
FOLDER = "backups"
NEWEST_KEPT = 10
"""This many of the newest backups are always kept."""
DAYS_KEPT = 14
"""Each day's first backup is kept too, for this many of the latest days that have any backup."""

_LOCK_WAIT_SECONDS = 60
_TIME_FORMAT = "%Y%m%d-%H%M%S-%f"
_TITLES = {
    "import": "Before an import",
    "codebook": "Before a change to the codebook",
    "variables": "Before variables were joined",
    "migration": "Before an update of the project's format",
    "restore": "Before a restore",
    "request": "On request",
}
_BACKUP_NAME = re.compile(rf"(\d{{8}}-\d{{6}}-\d{{6}})-({'|'.join(_TITLES)})")


@dataclass(frozen=True)
class Backup:
    """A copy of a project's database as it once was. As a string, it says when and why the copy was taken."""

    path: Path
    """The backup's file."""
    time: datetime
    """When the backup was taken, in UTC."""
    occasion: str
    """Why it was taken: `import`, `codebook`, `variables`, `migration`, `restore` or `request`."""

    @property
    def name(self) -> str:
        """The name by which the backup is restored."""
        return self.path.stem

    def __str__(self) -> str:
        return f"{self.time.astimezone():%d %b %Y, %H:%M:%S}. {_TITLES[self.occasion]}"


def of_project(project: Path) -> list[Backup]:
    """Return the backups in a project's folder, newest first."""
    backups = []
    for path in sorted((project / FOLDER).glob("*.sqlite"), reverse=True):
        match = _BACKUP_NAME.fullmatch(path.stem)
        if match:
            time, occasion = match.groups()
            backups.append(Backup(path, datetime.strptime(time, _TIME_FORMAT).replace(tzinfo=UTC), occasion))
    return backups


def snapshot(source: Path, target: Path) -> None:
    """Copy a database file whole and consistently, even while others are writing to it."""
    with closing(sqlite3.connect(source, timeout=_LOCK_WAIT_SECONDS)) as live, closing(sqlite3.connect(target)) as copy:
        live.backup(copy)


@contextmanager
def draft_backup(source: Path) -> Iterator[Path]:
    """Yield a copy of a project's database, which is deleted again unless it is passed to `keep`.

    The caller must hold the project's write lock.
    """
    folder = source.parent / FOLDER
    folder.mkdir(exist_ok=True)
    with draft_in(folder) as draft:
        snapshot(source, draft)
        yield draft


def keep(draft: Path, occasion: Occasion) -> None:
    """Turn a draft into a lasting backup, and delete the older backups that are no longer kept."""
    publish_draft(draft, draft.with_name(f"{datetime.now(UTC):{_TIME_FORMAT}}-{occasion}.sqlite"))
    _delete_old_backups(project=draft.parent.parent)


def _delete_old_backups(project: Path) -> None:
    backups = of_project(project)
    # The newest come first, so each day ends up with its earliest backup.
    first_of_day = {backup.time.date(): backup for backup in backups}
    daily_backups = list(first_of_day.values())[:DAYS_KEPT]
    for backup in backups[NEWEST_KEPT:]:
        if backup not in daily_backups:
            with suppress(OSError):
                backup.path.unlink()


def set_aside(damaged: Path) -> None:
    """Move a damaged database file into the backups folder.

    Its journal goes too, or SQLite would play the journal back into the file that takes its place.
    """
    for suffix in ("-journal", ""):
        target = damaged.parent / FOLDER / f"{datetime.now(UTC):{_TIME_FORMAT}}{suffix}.damaged"
        with suppress(FileNotFoundError):
            damaged.with_name(damaged.name + suffix).replace(target)


def model_folders(project: Path) -> set[str]:
    """Return the names of the model folders that any of a project's backups would need if it were restored."""
    needed: set[str] = set()
    for backup in of_project(project):
        with suppress(sqlite3.Error), closing(sqlite3.connect(backup.path)) as db:
            needed.update(folder for [folder] in db.execute("SELECT folder FROM models"))
    return needed
