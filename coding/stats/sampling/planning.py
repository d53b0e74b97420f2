"""What the decisions so far are worth, and how many more a margin needs."""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from coding.domain.labels import UNKNOWN, YES, Labels
from coding.stats.sampling.estimator import Sample
from coding.stats.sampling.intervals import Estimate, Floats, Rows, margin_by_hand

COMMON_SHARE = 0.01
"""Worth is measured on the codes with at least this share."""
MIN_ROUND = 100
"""A smaller round hardly moves an interval. It takes a coder about a quarter of an hour."""
_MAX_ROUND = 300  # so that the model learns, and the margin is looked at, every hour or so
_GROWTHS = np.geomspace(1, 200, 120)  # the factors on the sample's probabilities that a forecast tries


def worth_against_hand(shares: Floats, margins: Floats, decisions: int, weights: Floats) -> float:
    """Return the squared ratio of the mean margin from coding as many random responses by hand to our mean margin."""
    common = _common(shares)
    by_hand = margin_by_hand(shares[common], decisions, *_size_and_design_effect(weights))
    return float((by_hand.mean() / max(margins[common].mean(), 1e-12)) ** 2)


def equivalent_by_hand(estimate: Estimate, weights: Floats) -> int:
    """Return how many random responses one would have to code by hand for the same mean margin."""
    common = _common(estimate.value)
    responses, design_effect = _size_and_design_effect(weights)
    ours = estimate.margin[common].mean()

    def excess_precision(decisions: int) -> float:
        return float(ours - margin_by_hand(estimate.value[common], decisions, responses, design_effect).mean())

    return 1 + bisect_left(range(1, responses), 0.0, key=excess_precision)


class Forecast(NamedTuple):
    """The margins to expect after further decisions. The last number of decisions covers everything unread."""

    decisions: Floats
    """Ever larger numbers of further decisions."""
    margins: Floats
    """Those numbers x codes."""

    @property
    def most_decisions(self) -> int:
        """The number of distinct answers that nobody has read."""
        return round(float(self.decisions[-1]))

    def margins_after(self, decisions: int) -> Floats:
        """Return each code's margin after so many further decisions."""
        if decisions >= self.most_decisions:
            return np.asarray(self.margins[-1])
        return np.array([np.interp(decisions, self.decisions, by_code) for by_code in self.margins.T])

    def decisions_needed(self, margin: float) -> int:
        """Return about how many further decisions bring every code within `margin`, rounded up to ten."""
        enough = self.decisions[np.argmax(self.margins.max(axis=1) <= margin)]
        return min(10 * math.ceil(enough / 10), self.most_decisions)


def forecast_by_hand(labels: Labels, unread: Rows, answers: int, weights: Floats) -> Forecast:
    """Forecast as if the model were of no help, for responses that no round covers yet.

    `labels` are the decisions so far, which hint at the shares, and `answers` counts the distinct unread answers.
    """
    shares = ((labels == YES).sum(axis=0) + 1) / ((labels != UNKNOWN).sum(axis=0) + 2)
    unread_weights = weights * unread
    responses, design_effect = _size_and_design_effect(unread_weights)
    decisions = np.geomspace(1, answers, len(_GROWTHS))
    margins = np.array([margin_by_hand(shares, count, responses, design_effect) for count in decisions])
    margins[-1] = 0
    return Forecast(decisions, margins * unread_weights.sum() / weights.sum())


def forecast_with_model(sample: Sample, weights: Floats) -> Forecast:
    """Forecast from the sample so far. It takes the model as it is, and models learn, so it errs on the high side."""
    estimate = sample.share(weights)
    design = sample.design
    rows = design.estimated & (design.inclusion > 0)
    inclusion = design.inclusion[rows]
    probabilities = sample.trusted_predictions[rows].clip(1e-3, 1 - 1e-3)
    errors = (weights * design.unit_totals(weights * rows))[rows, None] * probabilities * (1 - probabilities)
    unread = (~design.read / np.maximum(design.unit_totals(~design.read), 1))[rows]  # each unit counts once

    decisions = []
    variances = []
    for growth in _GROWTHS:
        grown = np.minimum(inclusion * growth, 1)
        decisions.append(unread @ ((grown - inclusion) / (1 - inclusion)))
        variances.append((1 / grown - 1) @ errors)
    margins = estimate.margin * np.sqrt(np.array(variances) / (variances[0] + 1e-30))
    return Forecast(np.append(decisions, unread.sum()), np.vstack([margins, np.zeros_like(estimate.value)]))


def next_round_size(needed: int) -> int:
    """Return the advised size of the next round: half of what is forecast, since the model will improve."""
    return min(max(round(needed / 100) * 50, MIN_ROUND), _MAX_ROUND)


def _common(shares: Floats) -> np.ndarray:
    return np.asarray(shares >= min(COMMON_SHARE, shares.max()))


def _size_and_design_effect(weights: Floats) -> tuple[int, float]:
    size = int((weights > 0).sum())
    return size, float(size * np.square(weights).sum() / weights.sum() ** 2)
