"""The five measures of Meidinger and Aßenmacher (2021). Unknown labels count neither way."""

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


class Outcomes(NamedTuple):
    """Each is responses x codes."""

    hits: CodeSets
    false_alarms: CodeSets
    misses: CodeSets

    @property
    def exact(self) -> NDArray[np.bool_]:
        """Per response: is the whole set right?"""
        return np.asarray((self.false_alarms | self.misses).sum(axis=1) == 0)


def compare(labels: Labels, suggested: CodeSets) -> Outcomes:
    return Outcomes(suggested & (labels == YES), suggested & (labels == NO), ~suggested & (labels == YES))


def sample_f1(labels: Labels, suggested: CodeSets) -> float:
    """Card and Smith's equation 1. Suggesting nothing where no code applies scores 1."""
    return float(_response_f1(compare(labels, suggested)).mean())


def score(labels: Labels, suggested: CodeSets, probabilities: Probabilities) -> dict[str, float]:
    """Every measure in METRICS. Macro F1 averages over all codes; one never given nor suggested scores 0."""
    everyone = np.ones((1, len(labels)))
    return {name: float(values[0]) for name, values in _weighted(labels, suggested, probabilities, everyone).items()}


def bootstrap_intervals(
    labels: Labels, suggested: CodeSets, probabilities: Probabilities, seed: int = 0, draws: int = 1000
) -> dict[str, tuple[float, float]]:
    """95% percentile intervals from resampling responses."""
    count = len(labels)
    weights = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), size=draws)
    resampled = _weighted(labels, suggested, probabilities, weights.astype(np.float64))
    return {
        name: (float(np.quantile(values, 0.025)), float(np.quantile(values, 0.975)))
        for name, values in resampled.items()
    }


def _weighted(labels: Labels, suggested: CodeSets, probabilities: Probabilities, weights: Floats) -> dict[str, Floats]:
    """Each measure once for every row of `weights` (draws x responses)."""
    outcomes = compare(labels, suggested)
    hits = weights @ outcomes.hits  # draws x codes
    errors = weights @ (outcomes.false_alarms | outcomes.misses)
    total = weights.sum(axis=1)
    return {
        "sample_f1": weights @ _response_f1(outcomes) / total,
        "micro_f1": _f1(hits.sum(axis=1), errors.sum(axis=1), empty=0),
        "macro_f1": _f1(hits, errors, empty=0).mean(axis=1),
        "lrap": weights @ _ranking_precision(labels, probabilities) / total,
        "subset_accuracy": weights @ outcomes.exact / total,
    }


def _f1(hits: Floats, errors: Floats, empty: float) -> Floats:
    total = 2 * hits + errors
    return np.where(total > 0, 2 * hits / np.maximum(total, 1), empty)


def _response_f1(outcomes: Outcomes) -> Floats:
    return _f1(outcomes.hits.sum(axis=1), (outcomes.false_alarms | outcomes.misses).sum(axis=1), empty=1)


def _ranking_precision(labels: Labels, probabilities: Probabilities) -> Floats:
    precision = np.ones(len(labels))
    for i, (row, chances) in enumerate(zip(labels, probabilities, strict=True)):
        given = chances[row == YES]
        if given.size:
            right = (given >= given[:, None]).sum(axis=1)
            ranked = (chances[row != UNKNOWN] >= given[:, None]).sum(axis=1)
            precision[i] = (right / ranked).mean()
    return precision


def reliability(chances: Floats, happened: NDArray[np.bool_], bins: int = 10) -> list[tuple[float, float, int]]:
    """For each equal band of chance that has a case: the mean chance, the share that happened, and the count."""
    band = np.minimum((chances * bins).astype(int), bins - 1)
    return [
        (float(chances[band == i].mean()), float(happened[band == i].mean()), int((band == i).sum()))
        for i in np.unique(band)
    ]


def calibration_error(bands: list[tuple[float, float, int]]) -> float:
    """The mean gap between chance and outcome over the cases (Naeini, Cooper and Hauskrecht, 2015)."""
    return sum(abs(said - found) * count for said, found, count in bands) / max(sum(band[2] for band in bands), 1)


def log_loss(labels: Labels, probabilities: Probabilities) -> float:
    """Per response, summed over its known labels."""
    right = np.where(labels == YES, probabilities, 1 - probabilities).clip(1e-9)
    return float(-(np.log(right) * (labels != UNKNOWN)).sum() / len(labels))
