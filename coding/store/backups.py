"""Copies of the project's database under `backups/`, taken before whatever could go wrong wholesale."""

import os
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
FOLDER = "backups"
NEWEST, DAYS = 10, 14
"""Kept: the newest few, and the first of each of the latest days that have any."""

_TIME = "%Y%m%d-%H%M%S-%f"
_TITLES = {
    "import": "Before an import",
    "codebook": "Before a change to the codebook",
    "variables": "Before variables were joined",
    "migration": "Before an update of the project's format",
    "restore": "Before a restore",
    "request": "On request",
}
_NAME = re.compile(rf"(\d{{8}}-\d{{6}}-\d{{6}})-({'|'.join(_TITLES)})")


@dataclass(frozen=True)
class Backup:
    path: Path
    time: datetime
    occasion: str

    @property
    def name(self) -> str:
        return self.path.stem

    def __str__(self) -> str:
        return f"{self.time.astimezone():%d %b %Y, %H:%M:%S}. {_TITLES[self.occasion]}"


def of_project(project: Path) -> list[Backup]:
    """Newest first."""
    named = ((path, _NAME.fullmatch(path.stem)) for path in sorted((project / FOLDER).glob("*.sqlite"), reverse=True))
    return [Backup(path, datetime.strptime(m[1], _TIME).replace(tzinfo=UTC), m[2]) for path, m in named if m]


def snapshot(source: Path, target: Path) -> None:
    """Whole and consistent, whoever else is writing."""
    with closing(sqlite3.connect(source, timeout=60)) as live, closing(sqlite3.connect(target)) as copy:
        live.backup(copy)


@contextmanager
def draft_backup(source: Path) -> Iterator[Path]:
    """A copy that is deleted again unless it is kept. Only while holding the project's write lock."""
    folder = source.parent / FOLDER
    folder.mkdir(exist_ok=True)
    with draft_in(folder) as draft:
        snapshot(source, draft)
        yield draft


def keep(draft: Path, occasion: Occasion) -> None:
    publish_draft(draft, draft.with_name(f"{datetime.now(UTC):{_TIME}}-{occasion}.sqlite"))
    found = of_project(draft.parents[1])
    first_of_day = {backup.time.date(): backup for backup in found}
    for backup in set(found[NEWEST:]) - set(list(first_of_day.values())[:DAYS]):
        with suppress(OSError):
            backup.path.unlink()


def set_aside(damaged: Path) -> None:
    """With its journal, which would otherwise be played back into the file that takes its place."""
    for suffix in ("-journal", ""):
        with suppress(FileNotFoundError):
            target = damaged.parent / FOLDER / f"{datetime.now(UTC):{_TIME}}{suffix}.damaged"
            os.replace(f"{damaged}{suffix}", target)  # noqa: PTH105


def model_folders(project: Path) -> set[str]:
    """Those that a restore would need."""
    needed: set[str] = set()
    for backup in of_project(project):
        with suppress(sqlite3.Error), closing(sqlite3.connect(backup.path)) as db:
            needed.update(folder for [folder] in db.execute("SELECT folder FROM models"))
    return needed
