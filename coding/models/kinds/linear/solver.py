"""L1 logistic regression for many codes, by liblinear on the few features that matter to each.

A feature can leave zero only where its gradient exceeds the penalty. So each code is fitted on the features that
pass that test, and again with any that pass it afterwards. The result is the full problem's optimum.
"""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

Floats = NDArray[np.float64]

# liblinear penalises the bias like any weight; on a constant this large the penalty is slight.
INTERCEPT_SCALING = 10.0
TOLERANCE = 1e-2
_SLACK = 1.1  # gradients at the optimum are known no better than this
_ENTRY_THRESHOLD = 0.7  # a feature joins the fit once its gradient reaches this share of the penalty


def l1_path(
    features: sparse.csc_array, given: NDArray[np.bool_], weights: Floats, penalties: Sequence[float], seed: int
) -> Iterator[tuple[Floats, float]]:
    """Yield one code's coefficients and bias at each penalty, strongest first.

    `features` is rows x features. `given` says which rows have the code, and must hold both True and False.
    """
    share = np.average(given, weights=weights)
    coefficients = np.zeros(features.shape[1])
    bias = float(np.log(share / (1 - share)))
    for penalty in penalties:
        working_set = np.flatnonzero(coefficients)
        solved = False
        while True:
            gradient = np.abs(features.T @ (weights * (expit(features @ coefficients + bias) - given)))
            gradient[working_set] = 0
            if solved and not (gradient > penalty * _SLACK).any():
                break
            working_set = np.union1d(working_set, np.flatnonzero(gradient > penalty * _ENTRY_THRESHOLD))
            if not working_set.size:
                break
            coefficients = np.zeros(features.shape[1])
            coefficients[working_set], bias = _fit_liblinear(
                features[:, working_set].tocsr(), given, weights, penalty, seed
            )
            solved = True
        yield coefficients, bias


def _fit_liblinear(
    features: sparse.csr_array, given: NDArray[np.bool_], weights: Floats, penalty: float, seed: int
) -> tuple[Floats, float]:
    model = LogisticRegression(
        C=1 / penalty,
        l1_ratio=1,
        solver="liblinear",
        intercept_scaling=INTERCEPT_SCALING,
        tol=TOLERANCE,
        random_state=seed,
    )
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(features, given, sample_weight=weights)
    return model.coef_[0], float(model.intercept_[0])
