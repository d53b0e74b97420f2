"""The projects that the app lists: those in the projects folder, and others that the user has opened."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from coding.domain.errors import SurveyCoderError
from coding.formats.writing import open_output_file
from coding.runtime.environment import on_server, projects_folder
from coding.store.database import FILE_NAME

FIRST_VARIABLE = "SURVEY_CODER_PROJECT"
"""The project that this server was started with or, on a laptop, opened last. Another may have a different one."""
_RECENT = ".recent.json"


def known_projects(account: str = "") -> list[Path]:
    """The one last opened first. On a server, each account has its own order."""
    first = [Path(os.environ[FIRST_VARIABLE])] if FIRST_VARIABLE in os.environ else []
    recent, found = _recent().get(account, []), sorted(path.parent for path in projects_folder().glob(f"*/{FILE_NAME}"))
    folders = dict.fromkeys(recent + first + found if account else first + recent + found)
    return [folder for folder in folders if (folder / FILE_NAME).is_file() and may_open(folder)]


def may_open(folder: Path) -> bool:
    return not on_server() or folder.resolve().parent == projects_folder()


def remember_project(folder: Path, account: str = "") -> None:
    if not account:
        os.environ[FIRST_VARIABLE] = str(folder)
    with suppress(OSError, SurveyCoderError):  # a read-only home costs only the list
        projects_folder().mkdir(parents=True, exist_ok=True)
        recent = _recent() | {account: list(dict.fromkeys([folder, *known_projects(account)]))}
        with open_output_file(projects_folder() / _RECENT) as file:
            file.write(json.dumps(recent, default=str).encode())


def _recent() -> dict[str, list[Path]]:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads((projects_folder() / _RECENT).read_bytes())
        return {account: list(map(Path, folders)) for account, folders in stored.items()}
    return {}


def new_project_folder(name: str) -> Path:
    """A place for a new project, named as near to `name` as every file system allows."""
    safe = " ".join(re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", name).split()).strip(". ")[:80]
    if not safe:
        raise SurveyCoderError("A project needs a name with at least one letter or digit. Type one.")
    taken = re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d|weights|accounts", safe.partition(".")[0])  # reserved
    safe = f"Project {safe}" if taken else safe
    names = (safe if number == 1 else f"{safe} {number}" for number in range(1, 10_000))
    return next(folder for name in names if not (folder := projects_folder() / name).exists())
