"""Totals from predictions, corrected by a random audit, and their 95% intervals. See `docs/statistics.md`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.domain.labels import CodeSets

Floats = NDArray[np.float64]
Rows = NDArray[np.bool_]
Z = 1.959964
"""The normal quantile of a two-sided 95% interval."""


class Estimate(NamedTuple):
    """A value for each code, and how far below and above the value its interval reaches."""

    value: Floats
    below: Floats
    above: Floats

    @classmethod
    def exact(cls, value: Floats) -> "Estimate":
        """Return an estimate with no uncertainty."""
        return cls(value, np.zeros_like(value), np.zeros_like(value))

    def plus(self, other: "Estimate") -> "Estimate":
        """Add an independent estimate, by recovering each side's variance (Zou and Donner, 2008)."""
        return Estimate(self.value + other.value, np.hypot(self.below, other.below), np.hypot(self.above, other.above))

    def minus(self, other: "Estimate") -> "Estimate":
        """Subtract an independent estimate."""
        return self.plus(Estimate(-other.value, other.above, other.below))

    def at_least(self, known: Floats) -> "Estimate":
        """Raise the value and both limits to at least `known`.

        A small audit can correct a rare code to less than people have in fact given it.
        """
        value, low, high = np.maximum([self.value, self.value - self.below, self.value + self.above], known)
        return Estimate(value, value - low, high - value)

    def over(self, total: float) -> "Estimate":
        """Divide the estimate by `total`, which turns a total into a share."""
        return Estimate(self.value / total, self.below / total, self.above / total)

    def bounds(self, least: float = 0) -> tuple[Floats, Floats, Floats]:
        """Return the value and the interval's ends, as shares: none below `least` or above 1."""
        value, low, high = np.clip([self.value, self.value - self.below, self.value + self.above], least, 1)
        return value, low, high


@dataclass(frozen=True, eq=False)
class Frame:
    """The rows that an audit was drawn from."""

    predicted: CodeSets
    """The suggested codes, rows x codes, frozen before the draw."""
    truth: CodeSets
    """The codes that people gave, rows x codes. They are read only where `sampled` or `reviewed`."""
    sampled: Rows
    reviewed: Rows
    """Whether each row lies in a band of confidence in which people have decided every row."""
    units: NDArray[np.intp]
    """The unit in which each row could be drawn, numbered from 0: the row itself, or its respondent."""

    def total(self, weights: Floats) -> Estimate:
        """Estimate each code's weighted total, by the difference estimator.

        A weight of 0 leaves a row out, which gives a subgroup's total.
        """
        unread = weights * ~self.reviewed
        claimed, size = unread @ self.predicted, unread.sum()
        known = Estimate.exact((weights * self.reviewed) @ self.truth + claimed)
        if not size:
            return known
        drawn, place = np.unique(self.units[self.sampled], return_inverse=True)
        sizes, predicted, truth = (
            np.bincount(self.units, unread).astype(np.float64),
            self.predicted[self.sampled],
            self.truth[self.sampled],
        )
        rates = []
        for wrong, room in ((truth & ~predicted, size - claimed), (predicted & ~truth, claimed)):
            by_unit = np.zeros((len(drawn), wrong.shape[1]))
            np.add.at(by_unit, place, unread[self.sampled, None] * wrong)
            rates.append(_rate(by_unit, sizes, room / size))
        missed, alarms = rates
        # A row cannot be both a miss and a false alarm, so the two rates vary against each other.
        both = missed.value * alarms.value / np.maximum((1 - missed.value) * (1 - alarms.value), 1e-9)
        against = np.sqrt(both.clip(0, 1))
        below, above = (
            np.sqrt(a**2 + b**2 + 2 * against * a * b)
            for a, b in ((missed.below, alarms.above), (missed.above, alarms.below))
        )
        return known.plus(Estimate(size * (missed.value - alarms.value), size * below, size * above))


