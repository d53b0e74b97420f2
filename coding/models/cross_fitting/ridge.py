"""Kernel ridge regression, with any fold left out at little cost."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import inv

from coding.models.cross_fitting.features import AnswerFeatures
from coding.models.text.embeddings import Vectors

Rows = NDArray[np.intp]


class Kernel(NamedTuple):
    """The similarity of some answers to the training answers, and the ridge penalty that suits it."""

    values: Vectors
    penalty: float


def kernels(features: AnswerFeatures, rows: Rows, training: Rows) -> list[Kernel]:
    """Return three views of how similar the answers `rows` are to the answers `training`.

    The first weighs words and meaning together. The second does not discount a word for standing in a long answer,
    which suits answers that list several things. The third is local: it finds answers that mean nearly the same.
    """
    lexical, semantic = features.similarities(rows, training)
    same_question = (features.questions[rows, None] == features.questions[training]).astype(np.float32)
    scales = np.sqrt((features.lengths + 2) / (features.lengths + 2).mean())
    squares = [np.square(features.vectors[answers]).sum(axis=1) for answers in (rows, training)]
    nearness = np.exp(2 * semantic - squares[0][:, None] - squares[1])
    return [
        Kernel(0.55 * lexical + semantic + 0.25 * same_question + 0.2, penalty=0.5),
        Kernel((lexical + 0.5 * semantic) * scales[rows, None] * scales[training] + 0.1, penalty=0.4),
        Kernel(nearness * (0.7 + 0.3 * same_question) + 0.1, penalty=0.2),
    ]


class Ridge:
    """One kernel's regression on the training answers. Its matrix is inverted once, for all folds."""

    def __init__(self, kernel: Kernel) -> None:
        penalty = kernel.penalty * np.eye(len(kernel.values), dtype=np.float32)
        self._inverse = inv(kernel.values + penalty, assume_a="pos", check_finite=False)

    def without(self, left_out: NDArray[np.bool_], targets: Vectors) -> tuple[Vectors, Vectors]:
        """Fit the `targets` of the answers that are not `left_out`.

        Returns the dual weights, with zeros for those left out, and the leave-one-out predictions of the others. The
        inverse for the others is a Schur complement of the whole inverse.
        """
        across = self._inverse[left_out]
        update = inv(across[:, left_out]) @ across if left_out.any() else across
        padded = np.zeros((len(left_out), targets.shape[1]), dtype=np.float32)
        padded[~left_out] = targets
        weights = self._inverse @ padded - across.T @ (update @ padded)
        weights[left_out] = 0
        diagonal = self._inverse.diagonal() - (across * update).sum(axis=0)
        leave_one_out = targets - weights[~left_out] / diagonal[~left_out, None]
        return weights, leave_one_out
