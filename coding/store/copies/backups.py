"""Copies of the project's database under `backups/`, taken before any change that affects many rows."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from coding.runtime.drafts import draft_in, publish_draft

Occasion = Literal["import", "codebook", "variables", "undo", "migration", "restore", "request"]
"""Why a backup was taken."""
FOLDER = "backups"
NEWEST_KEPT = 10
"""This many of the newest backups are always kept."""
NEWEST_KEPT_PER_OCCASION = 3
"""So are this many of each occasion, so that a run of small edits never pushes out the backup before an import."""
PERIODS_KEPT = {"%Y-%m-%d %H": 6, "%Y-%m-%d": 14, "%Y-%m": 12}
"""The first backup of each hour, day and month is kept too, for this many of the latest that have any backup."""

_LOCK_WAIT_SECONDS = 60
_TIME_FORMAT = "%Y%m%d-%H%M%S-%f"
_TITLES = {
    "import": "Before an import",
    "codebook": "Before a change to the codebook",
    "variables": "Before variables were joined",
    "undo": "Before an import was taken back",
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
    """Why it was taken: `import`, `codebook`, `variables`, `undo`, `migration`, `restore` or `request`."""

    @property
    def name(self) -> str:
        """The name by which the backup is restored."""
        return self.path.stem

    @cached_property
    def precedes(self) -> str:
        """The change that was made just after the backup, in words, or an empty string if that is not known."""
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=ro", uri=True)) as db,
        ):
            return str(db.execute("SELECT coalesce(max(value), '') FROM facts WHERE name = 'precedes'").fetchone()[0])
        return ""

    def __str__(self) -> str:
        title = ": ".join(filter(None, [_TITLES[self.occasion], self.precedes]))
        return f"{self.time.astimezone():%d %b %Y, %H:%M:%S}. {title}"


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


def keep(draft: Path, occasion: Occasion, precedes: str) -> None:
    """Turn a draft into a lasting backup that says which change it precedes, and thin out the older backups."""
    with closing(sqlite3.connect(draft, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = OFF")  # a draft that is cut short is thrown away
        db.execute("INSERT OR REPLACE INTO facts (name, value) VALUES ('precedes', ?)", [precedes])
    publish_draft(draft, draft.with_name(f"{datetime.now(UTC):{_TIME_FORMAT}}-{occasion}.sqlite"))
    backups = of_project(draft.parent.parent)
    for backup in set(backups) - worth_keeping(backups):
        with suppress(OSError):
            backup.path.unlink()


def worth_keeping(newest_first: Sequence[Backup]) -> set[Backup]:
    """Return the backups to keep: many recent ones, and fewer the older they are."""
    kept = set(newest_first[:NEWEST_KEPT])
    for occasion in _TITLES:
        kept.update([backup for backup in newest_first if backup.occasion == occasion][:NEWEST_KEPT_PER_OCCASION])
    for period_format, periods in PERIODS_KEPT.items():
        # The newest come first, so each period ends up with its earliest backup.
        first_of_period = {backup.time.strftime(period_format): backup for backup in newest_first}
        kept.update(list(first_of_period.values())[:periods])
    return kept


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
