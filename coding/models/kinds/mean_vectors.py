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
_RIDGE = 0.01  # keeps directions that are mere noise from being blown up


@dataclass(eq=False)
class VectorsModel:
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
        settings = previous.settings if previous else settings
        vectors = word_vectors(data, settings, fasttext=True, progress=sub_progress(progress, 0, 0.5))
        vectors = _whitened(vectors, data.responses)

        def predict(training: TrainingSet, held_out: TrainingSet, step: Progress) -> list[Probabilities]:
            features = _means(vectors, held_out.responses)
            return [expit(features @ w + b) for w, b in zip(*_l2_path(vectors, training, PENALTIES, step), strict=True)]

        penalty = settings.penalty or choose_penalty(
            data, PENALTIES, predict, settings.seed, sub_progress(progress, 0.5, 0.9)
        )
        [weights], [bias] = _l2_path(vectors, data, [penalty], sub_progress(progress, 0.9, 1))
        projected = WordVectors(vectors.keys, (vectors.matrix @ weights).astype(np.float32))
        return cls(data.codebook.names, settings.changed(penalty=penalty), projected, bias)

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        return np.asarray(expit(_means(self.weights, responses) + self.bias))

    def explain(self, response: Response) -> Explanation:
        """Each word's part of the mean."""
        words = split_words(response.text)
        known = {
            i: row
            for i, term in enumerate(split_terms(response.text))
            if (row := self.weights.vector(term)) is not None
        }
        values = np.zeros((len(self.codes), len(words)))
        for position, row in known.items():
            values[:, position] = row / len(known)
        probabilities = expit(self.bias + values.sum(axis=1))
        question = np.zeros(len(self.codes))
        return Explanation(response.text, words, self.codes, probabilities, values, Unit.LOG_ODDS, self.bias, question)

    def save(self, folder: Path) -> None:
        facts = {"codes": self.codes, "settings": self.settings.model_dump(), "keys": self.weights.keys}
        save_parts(folder, facts, {"weights": self.weights.matrix, "bias": self.bias})

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        facts, arrays = load_parts(folder)
        weights = WordVectors(facts["keys"], arrays["weights"])
        return cls(tuple(facts["codes"]), VectorsSettings(**facts["settings"]), weights, arrays["bias"])


def _means(vectors: WordVectors, responses: Sequence[Response]) -> Floats:
    vector = cache(vectors.vector)
    means = np.zeros((len(responses), vectors.matrix.shape[1]))
    for i, response in enumerate(responses):
        if known := [row for term in split_terms(response.text) if (row := vector(term)) is not None]:
            means[i] = np.mean(known, axis=0, dtype=np.float64)
    return means


def _whitened(vectors: WordVectors, responses: Sequence[Response]) -> WordVectors:
    """Centred and decorrelated over the responses' means, so that one range of penalties suits any vectors."""
    means = _means(vectors, responses)
    variances, directions = np.linalg.eigh(np.cov(means, rowvar=False, bias=True))
    scaled = directions / np.sqrt(variances + _RIDGE * variances.mean() + 1e-12)
    return WordVectors(vectors.keys, ((vectors.matrix - means.mean(axis=0)) @ scaled).astype(np.float32))


def _l2_path(
    vectors: WordVectors, data: TrainingSet, penalties: Sequence[float], progress: Progress
) -> tuple[Floats, Floats]:
    """Coefficients (penalties x dimensions x codes) and biases (penalties x codes)."""
    rows, repeats = data.distinct()
    features = _means(vectors, rows.responses).astype(np.float32)
    weights = np.zeros((len(penalties), features.shape[1], len(data.codebook)))
    bias = np.tile(data.prior, (len(penalties), 1))
    for code in np.flatnonzero(data.learnable):
        progress(code / len(data.codebook), "Fitting each code")
        known = rows.labels[:, code] != UNKNOWN
        regression = LogisticRegression(warm_start=True, max_iter=200)
        for i, penalty in enumerate(penalties):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                regression.set_params(C=1 / penalty).fit(
                    features[known], rows.labels[known, code] == YES, repeats[known]
                )
            weights[i, :, code], bias[i, code] = regression.coef_[0], regression.intercept_[0]
    return weights, bias
