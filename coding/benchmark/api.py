"""The benchmark in one call."""

from collections.abc import Sequence
from pathlib import Path

from coding.benchmark.columns import DEFAULT_MODELS
from coding.benchmark.effort_report import replay_chart
from coding.benchmark.report import REPORT_FILE, Report
from coding.benchmark.runner import plan_cells, run_benchmark
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.formats.writers.rows import open_output_file
from coding.samples import anes


def benchmark_anes(
    out: str | Path = "benchmark-run",
    *,
    data: str | Path | None = None,
    groups: Sequence[str] = (),
    models: Sequence[str] = (),
    seed: int = 0,
    trials: int = 40,
    trial_seconds: float | None = None,
    cross_validation: bool = True,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Report:
    """Run the ANES 2008 benchmark, and write our scores beside the published ones.

    A cell is one model or study on one group. Each result is saved as it finishes, and cells that `out` already holds
    are not run again, so a stopped run can be resumed.

    Args:
        out: The folder for `results.jsonl`, the report `benchmark.md` and, after a replay study, `replay.svg`.
        data: The folder that holds the ANES files of all ten groups. By default they are downloaded.
        groups: The groups to run on: any of the ten ANES groups, and `US`, `DE`, `FR` or `PL`. By default, the ten.
        models: The models and studies to run, such as `auto`, `bert` or `replay-teach`. By default, `auto`, `unigram`,
            `linear-search`, `linear-search-plain`, `rnn`, `lstm` and `vectors`.
        seed: The random seed. The report averages the results of several seeds in one folder.
        trials: The number of trials in each search.
        trial_seconds: The processor time for one trial of a search, or None for no limit.
        cross_validation: Whether to cross-validate the two small groups as well, since one score there is mostly noise.
        scheduler: The address of a Dask scheduler to run the cells on. By default they run on this computer.
        progress: A function that is called with the share done, from 0 to 1, and a message.

    Returns:
        The report on every result in `out`, including those of earlier runs.

    Raises:
        NotFoundError: If a group or a model is unknown.
        InvalidInputError: If `out` is a file, or no scheduler answers at the address.
        UnavailableError: If a library or a download that a cell needs cannot be had, or a worker process keeps dying.
    """
    cells = plan_cells(
        groups or anes.group_names(),
        models or DEFAULT_MODELS,
        seed=seed,
        trials=trials,
        trial_seconds=trial_seconds,
        cross_validation=cross_validation,
    )
    data_folder = Path(data) if data else anes.download(anes.group_names(), sub_progress(progress, 0, 0))
    report = Report(run_benchmark(data_folder, Path(out).resolve(), cells, progress, scheduler))
    with open_output_file(Path(out) / REPORT_FILE) as file:
        file.write(report.markdown().encode())
    chart = replay_chart(report)
    if chart:
        chart.save(Path(out) / "replay.svg")
    return report
