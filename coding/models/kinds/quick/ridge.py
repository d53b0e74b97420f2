"""Kernel ridge regression for all codes at once, with each answer's prediction by the others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import inv

from coding.models.kinds.quick.reading import Texts
from coding.models.kinds.quick.solver import inner_products
from coding.models.text.embeddings import Vectors

_NEARNESS_DECAY = 2  # how fast nearness falls with the angle between two embeddings


class Kernel(NamedTuple):
    """What each sort of likeness between two texts counts for, and the penalty that suits the sum."""

    ngrams: float
    meaning: float
    """The product of the centred embeddings."""
    nearness: float
    """A local likeness, which is high only for texts that mean nearly the same."""
    nearness_in_question: float
    """What nearness counts for in addition, between answers to one question."""
    question: float
    constant: float
    penalty: float

    def without_ngrams(self, texts: Texts, vectors: Vectors, questions: NDArray[np.intp], centre: Vectors) -> Vectors:
        """Return texts x the other texts that have these `vectors` and `questions`."""
        cosines = texts.vectors @ vectors.T
        same_question = (texts.questions[:, None] == questions).astype(np.float32)
        values = np.exp(_NEARNESS_DECAY * (cosines - 1)) * (self.nearness + self.nearness_in_question * same_question)
        values += self.question * same_question + self.constant
        if self.meaning:
            values += self.meaning * (cosines - (texts.vectors @ centre)[:, None] - vectors @ centre + centre @ centre)
        return np.asarray(values)


@dataclass(frozen=True, eq=False)
class Ridge:
    """A fitted regression. The fields are saved under their names."""

    vectors: Vectors
    questions: NDArray[np.intp]
    dual: Vectors
    """Training texts x codes."""
    ngram_weights: Vectors
    """Features x codes. It has no rows if the kernel ignores n-grams."""

    def predict(self, kernel: Kernel, texts: Texts, centre: Vectors) -> Vectors:
        """Return texts x codes."""
        values = kernel.without_ngrams(texts, self.vectors, self.questions, centre) @ self.dual
        return np.asarray(values + texts.ngrams @ self.ngram_weights if kernel.ngrams else values)


class RidgeProblem:
    """One kernel on the training texts, to be solved for any targets.

    `weights` is texts x codes, and 0 where a label is unknown. Codes with the same weights share one inverse. Texts
    with the same number in `answers` are left out together.
    """

    def __init__(
        self, kernel: Kernel, texts: Texts, centre: Vectors, weights: Vectors, answers: NDArray[np.intp]
    ) -> None:
        self._kernel = kernel
        self._texts = texts
        self._answers = answers
        self._values = kernel.without_ngrams(texts, texts.vectors, texts.questions, centre)
        if kernel.ngrams:
            self._values += kernel.ngrams * inner_products(texts.ngrams, texts.vectors[:, :0])
        columns_by_weights: dict[bytes, list[int]] = {}
        for column, code_weights in enumerate(weights.T):
            columns_by_weights.setdefault(code_weights.tobytes(), []).append(column)
        # The inverses are large, so only that of the most codes is kept for the next targets.
        self._code_groups = sorted(columns_by_weights.values(), key=len, reverse=True)
        self._weights = weights
        self._main_inverse = self._invert(self._code_groups[0][0])

    def solve(self, targets: Vectors) -> tuple[Ridge, Vectors]:
        """Return the regression, and each text's prediction without its own answer, as texts x codes."""
        dual = np.zeros(targets.shape, dtype=np.float32)
        held_out = np.zeros_like(dual)
        for columns in self._code_groups:
            known = self._weights[:, columns[0]] > 0
            inverse = self._main_inverse if columns is self._code_groups[0] else self._invert(columns[0])
            cells = np.ix_(np.flatnonzero(known), np.array(columns))
            dual[cells] = inverse @ targets[cells]
            held_out[cells] = targets[cells] - _residuals_when_left_out(inverse, dual[cells], self._answers[known])
            held_out[np.ix_(np.flatnonzero(~known), np.array(columns))] = self._values[~known] @ dual[:, columns]
        ngram_weights = self._kernel.ngrams * (self._texts.ngrams.T @ dual) if self._kernel.ngrams else dual[:0]
        return Ridge(self._texts.vectors, self._texts.questions, dual, ngram_weights), held_out

    def _invert(self, column: int) -> Vectors:
        known = self._weights[:, column] > 0
        values = self._values[np.ix_(known, known)]
        values[np.diag_indices_from(values)] += self._kernel.penalty / self._weights[known, column]
        return np.asarray(inv(values, assume_a="pos", overwrite_a=True, check_finite=False)) if known.any() else values


def _residuals_when_left_out(inverse: Vectors, dual: Vectors, answers: NDArray[np.intp]) -> Vectors:
    """Return what each text's target would be missed by, were all the texts of its answer left out."""
    residuals = np.zeros_like(dual)
    order = np.argsort(answers, kind="stable")
    sizes = np.bincount(answers)[answers[order]]
    for size in np.unique(sizes):
        blocks = order[sizes == size].reshape(-1, size)
        residuals[blocks] = np.linalg.solve(inverse[blocks[:, :, None], blocks[:, None, :]], dual[blocks])
    return residuals
