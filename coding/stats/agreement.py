"""Krippendorff's alpha and Cohen's kappa, for each code and for all together.

Ratings are responses x coders x codes, each yes, no or unknown. Both measures are one minus observed over expected
disagreement. Overall, each is summed over the codes first; where every response has one code, that is the usual
measure for nominal data.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.domain.labels import NO, UNKNOWN, YES, Labels

Floats = NDArray[np.float64]
Disagreement = Callable[[Labels, Floats], tuple[Floats, Floats]]
"""Observed and expected, draws x codes, given how often each draw takes each response."""


class Coefficient(NamedTuple):
    """With its 95% interval. None where it is undefined: nobody gave the code, or everybody always did."""

    value: float | None
    low: float | None
    high: float | None


def alpha(ratings: Labels, weights: Floats) -> tuple[Floats, Floats]:
    """Krippendorff (2011): any number of coders, with missing values."""
    judged = (ratings != UNKNOWN).sum(axis=1)
    judged, given = judged * (judged > 1), (ratings == YES).sum(axis=1) * (judged > 1)
    values, yeses = weights @ judged, weights @ given
    observed = weights @ (given * (judged - given) / np.maximum(judged - 1, 1))
    return observed, yeses * (values - yeses) / np.maximum(values - 1, 1)


def kappa(ratings: Labels, weights: Floats) -> tuple[Floats, Floats]:
    """Cohen (1960), summed over every pair of coders on the responses that both judged."""
    observed, expected = np.zeros((2, len(weights), ratings.shape[2]))
    for one, other in combinations(ratings.transpose(1, 0, 2), 2):
        both = (one != UNKNOWN) & (other != UNKNOWN)
        count, first, second = (weights @ (both & so) for so in (both, one == YES, other == YES))
        observed += weights @ (both & (one != other))
        expected += (first * (count - second) + second * (count - first)) / np.maximum(count, 1)
    return observed, expected


def coefficients(measure: Disagreement, ratings: Labels, draws: int = 1000) -> list[Coefficient]:
    """For each code, then overall. Intervals are percentiles of a bootstrap over the responses.

    With no disagreement at all a bootstrap sees none either, so there the lower end allows for three that a sample
    of this size can miss (the rule of three). Likewise the upper end, where no two coders ever agreed on the code.
    """
    count = len(ratings)
    resampled = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), size=draws)
    weights = np.vstack([np.ones(count), resampled])
    observed, expected = (np.column_stack([each, each.sum(axis=1)]).T for each in measure(ratings, weights))
    agreed = np.all([((ratings == answer).sum(axis=1) > 1).any(axis=0) for answer in (YES, NO)], axis=0)
    found = []
    for seen, by_chance, ever in zip(observed, expected, [*agreed, agreed.any()], strict=True):
        if by_chance[0] == 0:
            found.append(Coefficient(None, None, None))
            continue
        values = 1 - seen[by_chance > 0] / by_chance[by_chance > 0]
        low, high = np.quantile(values, [0.025, 0.975]).tolist()
        if not seen[0]:
            low = float(1 - 3 / (by_chance[0] + 3))
        if not ever:  # an agreement is two ratings
            high = max(high, float(1 - seen[0] / (by_chance[0] + 2 * 3)))
        found.append(Coefficient(float(values[0]), low, high))
    return found
