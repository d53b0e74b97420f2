"""Commands for several coders: assignments, sheets, agreement and disputes."""

import json
from pathlib import Path
from typing import Annotated

import typer

from coding.cli.data import split_column_range
from coding.cli.shared import (
    AsJson,
    DryRun,
    Encoding,
    Folder,
    GroupName,
    HeaderRow,
    LastRow,
    Seed,
    Sheet,
    open_project,
    print_text,
)
from coding.domain.errors import InvalidInputError
from coding.formats.table import Reading

_AS_FOR_IMPORT = "As for import; guessed if not named."
FileColumn = Annotated[str | None, typer.Option(metavar="COLUMN", help=_AS_FOR_IMPORT)]
Coder = Annotated[str, typer.Option(metavar="NAME")]


def assign(
    project: Folder,
    coders: Annotated[list[str], typer.Argument(help="Their names.")],
    overlap: Annotated[int, typer.Option(metavar="N", help="Responses that all of them code.")] = 0,
    each: Annotated[int, typer.Option(metavar="N", help="Further responses for each alone.")] = 0,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take back what they have not done.")] = False,
    round: Annotated[int | None, typer.Option(metavar="N", help="With --withdraw: of this round only.")] = None,
    seed: Seed = 0,
    group: GroupName = None,
) -> None:
    """Share out random responses for blind coding."""
    coders_api = open_project(project, group).coders
    if withdraw:
        print_text("\n".join(coders_api.withdraw(coder, round=round) for coder in coders))
    else:
        print_text(coders_api.assign(coders, overlap, each, seed=seed))


def write_sheet(
    project: Folder,
    out: Annotated[Path, typer.Argument(help="An .xlsx or .csv file.")],
    coder: Coder,
    group: GroupName = None,
) -> None:
    """Write what waits for a coder as a blind sheet."""
    rows = open_project(project, group).coders.write_sheet(out, coder)
    print_text(f"Wrote {rows:,} responses to {out}.")


def import_sheet(project: Folder, file: Path, coder: Coder, dry_run: DryRun = False, group: GroupName = None) -> None:
    """Read a filled-in sheet as that coder's blind coding."""
    print_text(open_project(project, group).coders.import_sheet(file, coder, dry_run=dry_run))


def agreement(
    project: Folder,
    round: Annotated[int | None, typer.Option(metavar="N", help="One round of assignments; all by default.")] = None,
    with_model: Annotated[bool, typer.Option("--with-model", help="Count the model as one more coder.")] = False,
    study: Annotated[bool, typer.Option("--study", help="One table by group, question, code and parent.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write that table, as .xlsx or .csv.")] = None,
    as_json: AsJson = False,
    group: GroupName = None,
) -> None:
    """Krippendorff's alpha and Cohen's kappa of blind decisions."""
    from coding.workflows.reliability.agreement import format_coefficient

    if study or out:
        if round is not None or with_model:
            raise InvalidInputError("The table of the whole study takes neither --round nor --with-model. Drop them.")
        _print_study_agreement(project, group, out, as_json=as_json)
        return
    coders = open_project(project, group).coders
    measured = coders.agreement(round=round, with_model=with_model)
    comparison = coders.compare_with_model() if with_model else None
    if as_json:
        print(json.dumps(measured.to_json() | {"model_comparison": comparison and comparison.to_json()}))
    elif not measured.responses:
        print_text("No response has been coded blind by two coders. Assign some, or import codes with --coder.")
    else:
        print_text(f"{measured.responses:,} responses; coders: {', '.join(measured.coders)}.")
        print_text(f"{'Alpha (95% interval)':24}{'Kappa':24}Code")
        for name, (alpha, kappa) in [("All codes", measured.overall), *measured.codes.items()]:
            print_text(f"{format_coefficient(alpha):24}{format_coefficient(kappa):24}{name}")
    if comparison:
        print_text(comparison, error=as_json)


def _print_study_agreement(project: Path, group: str | None, out: Path | None, *, as_json: bool) -> None:
    from coding.workflows.reliability.agreement import format_coefficient

    rows = open_project(project, group).coders.study_agreement(out)
    if as_json:
        print(json.dumps({"rows": [row.to_json() for row in rows]}))
        return
    print_text(f"{'Alpha (95% interval)':24}{'Kappa':24}{'Responses':>9}  Group, question and code")
    for row in rows:
        coefficients = f"{format_coefficient(row.alpha):24}{format_coefficient(row.kappa):24}"
        print_text(f"{coefficients}{row.responses:9,}  {' / '.join(row.titles)}")


def settle(
    project: Folder,
    primary: Annotated[str | None, typer.Option(metavar="CODER", help="This coder's codes win.")] = None,
    file: Annotated[Path | None, typer.Option("--file", metavar="FILE", help="Or these agreed codes do.")] = None,
    text: FileColumn = None,
    id: FileColumn = None,
    question: FileColumn = None,
    codes: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help=_AS_FOR_IMPORT)] = None,
    code_columns: Annotated[str | None, typer.Option(metavar="FIRST:LAST", help=_AS_FOR_IMPORT)] = None,
    wave: Annotated[str, typer.Option(metavar="NAME", help="The wave that the file is about.")] = "",
    wave_column: FileColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header_row: HeaderRow = None,
    last_row: LastRow = None,
    dry_run: DryRun = False,
    group: GroupName = None,
) -> None:
    """Settle the disputes at once, without touching agreement. `imports undo` takes it back."""
    coders = open_project(project, group).coders
    if primary is not None and file is None:
        print_text(coders.settle_all(primary, dry_run=dry_run))
        return
    if file is None or primary is not None:
        raise InvalidInputError("Name either a --primary coder, or a --file of agreed codes.")
    reading = Reading(sheet=sheet, encoding=encoding, header_row=header_row, last_row=last_row)
    settlement = coders.settle_from_file(
        file,
        text=text,
        id=id,
        question=question,
        codes=codes or (),
        code_columns=split_column_range(code_columns, file, reading) if code_columns else None,
        wave=wave,
        wave_column=wave_column,
        reading=reading,
        dry_run=dry_run,
    )
    print_text(settlement)
