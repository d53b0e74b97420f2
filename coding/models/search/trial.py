"""Running one trial."""

import time
from dataclasses import replace

import numpy as np

from coding.domain.progress import Progress
from coding.models.base.protocol import DivergedError, Model, OutOfTimeError
from coding.models.base.settings import LinearSettings, Settings, VectorsSettings, WordVectorSettings
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.code_sets import always_has_a_code, decode_at_half, decode_for_expected_f1
from coding.models.kinds.linear.features import Extractor
from coding.models.kinds.registry import KINDS
from coding.models.search.plan import Search, Trial
from coding.models.text.word_vectors import word_vectors
from coding.stats.metrics import sample_f1

_TRAINING_SAMPLE = 1000


def warm_up(data: TrainingSet, settings: Settings, progress: Progress) -> None:
    """Fill the cache with what these settings need, so that no trial pays for it and no worker repeats it."""
    if isinstance(settings, LinearSettings):
        Extractor.prepare(data, settings, progress)
    elif isinstance(settings, WordVectorSettings):
        word_vectors(data, settings, isinstance(settings, VectorsSettings), progress)


def run_trial(splits: list[tuple[TrainingSet, TrainingSet]], trial: Trial, search: Search) -> Trial:
    """The trial with its mean scores over the splits, or with the reason that it has none."""
    kind = KINDS[trial.kind]
    fit, settings = kind.model.fit, kind.defaults.changed(**trial.settings)
    started = time.thread_time()

    def watch(done: float, message: str) -> None:
        if search.trial_seconds and time.thread_time() - started > search.trial_seconds:
            raise OutOfTimeError

    def scored(model: Model, data: TrainingSet, at_least_one: bool) -> float:
        chances = model.probabilities(data.responses)
        return sample_f1(
            data.labels,
            decode_at_half(chances) if search.as_published else decode_for_expected_f1(chances, at_least_one),
        )

    scores = []
    try:
        for training, validation in splits:
            model, at_least_one = fit(training, settings, watch), always_has_a_code(training.labels)
            rows = training.distinct()[0]
            sample = rows.take(np.arange(0, len(rows), 1 + len(rows) // _TRAINING_SAMPLE))
            scores.append([scored(model, data, at_least_one) for data in (sample, validation)])
    except DivergedError:
        trial = replace(trial, failure="diverged")
    except OutOfTimeError:
        trial = replace(trial, failure="out of time")
    else:
        on_training, on_validation = np.mean(scores, axis=0).tolist()
        trial = replace(trial, settings=model.settings.model_dump(), training=on_training, validation=on_validation)
    return replace(trial, seconds=time.thread_time() - started)
