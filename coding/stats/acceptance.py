"""How many suggestions can be accepted unread, by Learn then Test (Angelopoulos and others, 2021)."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.bool_]

BANDS = 20
_RISK = 0.05
_EXPECTED_ERRORS = 7.5  # allowed at the first test: 150 audited cases at 5%


def confidence_bands(confidence: NDArray[np.float64]) -> NDArray[np.intp]:
    """From 0 for the surest twentieth. Equal confidences share a band, so there may be fewer."""
    edges = np.unique(np.quantile(confidence, np.arange(1, BANDS) / BANDS, method="lower"))
    return np.unique(-np.searchsorted(edges, confidence, side="left"), return_inverse=True)[1]


class Step(NamedTuple):
    """One threshold: the bands from the surest down to this one."""

    band: int
    unread: int
    """Rows that it would accept."""
    audited: int
    errors: int
    """Among the audited."""
    bound: float
    """On the share of wrong sets among the unread, with 95% confidence."""


def max_wrong_rows(errors: int, drawn: int, total: int) -> int:
    """The exact upper bound on the wrong rows among `total`, when a simple random sample held so many."""
    from scipy.special import gammaln

    def log_choose(n: float, k: NDArray[np.intp] | int) -> NDArray[np.float64]:
        return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

    def implausible(wrong: int) -> bool:
        seen = np.arange(max(0, drawn - (total - wrong)), errors + 1)
        chances = log_choose(wrong, seen) + log_choose(total - wrong, drawn - seen) - log_choose(total, drawn)
        return bool(np.exp(chances).sum() <= _RISK)

    possible = range(errors, total - (drawn - errors) + 1)
    return possible[bisect_left(possible, True, key=implausible) - 1]


def error_bounds_by_band(bands: NDArray[np.intp], sampled: Rows, decided: Rows, wrong: Rows) -> list[Step]:
    """`wrong` is read where people have `decided`, which includes the sample.

    The bound is on all rows above the threshold, less the errors that people have found. Whichever rows they chose to
    decide, the rest can hold no more.
    """
    masks = (np.ones_like(sampled), ~decided, sampled, sampled & wrong, decided & wrong)
    counts = np.array([np.bincount(bands, mask).cumsum() for mask in masks], dtype=int).T.tolist()
    return [
        Step(band, unread, drawn, errors, min(max(max_wrong_rows(errors, drawn, total) - found, 0) / max(unread, 1), 1))
        for band, (total, unread, drawn, errors, found) in enumerate(counts)
    ]


def first_band_to_test(bands: NDArray[np.intp], drawn: int, max_error: float) -> int:
    """The first band at which enough audited cases are expected for a test to pass. The audit has no say in it."""
    expected = np.bincount(bands).cumsum() * drawn / len(bands)
    return min(int(np.searchsorted(expected, _EXPECTED_ERRORS / max_error)), len(expected) - 1)


def last_passing_step(tested: list[Step], max_error: float) -> Step | None:
    """In order, up to the first that fails. One with nothing left to accept is passed over."""
    passed = None
    for step in (step for step in tested if step.unread):
        if step.bound > max_error:
            break
        passed = step
    return passed
