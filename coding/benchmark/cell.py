"""One model on one group. Test rows reach a model only as texts to predict, after all fitting is over."""

import platform
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coding.benchmark.columns import COLUMNS
from coding.benchmark.effort import STUDIES
from coding.benchmark.faithfulness import probability_drops
from coding.benchmark.results import Cell, Result
from coding.benchmark.surveys import scratch_project
from coding.domain.labels import CodeSets, Probabilities
from coding.domain.progress import no_progress
from coding.domain.responses import Response
from coding.domain.tokens import normalize_text
from coding.models.base.cache import Cache, fingerprint
from coding.models.base.protocol import DivergedError, Model
from coding.models.base.settings import HAS_GENSIM
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.code_sets import DecodingRules, always_has_a_code, decode_at_half
from coding.models.kinds.registry import AUTO, KINDS
from coding.models.search.plan import Trial
from coding.models.search.run import prepare, run_search
from coding.models.search.trial import warm_up
from coding.samples import global_concerns
from coding.samples.anes import CodedSurvey
from coding.stats.metrics import METRICS, compare, reliability, sample_f1, score
from coding.workflows.suggestions.stored_models import open_model
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.trainer import train

FOLDS, REPEATS = 5, 2
_PACKAGES = ("scikit-learn", "torch", "transformers", *["gensim"] * HAS_GENSIM, "hyperopt", "numpy")


@dataclass(frozen=True)
class BenchmarkData:
    groups: dict[str, tuple[CodedSurvey, NDArray[np.bool_]]]
    """Each with its test rows."""
    corpus: tuple[str, ...]
    """The training texts of all ten groups, for clusters and word vectors."""
    folder: Path | None
    """For the cache and the searches' journals; None on a cluster."""


def run_cell(bench: BenchmarkData, cell: Cell) -> Result:
    group, test = bench.groups[cell.group]
    cache = Cache(bench.folder / "cache" if bench.folder else None)
    if cell.model in STUDIES:
        return STUDIES[cell.model](group, test, cell, cache)
    everything = TrainingSet(
        group.responses,
        group.labels,
        group.codebook,
        bench.corpus if cell.group not in global_concerns.NAMES else (),
        cache,
    )
    training = everything.take(np.flatnonzero(~test))
    kind, settings = COLUMNS[cell.model].recipe(cell.group)
    if COLUMNS[cell.model].search:
        prepare(training, [kind], settings, no_progress)
    elif kind != AUTO:
        warm_up(training, KINDS[kind].defaults.changed(**settings), no_progress)

    started = time.process_time()
    try:
        result = _cross_validate(bench, cell, everything) if cell.cross_validation else _on_test(bench, cell, training)
    except DivergedError:
        result = Result(cell, {})
    versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    return replace(result, processor_seconds=round(time.process_time() - started, 1), versions=versions)


def _on_test(bench: BenchmarkData, cell: Cell, training: TrainingSet) -> Result:
    group, test = bench.groups[cell.group]
    responses, labels = [group.responses[row] for row in np.flatnonzero(test)], group.labels[test]
    suggested, chances, result = _run(bench, cell, training, responses, "fixed")
    seen = {normalize_text(response.text) for response in training.responses}
    unseen = np.array([normalize_text(response.text) not in seen for response in responses])
    scores = score(labels, suggested, chances) | {"unseen_f1": sample_f1(labels[unseen], suggested[unseen])}
    poster_scores = {}
    if group.marker.size:  # nothing to learn: its share of the training rows is its probability
        marker = np.tile(group.marker[~test].mean(axis=0), (len(labels), 1))
        poster_scores = score(
            np.hstack([labels, group.marker[test]]),
            np.hstack([suggested, decode_at_half(marker)]),
            np.hstack([chances, marker]),
        )
    return replace(result, scores=scores | result.scores, poster_scores=poster_scores)


def _cross_validate(bench: BenchmarkData, cell: Cell, everything: TrainingSet) -> Result:
    """Whatever a model chooses, it chooses again inside each training part."""
    scores = []
    for repeat in range(REPEATS):
        for number, (training, held_out) in enumerate(everything.splits(FOLDS, cell.seed + repeat)):
            suggested, chances, _ = _run(bench, cell, training, held_out.responses, f"{repeat}-{number}")
            scores.append(score(held_out.labels, suggested, chances))
    means = {name: float(np.mean([one[name] for one in scores])) for name in METRICS}
    return Result(cell, means | {"spread": float(np.std([one["sample_f1"] for one in scores], ddof=1))})


def _run(
    bench: BenchmarkData, cell: Cell, training: TrainingSet, responses: Sequence[Response], split: str
) -> tuple[CodeSets, Probabilities, Result]:
    """With what else there is to record of the run."""
    if COLUMNS[cell.model].kind == AUTO:
        return _as_a_user(bench.groups[cell.group][0], cell, training, responses)
    model, trials = _fit(bench, cell, training, split)
    chances, rules = model.probabilities(responses), DecodingRules(always_has_a_code(training.labels))
    suggested = decode_at_half(chances) if COLUMNS[cell.model].as_published else rules.decode(chances)
    return suggested, chances, Result(cell, {}, {}, model.settings.model_dump(), [t.validation for t in trials])


def _as_a_user(
    survey: CodedSurvey, cell: Cell, training: TrainingSet, responses: Sequence[Response]
) -> tuple[CodeSets, Probabilities, Result]:
    """Import a file in which only the training rows have codes, train, and export the suggestions."""
    row_of = {response: row for row, response in enumerate(survey.responses)}
    coded = np.array([row_of[response] for response in training.responses])
    coded = np.random.default_rng(cell.seed).permutation(coded)[: COLUMNS[cell.model].coded]
    rows = np.array([row_of[response] for response in responses])
    with scratch_project(survey, np.isin(np.arange(len(row_of)), coded)) as project:
        recipe = Recipe.of(settings={"seed": cell.seed}, **COLUMNS[cell.model].settings)
        stored = train(project.database, project.group, recipe)
        suggested, chances, confidence = project.exported(rows)
        whole = not cell.cross_validation and COLUMNS[cell.model].coded is None
        explained = probability_drops(open_model(project.group, stored), responses if whole else (), cell.seed)
    bands = reliability(confidence, compare(survey.labels[rows], suggested).exact)
    settings = {"kind": stored.about.kind} | stored.about.settings
    return suggested, chances, Result(cell, explained, settings=settings, reliability=bands)


def _fit(bench: BenchmarkData, cell: Cell, training: TrainingSet, split: str) -> tuple[Model, list[Trial]]:
    column = COLUMNS[cell.model]
    kind, settings = column.recipe(cell.group)
    settings = settings | {"seed": cell.seed}
    trials: list[Trial] = []
    if column.search:
        search = replace(column.search, trials=cell.trials or column.search.trials, trial_seconds=cell.trial_seconds)
        name = f"{cell.group}-{cell.model}-{fingerprint([cell.seed, cell.trial_seconds, split])}.jsonl"
        journal = bench.folder / "searches" / name if bench.folder else None
        winner, trials = run_search(training, [kind], settings, search, journal=journal, processes=1)
        settings = winner.settings
    return KINDS[kind].model.fit(training, KINDS[kind].defaults.changed(**settings)), trials
