"""The poster's baseline: logistic regression on the mean of a response's fastText vectors."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import UNKNOWN, YES, Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_terms, split_words
from coding.models.base.cache import Cache
from coding.models.base.settings import VectorsSettings
from coding.models.base.storage import load_parts, save_parts
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.penalty import choose_penalty
from coding.models.text.word_vectors import WordVectors, word_vectors

Floats = NDArray[np.float64]

PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3)
"""The strengths that cross-validation chooses from."""
_WHITENING_RIDGE = 0.01  # keeps directions that are mere noise from being blown up
_MAX_SOLVER_ITERATIONS = 200


@dataclass(eq=False)
class VectorsModel:
    """One L2 logistic regression for each code, on the mean of a response's word vectors."""

    codes: tuple[str, ...]
    settings: VectorsSettings
    weights: WordVectors
    """Each word's vector, already multiplied by the coefficients: one number per code."""
    bias: Floats

    @classmethod
    def fit(
        cls,
        data: TrainingSet,
        settings: VectorsSettings,
        progress: Progress = no_progress,
        previous: Self | None = None,
    ) -> Self:
        """Fit the model. Unless the settings or `previous` give the penalty, cross-validation chooses it."""
        settings = previous.settings if previous else settings
        vectors = word_vectors(data, settings, fasttext=True, progress=sub_progress(progress, 0, 0.5))
        vectors = _whiten(vectors, data.responses)

        def predict(training: TrainingSet, held_out: TrainingSet, step: Progress) -> list[Probabilities]:
            features = _mean_vectors(vectors, held_out.responses)
            weights, biases = _fit_l2_path(vectors, training, PENALTIES, step)
            return [expit(features @ weight + bias) for weight, bias in zip(weights, biases, strict=True)]

        penalty = settings.penalty or choose_penalty(
            data, PENALTIES, predict, settings.seed, sub_progress(progress, 0.5, 0.9)
        )
        [weights], [bias] = _fit_l2_path(vectors, data, [penalty], sub_progress(progress, 0.9, 1))
        projected = WordVectors(vectors.keys, (vectors.matrix @ weights).astype(np.float32))
        return cls(codes=data.codebook.names, settings=settings.changed(penalty=penalty), weights=projected, bias=bias)

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        """Return the probability of each code, as responses x codes."""
        return np.asarray(expit(_mean_vectors(self.weights, responses) + self.bias))

    def explain(self, response: Response) -> Explanation:
        """Return each word's part of each code's log-odds."""
        words = split_words(response.text)
        vectors = map(self.weights.vector, split_terms(response.text))
        known = {position: vector for position, vector in enumerate(vectors) if vector is not None}
        values = np.zeros((len(self.codes), len(words)))
        for position, vector in known.items():
            values[:, position] = vector / len(known)
        return Explanation(
            text=response.text,
            words=words,
            codes=self.codes,
            probabilities=expit(self.bias + values.sum(axis=1)),
            values=values,
            unit=Unit.LOG_ODDS,
            bias=self.bias,
            question=np.zeros(len(self.codes)),
        )

    def save(self, folder: Path) -> None:
        """Write the model's files to a folder."""
        facts = {"codes": self.codes, "settings": self.settings.model_dump(), "keys": self.weights.keys}
        save_parts(folder, facts, {"weights": self.weights.matrix, "bias": self.bias})

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        """Read a model that `save` wrote."""
        facts, arrays = load_parts(folder)
        weights = WordVectors(facts["keys"], arrays["weights"])
        return cls(
            codes=tuple(facts["codes"]),
            settings=VectorsSettings(**facts["settings"]),
            weights=weights,
            bias=arrays["bias"],
        )


def _mean_vectors(vectors: WordVectors, responses: Sequence[Response]) -> Floats:
    """Return the mean of each response's known word vectors, as responses x dimensions. With none, it is zero."""
    vector_of = cache(vectors.vector)
    means = np.zeros((len(responses), vectors.matrix.shape[1]))
    for row, response in enumerate(responses):
        known = [vector for vector in map(vector_of, split_terms(response.text)) if vector is not None]
        if known:
            means[row] = np.mean(known, axis=0, dtype=np.float64)
    return means


def _whiten(vectors: WordVectors, responses: Sequence[Response]) -> WordVectors:
    """Centre and decorrelate the vectors over the responses' means, so that one range of penalties suits any."""
    means = _mean_vectors(vectors, responses)
    variances, directions = np.linalg.eigh(np.cov(means, rowvar=False, bias=True))
    scaled = directions / np.sqrt(variances + _WHITENING_RIDGE * variances.mean() + 1e-12)
    return WordVectors(vectors.keys, ((vectors.matrix - means.mean(axis=0)) @ scaled).astype(np.float32))


def _fit_l2_path(
    vectors: WordVectors, data: TrainingSet, penalties: Sequence[float], progress: Progress
) -> tuple[Floats, Floats]:
    """Return the coefficients (penalties x dimensions x codes) and biases (penalties x codes)."""
    rows, repeats = data.distinct()
    features = _mean_vectors(vectors, rows.responses).astype(np.float32)
    weights = np.zeros((len(penalties), features.shape[1], len(data.codebook)))
    bias = np.tile(data.prior, (len(penalties), 1))
    for code in np.flatnonzero(data.learnable):
        progress(code / len(data.codebook), "Fitting each code")
        known = rows.labels[:, code] != UNKNOWN
        regression = LogisticRegression(warm_start=True, max_iter=_MAX_SOLVER_ITERATIONS)
        for index, penalty in enumerate(penalties):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                regression.set_params(C=1 / penalty).fit(
                    features[known], rows.labels[known, code] == YES, repeats[known]
                )
            weights[index, :, code] = regression.coef_[0]
            bias[index, code] = regression.intercept_[0]
    return weights, bias
