"""The five measures of Meidinger and Aßenmacher (2021), and measures of calibration.

Labels, suggested sets and probabilities are all responses x codes. Unknown labels count neither way.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.domain.labels import NO, UNKNOWN, YES, CodeSets, Labels, Probabilities

Floats = NDArray[np.float64]

METRICS = {
    "sample_f1": "Sample F1",
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
    "lrap": "Label ranking average precision",
    "subset_accuracy": "Subset accuracy",
}
"""The title of each measure, by its key."""

_LOW_QUANTILE = 0.025  # the two ends of a 95% interval
_HIGH_QUANTILE = 0.975
_MIN_PROBABILITY = 1e-9  # keeps the logarithm finite


class Outcomes(NamedTuple):
    """Where the suggestions were right and wrong. Each field is responses x codes."""

    hits: CodeSets
    false_alarms: CodeSets
    misses: CodeSets

    @property
    def exact(self) -> NDArray[np.bool_]:
        """For each response, whether its whole set of codes is right."""
        return np.asarray((self.false_alarms | self.misses).sum(axis=1) == 0)


def compare(labels: Labels, suggested: CodeSets) -> Outcomes:
    """Return the hits, false alarms and misses of the suggested codes."""
    return Outcomes(
        hits=suggested & (labels == YES),
        false_alarms=suggested & (labels == NO),
        misses=~suggested & (labels == YES),
    )


def sample_f1(labels: Labels, suggested: CodeSets) -> float:
    """Return the mean F1 of the responses, which is Card and Smith's equation 1.

    Suggesting nothing where no code applies scores 1.
    """
    return float(_response_f1(compare(labels, suggested)).mean())


def score(labels: Labels, suggested: CodeSets, probabilities: Probabilities) -> dict[str, float]:
    """Return every measure in `METRICS`.

    Macro F1 averages over all codes, and a code that was never given nor suggested scores 0.
    """
    equal_weights = np.ones((1, len(labels)))
    scores = _weighted_scores(labels, suggested, probabilities, equal_weights)
    return {name: float(values[0]) for name, values in scores.items()}


def bootstrap_intervals(
    labels: Labels, suggested: CodeSets, probabilities: Probabilities, seed: int = 0, draws: int = 1000
) -> dict[str, tuple[float, float]]:
    """Return each measure's 95% percentile interval, from resampling the responses."""
    count = len(labels)
    weights = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), size=draws)
    resampled = _weighted_scores(labels, suggested, probabilities, weights.astype(np.float64))
    return {
        name: (float(np.quantile(values, _LOW_QUANTILE)), float(np.quantile(values, _HIGH_QUANTILE)))
        for name, values in resampled.items()
    }


def _weighted_scores(
    labels: Labels, suggested: CodeSets, probabilities: Probabilities, weights: Floats
) -> dict[str, Floats]:
    """Return each measure once for every row of `weights`, which is draws x responses."""
    outcomes = compare(labels, suggested)
    hits = weights @ outcomes.hits  # draws x codes
    errors = weights @ (outcomes.false_alarms | outcomes.misses)
    total = weights.sum(axis=1)
    return {
        "sample_f1": weights @ _response_f1(outcomes) / total,
        "micro_f1": _f1(hits.sum(axis=1), errors.sum(axis=1), if_empty=0),
        "macro_f1": _f1(hits, errors, if_empty=0).mean(axis=1),
        "lrap": weights @ _ranking_precision(labels, probabilities) / total,
        "subset_accuracy": weights @ outcomes.exact / total,
    }


def _f1(hits: Floats, errors: Floats, if_empty: float) -> Floats:
    total = 2 * hits + errors
    return np.where(total > 0, 2 * hits / np.maximum(total, 1), if_empty)


def _response_f1(outcomes: Outcomes) -> Floats:
    return _f1(outcomes.hits.sum(axis=1), (outcomes.false_alarms | outcomes.misses).sum(axis=1), if_empty=1)


def _ranking_precision(labels: Labels, probabilities: Probabilities) -> Floats:
    """Return each response's label ranking average precision, which is 1 for a response with no code."""
    precision = np.ones(len(labels))
    for row, (row_labels, row_probabilities) in enumerate(zip(labels, probabilities, strict=True)):
        given = row_probabilities[row_labels == YES]
        if given.size:
            rank_among_given = (given >= given[:, None]).sum(axis=1)
            rank_among_judged = (row_probabilities[row_labels != UNKNOWN] >= given[:, None]).sum(axis=1)
            precision[row] = (rank_among_given / rank_among_judged).mean()
    return precision


def reliability(probabilities: Floats, happened: NDArray[np.bool_], bins: int = 10) -> list[tuple[float, float, int]]:
    """Return the points of a reliability diagram. Both arrays have one entry for each case.

    The bands of probability are equally wide. Each band that has a case gives its mean probability, the share of its
    cases that happened, and their number.
    """
    bands = np.minimum((probabilities * bins).astype(int), bins - 1)
    points = []
    for band in np.unique(bands):
        cases = bands == band
        points.append((float(probabilities[cases].mean()), float(happened[cases].mean()), int(cases.sum())))
    return points


def calibration_error(bands: list[tuple[float, float, int]]) -> float:
    """Return the mean gap between probability and outcome (Naeini, Cooper and Hauskrecht, 2015).

    `bands` is the result of `reliability`, and the mean is over the cases.
    """
    total_gap = sum(abs(predicted - observed) * count for predicted, observed, count in bands)
    cases = sum(count for _, _, count in bands)
    return total_gap / max(cases, 1)


def log_loss(labels: Labels, probabilities: Probabilities) -> float:
    """Return the logistic loss, summed over each response's known labels and averaged over the responses."""
    label_probabilities = np.where(labels == YES, probabilities, 1 - probabilities).clip(_MIN_PROBABILITY)
    return float(-(np.log(label_probabilities) * (labels != UNKNOWN)).sum() / len(labels))
