"""Plan the benchmark's cells, and run those that have no result yet, side by side."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coding.benchmark.cell import BenchmarkData, run_cell
from coding.benchmark.columns import find_column
from coding.benchmark.curves import CURVE_STUDIES, read_definitions
from coding.benchmark.effort import STUDIES
from coding.benchmark.published import SMALL_GROUPS
from coding.benchmark.results import RESULTS_FILE, Cell, Result, add_result, read_results
from coding.benchmark.second_opinion.study import STUDIES_WITH_MARKS, read_marks
from coding.benchmark.surveys import read_survey
from coding.domain.errors import InvalidInputError
from coding.domain.progress import Progress, no_progress
from coding.models.search.parallel import Task, cores, finished, start_workers
from coding.samples import anes, global_concerns

_ALL_STUDIES = (*STUDIES, *STUDIES_WITH_MARKS, *CURVE_STUDIES)
_MAX_CELLS_NAMED = 2  # in a progress message


def plan_cells(
    groups: Sequence[str],
    models: Sequence[str],
    *,
    seed: int = 0,
    trials: int = 40,
    trial_seconds: float | None = None,
    cross_validation: bool = True,
) -> list[Cell]:
    """Return the cells of these groups and models: the fixed splits, then cross-validation, then the studies.

    An unknown group or model is refused.
    """
    for group in groups:
        if group not in global_concerns.NAMES:
            anes.questions(group)  # refuses a name that it does not know
    splits = [(group, False) for group in groups]
    if cross_validation:
        splits += [(group, True) for group in groups if group in SMALL_GROUPS]

    cells = []
    for group, is_cross_validated in splits:
        for model in models:
            if model in _ALL_STUDIES:
                continue
            cell = Cell(group, model, seed=seed, cross_validation=is_cross_validated)
            if find_column(model).search:
                cell = replace(cell, trials=trials, trial_seconds=trial_seconds)
            cells.append(cell)
    for group in groups:
        cells += [Cell(group, study, seed=seed) for study in models if study in _ALL_STUDIES]
    return cells


def run_benchmark(
    data: Path,
    out: Path,
    cells: Sequence[Cell],
    progress: Progress = no_progress,
    scheduler: str | None = None,
) -> list[Result]:
    """Run the cells that the folder `out` lacks, and return every result in it.

    The folder `data` holds the ANES files of all ten groups.
    """
    if out.is_file():
        raise InvalidInputError(f"“{out}” is a file. Name a folder for the results.")
    results_path = out / RESULTS_FILE
    finished_cells = {result.cell for result in read_results(results_path)}
    pending = [cell for cell in dict.fromkeys(cells) if cell not in finished_cells]
    if pending:
        benchmark = _read_benchmark_data(data, pending, cache_folder=None if scheduler else out)
        out.mkdir(parents=True, exist_ok=True)
        _run_cells(benchmark, pending, results_path, progress, scheduler)
    return read_results(results_path)


def _read_benchmark_data(data: Path, cells: Sequence[Cell], cache_folder: Path | None) -> BenchmarkData:
    groups = {name: read_survey(data, name) for name in anes.group_names()}
    corpus: set[str] = set()
    for survey, test_rows in groups.values():
        rows = zip(survey.responses, test_rows, strict=True)
        corpus.update(response.text for response, is_test_row in rows if not is_test_row)
    for cell in cells:
        if cell.group not in groups:
            groups[cell.group] = read_survey(data, cell.group)
    needed_groups = {cell.group: groups[cell.group] for cell in cells}
    marks = {cell.group: read_marks(data, groups[cell.group][0]) for cell in cells if cell.model in STUDIES_WITH_MARKS}
    defined = {
        cell.group for cell in cells if cell.model in CURVE_STUDIES and CURVE_STUDIES[cell.model].with_definitions
    }
    definitions = {group: read_definitions(data, group) for group in defined}
    return BenchmarkData(needed_groups, tuple(sorted(corpus)), cache_folder, marks=marks, definitions=definitions)


def _run_cells(
    benchmark: BenchmarkData, cells: Sequence[Cell], results_path: Path, progress: Progress, scheduler: str | None
) -> None:
    pending = list(cells)
    running: dict[Task, Cell] = {}
    with start_workers(benchmark, min(cores(), len(cells)), scheduler) as workers:
        while pending or running:
            done = len(cells) - len(pending) - len(running)
            named_cells = list(running.values())[:_MAX_CELLS_NAMED] or pending[:1]
            names = ", ".join(f"{cell.model} on {cell.group}" for cell in named_cells)
            progress(done / len(cells), f"{done} of {len(cells)} cells; running {names}")
            while pending and len(running) < workers.count:
                cell = pending.pop(0)
                running[workers.submit(run_cell, cell)] = cell
            for task in finished(running):
                del running[task]
                add_result(results_path, task.result())
