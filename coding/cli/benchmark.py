"""The benchmark command."""

from pathlib import Path
from typing import Annotated

import typer

from coding.cli.shared import Scheduler, TrialSeconds, print_text, progress_bar


def benchmark(
    groups: Annotated[
        str, typer.Option(metavar="A,B", help="ANES groups (all ten by default), and US, DE, FR, PL.")
    ] = "",
    models: Annotated[
        str, typer.Option(metavar="A,B", help="Such as auto, unigram, linear-search, lstm, vectors or bert.")
    ] = "",
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The ANES files; downloaded if not named.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Finished cells here are not run again.")] = Path(
        "benchmark-run"
    ),
    trials: Annotated[int, typer.Option(help="For each search.")] = 40,
    trial_seconds: TrialSeconds = None,
    cross_validation: Annotated[bool, typer.Option(help="Also cross-validate the two small groups.")] = True,
    seed: Annotated[int, typer.Option(metavar="N", help="Results of several seeds are averaged.")] = 0,
    scheduler: Scheduler = None,
) -> None:
    """Rerun the papers' tables on ANES 2008, and write ours beside the published figures."""
    from coding.benchmark.api import benchmark_anes
    from coding.benchmark.report import REPORT_FILE

    with progress_bar() as progress:
        report = benchmark_anes(
            out,
            data=data,
            groups=_split_names(groups),
            models=_split_names(models),
            seed=seed,
            trials=trials,
            trial_seconds=trial_seconds,
            cross_validation=cross_validation,
            scheduler=scheduler,
            progress=progress,
        )
    summary = report.sections()[0]
    print_text(f"{summary.markdown()}\n\nAll tables are in {out.resolve() / REPORT_FILE}.")
    print_text("general-election and primary-election have about 30 test rows, so one score there is mostly noise.")


def _split_names(names: str) -> list[str]:
    return names.replace(",", " ").split()
