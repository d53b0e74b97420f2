"""How many suggestions can be accepted unread, by Learn then Test (Angelopoulos and others, 2021)."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.bool_]

BANDS = 20
"""The number of confidence bands, and so of thresholds that can be tested."""
_RISK = 0.05  # the probability that a bound fails: each holds with 95% confidence
_ERRORS_ALLOWED_AT_FIRST_TEST = 7.5  # that is 150 audited cases at an error rate of 5%


def confidence_bands(confidence: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return each row's band, from 0 for the most confident twentieth.

    Equal confidences share a band, so there may be fewer than `BANDS`.
    """
    edges = np.unique(np.quantile(confidence, np.arange(1, BANDS) / BANDS, method="lower"))
    return np.unique(-np.searchsorted(edges, confidence, side="left"), return_inverse=True)[1]


class Step(NamedTuple):
    """The test of one threshold, which covers the bands from the most confident down to `band`."""

    band: int
    unread: int
    """The number of rows that this threshold would accept."""
    audited: int
    """The number of audited rows above the threshold."""
    errors: int
    """The number of those audited rows whose suggestion was wrong."""
    bound: float
    """The upper bound on the share of wrong sets among the unread rows, with 95% confidence."""


def max_wrong_rows(errors: int, drawn: int, total: int) -> int:
    """Return the exact upper bound on the number of wrong rows among `total`.

    A simple random sample of `drawn` rows held `errors` wrong ones.
    """
    from scipy.special import gammaln

    def log_choose(size: float, chosen: NDArray[np.intp] | int) -> NDArray[np.float64]:
        return np.asarray(gammaln(size + 1) - gammaln(chosen + 1) - gammaln(size - chosen + 1))

    def is_implausible(wrong: int) -> bool:
        seen = np.arange(max(0, drawn - (total - wrong)), errors + 1)
        log_ways = log_choose(wrong, seen) + log_choose(total - wrong, drawn - seen)
        return bool(np.exp(log_ways - log_choose(total, drawn)).sum() <= _RISK)

    possible = range(errors, total - (drawn - errors) + 1)
    first_implausible = bisect_left(possible, x=True, key=is_implausible)
    return possible[first_implausible - 1]


def error_bounds_by_band(bands: NDArray[np.intp], sampled: Rows, decided: Rows, wrong: Rows) -> list[Step]:
    """Return one step for each band, most confident first. Every array has one entry for each row.

    `wrong` is read only where people have `decided`, which includes the sample. The bound is on all rows above the
    threshold, less the errors that people have found. Whichever rows they chose to decide, the rest can hold no more.
    """
    masks = (np.ones_like(sampled), ~decided, sampled, sampled & wrong, decided & wrong)
    running_counts = np.array([np.bincount(bands, mask).cumsum() for mask in masks], dtype=int).T.tolist()
    steps = []
    for band, (total, unread, audited, errors, known_errors) in enumerate(running_counts):
        max_hidden_errors = max(max_wrong_rows(errors, audited, total) - known_errors, 0)
        bound = min(max_hidden_errors / max(unread, 1), 1)
        steps.append(Step(band=band, unread=unread, audited=audited, errors=errors, bound=bound))
    return steps


def first_band_to_test(bands: NDArray[np.intp], drawn: int, max_error: float) -> int:
    """Return the first band at which enough audited cases are expected for a test to pass.

    The band depends on the size of the audit, and not on what the audit found.
    """
    expected_cases = np.bincount(bands).cumsum() * drawn / len(bands)
    needed_cases = _ERRORS_ALLOWED_AT_FIRST_TEST / max_error
    return min(int(np.searchsorted(expected_cases, needed_cases)), len(expected_cases) - 1)


def last_passing_step(tested: list[Step], max_error: float) -> Step | None:
    """Return the last step before the first whose bound exceeds `max_error`, or None if no step passes.

    A step with nothing left to accept is skipped.
    """
    passed = None
    for step in tested:
        if not step.unread:
            continue
        if step.bound > max_error:
            break
        passed = step
    return passed
