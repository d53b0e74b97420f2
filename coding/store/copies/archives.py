"""A whole project as one file: its database and its models, without caches and backups."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from coding.domain import limits
from coding.domain.errors import InvalidInputError, StorageError
from coding.runtime.drafts import draft_in, publish_draft
from coding.store import model_files, models
from coding.store.copies import backups, restoring
from coding.store.database import FILE_NAME, Connection, Database, explain_storage_errors

SUFFIX = ".scproject"
_ALLOWED_MEMBER = re.compile(rf"project\.sqlite|models/{model_files.FOLDER_NAME}/{model_files.FILE_NAME}", re.ASCII)


def pack(database: Database, out: IO[bytes]) -> None:
    """Write a project to `out` as an archive, which is a zip file. Others may go on writing to the project."""
    with explain_storage_errors(database.folder), tempfile.TemporaryDirectory() as scratch:
        snapshot = Path(scratch) / FILE_NAME
        backups.snapshot(database.path, snapshot)
        with closing(Connection(snapshot)) as db:
            model_folders = models.folders(db)
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.write(snapshot, FILE_NAME)
            for name in sorted(model_folders):
                _pack_model(archive, database.folder / "models" / name)


def _pack_model(archive: zipfile.ZipFile, folder: Path) -> None:
    for path in folder.glob("*"):
        member = f"models/{folder.name}/{path.name}"
        if _ALLOWED_MEMBER.fullmatch(member):
            archive.write(path, member)


@contextmanager
def unpacked(name: str, file: IO[bytes], folder: Path) -> Iterator[Database]:
    """Unpack an archive into a hidden folder, and yield the project. Messages call the archive `name`.

    The project moves to `folder`, which must be new or empty, if the block ends without an error.
    """
    with explain_storage_errors(folder):
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InvalidInputError(f"“{folder}” exists already. Name a new folder for the project.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with draft_in(folder.parent) as scratch:
            scratch.mkdir(mode=0o700)
            draft = scratch / "project"
            _extract(name, file, draft)
            untrusted = (draft / FILE_NAME).rename(scratch / "untrusted.sqlite")
            restoring.rebuild(draft, untrusted, name)
            yield Database(draft)
            if folder.exists():
                folder.rmdir()
            publish_draft(draft, folder)


def _extract(name: str, file: IO[bytes], draft: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            member_names = archive.namelist()
            if FILE_NAME not in member_names or not all(map(_ALLOWED_MEMBER.fullmatch, member_names)):
                raise ValueError("it holds files that no project has")
            _check_room(name, sum(member.file_size for member in archive.infolist()), draft.parent)
            archive.extractall(draft)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise InvalidInputError(
            f"“{name}” is damaged, or is not a project's archive ({SUFFIX}). Have it made again. Nothing was changed."
        ) from None


def _check_room(name: str, size: int, folder: Path) -> None:
    """Raise an error if `size` unpacked bytes are over the limit, or would not fit on the disk of `folder`."""
    problem = f"“{name}” unpacks to {size / 1e6:,.1f} MB"
    if size > limits.ARCHIVE_BYTES:
        raise InvalidInputError(
            f"{problem}, and the limit is {limits.ARCHIVE_BYTES / 1e6:,.0f}. Copy the project's folder."
        )
    free = shutil.disk_usage(folder).free
    if size > free:
        raise StorageError(f"{problem}, and this disk has {free / 1e6:,.1f} free. Free some space.")
