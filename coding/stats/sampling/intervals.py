"""Estimates with 95% intervals and covariances, and the score intervals behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.floating[Any]]
Rows = NDArray[np.bool_]
Numbers = NDArray[np.intp]

Z = 1.959964
"""The normal quantile of a two-sided 95% interval."""


class Influence(NamedTuple):
    """What each of some independent units adds to the error of an estimate."""

    units: Numbers
    """The units' numbers, each once."""
    values: Floats
    """Units x codes."""
    sign: int = 1
    """-1 for a term that is subtracted from the variance."""

    @classmethod
    def summed(cls, units: Numbers, values: Floats, sign: int = 1) -> Self:
        """Add up `values` (rows x codes) over the rows of each unit."""
        distinct, position = np.unique(units, return_inverse=True)
        if np.array_equal(distinct, units):
            return cls(distinct, values, sign)
        membership = csr_array((np.ones(len(units)), (position, np.arange(len(units)))), (len(distinct), len(units)))
        return cls(distinct, membership @ values, sign)

    def _shared_with(self, other: "Influence") -> tuple[Floats, Floats]:
        """Return the values here, and those there, of the units that both have."""
        if other is self:
            return self.values, self.values
        _, here, there = np.intersect1d(self.units, other.units, assume_unique=True, return_indices=True)
        return self.values[here], other.values[there]

    def cross_covariance(self, other: "Influence") -> Floats:
        """Return the covariance of every code here with every code there, as codes x codes."""
        here, there = self._shared_with(other)
        return np.asarray(self.sign * (here.T @ there))

    def covariance(self, other: "Influence") -> Floats:
        """Return, for each code, the covariance that the units shared with `other` cause."""
        return np.asarray(self.sign * np.einsum("uc,uc->c", *self._shared_with(other)))


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value for each code, and how far below and above it the 95% interval reaches."""

    value: Floats
    below: Floats
    above: Floats
    influences: Mapping[str, Influence] = field(default_factory=dict)
    """By source of error. Two estimates from one sample vary together where they share units."""

    @classmethod
    def exact(cls, value: Floats) -> Self:
        """Return an estimate whose interval has no width."""
        return cls(value, np.zeros_like(value), np.zeros_like(value))

    @property
    def margin(self) -> Floats:
        """Half the width of each interval."""
        return np.asarray((self.below + self.above) / 2)

    def covariance(self, other: "Estimate") -> Floats:
        """Return each code's covariance with another estimate from the same sample."""
        shared = self.influences.keys() & other.influences.keys()
        terms = (self.influences[source].covariance(other.influences[source]) for source in sorted(shared))
        return sum(terms, np.zeros_like(self.value))

    def cross_covariance(self, other: "Estimate") -> Floats:
        """Return the covariance of every code here with every code of another estimate, as codes x codes."""
        shared = self.influences.keys() & other.influences.keys()
        terms = (self.influences[source].cross_covariance(other.influences[source]) for source in sorted(shared))
        return sum(terms, np.zeros((len(self.value), len(other.value))))

    def minus(self, other: "Estimate") -> "Estimate":
        """Return the difference, with an interval recovered from the two (Zou and Donner, 2008)."""
        shared = Z**2 * self.covariance(other)

        def reach(one: Floats, two: Floats) -> Floats:
            return np.asarray(np.sqrt(one**2 + two**2 - 2 * shared.clip(-one * two, one * two) + 1e-30))

        return Estimate(self.value - other.value, reach(self.below, other.above), reach(self.above, other.below))

    def limited_to(self, least: Floats | float, most: Floats | float) -> Self:
        """Move the value and the interval's ends into a range that they cannot lie outside."""
        value, low, high = np.clip([self.value, self.value - self.below, self.value + self.above], least, most)
        return replace(self, value=value, below=value - low, above=high - value)

    def bounds(self) -> tuple[Floats, Floats]:
        """Return the lower and the upper end of each interval."""
        return self.value - self.below, self.value + self.above


def score_reach(variance: Floats, slope: Floats, curvature: Floats | float = 0, z: float = Z) -> Floats:
    """Return how far a score interval reaches to one side of an estimate.

    If the truth lay `d` to that side, the estimate would have the variance `variance + slope * d - curvature * d**2`.
    The interval ends where `d` is `z` standard errors of that variance. For a plain proportion this is Wilson's.
    """
    scale = 1 + z**2 * curvature
    return np.asarray((z**2 * slope / 2 + np.sqrt(scale * z**2 * variance + z**4 * slope**2 / 4)) / scale)


def wilson_interval(share: Floats, count: Floats | float) -> Estimate:
    """Return Wilson's interval for shares that were observed in `count` independent cases."""
    variance = share * (1 - share) / count
    slope = (1 - 2 * share) / count
    return Estimate(share, score_reach(variance, -slope, 1 / count), score_reach(variance, slope, 1 / count))


def margin_by_hand(share: Floats, decisions: float, responses: int, design_effect: float = 1) -> Floats:
    """Return the margins from coding a simple random sample of the responses with no tool."""
    if decisions >= responses:
        return np.zeros_like(share)
    return wilson_interval(share, decisions / (1 - decisions / responses) / design_effect).margin
