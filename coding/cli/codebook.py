"""Commands that build and change a codebook, and that show what to read next."""

from pathlib import Path
from typing import Annotated

import typer

from coding.cli.shared import DataFile, Folder, GroupName, open_project, print_text, progress_bar

CodeName = Annotated[str, typer.Argument(metavar="CODE", help="A code's name.")]


def import_codebook(project: Folder, file: DataFile, group: GroupName = None) -> None:
    """Add codes from a file with the column name, and any of definition, number, parent, examples and exclusive."""
    print_text(open_project(project, group, create=True).codebook.import_file(file))


def export(
    project: Folder, out: Annotated[Path, typer.Argument(help="A .csv or .xlsx file.")], group: GroupName = None
) -> None:
    """Write the codebook to a file."""
    open_project(project, group).codebook.export(out)
    print_text(f"Wrote {out}.")


def edit(
    project: Folder,
    code: CodeName,
    name: Annotated[str | None, typer.Option(help="Its new name.")] = None,
    definition: str | None = None,
    number: str | None = None,
    parent: Annotated[str | None, typer.Option(help="Its category.")] = None,
    example: Annotated[list[str] | None, typer.Option(help="A phrase that it applies to; may be repeated.")] = None,
    exclusive: Annotated[bool | None, typer.Option(help="Never suggested with another code.")] = None,
    group: GroupName = None,
) -> None:
    """Rename or describe a code."""
    open_project(project, group).codebook.edit(
        code,
        name=name,
        definition=definition,
        number=number,
        parent=parent,
        examples=example,
        exclusive=exclusive,
    )


def one_code(
    project: Folder,
    off: Annotated[bool, typer.Option("--off", help="Allow several again.")] = False,
    group: GroupName = None,
) -> None:
    """Suggest exactly one code for each response."""
    open_project(project, group).codebook.require_one_code(not off)


def merge(
    project: Folder,
    codes: Annotated[list[str], typer.Argument(help="Two or more.")],
    into: Annotated[str, typer.Option(metavar="NAME", help="The merged code's name.")],
    group: GroupName = None,
) -> None:
    """Make one code of several. A response has it if it had any of them."""
    print_text(open_project(project, group).codebook.merge(codes, into))


def split(
    project: Folder,
    code: CodeName,
    into: Annotated[list[str], typer.Argument(help="The new codes' names.")],
    group: GroupName = None,
) -> None:
    """Make several codes of one. Responses that had it wait to be asked which."""
    print_text(open_project(project, group).codebook.split(code, into))


def retire(project: Folder, code: CodeName, group: GroupName = None) -> None:
    """Take a code out of use. Its decisions are kept."""
    print_text(open_project(project, group).codebook.retire(code))


def undo(project: Folder, group: GroupName = None) -> None:
    """Take back the latest change."""
    print_text(open_project(project, group).codebook.undo())


def history(project: Folder, group: GroupName = None) -> None:
    """List the changes, oldest first."""
    for change in open_project(project, group).group().changes:
        print_text(f"{change.time[:16].replace('T', ' ')}  {change.summary}{' (undone)' * change.undone}")


def themes(
    project: Folder,
    count: Annotated[int | None, typer.Option(help="How many; by default it follows the survey's size.")] = None,
    misfits: Annotated[bool, typer.Option("--misfits", help="Among the responses that no code fits.")] = False,
    adopt: Annotated[bool, typer.Option("--adopt", help="Add them to the codebook, to rename or merge.")] = False,
    group: GroupName = None,
) -> None:
    """Find themes among the responses."""
    opened = open_project(project, group)
    with progress_bar() as progress:
        found = opened.codebook.themes(count, misfits=misfits, progress=progress)
    for theme in found.themes:
        print_text(f"{theme.size:6,}  {', '.join(theme.words)}\n        “{' '.join(theme.typical[0].split())[:100]}”")
    for note in found.notes:
        print_text(note)
    if adopt:
        print_text(opened.codebook.adopt(found, {i: theme.name for i, theme in enumerate(found.themes)}))


def queue(
    project: Folder,
    order: Annotated[
        str,
        typer.Option(
            help="teach, repeated, least-sure, most-sure, random, file, one-code, new-code, second-look or disputes."
        ),
    ] = "teach",
    code: Annotated[str | None, typer.Option(metavar="NAME", help="For one-code and new-code.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    group: GroupName = None,
) -> None:
    """List the responses to read next: id, question and text."""
    with progress_bar() as progress:
        entries = open_project(project, group).queue(order, limit, code=code, progress=progress)
    for response, *_ in entries:
        print_text(f"{response.id}\t{response.question.name}\t{' '.join(response.text.split())}")
