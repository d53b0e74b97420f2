"""Run one model on one group. Test rows reach a model only as texts to predict, after all fitting is over."""

import platform
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coding.benchmark.columns import COLUMNS
from coding.benchmark.curves import CURVE_STUDIES, study_curve
from coding.benchmark.effort import STUDIES
from coding.benchmark.faithfulness import probability_drops
from coding.benchmark.results import Cell, Result
from coding.benchmark.second_opinion.study import STUDIES_WITH_MARKS, study_second_opinion
from coding.benchmark.surveys import Rows, scratch_project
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
from coding.models.search.run import fill_cache, run_search
from coding.models.search.trial import warm_up
from coding.samples import global_concerns
from coding.samples.anes import CodedSurvey
from coding.stats.metrics import METRICS, compare, reliability, sample_f1, score
from coding.workflows.suggestions.stored_models import open_model
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.trainer import train

# Cross-validation splits a group into this many folds, and does so this many times.
_FOLDS = 5
_REPEATS = 2
_RECORDED_PACKAGES = ("scikit-learn", "torch", "transformers", "gensim", "hyperopt", "numpy")


@dataclass(frozen=True)
class BenchmarkData:
    """The data that every worker needs to run cells."""

    groups: dict[str, tuple[CodedSurvey, Rows]]
    """Each group's survey and its test rows, by the group's name."""
    corpus: tuple[str, ...]
    """The training texts of all ten groups, for clusters and word vectors."""
    folder: Path | None
    """The folder for the cache and the searches' journals, or None on a cluster."""
    marks: dict[str, dict[int, list[str]]] = field(default_factory=dict)
    """A language model's stored marks, by group and row, for the groups whose cells need them."""
    definitions: dict[str, dict[str, str]] = field(default_factory=dict)
    """The codes' definitions, by group and name, for the groups whose cells need them."""


class _Prediction(NamedTuple):
    """A model's output, as responses x codes, and whatever else there is to record of its run."""

    suggested: CodeSets
    probabilities: Probabilities
    details: Result


def run_cell(benchmark: BenchmarkData, cell: Cell) -> Result:
    """Run one cell, and return its result. A model whose training diverges gets no scores."""
    survey, test_rows = benchmark.groups[cell.group]
    cache = Cache(benchmark.folder / "cache" if benchmark.folder else None)
    if cell.model in STUDIES_WITH_MARKS:
        return study_second_opinion(survey, test_rows, benchmark.marks[cell.group], cell, cache)
    if cell.model in CURVE_STUDIES:
        definitions = benchmark.definitions.get(cell.group, {})
        return study_curve(survey, test_rows, definitions, cell, cache)
    if cell.model in STUDIES:
        return STUDIES[cell.model](survey, test_rows, cell, cache)
    corpus = () if cell.group in global_concerns.NAMES else benchmark.corpus
    all_rows = TrainingSet(survey.responses, survey.labels, survey.codebook, corpus=corpus, cache=cache)
    training = all_rows.take(np.flatnonzero(~test_rows))
    _warm_up_cache(cell, training)

    started = time.process_time()
    try:
        if cell.cross_validation:
            result = _cross_validate(benchmark, cell, all_rows)
        else:
            result = _score_on_test_rows(benchmark, cell, training)
    except DivergedError:
        result = Result(cell, scores={})
    versions = _installed_versions()
    return replace(result, processor_seconds=round(time.process_time() - started, 1), versions=versions)


def _warm_up_cache(cell: Cell, training: TrainingSet) -> None:
    column = COLUMNS[cell.model]
    kind, settings = column.recipe(cell.group)
    if column.search:
        fill_cache(training, [kind], settings, no_progress)
    elif kind != AUTO:
        warm_up(training, KINDS[kind].defaults.changed(**settings), no_progress)


def _installed_versions() -> dict[str, str]:
    packages = {name: version(name) for name in _RECORDED_PACKAGES if name != "gensim" or HAS_GENSIM}
    return {"python": platform.python_version()} | packages


def _score_on_test_rows(benchmark: BenchmarkData, cell: Cell, training: TrainingSet) -> Result:
    survey, test_rows = benchmark.groups[cell.group]
    responses = [survey.responses[row] for row in np.flatnonzero(test_rows)]
    labels = survey.labels[test_rows]
    prediction = _train_and_predict(benchmark, cell, training, responses, "fixed")

    training_texts = {normalize_text(response.text) for response in training.responses}
    unseen = np.array([normalize_text(response.text) not in training_texts for response in responses])
    scores = score(labels, prediction.suggested, prediction.probabilities)
    scores["unseen_f1"] = sample_f1(labels[unseen], prediction.suggested[unseen])
    poster_scores = _score_with_constant_column(survey, test_rows, prediction) if survey.marker.size else {}
    return replace(prediction.details, scores=scores | prediction.details.scores, poster_scores=poster_scores)


