"""A small logistic regression whose weights are drawn toward given values, which scikit-learn does not take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.floating[Any]]

_NEWTON_STEPS = 25
_LONGEST_STEP = 5  # in log-odds; a longer step of Newton's method can overshoot


def fit_toward_prior(inputs: Floats, outcomes: Floats, counts: np.ndarray, prior: Floats, penalty: float) -> Floats:
    """Fit a logistic regression by Newton's method, with a penalty toward `prior`.

    `inputs` is inputs x answers x codes, and `counts` says how much each answer and code counts.
    """
    used = counts > 0
    inputs = np.ascontiguousarray(inputs[:, used].T)
    outcomes = outcomes[used]
    counts = counts[used]
    weights = prior.astype(np.float32)
    for _ in range(_NEWTON_STEPS):
        probabilities = expit(inputs @ weights)
        gradient = inputs.T @ (counts * (outcomes - probabilities)) - penalty * (weights - prior)
        curvature = (inputs.T * (counts * probabilities * (1 - probabilities))) @ inputs
        curvature += penalty * np.eye(len(weights))
        step = np.linalg.solve(curvature, gradient).astype(np.float32)
        weights += step / max(1, np.abs(inputs @ step).max(initial=0) / _LONGEST_STEP)
        if gradient @ step < 0.1:  # the likelihood has no more to gain
            break
    return weights
