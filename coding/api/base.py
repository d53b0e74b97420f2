"""What the parts of the API share."""

from collections.abc import Sequence
from pathlib import Path

from coding.domain.groups import Group
from coding.formats.reading import read_bytes
from coding.store import groups
from coding.store.database import Database

Names = str | Sequence[str]
File = str | Path


class ProjectPart:
    def __init__(self, database: Database, group: str | None) -> None:
        self._database, self._name = database, group

    def _group(self) -> Group:
        with self._database.read() as db:
            return groups.require(db, self._name)


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def read_name_and_content(file: File) -> tuple[str, bytes]:
    return Path(file).name, read_bytes(Path(file))
