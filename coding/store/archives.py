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
from coding.domain.errors import SurveyCoderError
from coding.runtime.drafts import draft_in, publish_draft
from coding.store import backups, model_files, models, restoring
from coding.store.database import FILE_NAME, Connection, Database, explain_storage_errors

SUFFIX = ".scproject"
_MEMBER = re.compile(rf"project\.sqlite|models/{model_files.FOLDER_NAME}/{model_files.FILE_NAME}", re.ASCII)


def pack(database: Database, out: IO[bytes]) -> None:
    with explain_storage_errors(database.folder), tempfile.TemporaryDirectory() as scratch:
        backups.snapshot(database.path, copy := Path(scratch) / FILE_NAME)
        with closing(Connection(copy)) as db:
            folders = models.folders(db)
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.write(copy, FILE_NAME)
            for path in (path for name in sorted(folders) for path in (database.folder / "models" / name).glob("*")):
                if _MEMBER.fullmatch(member := f"models/{path.parent.name}/{path.name}"):
                    archive.write(path, member)


@contextmanager
def unpacked(name: str, file: IO[bytes], folder: Path) -> Iterator[Database]:
    """The project, still in a hidden folder. It moves to `folder` if the block ends well."""
    with explain_storage_errors(folder):
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise SurveyCoderError(f"“{folder}” exists already. Name a new folder for the project.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with draft_in(folder.parent) as scratch:
            scratch.mkdir(0o700)
            draft, foreign = scratch / "project", scratch / "foreign.sqlite"
            _extract(name, file, draft)
            restoring.rebuild(draft, (draft / FILE_NAME).rename(foreign), name)
            yield Database(draft)
            if folder.exists():
                folder.rmdir()
            publish_draft(draft, folder)


def _extract(name: str, file: IO[bytes], draft: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if FILE_NAME not in archive.namelist() or not all(_MEMBER.fullmatch(m.filename) for m in members):
                raise ValueError("it holds files that no project has")
            size = sum(member.file_size for member in members)
            unpacks = f"“{name}” unpacks to {size / 1e6:,.1f} MB"
            if size > (most := limits.ARCHIVE_BYTES):
                raise SurveyCoderError(f"{unpacks}, and the limit is {most / 1e6:,.0f}. Copy the project's folder.")
            if size > (free := shutil.disk_usage(draft.parent).free):
                raise SurveyCoderError(f"{unpacks}, and this disk has {free / 1e6:,.1f} free. Free some space.")
            archive.extractall(draft)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise SurveyCoderError(
            f"“{name}” is damaged, or is not a project's archive ({SUFFIX}). Have it made again. Nothing was changed."
        ) from None
