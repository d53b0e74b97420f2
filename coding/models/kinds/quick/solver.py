"""L2 logistic regression for all codes at once, from given starting log-odds, which scikit-learn does not take.

Newton's method in the dual (Rasmussen and Williams, 2006, algorithm 3.1), with conjugate gradients for each step.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from coding.domain.progress import Progress

Floats = NDArray[np.floating[Any]]
Kernel = Callable[[Floats], Floats]

_MAX_STORED_ROWS = 5000  # the inner products of this many rows take 100 MB
_DENSE_ONE_IN = 30  # a feature is common if more than one row in this many has it
_NEWTON_STEPS = 8
_MAX_LOG_ODDS_CHANGE = 4  # a longer Newton step is shortened to this
_INNER_STEPS = 15  # of conjugate gradients, in each Newton step
_MANY_ROWS = 500  # from this many rows, the inner steps are doubled
_RELATIVE_TOLERANCE = 1e-10  # of the squared residual, at which a column counts as solved
_ABSOLUTE_TOLERANCE = 1e-20


def make_kernel(ngrams: sparse.csr_array, dense: Floats) -> Kernel:
    """Return a function that multiplies by the rows' inner products. Both arguments are rows x features."""
    if ngrams.shape[0] > _MAX_STORED_ROWS:
        transposed = ngrams.T.tocsr()
        return lambda vectors: ngrams @ (transposed @ vectors) + dense @ (dense.T @ vectors)
    products = inner_products(ngrams, dense)
    return lambda vectors: products @ vectors


def inner_products(ngrams: sparse.csr_array, dense: Floats) -> Floats:
    """Return rows x rows, from the rows' sparse and dense features."""
    # Common features would fill a sparse product, and are multiplied far faster as a dense block.
    common = np.bincount(ngrams.indices, minlength=ngrams.shape[1]) > ngrams.shape[0] / _DENSE_ONE_IN
    block = np.hstack([ngrams[:, common].toarray(), dense])
    rest = ngrams[:, ~common]
    return np.asarray(block @ block.T + (rest @ rest.T).toarray())


def solve(
    kernel: Kernel, targets: Floats, weights: Floats, start: Floats, penalty: float, progress: Progress
) -> Floats:
    """Return the dual coefficients. They, `targets`, `weights` and the log-odds `start` are all rows x codes.

    The features' weights are the transposed features times the result.
    """
    dual = np.zeros_like(start)
    log_odds = start.copy()
    for step in range(_NEWTON_STEPS):
        progress(step / _NEWTON_STEPS, "Fitting the quick model")
        probabilities = expit(log_odds)
        root_curvature = np.sqrt(weights * probabilities * (1 - probabilities))
        newton_target = (root_curvature**2 * (log_odds - start) + weights * (targets - probabilities)) / penalty
        right_side = root_curvature * kernel(newton_target) / penalty
        next_dual = newton_target - root_curvature * _conjugate_gradients(kernel, root_curvature, penalty, right_side)
        change = start + kernel(next_dual) - log_odds
        damping = _MAX_LOG_ODDS_CHANGE / np.abs(change).max(axis=0, initial=_MAX_LOG_ODDS_CHANGE)
        dual += damping * (next_dual - dual)
        log_odds += damping * change
    return dual


def _conjugate_gradients(kernel: Kernel, root_curvature: Floats, penalty: float, right_side: Floats) -> Floats:
    """Solve (I + R K R / penalty) x = right_side for each column, where R is `root_curvature` and K the kernel."""
    solution = np.zeros_like(right_side)
    residual = right_side.copy()
    direction = right_side.copy()
    error = np.square(residual).sum(axis=0)
    tolerance = error * _RELATIVE_TOLERANCE + _ABSOLUTE_TOLERANCE
    for _ in range(_INNER_STEPS if len(right_side) < _MANY_ROWS else 2 * _INNER_STEPS):
        direction *= error > tolerance  # solved columns stop moving
        applied = direction + root_curvature * kernel(root_curvature * direction) / penalty
        step_length = error / ((direction * applied).sum(axis=0) + tolerance)
        solution += step_length * direction
        residual -= step_length * applied
        previous_error = error
        error = np.square(residual).sum(axis=0)
        direction = residual + error / (previous_error + tolerance) * direction
    return solution
