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

_LARGEST_STORED = 5000  # rows; 100 MB
_NEWTON_STEPS, _INNER_STEPS, _LONGEST_STEP = 8, 15, 4


def kernel_of(grams: sparse.csr_array, dense: Floats) -> Kernel:
    """Multiplies by the rows' inner products."""
    if grams.shape[0] > _LARGEST_STORED:
        across = grams.T.tocsr()
        return lambda vectors: grams @ (across @ vectors) + dense @ (dense.T @ vectors)
    # Common features would fill a sparse product, and are multiplied far faster as a dense block.
    common = np.bincount(grams.indices, minlength=grams.shape[1]) > grams.shape[0] / 30
    block, rest = np.hstack([grams[:, common].toarray(), dense]), grams[:, ~common]
    products = block @ block.T + (rest @ rest.T).toarray()
    return lambda vectors: products @ vectors


def solve(
    kernel: Kernel, targets: Floats, weights: Floats, start: Floats, penalty: float, progress: Progress
) -> Floats:
    """Rows x codes, like the arguments. The features' weights are the features, transposed, times this."""
    dual, log_odds = np.zeros_like(start), start.copy()
    for step in range(_NEWTON_STEPS):
        progress(step / _NEWTON_STEPS, "Fitting the quick model")
        chances = expit(log_odds)
        root = np.sqrt(weights * chances * (1 - chances))
        pull = (root**2 * (log_odds - start) + weights * (targets - chances)) / penalty
        wanted = pull - root * _conjugate_gradients(kernel, root, penalty, root * kernel(pull) / penalty)
        change = start + kernel(wanted) - log_odds
        share = _LONGEST_STEP / np.abs(change).max(axis=0, initial=_LONGEST_STEP)
        dual += share * (wanted - dual)
        log_odds += share * change
    return dual


def _conjugate_gradients(kernel: Kernel, root: Floats, penalty: float, right: Floats) -> Floats:
    """Solves (I + root K root / penalty) x = right, for each column."""
    solution, residual, direction = np.zeros_like(right), right.copy(), right.copy()
    size = np.square(residual).sum(axis=0)
    enough = size * 1e-10 + 1e-20
    for _ in range(_INNER_STEPS if len(right) < 500 else 2 * _INNER_STEPS):
        direction *= size > enough
        applied = direction + root * kernel(root * direction) / penalty
        length = size / ((direction * applied).sum(axis=0) + enough)
        solution += length * direction
        residual -= length * applied
        size, before = np.square(residual).sum(axis=0), size
        direction = residual + size / (before + enough) * direction
    return solution
