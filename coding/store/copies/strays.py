"""Files in a project's folder that Survey Coder did not put there, and that a purge therefore cannot reach."""

from pathlib import Path

from coding.runtime.drafts import DRAFT_PATTERN
from coding.store.copies import backups
from coding.store.database import FILE_NAME
from coding.store.jobs import LOG_PATTERN

_OWN_NAMES = {FILE_NAME, "models", "cache", "searches", backups.FOLDER}
_SYSTEM_NAMES = {".DS_Store", "desktop.ini", "Thumbs.db"}


def foreign_files(project: Path) -> list[str]:
    """Return the paths, within the project's folder, of whatever is neither the project's nor one of its backups."""
    own_backups = {backup.path for backup in backups.of_project(project)}
    found = [path for path in project.glob("*") if path.name not in _OWN_NAMES]
    found += [path for path in (project / backups.FOLDER).glob("*") if path not in own_backups]
    return sorted(
        path.relative_to(project).as_posix()
        for path in found
        if path.name not in _SYSTEM_NAMES
        and not path.name.endswith(("-journal", ".damaged"))
        and not path.match(DRAFT_PATTERN)
        and not path.match(LOG_PATTERN)
    )


def database_copies(project: Path) -> list[str]:
    """Return the foreign files that are copies of the database, as a sync tool leaves them after a conflict."""
    return [name for name in foreign_files(project) if ".sqlite" in name]
