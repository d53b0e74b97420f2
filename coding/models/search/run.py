"""A whole search: propose trials, run them side by side, and keep each result as it comes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from coding.domain.errors import SurveyCoderError
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.models.base.settings import LinearSettings, RecurrentSettings, VectorsSettings
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.presets import PAPER_RECURRENT
from coding.models.kinds.registry import KINDS
from coding.models.search.optimiser import RANDOM_TRIALS, propose
from coding.models.search.parallel import Task, cores, finished, start_workers
from coding.models.search.plan import Search, Trial, best_trial, read_journal, write_journal
from coding.models.search.spaces import search_space, vector_sources
from coding.models.search.trial import run_trial, warm_up
from coding.stats.holdout import reusable_holdout

FOLDS = 5
LAG = 4
"""A trial is proposed from those at least this many before it (or as many as there are workers, if more). So the
ones between can run side by side, and the outcome does not depend on which of them finishes first."""


def run_search(
    data: TrainingSet,
    kinds: Sequence[str],
    fixed: Mapping[str, Any],
    search: Search,
    progress: Progress = no_progress,
    journal: Path | None = None,
    processes: int | None = None,
) -> tuple[Trial, list[Trial]]:
    """The winner and every finished trial. `fixed` settings are not varied; trials in `journal` are not run again."""
    started, seed = monotonic(), int(fixed.get("seed", 0))
    done = {number: trial for number, trial in read_journal(journal).items() if number <= search.trials}
    todo = [number for number in range(1, search.trials + 1) if number not in done]
    if todo:
        prepare(data, kinds, fixed, sub_progress(progress, 0, 0.05))
    # Kinds are compared on the same rows, so one that can afford a single fold holds the others to it.
    splits = data.splits(FOLDS, seed)[: min(KINDS[kind].search_folds for kind in kinds)]
    space = search_space(kinds, fixed)
    # The default networks lie outside Table 3, and are often better than anything in it: they go first.
    first = [kind for kind in kinds if isinstance(KINDS[kind].defaults, RecurrentSettings) and not search.as_published]

    def next_trial(number: int, history: list[Trial]) -> Trial:
        trial = Trial(number, first[number - 1], {}) if number <= len(first) else propose(space, history, number, seed)
        return replace(trial, settings=trial.settings | _own(trial.kind, fixed))

    running: list[Task] = []
    with start_workers(splits, max(min(processes or cores(), len(todo)), 1), search.scheduler) as workers:
        lag = max(LAG, workers.count)
        while todo or running:
            told = _tell(done, search, seed, journal)
            best = best_trial(done.values())
            so_far = f", best F1 so far {best.validation:.3f}" if best else ""
            progress(
                0.05 + 0.95 * len(done) / search.trials, f"Searching: {len(done)} of {search.trials} trials{so_far}"
            )
            if search.minutes and monotonic() - started > search.minutes * 60:
                break
            while todo and len(running) < workers.count and (todo[0] <= RANDOM_TRIALS or todo[0] - lag <= len(told)):
                number = todo.pop(0)
                running.append(workers.submit(run_trial, next_trial(number, told[: max(number - lag, 0)]), search))
            for task in finished(running):
                running.remove(task)
                trial = task.result()
                done[trial.number] = trial
                write_journal(journal, trial)
    _tell(done, search, seed, journal)
    if (winner := best_trial(done.values())) is None:
        raise SurveyCoderError("No trial finished with a score. Allow more trials, or more time for each and overall.")
    return winner, [done[number] for number in sorted(done)]


def prepare(data: TrainingSet, kinds: Sequence[str], fixed: Mapping[str, Any], progress: Progress) -> None:
    """Tag, cluster and embed whatever some trial may ask for."""
    for kind in kinds:
        defaults, own = KINDS[kind].defaults, _own(kind, fixed)
        needs: list[dict[str, Any]] = [{"vectors": source} for source in vector_sources(own)]
        if isinstance(defaults, LinearSettings):
            needs = [dict.fromkeys(["clusters", "tags", "entities"], "count")]
        elif isinstance(defaults, RecurrentSettings):
            needs = [need | PAPER_RECURRENT for need in needs]
        elif not isinstance(defaults, VectorsSettings):
            needs = []
        for need in needs:
            warm_up(data, defaults.changed(**(need | own)), progress)


def _own(kind: str, fixed: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fixed.items() if name in type(KINDS[kind].defaults).model_fields}


def _tell(done: dict[int, Trial], search: Search, seed: int, journal: Path | None) -> list[Trial]:
    """The unbroken run of finished trials from the first on, each with the score that the optimiser may see."""
    count = next(number for number in range(1, len(done) + 2) if number not in done) - 1
    scores = {
        number: (trial.training, trial.validation)
        for number in range(1, count + 1)
        if (trial := done[number]).training is not None and trial.validation is not None
    }
    seen = [validation for _, validation in scores.values()]
    if search.reusable_holdout:
        seen = reusable_holdout(scores.values(), partial(np.random.default_rng(seed).laplace, 0))
    for number, value in zip(scores, seen, strict=True):
        if done[number].seen != value:
            done[number] = replace(done[number], seen=value)
            write_journal(journal, done[number])
    return [done[number] for number in range(1, count + 1)]
