"""Commands about respondents."""

from typing import Annotated

import typer

from coding.cli.shared import (
    DataFile,
    Encoding,
    Folder,
    HeaderRow,
    Keep,
    LastRow,
    Sheet,
    Weight,
    open_project,
    print_text,
)
from coding.domain.errors import SurveyCoderError
from coding.formats.table import Reading

Ids = Annotated[list[str] | None, typer.Argument(help="Respondents' ids.")]
Where = Annotated[list[str] | None, typer.Option(metavar="VARIABLE=VALUE", help="By a kept variable; may be repeated.")]
Within = Annotated[str | None, typer.Option("--group", help="In this group only; in all by default.")]
Wave = Annotated[str | None, typer.Option(metavar="NAME", help="In this wave only; in all by default.")]


def join(
    project: Folder,
    file: DataFile,
    id: Annotated[str, typer.Option(metavar="COLUMN", help="The file's column of ids.")],
    weight: Weight = None,
    keep: Keep = None,
    wave: Wave = None,
    group: Within = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header_row: HeaderRow = None,
    last_row: LastRow = None,
) -> None:
    """Add weights or other variables from a file, by id."""
    reading = Reading(sheet, encoding, header_row, last_row)
    print_text(
        open_project(project, group).respondents.join(
            file, id, weight=weight, keep=keep or (), wave=wave, reading=reading
        )
    )


def exclude(
    project: Folder,
    ids: Ids = None,
    where: Where = None,
    wave: Wave = None,
    group: Within = None,
    reason: Annotated[str, typer.Option(help="Such as 'failed the attention check'.")] = "",
) -> None:
    """Leave respondents out of results. Their responses and codes stay."""
    print_text(
        open_project(project, group).respondents.exclude(ids or (), where=_values(where), wave=wave, reason=reason)
    )


def include(project: Folder, ids: Ids = None, where: Where = None, wave: Wave = None, group: Within = None) -> None:
    """Bring excluded respondents back."""
    print_text(open_project(project, group).respondents.include(ids or (), where=_values(where), wave=wave))


def _values(where: list[str] | None) -> dict[str, str]:
    if wrong := [item for item in where or () if "=" not in item]:
        raise SurveyCoderError(f"--where takes a variable and its value, such as Finished=False, not “{wrong[0]}”.")
    return dict(item.split("=", 1) for item in where or ())


def excluded(project: Folder, group: Within = None) -> None:
    """List who is excluded: id, wave and reason."""
    for who, reason in open_project(project, group).respondents.excluded().items():
        print_text("\t".join([*who, reason]))


def purge(
    project: Folder,
    ids: Annotated[list[str], typer.Argument(help="Respondents' ids.")],
    wave: Wave = None,
    group: Within = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase respondents for good, from backups too, and retire the models that may have read them."""
    opened = open_project(project, group)
    if not yes:
        typer.confirm("This cannot be undone, and models will have to be trained again. Go on?", abort=True, err=True)
    print_text(opened.respondents.purge(ids, wave=wave))
