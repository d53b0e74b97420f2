"""Model folders under `models/`, and the one file in which a model travels."""

import re
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from coding.domain import limits
from coding.domain.errors import SurveyCoderError
from coding.runtime.drafts import draft_in, publish_draft
from coding.runtime.error_log import log_error

SUFFIX = ".scmodel"
FOLDER_NAME = "[0-9a-f]{12}"
FILE_NAME = r"\w[\w.-]*\.(json|safetensors|txt|model)"
_PLAIN_FILE = re.compile(FILE_NAME, re.ASCII)


def folder_of(project: Path, name: str) -> Path:
    return project / "models" / Path(name).name


def folder_exists(project: Path, name: str) -> bool:
    return re.fullmatch(FOLDER_NAME, name) is not None and folder_of(project, name).is_dir()


@contextmanager
def draft(project: Path) -> Iterator[Path]:
    """An empty folder that is deleted again unless it is published. Drafts of killed processes go too."""
    models = project / "models"
    try:
        models.mkdir(exist_ok=True)
        with draft_in(models) as folder:
            folder.mkdir()
            folder.chmod(project.stat().st_mode)
            yield folder
    except Exception as error:
        in_rust = re.search(r"\(os error \d+\)", str(error))  # safetensors and tokenizers raise no OSError
        if not in_rust and not isinstance(error, OSError):
            raise
        log_error("storing a model", error)
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        raise SurveyCoderError(f"The model could not be stored: {cause}. Check the project's disk.") from None


def publish(folder: Path) -> str:
    """Give a finished draft its lasting name, in one step."""
    name = uuid.uuid4().hex[:12]
    publish_draft(folder, folder.with_name(name))
    return name


def delete_unused(project: Path, in_use: set[str]) -> None:
    """Delete the published folders that no model has any more. Only while holding the project's write lock."""
    for folder in project.glob("models/*"):
        if re.fullmatch(FOLDER_NAME, folder.name) and folder.name not in in_use:
            shutil.rmtree(folder, ignore_errors=True)


def pack(folder: Path, out: IO[bytes], extra: dict[str, str]) -> None:
    """The folder's files, and `extra` ones by name and content."""
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.iterdir()):
            if _PLAIN_FILE.fullmatch(path.name) and path.name not in extra:
                archive.write(path, path.name)
        for name, content in extra.items():
            archive.writestr(name, content)


def unpack(file: IO[bytes], folder: Path) -> None:
    """Raises ValueError or one of zipfile's errors for anything but a whole archive of plain data files."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if not all(_PLAIN_FILE.fullmatch(member.filename) for member in members):
            raise ValueError("it holds files that no model has")
        if sum(member.file_size for member in members) > limits.MODEL_BYTES:
            raise ValueError("it is larger than any model")
        archive.extractall(folder)
