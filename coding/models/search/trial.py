"""Running one trial of a search."""

import time
from dataclasses import replace

import numpy as np

from coding.domain.progress import Progress
from coding.models.base.protocol import DivergedError, Model, OutOfTimeError
from coding.models.base.settings import LinearSettings, Settings, VectorsSettings, WordVectorSettings
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.code_sets import always_has_a_code, decode_at_half, decode_for_expected_f1
from coding.models.kinds.linear.features import FeatureExtractor
from coding.models.kinds.registry import KINDS
from coding.models.search.plan import Search, Trial
from coding.models.text.word_vectors import word_vectors
from coding.stats.metrics import sample_f1

_MAX_TRAINING_SAMPLE = 1000  # the training score is taken on at most this many distinct answers


def warm_up(data: TrainingSet, settings: Settings, progress: Progress) -> None:
    """Fill the cache with what these settings need, so that no trial pays for it and no worker repeats it."""
    if isinstance(settings, LinearSettings):
        FeatureExtractor.prepare(data, settings, progress)
    elif isinstance(settings, WordVectorSettings):
        word_vectors(data, settings, fasttext=isinstance(settings, VectorsSettings), progress=progress)


def run_trial(splits: list[tuple[TrainingSet, TrainingSet]], trial: Trial, search: Search) -> Trial:
    """Run the trial, and return it with its mean scores over the splits, or with the reason that it has none."""
    kind = KINDS[trial.kind]
    fit = kind.model.fit  # this imports the model's libraries, before the trial's clock starts
    settings = kind.defaults.changed(**trial.settings)
    started = time.thread_time()

    def check_time(done: float, message: str) -> None:
        if search.trial_seconds and time.thread_time() - started > search.trial_seconds:
            raise OutOfTimeError

    scores = []
    try:
        for training, validation in splits:
            model = fit(training, settings, check_time)
            at_least_one = always_has_a_code(training.labels)
            training_f1 = _score_model(model, _sample_evenly(training), search, at_least_one=at_least_one)
            validation_f1 = _score_model(model, validation, search, at_least_one=at_least_one)
            scores.append([training_f1, validation_f1])
    except DivergedError:
        trial = replace(trial, failure="diverged")
    except OutOfTimeError:
        trial = replace(trial, failure="out of time")
    else:
        training_f1, validation_f1 = np.mean(scores, axis=0).tolist()
        trial = replace(trial, settings=model.settings.model_dump(), training=training_f1, validation=validation_f1)
    return replace(trial, seconds=time.thread_time() - started)


def _sample_evenly(training: TrainingSet) -> TrainingSet:
    distinct, _ = training.distinct()
    return distinct.take(np.arange(0, len(distinct), 1 + len(distinct) // _MAX_TRAINING_SAMPLE))


def _score_model(model: Model, data: TrainingSet, search: Search, *, at_least_one: bool) -> float:
    probabilities = model.probabilities(data.responses)
    if search.as_published:
        return sample_f1(data.labels, decode_at_half(probabilities))
    return sample_f1(data.labels, decode_for_expected_f1(probabilities, at_least_one))
