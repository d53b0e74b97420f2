"""Write a file or a folder whole or not at all: first as a hidden draft, then renamed in one step."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_PREFIX = ".sc-draft-"
DRAFT_PATTERN = f"{_PREFIX}[0-9]*-*"
"""The glob that matches drafts. A draft's name holds the id of the process that writes it."""


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """Yield an unused path in `folder`, and delete what was written there unless it has been published.

    Drafts that killed processes left in the folder are deleted first.
    """
    for leftover in folder.glob(DRAFT_PATTERN):
        process_id = leftover.name.removeprefix(_PREFIX).partition("-")[0]
        if process_id.isdecimal() and not psutil.pid_exists(int(process_id)):
            _delete(leftover)
    draft = folder / f"{_PREFIX}{os.getpid()}-{uuid.uuid4().hex[:8]}"
    try:
        yield draft
    finally:
        _delete(draft)


def publish_draft(draft: Path, target: Path) -> None:
    """Flush a finished draft to the disk, then rename it to `target`, replacing a file of that name."""
    for path in (draft, *draft.rglob("*")):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
    draft.replace(target)


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `target` if the block ends without an error."""
    with draft_in(target.parent) as draft:
        yield draft
        publish_draft(draft, target)


def _delete(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
