"""What the parts of the API share."""

from collections.abc import Sequence
from pathlib import Path

from coding.domain.groups import Group
from coding.formats.reading import read_bytes
from coding.store.database import Database
from coding.workflows.projects.question_groups import list_groups, require_group

Names = str | Sequence[str]
"""One name, or several."""
File = str | Path
"""The path of a file or a folder."""


class ProjectPart:
    """The base of `Project` and of its parts: a project's database, and the name of the group to work on."""

    def __init__(self, database: Database, group: str | None) -> None:
        self._database = database
        self._group_name = group

    def _group(self) -> Group:
        """Read the group anew, since another program may have changed it."""
        return require_group(self._database, self._group_name)

    def _groups(self) -> list[Group]:
        """Read every group, or only the one that the project was opened on."""
        return [self._group()] if self._group_name else list_groups(self._database)


def as_list(names: Names) -> list[str]:
    """Return one name, or several, as a list."""
    return [names] if isinstance(names, str) else list(names)


def read_name_and_content(file: File) -> tuple[str, bytes]:
    """Return a file's name, without its folder, and its content."""
    return Path(file).name, read_bytes(Path(file))
