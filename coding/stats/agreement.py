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
"""A function from ratings and weights to the observed and the expected disagreement, each draws x codes.

The weights are draws x responses, and say how often each draw takes each response.
"""

_INTERVAL_QUANTILES = (0.025, 0.975)
_MISSED_EVENTS = 3  # the rule of three: at 95% confidence, a sample that saw no event may have missed three
_RATINGS_IN_AN_AGREEMENT = 2


class Coefficient(NamedTuple):
    """A measure of agreement with its 95% interval.

    All three fields are None where the measure is undefined: nobody gave the code, or everybody always did.
    """

    value: float | None
    low: float | None
    high: float | None


def alpha(ratings: Labels, weights: Floats) -> tuple[Floats, Floats]:
    """Return the observed and expected disagreement of Krippendorff (2011), each draws x codes.

    It allows any number of coders, and missing values.
    """
    judged = (ratings != UNKNOWN).sum(axis=1)
    comparable = judged > 1
    judged = judged * comparable
    given = (ratings == YES).sum(axis=1) * comparable
    total_judged = weights @ judged
    total_given = weights @ given
    observed = weights @ (given * (judged - given) / np.maximum(judged - 1, 1))
    expected = total_given * (total_judged - total_given) / np.maximum(total_judged - 1, 1)
    return observed, expected


def kappa(ratings: Labels, weights: Floats) -> tuple[Floats, Floats]:
    """Return the observed and expected disagreement of Cohen (1960), each draws x codes.

    Both are summed over every pair of coders, on the responses that the two judged.
    """
    observed, expected = np.zeros((2, len(weights), ratings.shape[2]))
    for first, second in combinations(ratings.transpose(1, 0, 2), 2):
        both_judged = (first != UNKNOWN) & (second != UNKNOWN)
        count = weights @ both_judged
        first_gave = weights @ (both_judged & (first == YES))
        second_gave = weights @ (both_judged & (second == YES))
        observed += weights @ (both_judged & (first != second))
        expected += (first_gave * (count - second_gave) + second_gave * (count - first_gave)) / np.maximum(count, 1)
    return observed, expected


def coefficients(measure: Disagreement, ratings: Labels, draws: int = 1000) -> list[Coefficient]:
    """Return the coefficient of each code, followed by the overall one.

    Intervals are percentiles of a bootstrap over the responses. If the coders never disagreed, a bootstrap sees no
    disagreement either, so the lower limit assumes that three were missed (the rule of three). The upper limit does
    the same for a code on which no two coders ever agreed.
    """
    count = len(ratings)
    resampled = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), size=draws)
    weights = np.vstack([np.ones(count), resampled])
    observed, expected = measure(ratings, weights)
    agreed_on_yes = ((ratings == YES).sum(axis=1) > 1).any(axis=0)
    agreed_on_no = ((ratings == NO).sum(axis=1) > 1).any(axis=0)
    agreed = agreed_on_yes & agreed_on_no
    rows = zip(_by_code_and_overall(observed), _by_code_and_overall(expected), [*agreed, agreed.any()], strict=True)
    return [_estimate_coefficient(*row) for row in rows]


def _by_code_and_overall(disagreement: Floats) -> Floats:
    """Turn draws x codes into (codes + 1) x draws, where the last row is the sum over the codes."""
    return np.column_stack([disagreement, disagreement.sum(axis=1)]).T


def _estimate_coefficient(observed: Floats, expected: Floats, has_agreement: bool) -> Coefficient:
    """Return one coefficient from the disagreement in each draw. Draw 0 is the sample itself."""
    if expected[0] == 0:
        return Coefficient(None, None, None)
    defined = expected > 0
    values = 1 - observed[defined] / expected[defined]
    low, high = np.quantile(values, _INTERVAL_QUANTILES).tolist()
    if not observed[0]:
        low = float(1 - _MISSED_EVENTS / (expected[0] + _MISSED_EVENTS))
    if not has_agreement:
        high = max(high, float(1 - observed[0] / (expected[0] + _RATINGS_IN_AN_AGREEMENT * _MISSED_EVENTS)))
    return Coefficient(float(values[0]), low, high)
