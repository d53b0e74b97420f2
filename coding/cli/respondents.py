"""The `respondents` commands. Each function's docstring is its help text."""

from typing import Annotated

import typer

from coding.cli.shared import (
    DataFile,
    DryRun,
    Encoding,
    Folder,
    HeaderRow,
    Keep,
    LastRow,
    Sheet,
    Weight,
    Yes,
    open_project,
    parse_pairs,
    print_text,
)
from coding.formats.table import Reading

Ids = Annotated[list[str] | None, typer.Argument(help="Respondents' ids.")]
Where = Annotated[list[str] | None, typer.Option(metavar="VARIABLE=VALUE", help="By a kept variable; may be repeated.")]
OnlyGroup = Annotated[str | None, typer.Option("--group", help="In this group only; in all by default.")]
OnlyWave = Annotated[str | None, typer.Option(metavar="NAME", help="In this wave only; in all by default.")]


def join(
    project: Folder,
    file: DataFile,
    id: Annotated[str, typer.Option(metavar="COLUMN", help="The file's column of ids.")],
    weight: Weight = None,
    keep: Keep = None,
    wave: OnlyWave = None,
    group: OnlyGroup = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header_row: HeaderRow = None,
    last_row: LastRow = None,
    dry_run: DryRun = False,
) -> None:
    """Add weights or other variables from a file, by id."""
    reading = Reading(sheet=sheet, encoding=encoding, header_row=header_row, last_row=last_row)
    respondents = open_project(project, group).respondents
    print_text(respondents.join(file, id, weight=weight, keep=keep or (), wave=wave, reading=reading, dry_run=dry_run))


def exclude(
    project: Folder,
    ids: Ids = None,
    where: Where = None,
    wave: OnlyWave = None,
    group: OnlyGroup = None,
    reason: Annotated[str, typer.Option(help="Such as 'failed the attention check'.")] = "",
) -> None:
    """Leave respondents out of results. Their responses and codes stay."""
    respondents = open_project(project, group).respondents
    print_text(respondents.exclude(ids or (), where=parse_pairs("--where", where), wave=wave, reason=reason))


def include(
    project: Folder, ids: Ids = None, where: Where = None, wave: OnlyWave = None, group: OnlyGroup = None
) -> None:
    """Bring excluded respondents back."""
    respondents = open_project(project, group).respondents
    print_text(respondents.include(ids or (), where=parse_pairs("--where", where), wave=wave))


def excluded(project: Folder, group: OnlyGroup = None) -> None:
    """List who is excluded: id, wave and reason."""
    for (respondent_id, wave), reason in open_project(project, group).respondents.excluded().items():
        print_text("\t".join([respondent_id, wave, reason]))


def purge(
    project: Folder,
    ids: Annotated[list[str], typer.Argument(help="Respondents' ids.")],
    wave: OnlyWave = None,
    group: OnlyGroup = None,
    yes: Yes = False,
) -> None:
    """Erase respondents for good, from backups too, and retire the models that may have read them."""
    respondents = open_project(project, group).respondents
    if not yes:
        typer.confirm("This cannot be undone, and models will have to be trained again. Go on?", abort=True, err=True)
    print_text(respondents.purge(ids, wave=wave))
