"""The benchmark in one call."""

from collections.abc import Sequence
from pathlib import Path

from coding.benchmark.columns import USUAL
from coding.benchmark.effort_report import replay_chart
from coding.benchmark.report import REPORT_FILE, Report
from coding.benchmark.runner import plan_cells, run_benchmark
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.formats.writing import open_output_file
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
    """Run the cells that the folder `out` lacks, and write its `benchmark.md`.

    `data` is the folder of the ANES files; without it they are downloaded.
    """
    cells = plan_cells(groups or anes.group_names(), models or USUAL, seed, trials, trial_seconds, cross_validation)
    folder = Path(data) if data else anes.download(anes.group_names(), sub_progress(progress, 0, 0))
    report = Report(run_benchmark(folder, Path(out).resolve(), cells, progress, scheduler))
    with open_output_file(Path(out) / REPORT_FILE) as file:
        file.write(report.markdown().encode())
    if chart := replay_chart(report):
        chart.save(Path(out) / "replay.svg")
    return report
