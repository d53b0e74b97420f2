"""Choosing the strength of a penalty by five-fold cross-validation."""

from collections.abc import Callable, Sequence

import numpy as np

from coding.domain.labels import Probabilities
from coding.domain.progress import Progress, sub_progress
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.code_sets import always_has_a_code, decode_for_expected_f1
from coding.stats.metrics import sample_f1

FOLDS = 5
ENOUGH_HELD_OUT = 10_000
"""No more folds are run once this many responses have been scored."""


def choose_penalty(
    data: TrainingSet,
    penalties: Sequence[float],
    predict: Callable[[TrainingSet, TrainingSet, Progress], Sequence[Probabilities]],
    seed: int,
    progress: Progress,
) -> float:
    """Return the penalty with the best held-out sample F1. In a tie, the earlier one wins.

    `predict(training, held_out, progress)` gives the held-out probabilities at each penalty. With too few
    answers to split, the middle penalty is returned.
    """
    splits = data.splits(FOLDS, seed)
    if len(splits) < 2:
        return penalties[len(penalties) // 2]
    at_least_one = always_has_a_code(data.labels)
    totals = np.zeros(len(penalties))
    scored = 0
    for fold, (training, held_out) in enumerate(splits):
        step = sub_progress(
            progress, fold / len(splits), (fold + 1) / len(splits), f"Cross-validation, fold {fold + 1}: "
        )
        for index, probabilities in enumerate(predict(training, held_out, step)):
            predicted = decode_for_expected_f1(probabilities, at_least_one)
            totals[index] += len(held_out) * sample_f1(held_out.labels, predicted)
        scored += len(held_out)
        if scored >= ENOUGH_HELD_OUT:
            break
    return penalties[int(totals.argmax())]