def _rate(by_unit: Floats, sizes: Floats, most: Floats) -> Estimate:
    """Estimate the weighted share of the frame that is wrong in one way, which is at most `most`.

    `by_unit` holds the drawn units' totals, as units x codes. The effective sample size is the smaller of Kish's, from
    the whole frame's weights, and Korn and Graubard's, from the sample's variance. The first holds where the audit saw
    no error at all.
    """
    drawn, units = len(by_unit), len(sizes)
    rate = by_unit.mean(axis=0) * units / sizes.sum()
    if drawn == units:
        return Estimate.exact(rate)
    unseen, share = 1 - drawn / units, rate.clip(0, 1)
    kish = drawn / units * sizes.sum() ** 2 / np.square(sizes).sum() / unseen
    variance = unseen * by_unit.var(axis=0) / max(drawn - 1, 1) * (units / sizes.sum()) ** 2
    from_sample = np.where(variance > 0, np.maximum(share * (1 - share), 1e-9) / np.maximum(variance, 1e-18), kish)
    low, high = score_bounds(share, np.minimum(kish, from_sample))
    return Estimate(rate, rate - np.minimum(low, most), np.maximum(np.minimum(high, most) - rate, 0))


def score_bounds(share: Floats, count: Floats) -> tuple[Floats, Floats]:
    """Return the lower and upper ends of Wilson's score interval.

    After very few events Wilson's lower end is too high, so that of Brown, Cai and DasGupta (2001) is used.
    """
    from scipy.special import gammaincinv

    middle = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    reach = Z * np.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    events = share * count
    poisson = gammaincinv(np.maximum(events, 1e-3), 0.05) / count
    return np.where(events < 3.5, np.minimum(poisson, middle - reach), middle - reach).clip(0), middle + reach


def design_variance(values: Floats, weights: Floats, strata: NDArray[np.intp], clusters: NDArray[np.intp]) -> Floats:
    """Return the variance of the weighted mean of each column of `values` (rows x codes), by linearisation.

    Clusters are taken as drawn with replacement within strata. A stratum with one cluster is measured against the
    overall mean, like `survey.lonely.psu = "adjust"` in R.
    """
    scores = weights[:, None] * (values - weights @ values / weights.sum()) / weights.sum()
    pairs, cluster = np.unique(np.column_stack([strata, clusters]), axis=0, return_inverse=True)
    totals, stratum = np.zeros((len(pairs), values.shape[1])), np.unique(pairs[:, 0], return_inverse=True)[1]
    np.add.at(totals, cluster.ravel(), scores)
    counts, sums = np.bincount(stratum)[stratum, None], np.zeros((stratum.max() + 1, values.shape[1]))
    np.add.at(sums, stratum, totals)
    centred = totals - sums[stratum] / counts * (counts > 1)
    return np.asarray((np.square(centred) * counts / np.maximum(counts - 1, 1)).sum(axis=0))


def with_sampling_error(share: Estimate, plain: Floats, variance: Floats, count: float) -> Estimate:
    """Widen the interval of `share` by the survey's own sampling error.

    `variance` is that of the `plain`, uncorrected share. It gives an effective sample size, which is carried over.
    `count` is the sample size to fall back on for a code that nobody or everybody has.
    """
    value, usable = share.value.clip(0, 1), (variance > 0) & (plain > 0) & (plain < 1)
    low, high = score_bounds(value, np.where(usable, plain * (1 - plain) / np.maximum(variance, 1e-18), count))
    return share.plus(Estimate(np.zeros_like(value), value - low, high - value))


def expected_reach(error_rate: float, size: int, frame: int, everything: int) -> float:
    """Return about how far an interval will reach on either side, for a code with this error rate."""
    if size >= frame:
        return 0
    low, high = score_bounds(np.array(error_rate / 2), np.array(size / (1 - size / frame)))
    return float(np.hypot(error_rate / 2 - low, high - error_rate / 2) * frame / everything)
