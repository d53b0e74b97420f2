"""The projects that the app lists: those in the projects folder, and others that the user has opened."""

import json
import os
import re
from contextlib import suppress
from glob import glob
from pathlib import Path

from coding.domain.errors import InvalidInputError, SurveyCoderError
from coding.formats.writers.rows import open_output_file
from coding.runtime.environment import on_server, projects_folder
from coding.store.database import FILE_NAME

_FIRST_PROJECT_VARIABLE = "SURVEY_CODER_PROJECT"
"""The environment variable that names the project that this app was started with or, on a laptop, opened last.

Unlike the file of recent projects, it is not shared: another running app may have a different project.
"""
_RECENT_FILE = ".recent.json"
_DELETED_IN = "deleted, in"  # a key in that file which no account can have, since it holds a comma
_MAX_NAME_LENGTH = 80
_FORBIDDEN_CHARACTER = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
# Windows' device names, and the names that the projects folder uses for other things.
_RESERVED_NAME = re.compile(r"con|prn|aux|nul|(com|lpt)\d|weights|accounts", re.IGNORECASE)


def known_projects(account: str = "") -> list[Path]:
    """Return the projects' folders, with the last opened first. On a server, each account has its own order."""
    return [folder for folder, is_reachable in _find_projects(account).items() if is_reachable]


def unreachable_projects(account: str = "") -> list[Path]:
    """Return the remembered projects whose folders may not be read just now."""
    return [folder for folder, is_reachable in _find_projects(account).items() if not is_reachable]


def _find_projects(account: str) -> dict[Path, bool]:
    """Return whether each project can be reached, leaving out those that are gone."""
    first = [Path(os.environ[_FIRST_PROJECT_VARIABLE])] if _FIRST_PROJECT_VARIABLE in os.environ else []
    recent = _read_recent().get(account, [])
    in_projects_folder = sorted(map(Path, glob("*/", root_dir=projects_folder())))  # noqa: PTH207 (it never raises)
    preferred = recent + first if account else first + recent
    projects = {}
    for folder in dict.fromkeys(preferred + [projects_folder() / name for name in in_projects_folder]):
        try:
            if may_open(folder) and (folder / FILE_NAME).is_file():
                projects[folder] = True
        except OSError:
            projects[folder] = False
    return projects


def may_open(folder: Path) -> bool:
    """Return whether the app may open a project. A server opens only the projects directly in its projects folder."""
    return not on_server() or folder.resolve().parent == projects_folder()


def remember_project(folder: Path, account: str = "") -> None:
    """Record that a project has just been opened, so that `known_projects` lists it first."""
    if not account:
        os.environ[_FIRST_PROJECT_VARIABLE] = str(folder)
    _store_recent(account, [folder, *_find_projects(account)])


def places_of_deleted_projects() -> list[Path]:
    """Return the folders in which projects may have been deleted: the projects folder, and those remembered."""
    return [projects_folder(), *([] if on_server() else _read_recent().get(_DELETED_IN, []))]


def remember_place_of_deletion(folder: Path) -> None:
    """Record that a project in this folder has been deleted, so that the app can offer to recover it."""
    _store_recent(_DELETED_IN, [*places_of_deleted_projects(), folder])


def _store_recent(key: str, folders: list[Path]) -> None:
    with suppress(OSError, SurveyCoderError):  # in a read-only home, only the list of recent projects is lost
        projects_folder().mkdir(parents=True, exist_ok=True)
        recent = _read_recent()
        recent[key] = list(dict.fromkeys(folders))
        with open_output_file(projects_folder() / _RECENT_FILE) as file:
            file.write(json.dumps(recent, default=str).encode())


def _read_recent() -> dict[str, list[Path]]:
    """Return each account's recent projects. A missing or damaged file counts as empty."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads((projects_folder() / _RECENT_FILE).read_bytes())
        return {account: list(map(Path, folders)) for account, folders in stored.items()}
    return {}


def new_project_folder(name: str) -> Path:
    """Return an unused path for a new project, named as nearly like `name` as every file system allows."""
    safe_name = safe_folder_name(name)
    folder = projects_folder() / safe_name
    number = 1
    while folder.exists():
        number += 1
        folder = projects_folder() / f"{safe_name} {number}"
    return folder


def safe_folder_name(name: str) -> str:
    """Return a project's name without what some file system would refuse."""
    words = _FORBIDDEN_CHARACTER.sub(" ", name).split()
    safe_name = " ".join(words).strip(". ")[:_MAX_NAME_LENGTH]
    if not safe_name:
        raise InvalidInputError("A project needs a name with at least one letter or digit. Type one.")
    stem = safe_name.partition(".")[0]
    return f"Project {safe_name}" if _RESERVED_NAME.fullmatch(stem) else safe_name
