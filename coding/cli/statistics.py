"""Commands for audits and shares."""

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
    Seed,
    open_project,
    print_text,
    progress_bar,
)
from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_count

if TYPE_CHECKING:
    from coding.workflows.audit.auto_accept import CodeQuality
    from coding.workflows.results.shares import Shares

Size = Annotated[int, typer.Option(metavar="N", min=2, help="Of this round; 100 to 300 is usual.")]


def plan(
    project: Folder,
    size: Annotated[int | None, typer.Option(metavar="N", min=2, help="The advised size by default.")] = None,
    margin: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The margin to aim at, such as 0.02 for two points.")
    ] = None,
    group: GroupName = None,
) -> None:
    """Say how precise the shares are so far, and what another round would buy."""
    next_round = open_project(project, group).audit.plan(size, margin=margin)
    print_text(next_round.describe_progress())
    if next_round.size and (size or next_round.needed):
        print_text(next_round)


def draw(
    project: Folder,
    out: Annotated[Path, typer.Argument(help="A .csv list, or an .xlsx sheet to fill in.")],
    size: Size,
    seed: Seed = 0,
    respondents: Annotated[bool, typer.Option("--respondents", help="Draw whole respondents.")] = False,
    group: GroupName = None,
) -> None:
    """Draw a round of the random sample, to be coded blind. It adds to the earlier rounds."""
    with progress_bar() as progress:
        audit = open_project(project, group).audit.draw(
            out, size, seed=seed, by_respondent=respondents, progress=progress
        )
    print_text(
        f"Wrote {len(audit.sample):,} responses to {out}. Code them blind in the app, or import their codes with "
        "--coder."
    )


def abandon(project: Folder, group: GroupName = None) -> None:
    """Give up the round that is under way. What has been coded for it stays."""
    open_project(project, group).audit.abandon()


def auto_accept(
    project: Folder,
    min_kappa: Annotated[
        float | None, typer.Option(metavar="KAPPA", help="Least agreement with a person, such as 0.8.")
    ] = None,
    max_error: Annotated[
        float | None, typer.Option(metavar="RATE", help="Share of wrong sets to bear, such as 0.05.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would qualify.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last acceptance back.")] = False,
    as_json: AsJson = False,
    group: GroupName = None,
) -> None:
    """Accept the suggestions that the audit vouches for."""
    if undo:
        reopened = open_project(project, group).audit.undo_auto_accept()
        print_text(f"No longer automatic: {format_count(reopened, 'response')}.", error=as_json)
        return
    if max_error is None and min_kappa is None:
        raise InvalidInputError("Name the standard to accept at, such as --min-kappa 0.8 or --max-error 0.05.")
    opened = open_project(project, group)
    with progress_bar() as progress:
        acceptance = opened.audit.auto_accept(max_error, min_kappa=min_kappa, dry_run=dry_run, progress=progress)
    message = str(acceptance)
    if acceptance.accepted and not dry_run:
        message += " They are now marked automatic."
    print_text(message, error=as_json)
    if as_json:
        print(json.dumps(acceptance.to_json()))
    elif acceptance.codes:
        print_text(_format_code_qualities(acceptance.codes))
    comparison = opened.coders.compare_with_model()
    if comparison:
        print_text(comparison, error=as_json)


def _format_code_qualities(codes: "dict[str, CodeQuality]") -> str:
    lines = [f"{'Kappa':>9}{'Given':>8}  Code"]
    for name, quality in codes.items():
        kappa = "undefined" if quality.kappa is None else f"{quality.kappa:.2f}"
        weakness = f" (weak: {quality.sent_to_review:,} sent to review)" if quality.weak else ""
        lines.append(f"{kappa:>9}{quality.given:8,}  {name}{weakness}")
    return "\n".join(lines)


def shares(
    project: Folder,
    by: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE", help="question, wave or a kept column. Several are crossed.")
    ] = None,
    categories: Annotated[bool, typer.Option("--categories", help="The nets of parents, at every level.")] = False,
    respondents: Annotated[bool, typer.Option("--respondents", help="Shares of respondents.")] = False,
    weights: Annotated[bool, typer.Option(help="Use the imported weights, if any.")] = True,
    sampling_error: Annotated[
        bool, typer.Option("--sampling-error", help="Add the survey's own, as --by does.")
    ] = False,
    census: Census = False,
    strata: DesignColumn = None,
    clusters: DesignColumn = None,
    as_json: AsJson = False,
    group: GroupName = None,
) -> None:
    """Each code's share, corrected by the audit, with a 95% interval."""
    results = open_project(project, group).shares(
        by,
        categories=categories,
        per_respondent=respondents,
        weighted=weights,
        sampling_error=False if census else sampling_error or None,
        strata=strata,
        clusters=clusters,
    )
    if as_json:
        print(json.dumps(results.to_json()))
    else:
        _print_shares(f"All {results.count:,}", results.codes)
        for level, level_shares in results.levels.items():
            base = results.bases[level]
            _print_shares(f"{level}: base {base.n:,}, effective base {base.effective_n:,.0f}", level_shares)
        for (first, second), differences in results.differences.items():
            _print_shares(f"{first} less {second}", differences)
    print_text("\n".join(results.notes), error=as_json)
    if results.precision and results.precision.worth:
        print_text(results.precision, error=as_json)


def _print_shares(title: str, shares_by_name: "Shares") -> None:
    print_text(title)
    for name, share in shares_by_name.items():
        if share.estimate is None:
            print_text(f"{'':9}{'not asked':18}{name}")
            continue
        interval = "uncorrected" if share.low is None else f"{share.low:.1%} to {share.high:.1%}"
        print_text(f"{share.estimate:7.1%}  {interval:18}{name}")
    print_text("")


def report(
    project: Folder, out: Annotated[Path, typer.Argument(help="An .html file.")], group: GroupName = None
) -> None:
    """Write the methods report."""
    open_project(project, group).report(out)
    print_text(f"Wrote {out}.")
