"""Forecasting whether more coding would help, by training the quick model on ever more of the coded responses."""

import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from coding.domain.errors import NotReadyError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.code_sets import DecodingRules, always_has_a_code
from coding.models.kinds.registry import QUICK
from coding.stats.metrics import sample_f1
from coding.store.database import Database
from coding.workflows.suggestions.text_vectors import quick_settings
from coding.workflows.suggestions.training_data import read_training_data

EXTRA_RESPONSES = 200  # the forecast is for coding this many more
_MIN_CODED_ANSWERS = 40  # distinct ones; with fewer, there is no curve
_MAX_TRAINING_ANSWERS = 5000  # distinct answers behind the curve's last point, at most
_TRAINING_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)  # the curve's points, each double the one before
_FOLDS = 5
_ENOUGH_HELD_OUT = 300  # only as many folds are used as it takes to hold out this many distinct answers
_SMALLEST_STATED_GAIN = 0.005  # a smaller gain would round to 0.00
_WORTHWHILE_GAIN = 0.01  # in sample F1: from here, more coding is recommended


@dataclass(frozen=True)
class LearningCurve:
    """How the quick model improves as more responses are coded. `str()` gives the forecast as advice."""

    points: list[tuple[int, float]]
    """For each size: the number of distinct answers trained on, and the sample F1 on held-out answers."""
    coded: int
    """How many distinct answers are coded now."""
    gain: float
    """The rise in sample F1 expected from 200 more, if the last doublings' gain continues. Curves flatten, so it errs
    on the high side."""

    def __str__(self) -> str:
        gain = f"about {self.gain:.2f}" if self.gain >= _SMALLEST_STATED_GAIN else f"less than {_SMALLEST_STATED_GAIN}"
        if self.gain >= _WORTHWHILE_GAIN:
            advice = "That is worth doing"
        else:
            advice = "That is little: checking suggestions is time better spent"
        return f"Coding {EXTRA_RESPONSES} more responses should raise sample F1 by {gain}. {advice}."


def learning_curve(database: Database, group: Group, progress: Progress = no_progress) -> LearningCurve:
    """Train and score the quick model on growing shares of the coded responses. Nothing is stored."""
    coded = read_training_data(database, group)
    coded_count = coded.coded_answer_count
    if coded_count < _MIN_CODED_ANSWERS or not coded.enough:
        raise NotReadyError(
            f"A learning curve needs {_MIN_CODED_ANSWERS} different coded responses. Until then, more will help."
        )
    data = coded.data
    settings = quick_settings(database, group)
    rules = DecodingRules.of(data.codebook, always_has_a_code(data.labels))
    splits = data.splits(_FOLDS, 0)[: math.ceil(_FOLDS * _ENOUGH_HELD_OUT / coded_count)]
    largest_size = min(_MAX_TRAINING_ANSWERS, *(int(training.answers.max()) + 1 for training, _ in splits))
    points = []
    for step, share in enumerate(_TRAINING_SHARES):
        size = round(largest_size * share)
        scores = []
        for fold, (training, held_out) in enumerate(splits):
            done = (step + fold / len(splits)) / len(_TRAINING_SHARES)
            sample = _sample_answers(training, size, seed=fold)
            model = QUICK.model.fit(sample, settings, sub_progress(progress, done, done))
            scores.append(sample_f1(held_out.labels, rules.decode(model.probabilities(held_out.responses))))
        points.append((size, fmean(scores)))
    return LearningCurve(points=points, coded=coded_count, gain=_forecast_gain(points, coded_count))


def _sample_answers(training: TrainingSet, size: int, seed: int) -> TrainingSet:
    """Return the responses with `size` distinct answers. For one seed, a larger sample holds every smaller one."""
    rank = np.random.default_rng(seed).permutation(training.answers.max() + 1)[training.answers]
    return training.take(np.flatnonzero(rank < size))


def _forecast_gain(points: list[tuple[int, float]], coded_count: int) -> float:
    """Extend a line through all points but the first, with the sizes on a log scale. F1 cannot fall or pass 1."""
    sizes, scores = np.array(points[1:]).T
    slope = max(float(np.polyfit(np.log(sizes), scores, 1)[0]), 0)
    _, last_score = points[-1]
    return min(slope * float(np.log1p(EXTRA_RESPONSES / coded_count)), 1 - last_score)
