"""The commands that take imports back, and that rename, delete and recover. Each docstring is a help text."""

import sys
from typing import Annotated

import typer

import coding
from coding.cli.shared import DryRun, Folder, Yes, open_project, print_text

Number = Annotated[int | None, typer.Argument(help="Its number in the list; the latest by default.")]
Group = Annotated[str, typer.Argument(metavar="GROUP", help="The group's name.")]
NewName = Annotated[str, typer.Argument(metavar="NAME", help="The new name.")]


def list_imports(project: Folder) -> None:
    """List the imports, joins and imported codebooks, newest first."""
    print_text("\n".join(map(str, open_project(project).imports.all())) or "No import is on record.")


def undo_import(
    project: Folder,
    number: Number = None,
    codes_only: Annotated[bool, typer.Option("--codes-only", help="Keep its responses and variables.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Take an import back. If later decisions depend on it, this says how many, and asks first."""
    imports = open_project(project).imports
    if dry_run or not yes:
        preview = imports.undo(number, codes_only=codes_only, dry_run=True)
        if dry_run:
            print_text(preview)
            return
        if preview.later_decisions or preview.annotations or preview.accepted_unread:
            print_text(preview, error=True)
            typer.confirm("Go on?", abort=True, err=True)
    print_text(imports.undo(number, codes_only=codes_only))


def list_groups(project: Folder) -> None:
    """List the question groups, each with its questions."""
    for group in open_project(project).groups():
        print_text("\t".join([group.name, *(question.name for question in group.questions)]))


def rename_group(project: Folder, group: Group, name: NewName) -> None:
    """Rename a question group."""
    print_text(open_project(project, group).rename_group(name))


def delete_group(project: Folder, group: Group, yes: Yes = False) -> None:
    """Delete a question group. It can be recovered."""
    opened = open_project(project, group)
    opened.group()  # reports a mistyped name before anything is asked
    if not yes and sys.stdin.isatty():
        typer.confirm("Delete this group, with its responses and decisions?", abort=True, err=True)
    print_text(opened.delete_group())


def list_deleted(project: Folder) -> None:
    """List the deleted groups and questions, newest first."""
    print_text("\n".join(map(str, open_project(project).deleted.all())) or "Nothing is deleted.")


def recover_deleted(project: Folder, number: Number = None) -> None:
    """Bring a deleted group or question back."""
    print_text(open_project(project).deleted.recover(number))


def rename_project(project: Folder, name: NewName) -> None:
    """Rename the project's folder."""
    opened = open_project(project)
    opened.rename(name)
    print_text(f"The project is now in {opened.folder}.")


def delete_project(project: Folder) -> None:
    """Delete the whole project. It can be recovered."""
    print_text(open_project(project).delete())


def recover_project(project: Folder) -> None:
    """Bring back the project that was deleted at this path."""
    print_text(f"The project is back in {coding.Project.recover(project).folder}.")
