"""Commands for backups and archives."""

from pathlib import Path
from typing import Annotated

import typer

import coding
from coding.cli.shared import Folder, open_project, print_text

_NAME_COLUMN_WIDTH = 34  # the longest name of a backup, and two spaces


def list_backups(project: Folder) -> None:
    """List the backups, newest first."""
    from coding.workflows.projects import backups

    # A damaged project cannot be opened, so the folder is tried first. Opening then reports a wrong folder.
    available = backups.list_backups(project) or open_project(project).backups()
    lines = [f"{backup.name:{_NAME_COLUMN_WIDTH}}{backup}" for backup in available]
    print_text("\n".join(lines) or "No backup yet.")


def create(project: Folder) -> None:
    """Back the project up now."""
    print_text(f"Made the backup {open_project(project).back_up().name}.")


def restore(
    project: Folder, backup: Annotated[str | None, typer.Argument(help="Its name; the newest by default.")] = None
) -> None:
    """Go back to a backup. The project as it is now becomes a backup too."""
    print_text(coding.Project.restore(project, backup))


def write_archive(project: Folder, out: Annotated[Path, typer.Argument(help="Such as town.scproject.")]) -> None:
    """Write the whole project to one file."""
    open_project(project).write_archive(out)
    print_text(f"Wrote {out}.")


def open_archive(project: Folder, file: Annotated[Path, typer.Argument(help="A project's archive.")]) -> None:
    """Unpack an archive as a new project."""
    print_text(f"The project is in {coding.Project.open_archive(file, project).folder}.")
