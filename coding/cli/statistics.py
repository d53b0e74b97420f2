"""Commands for several coders, audits and results."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coding.cli.shared import AsJson, DryRun, Folder, GroupName, open_project, print_text, progress_bar
from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_count

if TYPE_CHECKING:
    from coding.workflows.audit.auto_accept import CodeQuality
    from coding.workflows.results.shares import Shares

Coder = Annotated[str, typer.Option(metavar="NAME")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="Of the random draw.")]
Size = Annotated[int, typer.Option(metavar="N", min=2, help="Of this round; 100 to 300 is usual.")]
DesignColumn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Of the survey's design; adds sampling error.")
]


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
    as_json: AsJson = False,
    group: GroupName = None,
) -> None:
    """Krippendorff's alpha and Cohen's kappa of blind decisions."""
    from coding.workflows.reliability.agreement import format_coefficient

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
    by: Annotated[str | None, typer.Option(metavar="VARIABLE", help="question, wave or a kept column.")] = None,
    categories: Annotated[bool, typer.Option("--categories", help="Parent categories, not codes.")] = False,
    respondents: Annotated[bool, typer.Option("--respondents", help="Shares of respondents.")] = False,
    weights: Annotated[bool, typer.Option(help="Use the imported weights, if any.")] = True,
    sampling_error: Annotated[bool, typer.Option("--sampling-error", help="Add the survey's own.")] = False,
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
        sampling_error=sampling_error,
        strata=strata,
        clusters=clusters,
    )
    if as_json:
        print(json.dumps(results.to_json()))
    else:
        _print_shares(f"All {results.count:,}", results.codes)
        for level, level_shares in results.levels.items():
            _print_shares(level, level_shares)
        for (first, second), differences in results.differences.items():
            _print_shares(f"{first} less {second}", differences)
    print_text("\n".join(results.notes), error=as_json)
    if results.precision and results.precision.worth:
        print_text(results.precision, error=as_json)


def _print_shares(title: str, shares_by_name: "Shares") -> None:
    print_text(title)
    for name, share in shares_by_name.items():
        interval = "uncorrected" if share.low is None else f"{share.low:.1%} to {share.high:.1%}"
        print_text(f"{share.estimate:7.1%}  {interval:18}{name}")
    print_text("")


def report(
    project: Folder, out: Annotated[Path, typer.Argument(help="An .html file.")], group: GroupName = None
) -> None:
    """Write the methods report."""
    open_project(project, group).report(out)
    print_text(f"Wrote {out}.")
