"""The cross-fitted model: three ridge regressions, telling words and the codebook, joined by a logistic regression.

Each fold of the answers is predicted by a model that is fitted, from start to end, to the codes of the other folds. So
an answer's prediction is the same whether or not it was drawn, and whatever codes it was given.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, log_softmax, logit

from coding.domain.labels import NO, UNKNOWN, YES, Labels
from coding.domain.progress import Progress, no_progress
from coding.models.cross_fitting.features import FOLDS, AnswerFeatures
from coding.models.cross_fitting.ridge import Ridge, Rows, kernels
from coding.models.decoding.trust import Trust
from coding.models.text.embeddings import Vectors
from coding.stats.logistic import fit_toward_prior

MAX_TRAINING_ANSWERS = 3000  # inverting their kernels takes a few seconds; of more, an even selection is used
_MIN_TRAINING_ANSWERS = 10  # with fewer, every answer gets the codes' shares
_MAX_CELLS_AT_ONCE = 200_000  # answers x codes
_STEM_PRIOR = 1.5  # imagined answers without the code, so that a stem seen once proves little
_PENALTY = 0.2  # on the logistic regression's weights
_USUAL_WEIGHTS = np.array([-4, 0.5, 5, 1.5, 4, 1.5, 0, -1.5, 4, -2, 0.5, 0, 1, 0.5, -4, 2, -1.5, -4])
"""For the inputs of `_Inputs.build`, in order: where the penalty pulls. Rounded from a fit to ANES's `candidate`."""
_EVEN_BLEND = np.array([0.5, 0.5, 0])  # where the weights of our own and of an outside model's log-odds start
_BLEND_PENALTY = 5
_PLAIN_NO = 0.03  # a no with a lower prediction than this teaches the logistic regression little
_PLAIN_NO_STRIDE = 5
_LEAST_PROBABILITY = 1e-5


def predict_held_out(
    features: AnswerFeatures,
    labels: Labels,
    outside: Vectors | None = None,
    progress: Progress = no_progress,
    marks: Labels | None = None,
) -> Vectors:
    """Return answers x codes: calibrated probabilities that rest on the other folds' labels alone.

    Args:
        features: Of every distinct answer.
        labels: Answers x codes. Unread answers are all UNKNOWN.
        outside: Answers x codes, another model's probabilities, or NaN where it has none that did not see the answer.
        progress: Told of each fold.
        marks: Answers x codes, a language model's. Which answers have any must not depend on which were drawn.
    """
    training = np.flatnonzero((labels != UNKNOWN).any(axis=1))
    training = training[np.linspace(0, len(training) - 1, min(len(training), MAX_TRAINING_ANSWERS)).astype(np.intp)]
    ridges = [Ridge(kernel) for kernel in kernels(features, training, training)] if len(training) else []
    inputs = _Inputs(features)
    predictions = np.zeros(labels.shape, dtype=np.float32)
    for fold in range(FOLDS):
        progress(fold / FOLDS, "Predicting each answer from the others' codes")
        rows = np.flatnonzero(features.folds == fold)
        left_out = features.folds[training] == fold
        fold_labels = labels[training[~left_out]]
        if len(fold_labels) < _MIN_TRAINING_ANSWERS:
            predictions[rows] = _shares(fold_labels)
            if marks is not None:
                predictions[rows] = expit(Trust().log_odds(logit(predictions[rows]), marks[rows]))
            continue
        model = _FoldModel(inputs, ridges, training, left_out, fold_labels, outside, marks)
        for chunk in np.array_split(rows, 1 + len(rows) * labels.shape[1] // _MAX_CELLS_AT_ONCE) if len(rows) else ():
            predictions[chunk] = model.predict(chunk)
    return predictions.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)


class _Inputs:
    """Builds the inputs of the logistic regression, which are the same in kind for every code."""

    def __init__(self, features: AnswerFeatures) -> None:
        self.features = features
        self._mean_scores = features.code_scores.mean(axis=0)
        self._score_spreads = features.code_scores.std(axis=0) + 1e-3
        self._log_lengths = np.log1p(features.lengths) - np.log1p(features.lengths).mean()

    def build(self, rows: Rows, ridges: Sequence[Vectors], stems: Vectors, shares: Vectors) -> Vectors:
        """Return inputs x answers x codes, from each ridge's predictions and each answer's most telling stem."""
        main, by_length, _ = ridges
        scores = self.features.code_scores[rows]
        standard_scores = (scores - self._mean_scores) / self._score_spreads
        commonness = logit(shares) / 3
        length = self._log_lengths[rows, None]
        inputs = [
            *ridges,
            np.sqrt(main.clip(0)),
            np.sqrt(by_length.clip(0)),
            main - main.max(axis=1, keepdims=True),
            main.clip(0).sum(axis=1, keepdims=True) / 3,
            stems,
            stems**2,
            stems * main,
            log_softmax(scores, axis=1) / 5,
            standard_scores / 5,
            (standard_scores.clip(0) / 5) ** 2,
            commonness,
            commonness * main,
            length / 3,
            length * main,
            np.ones_like(main),
        ]
        return np.array(np.broadcast_arrays(*inputs), dtype=np.float32)


