"""The commands that import and export data. Each function's docstring is its help text."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from coding.cli.shared import (
    DataFile,
    DryRun,
    Encoding,
    Folder,
    GroupName,
    HeaderRow,
    Keep,
    LastRow,
    Sheet,
    Weight,
    open_project,
    option_hint,
    parse_pairs,
    print_text,
    progress_bar,
)
from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_count
from coding.formats.table import Reading


def import_file(
    project: Folder,
    file: DataFile,
    text: Annotated[list[str], typer.Option(metavar="COLUMN", help="A column of responses; may be repeated.")],
    id: Annotated[str | None, typer.Option(metavar="COLUMN", help="Without it, the row number is the id.")] = None,
    question: Annotated[str | None, typer.Option(metavar="COLUMN", help="Names each row's question.")] = None,
    codes: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Existing codes, separated by ';'; may be repeated.")
    ] = None,
    code_columns: Annotated[
        str | None, typer.Option(metavar="FIRST:LAST", help="Existing codes as a run of 0/1 columns.")
    ] = None,
    coder: Annotated[str, typer.Option(metavar="NAME", help="Whose blind coding the existing codes are.")] = "",
    weight: Weight = None,
    keep: Keep = None,
    constant: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE=VALUE", help="For the whole file, such as country=France.")
    ] = None,
    wave: Annotated[str, typer.Option(metavar="NAME", help="Keeps a later wave apart from earlier ones.")] = "",
    wave_column: Annotated[str | None, typer.Option(metavar="COLUMN", help="Names each row's wave.")] = None,
    recode: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE=CODES", help="Read a value as these codes, separated by ';', or ignore it."),
    ] = None,
    blank_means_no_code: Annotated[
        bool, typer.Option("--blank-means-no-code", help="Responses without codes were read, and none applies.")
    ] = False,
    repeated_ids: Annotated[
        Literal["refuse", "first", "last", "both", "combine"],
        typer.Option(help="What to do with rows that share an id."),
    ] = "refuse",
    transposed: Annotated[bool, typer.Option("--transposed", help="The file has one response in each column.")] = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header_row: HeaderRow = None,
    last_row: LastRow = None,
    dry_run: DryRun = False,
    group: GroupName = None,
) -> None:
    """Import responses, and any codes that they have. Creates the project if need be."""
    reading = Reading(sheet=sheet, encoding=encoding, header_row=header_row, last_row=last_row, transposed=transposed)
    with progress_bar() as progress:
        summary = open_project(project, group, create=True).import_file(
            file,
            text,
            id=id,
            question=question,
            codes=codes or (),
            code_columns=split_column_range(code_columns, file, reading) if code_columns else None,
            weight=weight,
            keep=keep or (),
            constants=parse_pairs("--constant", constant),
            coder=coder,
            wave=wave,
            wave_column=wave_column,
            recode=parse_pairs("--recode", recode, example="Bus=Transport"),
            blank_means_no_code=blank_means_no_code,
            repeated_ids=repeated_ids,
            reading=reading,
            dry_run=dry_run,
            progress=progress,
        )
    print_text(summary)
    if summary.note_arguments:
        print_text(option_hint(summary.note_arguments))


def import_study(
    project: Folder,
    plan: Annotated[Path, typer.Argument(help="A table with the columns file, text, id, codes and so on.")],
    dry_run: DryRun = False,
    group: GroupName = None,
) -> None:
    """Import several files, sheets or coded questions at once."""
    from coding.workflows.importing.summary import describe_all

    with progress_bar() as progress:
        summaries = open_project(project, group, create=True).import_study(plan, dry_run=dry_run, progress=progress)
    print_text(describe_all(summaries))


def split_column_range(column_range: str, file: Path, reading: Reading) -> tuple[str, str]:
    """Split FIRST:LAST at its colon. If the names hold colons too, split where both parts are columns of the file."""
    splits = [
        (column_range[:position], column_range[position + 1 :])
        for position, character in enumerate(column_range)
        if character == ":"
    ]
    if not splits:
        raise InvalidInputError(
            f"--code-columns takes the first and last column with a colon between, not “{column_range}”."
        )
    if len(splits) > 1:
        from coding.formats.reading import read_bytes, read_table

        columns = read_table(file.name, read_bytes(file), reading).columns
        for first, last in splits:
            if first in columns and last in columns:
                return first, last
    return splits[0]


def sample(project: Folder) -> None:
    """Load the built-in, model-written sample survey."""
    print_text(open_project(project, create=True).load_sample())


def anes(
    project: Folder,
    groups: Annotated[list[str], typer.Argument(help="Such as party, issues or cheney.")],
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The ANES files; downloaded if not named.")
    ] = None,
    all_codes: Annotated[bool, typer.Option("--all-codes", help="Do not leave the test tenth uncoded.")] = False,
) -> None:
    """Load question groups of ANES 2008."""
    with progress_bar() as progress:
        summaries = open_project(project, create=True).load_anes(groups, data, all_codes=all_codes, progress=progress)
    print_text("\n".join(map(str, summaries)))


def question(
    project: Folder,
    name: Annotated[str, typer.Argument(help="The question's name.")],
    wording: Annotated[str | None, typer.Option(help="As it was asked.")] = None,
    attribute: Annotated[list[str] | None, typer.Option(help="Such as 'like'; may be repeated.")] = None,
    rename: Annotated[str | None, typer.Option(metavar="NAME", help="Its new name.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="With its responses. It can be recovered.")] = False,
    group: GroupName = None,
) -> None:
    """Give a question its wording or attributes, rename it, or delete it."""
    opened = open_project(project, group)
    opened.describe_question(name, wording=wording, attributes=attribute)
    if rename is not None:
        print_text(opened.rename_question(name, rename))
    if delete:
        print_text(opened.delete_question(rename or name))


def export(
    project: Folder,
    out: Annotated[Path, typer.Argument(help="A .csv, .xlsx, .sav, .dta, .jsonl or .qdpx file.")],
    what: Annotated[str, typer.Option(help="responses, respondents, history or regression.")] = "responses",
    suggestions: Annotated[
        bool, typer.Option("--suggestions", help="Fill undecided responses from the model.")
    ] = False,
    names: Annotated[bool, typer.Option("--names", help="One column of code names, not one column per code.")] = False,
    mask: Annotated[bool, typer.Option("--mask", help="Replace likely e-mail addresses and phone numbers.")] = False,
    group: GroupName = None,
) -> None:
    """Write one row per response, with its final codes."""
    with progress_bar() as progress:
        row_count = open_project(project, group).export(
            out, what=what, suggestions=suggestions, names=names, mask=mask, progress=progress
        )
    print_text(f"Wrote {format_count(row_count, 'row')} to {out}.")
