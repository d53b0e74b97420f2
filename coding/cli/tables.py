"""Commands for the tables and the quotations of a paper. Each function's docstring is its help text."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coding.cli.shared import (
    AsJson,
    Census,
    DesignColumn,
    Folder,
    GroupName,
    open_project,
    print_text,
    progress_bar,
    split_pair,
)
from coding.domain.phrases import format_count

if TYPE_CHECKING:
    from coding.domain.responses import Response

AllGroups = Annotated[str | None, typer.Option("--group", help="This group only; all by default.")]
CodeName = Annotated[str, typer.Argument(metavar="CODE", help="A code's name.")]
Author = Annotated[str, typer.Option("--coder", metavar="NAME", help="Whose it is.")]
Number = Annotated[int, typer.Argument(help="Its number in the list.")]
_KEY_HELP = "The response's key, as `quotation propose` and `quotation find` list it."


def tables(
    project: Folder,
    out: Annotated[Path, typer.Argument(help="An .xlsx, .docx, .html or .csv file, or .svg or .png for the figures.")],
    by: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE", help="Across the top; may be repeated. a*b crosses two.")
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE=VALUE", help="A filter; repeat a variable for either value.")
    ] = None,
    each_question: Annotated[bool, typer.Option("--each-question", help="Not only each question group.")] = False,
    respondents: Annotated[bool, typer.Option("--respondents", help="Shares of respondents.")] = False,
    no_weights: Annotated[bool, typer.Option("--no-weights", help="Leave the survey weights out.")] = False,
    census: Census = False,
    strata: DesignColumn = None,
    clusters: DesignColumn = None,
    correction: Annotated[str | None, typer.Option(help="For many comparisons: none, holm or fdr.")] = None,
    codebook_order: Annotated[bool, typer.Option("--codebook-order", help="Not the largest first.")] = False,
    quote_with: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE", help="Printed beside quotations; may be repeated.")
    ] = None,
    mask: Annotated[bool, typer.Option("--mask", help="Mask contact details in quotations.")] = False,
    saved: Annotated[str | None, typer.Option(metavar="NAME", help="Run this saved set again.")] = None,
    save_as: Annotated[str | None, typer.Option(metavar="NAME", help="Save these choices as a set.")] = None,
    as_json: AsJson = False,
    group: AllGroups = None,
) -> None:
    """Write tables of codes and nets by subgroup, with intervals, letters and figures."""
    values: dict[str, list[str]] = {}
    for variable, value in (split_pair("--where", pair) for pair in where or ()):
        values.setdefault(variable, []).append(value)
    with progress_bar() as progress:
        made = open_project(project, group).tables.make(
            out,
            by=by or None,
            where=values or None,
            each_question=each_question or None,
            per_respondent=respondents or None,
            weighted=False if no_weights else None,
            census=census or None,
            strata=strata,
            clusters=clusters,
            correction=correction,
            codebook_order=codebook_order or None,
            quote_with=quote_with or None,
            mask=mask or None,
            saved=saved,
            save_as=save_as,
            progress=progress,
        )
    if as_json:
        print(json.dumps(made.to_json()))
    written = f"Wrote {format_count(len(made.tables), 'table')} to {', '.join(map(str, made.files))}."
    print_text("\n".join([written, *made.notes]), error=as_json)


def variable(
    project: Folder,
    name: Annotated[str, typer.Argument(help="wave, question or a kept column.")],
    order: Annotated[list[str] | None, typer.Option(metavar="VALUE", help="Repeat it for each value in turn.")] = None,
    bands: Annotated[str, typer.Option(metavar="A,B", help="Where bands begin, such as 30,50,65.")] = "",
) -> None:
    """Set the order or the bands of a variable in all results. With neither, it is automatic again."""
    from coding.workflows.tables.settings import parse_bands

    print_text(open_project(project).tables.arrange(name, order=order or (), bands=parse_bands(bands)))


def new_themes(
    project: Folder,
    wave: Annotated[str | None, typer.Argument(help="The last by default.")] = None,
    group: GroupName = None,
) -> None:
    """Find the themes that are new in a wave."""
    with progress_bar() as progress:
        themes = open_project(project, group).tables.new_themes(wave, progress=progress)
    for theme in themes:
        print_text(f"{theme.share:6.1%}, from {theme.earlier_share:.1%}  {', '.join(theme.words)}")
        print_text(f"        “{' '.join(theme.examples[0].split())}”")
    if not themes:
        print_text("No theme has grown by more than chance would give.")


def _print_response(response: "Response") -> None:
    print_text(f"{response.key}\t{response.id}\t{' '.join(response.text.split())}")


def propose_quotations(
    project: Folder, code: CodeName, count: Annotated[int, typer.Option(min=1)] = 5, group: GroupName = None
) -> None:
    """List typical and varied answers with a code: key, id and text."""
    for entry in open_project(project, group).quotations.propose(code, count):
        _print_response(entry.response)


def find_quotations(
    project: Folder, words: Annotated[str, typer.Argument(help="Words, or an id.")], group: GroupName = None
) -> None:
    """List the answers with these words: key, id and text."""
    for entry in open_project(project, group).responses(words):
        _print_response(entry.response)


def add_quotation(
    project: Folder,
    key: Annotated[int, typer.Argument(help=_KEY_HELP)],
    code: CodeName,
    passage: Annotated[str, typer.Option(metavar="WORDS", help="The whole answer by default.")] = "",
    coder: Author = "",
    group: GroupName = None,
) -> None:
    """Mark an answer or a passage as a quotation for a code."""
    print_text(open_project(project, group).quotations.add(key, code, passage, coder=coder))


def list_quotations(project: Folder, group: GroupName = None) -> None:
    """List the quotations: number, code, id and text."""
    for each in open_project(project, group).quotations.all():
        print_text(f"{each.number}\t{each.code}\t{each.response.id}\t{' '.join(each.text.split())}")


def remove_quotation(project: Folder, number: Number, group: GroupName = None) -> None:
    """Unmark a quotation."""
    print_text(open_project(project, group).quotations.remove(number))


def add_memo(
    project: Folder,
    text: str,
    code: Annotated[str | None, typer.Option(metavar="NAME", help="The code that it is about.")] = None,
    key: Annotated[int | None, typer.Option(metavar="N", help=_KEY_HELP)] = None,
    coder: Author = "",
    group: GroupName = None,
) -> None:
    """Write a memo on a code or on a response."""
    print_text(open_project(project, group).memos.add(text, code=code, key=key, coder=coder))


def list_memos(project: Folder, group: GroupName = None) -> None:
    """List the memos: number, what it is about, coder and text."""
    for memo in open_project(project, group).memos.all():
        about = f"response {memo.response.id}" if memo.response else memo.code
        print_text(f"{memo.number}\t{about}\t{memo.coder}\t{' '.join(memo.text.split())}")


def remove_memo(project: Folder, number: Number, group: GroupName = None) -> None:
    """Delete a memo."""
    print_text(open_project(project, group).memos.remove(number))
