"""Run the cells that have no result yet, side by side."""

from collections.abc import Sequence
from pathlib import Path

from coding.benchmark.cell import BenchmarkData, run_cell
from coding.benchmark.columns import find_column
from coding.benchmark.effort import STUDIES
from coding.benchmark.published import SMALL_GROUPS
from coding.benchmark.results import RESULTS_FILE, Cell, Result, add_result, read_results
from coding.benchmark.surveys import read_survey
from coding.domain.errors import SurveyCoderError
from coding.domain.progress import Progress, no_progress
from coding.models.search.parallel import Task, cores, finished, start_workers
from coding.samples import anes, global_concerns


def plan_cells(
    groups: Sequence[str],
    models: Sequence[str],
    seed: int = 0,
    trials: int = 40,
    trial_seconds: float | None = None,
    cross_validation: bool = True,
) -> list[Cell]:
    for group in groups:
        if group not in global_concerns.NAMES:
            anes.questions(group)  # refuses a name that it does not know
    splits = [(group, False) for group in groups]
    splits += [(group, True) for group in groups if cross_validation and group in SMALL_GROUPS]
    return [
        Cell(group, model, seed, repeated, *((trials, trial_seconds) if find_column(model).search else ()))
        for group, repeated in splits
        for model in models
        if model not in STUDIES
    ] + [Cell(group, study, seed) for group in groups for study in models if study in STUDIES]


def run_benchmark(
    data: Path,
    out: Path,
    cells: Sequence[Cell],
    progress: Progress = no_progress,
    scheduler: str | None = None,
) -> list[Result]:
    """Everything in `out` once `cells` are there too. `data` holds the ANES files of all ten groups."""
    if out.is_file():
        raise SurveyCoderError(f"“{out}” is a file. Name a folder for the results.")
    path = out / RESULTS_FILE
    have = {result.cell for result in read_results(path)}
    todo = [cell for cell in dict.fromkeys(cells) if cell not in have]
    if not todo:
        return read_results(path)
    groups = {name: read_survey(data, name) for name in anes.group_names()}
    corpus = {
        r.text for group, test in groups.values() for r, held in zip(group.responses, test, strict=True) if not held
    }
    groups |= {name: read_survey(data, name) for name in {cell.group for cell in todo} - set(groups)}
    out.mkdir(parents=True, exist_ok=True)
    bench = BenchmarkData(
        {cell.group: groups[cell.group] for cell in todo}, tuple(sorted(corpus)), None if scheduler else out
    )

    total = len(todo)
    running: dict[Task, Cell] = {}
    with start_workers(bench, min(cores(), total), scheduler) as workers:
        while todo or running:
            done = total - len(todo) - len(running)
            now = ", ".join(f"{cell.model} on {cell.group}" for cell in list(running.values())[:2] or todo[:1])
            progress(done / total, f"{done} of {total} cells; running {now}")
            while todo and len(running) < workers.count:
                cell = todo.pop(0)
                running[workers.submit(run_cell, cell)] = cell
            for task in finished(running):
                del running[task]
                add_result(path, task.result())
    return read_results(path)