class _FoldModel:
    """The model of one fold. Its logistic regression learns from leave-one-out predictions on the other folds."""

    def __init__(
        self,
        inputs: _Inputs,
        ridges: Sequence[Ridge],
        training: Rows,
        left_out: NDArray[np.bool_],
        labels: Labels,
        outside: Vectors | None,
        marks: Labels | None,
    ) -> None:
        self._inputs = inputs
        self._training = training
        self._outside = outside
        self._marks = marks
        self._shares = _shares(labels)
        rows = training[~left_out]
        targets = np.where(labels == UNKNOWN, self._shares, labels).astype(np.float32)
        self._duals, leave_one_out = zip(*(ridge.without(left_out, targets) for ridge in ridges), strict=True)

        self._stem_columns = np.flatnonzero(np.bincount(inputs.features.stems[rows].indices))
        stems = self._stems_of(rows)
        self._stem_hits = stems.T @ targets
        self._stem_counts = np.bincount(stems.indices).astype(np.float32)[:, None]
        owners = np.repeat(np.arange(len(rows)), np.diff(stems.indptr))
        others = (self._stem_hits[stems.indices] - targets[owners]) / (
            self._stem_counts[stems.indices] - 1 + _STEM_PRIOR
        )

        known = labels != UNKNOWN
        stacked = inputs.build(rows, leave_one_out, np.maximum.reduceat(others, stems.indptr[:-1]), self._shares)
        # Most cells are plain noes. One in several of those stands for them all, which saves most of the time.
        is_plain_no = (labels == NO) & (leave_one_out[0] < _PLAIN_NO)
        is_kept = np.add.outer(rows, np.arange(labels.shape[1])) % _PLAIN_NO_STRIDE == 0
        counts = np.where(is_plain_no, is_kept * _PLAIN_NO_STRIDE, known).astype(np.float32)
        self._weights = fit_toward_prior(stacked, targets, counts, _USUAL_WEIGHTS, _PENALTY)
        if outside is not None:
            blend = _blend_inputs(np.tensordot(self._weights, stacked, 1), outside[rows])
            usable = known & ~np.isnan(outside[rows])
            self._blend_weights = fit_toward_prior(blend, targets, usable, _EVEN_BLEND, _BLEND_PENALTY)
        if marks is not None:
            self._trust = Trust.fitted(self._log_odds(rows, stacked), marks[rows], labels, coded=len(rows))

    def predict(self, rows: Rows) -> Vectors:
        views = kernels(self._inputs.features, rows, self._training)
        ridges = [kernel.values @ dual for kernel, dual in zip(views, self._duals, strict=True)]
        stems = self._stems_of(rows)
        rates = self._stem_hits / (self._stem_counts + _STEM_PRIOR)
        telling = np.maximum.reduceat(rates[stems.indices], stems.indptr[:-1])
        log_odds = self._log_odds(rows, self._inputs.build(rows, ridges, telling, self._shares))
        if self._marks is not None:
            log_odds = self._trust.log_odds(log_odds, self._marks[rows])
        return np.asarray(expit(log_odds))

    def _log_odds(self, rows: Rows, stacked: Vectors) -> Vectors:
        """Return the logistic regression's log-odds, blended with those of any outside model."""
        log_odds = np.tensordot(self._weights, stacked, 1)
        if self._outside is None:
            return log_odds
        blended = np.tensordot(self._blend_weights, _blend_inputs(log_odds, self._outside[rows]), 1)
        return np.where(np.isnan(blended), log_odds, blended)

    def _stems_of(self, rows: Rows) -> sparse.csr_array:
        return self._inputs.features.stems[rows][:, self._stem_columns]


def _shares(labels: Labels) -> Vectors:
    return np.asarray(((labels == YES).sum(axis=0) + 0.5) / ((labels != UNKNOWN).sum(axis=0) + 1), dtype=np.float32)


def _blend_inputs(log_odds: Vectors, outside: Vectors) -> Vectors:
    outside_log_odds = logit(outside.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    return np.array([log_odds, outside_log_odds, np.ones_like(log_odds)], dtype=np.float32)