def _score_with_constant_column(survey: CodedSurvey, test_rows: Rows, prediction: _Prediction) -> dict[str, float]:
    """Score as the poster does, with the constant column counted as a code.

    There is nothing to learn about that column, so its probability is its share of the training rows.
    """
    marker_probabilities = np.tile(survey.marker[~test_rows].mean(axis=0), (len(prediction.suggested), 1))
    return score(
        np.hstack([survey.labels[test_rows], survey.marker[test_rows]]),
        np.hstack([prediction.suggested, decode_at_half(marker_probabilities)]),
        np.hstack([prediction.probabilities, marker_probabilities]),
    )


def _cross_validate(benchmark: BenchmarkData, cell: Cell, all_rows: TrainingSet) -> Result:
    """Score by repeated cross-validation. Whatever a model chooses, it chooses again inside each training part."""
    fold_scores = []
    for repeat in range(_REPEATS):
        for fold, (training, held_out) in enumerate(all_rows.splits(_FOLDS, cell.seed + repeat)):
            prediction = _train_and_predict(benchmark, cell, training, held_out.responses, f"{repeat}-{fold}")
            fold_scores.append(score(held_out.labels, prediction.suggested, prediction.probabilities))
    summary = {}
    for name in METRICS:
        summary[name] = float(np.mean([scores[name] for scores in fold_scores]))
    summary["spread"] = float(np.std([scores["sample_f1"] for scores in fold_scores], ddof=1))
    return Result(cell, summary)


def _train_and_predict(
    benchmark: BenchmarkData, cell: Cell, training: TrainingSet, responses: Sequence[Response], split_name: str
) -> _Prediction:
    column = COLUMNS[cell.model]
    if column.kind == AUTO:
        survey, _ = benchmark.groups[cell.group]
        return _predict_in_project(survey, cell, training, responses)
    model, trials = _fit_model(benchmark, cell, training, split_name)
    probabilities = model.probabilities(responses)
    if column.as_published:
        suggested = decode_at_half(probabilities)
    else:
        suggested = DecodingRules(always_has_a_code(training.labels)).decode(probabilities)
    trial_scores = [trial.validation for trial in trials]
    details = Result(cell, scores={}, settings=model.settings.model_dump(), trial_scores=trial_scores)
    return _Prediction(suggested, probabilities, details)


def _predict_in_project(
    survey: CodedSurvey, cell: Cell, training: TrainingSet, responses: Sequence[Response]
) -> _Prediction:
    """Do as a user would: import a file in which only the training rows have codes, train, and export suggestions."""
    column = COLUMNS[cell.model]
    row_of = {response: row for row, response in enumerate(survey.responses)}
    training_rows = np.array([row_of[response] for response in training.responses])
    coded_rows = np.random.default_rng(cell.seed).permutation(training_rows)[: column.coded]
    predicted_rows = np.array([row_of[response] for response in responses])
    to_explain = responses if not cell.cross_validation and column.coded is None else ()
    with scratch_project(survey, np.isin(np.arange(len(row_of)), coded_rows)) as project:
        recipe = Recipe.of(settings={"seed": cell.seed}, **column.settings)
        stored = train(project.database, project.group, recipe)
        suggested, probabilities, confidence = project.export_suggestions(predicted_rows)
        faithfulness = probability_drops(open_model(project.group, stored), to_explain, cell.seed)
    details = Result(
        cell,
        scores=faithfulness,
        settings={"kind": stored.about.kind} | stored.about.settings,
        reliability=reliability(confidence, compare(survey.labels[predicted_rows], suggested).exact),
    )
    return _Prediction(suggested, probabilities, details)


def _fit_model(
    benchmark: BenchmarkData, cell: Cell, training: TrainingSet, split_name: str
) -> tuple[Model, list[Trial]]:
    """Fit the cell's model, after a search if its column has one. Return the model and the search's trials."""
    column = COLUMNS[cell.model]
    kind, settings = column.recipe(cell.group)
    settings = settings | {"seed": cell.seed}
    trials: list[Trial] = []
    if column.search:
        search = replace(column.search, trials=cell.trials or column.search.trials, trial_seconds=cell.trial_seconds)
        journal_name = f"{cell.group}-{cell.model}-{fingerprint([cell.seed, cell.trial_seconds, split_name])}.jsonl"
        journal = benchmark.folder / "searches" / journal_name if benchmark.folder else None
        winner, trials = run_search(training, [kind], settings, search, journal=journal, processes=1)
        settings = winner.settings
    return KINDS[kind].model.fit(training, KINDS[kind].defaults.changed(**settings)), trials
