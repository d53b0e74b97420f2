"""Commands that build and change a codebook, and that show what to read next."""

from pathlib import Path
from typing import Annotated

import typer

from coding.cli.shared import (
    DataFile,
    DryRun,
    Encoding,
    Folder,
    GroupName,
    HeaderRow,
    LastRow,
    Sheet,
    open_project,
    print_text,
    progress_bar,
)
from coding.formats.table import Reading

CodeName = Annotated[str, typer.Argument(metavar="CODE", help="A code's name.")]

_MAX_QUOTE_LENGTH = 100  # characters of the response that is printed under each theme


def import_codebook(
    project: Folder,
    file: DataFile,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header_row: HeaderRow = None,
    last_row: LastRow = None,
    dry_run: DryRun = False,
    group: GroupName = None,
) -> None:
    """Add codes from a table with the columns name, definition, parent and so on, or from a .qdc or .qdpx file."""
    reading = Reading(sheet=sheet, encoding=encoding, header_row=header_row, last_row=last_row)
    print_text(open_project(project, group, create=True).codebook.import_file(file, reading=reading, dry_run=dry_run))


def export(
    project: Folder, out: Annotated[Path, typer.Argument(help="A .csv, .xlsx or .qdc file.")], group: GroupName = None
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
    codes: Annotated[list[str], typer.Argument(help="The codes to merge.")],
    into: Annotated[str, typer.Option(metavar="NAME", help="The merged code's name, new or existing.")],
    group: GroupName = None,
) -> None:
    """Merge several codes into one. A response has the merged code if it had any of them."""
    print_text(open_project(project, group).codebook.merge(codes, into))


def split(
    project: Folder,
    code: CodeName,
    into: Annotated[list[str], typer.Argument(help="The new codes' names.")],
    group: GroupName = None,
) -> None:
    """Split a code into several. Responses that had it wait in the new-code queue."""
    print_text(open_project(project, group).codebook.split(code, into))


def retire(
    project: Folder,
    code: Annotated[list[str], typer.Argument(metavar="CODE", help="One name or more.")],
    group: GroupName = None,
) -> None:
    """Take codes out of use. Their decisions are kept."""
    print_text(open_project(project, group).codebook.retire(code))


def move(
    project: Folder,
    codes: Annotated[list[str], typer.Argument(help="The codes to move.")],
    parent: Annotated[str | None, typer.Option(help="Their category; empty for the top of the tree.")] = None,
    before: Annotated[str | None, typer.Option(metavar="CODE", help="The code that they are to precede.")] = None,
    group: GroupName = None,
) -> None:
    """Put codes under a category, or in front of another code."""
    print_text(open_project(project, group).codebook.move(codes, parent=parent, before=before))


def undo(project: Folder, group: GroupName = None) -> None:
    """Undo the latest change to the codebook."""
    print_text(open_project(project, group).codebook.undo())


def redo(project: Folder, group: GroupName = None) -> None:
    """Put back the change that was undone last."""
    print_text(open_project(project, group).codebook.redo())


def history(project: Folder, group: GroupName = None) -> None:
    """List the changes to the codebook, oldest first."""
    for change in open_project(project, group).group().changes:
        minute = change.time[:16].replace("T", " ")
        state = " (undone)" if change.undone else ""
        print_text(f"{minute}  {change.summary}{state}")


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
        result = opened.codebook.themes(count, misfits=misfits, progress=progress)
    for theme in result.themes:
        quote = _on_one_line(theme.typical[0])[:_MAX_QUOTE_LENGTH]
        print_text(f"{theme.size:6,}  {', '.join(theme.words)}\n        “{quote}”")
    for note in result.notes:
        print_text(note)
    if adopt:
        names = {position: theme.name for position, theme in enumerate(result.themes)}
        print_text(opened.codebook.adopt(result, names))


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
        print_text(f"{response.id}\t{response.question.name}\t{_on_one_line(response.text)}")


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
