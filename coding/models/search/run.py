"""A whole search: propose trials, run them side by side, and keep each result as it comes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from coding.domain.errors import InvalidInputError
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
"""The number of folds that the data are split into. A slow kind is scored on only some of them."""
_MIN_LAG = 4
"""A trial is proposed from the trials at least this many before it, or as many as there are workers, if that is more.

So the trials between can run side by side, and the outcome does not depend on which of them finishes first.
"""
_PREPARATION_SHARE = 0.05  # of the progress bar


def run_search(
    data: TrainingSet,
    kinds: Sequence[str],
    fixed: Mapping[str, Any],
    search: Search,
    progress: Progress = no_progress,
    journal: Path | None = None,
    processes: int | None = None,
) -> tuple[Trial, list[Trial]]:
    """Search for the best settings, and return the winner and every finished trial.

    The `fixed` settings are not varied. Trials that are already in the `journal` are not run again.
    """
    started = monotonic()
    seed = int(fixed.get("seed", 0))
    done = {number: trial for number, trial in read_journal(journal).items() if number <= search.trials}
    pending = [number for number in range(1, search.trials + 1) if number not in done]
    if pending:
        fill_cache(data, kinds, fixed, sub_progress(progress, 0, _PREPARATION_SHARE))
    # Kinds are compared on the same rows, so one that can afford a single fold holds the others to it.
    splits = data.splits(FOLDS, seed)[: min(KINDS[kind].search_folds for kind in kinds)]
    space = search_space(kinds, fixed)
    opening_kinds = _kinds_to_try_with_defaults(kinds, search)

    def plan_trial(number: int, history: list[Trial]) -> Trial:
        if number <= len(opening_kinds):
            trial = Trial(number=number, kind=opening_kinds[number - 1], settings={})
        else:
            trial = propose(space, history, number, seed)
        return replace(trial, settings=trial.settings | _settings_for_kind(trial.kind, fixed))

    running: list[Task] = []
    worker_count = max(min(processes or cores(), len(pending)), 1)
    with start_workers(splits, worker_count, search.scheduler) as workers:
        lag = max(_MIN_LAG, workers.count)
        while pending or running:
            history = _update_seen_scores(done, search, seed, journal)
            _report_progress(progress, done, search)
            if search.minutes and monotonic() - started > search.minutes * 60:
                break
            last_ready = max(RANDOM_TRIALS, len(history) + lag)
            while pending and len(running) < workers.count and pending[0] <= last_ready:
                number = pending.pop(0)
                running.append(workers.submit(run_trial, plan_trial(number, history[: max(number - lag, 0)]), search))
            for task in finished(running):
                running.remove(task)
                trial = task.result()
                done[trial.number] = trial
                write_journal(journal, trial)
    _update_seen_scores(done, search, seed, journal)
    winner = best_trial(done.values())
    if winner is None:
        raise InvalidInputError("No trial finished with a score. Allow more trials, or more time for each and overall.")
    return winner, [done[number] for number in sorted(done)]


def fill_cache(data: TrainingSet, kinds: Sequence[str], fixed: Mapping[str, Any], progress: Progress) -> None:
    """Tag, cluster and embed whatever some trial may ask for."""
    for kind in kinds:
        fixed_for_kind = _settings_for_kind(kind, fixed)
        for changes in _settings_to_warm_up(kind, fixed_for_kind):
            warm_up(data, KINDS[kind].defaults.changed(**(changes | fixed_for_kind)), progress)


def _settings_to_warm_up(kind: str, fixed: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return changes to the kind's defaults that, between them, use everything that a trial may need."""
    defaults = KINDS[kind].defaults
    if isinstance(defaults, LinearSettings):
        return [dict.fromkeys(["clusters", "tags", "entities"], "count")]
    if isinstance(defaults, RecurrentSettings):
        return [{"vectors": source, **PAPER_RECURRENT} for source in vector_sources(fixed)]
    if isinstance(defaults, VectorsSettings):
        return [{"vectors": source} for source in vector_sources(fixed)]
    return []


def _kinds_to_try_with_defaults(kinds: Sequence[str], search: Search) -> list[str]:
    """Return the kinds whose default settings make up the first trials.

    The default networks lie outside the paper's Table 3, and are often better than anything in it.
    """
    if search.as_published:
        return []
    return [kind for kind in kinds if isinstance(KINDS[kind].defaults, RecurrentSettings)]


def _settings_for_kind(kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    known_names = type(KINDS[kind].defaults).model_fields
    return {name: value for name, value in settings.items() if name in known_names}


def _report_progress(progress: Progress, done: dict[int, Trial], search: Search) -> None:
    message = f"Searching: {len(done)} of {search.trials} trials"
    best = best_trial(done.values())
    if best:
        message += f", best F1 so far {best.validation:.3f}"
    progress(_PREPARATION_SHARE + (1 - _PREPARATION_SHARE) * len(done) / search.trials, message)


def _update_seen_scores(done: dict[int, Trial], search: Search, seed: int, journal: Path | None) -> list[Trial]:
    """Record the score that the optimiser may see, for the unbroken run of finished trials from the first on.

    Both `done` and the journal are updated. Return the trials of that run.
    """
    first_unfinished = 1
    while first_unfinished in done:
        first_unfinished += 1
    numbers = range(1, first_unfinished)

    scores = {}
    for number in numbers:
        trial = done[number]
        if trial.training is not None and trial.validation is not None:
            scores[number] = (trial.training, trial.validation)
    if search.reusable_holdout:
        seen_scores = reusable_holdout(scores.values(), partial(np.random.default_rng(seed).laplace, 0))
    else:
        seen_scores = [validation for _, validation in scores.values()]

    for number, seen in zip(scores, seen_scores, strict=True):
        if done[number].seen != seen:
            done[number] = replace(done[number], seen=seen)
            write_journal(journal, done[number])
    return [done[number] for number in numbers]
