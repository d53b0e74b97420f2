"""Model folders under `models/`, and the zip file in which a model is saved and shared."""

import re
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from coding.domain import limits
from coding.domain.errors import StorageError
from coding.runtime.drafts import draft_in, publish_draft
from coding.runtime.error_log import log_error

SUFFIX = ".scmodel"
_FOLDER_NAME_LENGTH = 12
FOLDER_NAME = f"[0-9a-f]{{{_FOLDER_NAME_LENGTH}}}"
"""The pattern of a published model folder's name."""
FILE_NAME = r"\w[\w.-]*\.(json|safetensors|txt|model)"
"""The pattern of the file names that a model may have. All are plain data, and none can hold code."""
_PLAIN_FILE = re.compile(FILE_NAME, re.ASCII)


def folder_of(project: Path, name: str) -> Path:
    """Return the path of the model folder with that name. Only the name's last part is used."""
    return project / "models" / Path(name).name


def folder_exists(project: Path, name: str) -> bool:
    """Return whether the name has the form of a model folder's name, and the project has that folder."""
    return re.fullmatch(FOLDER_NAME, name) is not None and folder_of(project, name).is_dir()


@contextmanager
def draft(project: Path) -> Iterator[Path]:
    """Yield an empty folder to save a model in, which is deleted again unless it is passed to `publish`.

    Drafts that killed processes left behind are deleted too. A disk error within the block becomes a `StorageError`.
    """
    models = project / "models"
    try:
        models.mkdir(exist_ok=True)
        with draft_in(models) as folder:
            folder.mkdir()
            folder.chmod(project.stat().st_mode)
            yield folder
    except Exception as error:
        if not _is_system_error(error):
            raise
        log_error("storing a model", error)
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        raise StorageError(f"The model could not be stored: {cause}. Check the project's disk.") from None


def _is_system_error(error: Exception) -> bool:
    # safetensors and tokenizers are written in Rust. They raise no OSError, but name the system's error in the message.
    return isinstance(error, OSError) or re.search(r"\(os error \d+\)", str(error)) is not None


def publish(folder: Path) -> str:
    """Give a finished draft its lasting name in one step, and return that name."""
    name = uuid.uuid4().hex[:_FOLDER_NAME_LENGTH]
    publish_draft(folder, folder.with_name(name))
    return name


def delete_unused(project: Path, in_use: set[str]) -> None:
    """Delete the published model folders that are not named in `in_use`. The caller must hold the write lock."""
    for folder in project.glob("models/*"):
        if re.fullmatch(FOLDER_NAME, folder.name) and folder.name not in in_use:
            shutil.rmtree(folder, ignore_errors=True)


def pack(folder: Path, out: IO[bytes], extra: dict[str, str]) -> None:
    """Write a model's folder to `out` as a zip file. `extra` holds the texts of further files, by name."""
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.iterdir()):
            if _PLAIN_FILE.fullmatch(path.name) and path.name not in extra:
                archive.write(path, path.name)
        for name, content in extra.items():
            archive.writestr(name, content)


def unpack(file: IO[bytes], folder: Path) -> None:
    """Extract a model's zip file into a folder.

    Anything but a whole archive of plain data files raises `ValueError` or one of the errors of `zipfile`.
    """
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if not all(_PLAIN_FILE.fullmatch(member.filename) for member in members):
            raise ValueError("it holds files that no model has")
        if sum(member.file_size for member in members) > limits.MODEL_BYTES:
            raise ValueError("it is larger than any model")
        archive.extractall(folder)
