"""The quick model's scorer for up to a few thousand coded responses.

Three ridge regressions correct the first guess: one on whole answers, one on their clauses, and one on the nearest
coded answers. A logistic regression joins them. It learns from predictions that left each answer out.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit

from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_terms, split_words
from coding.models.base.cache import Arrays
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.quick.code_similarity import CodeSimilarity
from coding.models.kinds.quick.first_guess import FirstGuess, Guess
from coding.models.kinds.quick.reading import Reading, Texts, join_ngrams
from coding.models.kinds.quick.ridge import Kernel, Ridge, RidgeProblem
from coding.models.kinds.quick.vocabulary import Parts, Vocabulary
from coding.models.text.clauses import split_clauses
from coding.models.text.embeddings import Vectors
from coding.stats.logistic import fit_toward_prior

_KERNELS = {
    "whole": Kernel(
        ngrams=0.5, meaning=0.5, nearness=0.35, nearness_in_question=0.15, question=0.15, constant=0.15, penalty=0.5
    ),
    "clauses": Kernel(
        ngrams=0.5, meaning=0, nearness=1, nearness_in_question=0, question=0.1, constant=0.05, penalty=0.15
    ),
    "nearest": Kernel(
        ngrams=0, meaning=0, nearness=0.7, nearness_in_question=0.3, question=0, constant=0.1, penalty=0.2
    ),
}
_USUAL_PENALTY = 0.03  # the setting `penalty` at which the kernels' penalties are as above
_GUESS_WEIGHT = 0.5  # the regressions on whole answers and on clauses learn what this much of the first guess leaves
_CLAUSE_ROUNDS = 3  # of sharing an answer's codes among its clauses, and learning from those shares
_CLAUSE_DOUBT = 0.05  # added to each clause's score for a code, so that none is ruled out
_SHARE_PRIOR = 1  # a code's share starts from the first guess, which counts as this many decisions
_JUDGED_FOR_FULL_TRUST = 10  # a code that is judged on fewer responses stays in part with the first guess
_TRUST_IN_NOES = 0.5  # the most, until any response has been given a code

_USUAL_WEIGHTS = np.array([-5.8, -6, 3.3, 2.4, 10.4, 1.1, 0.8, -0.7, 0.2, -0.6])
"""Where the penalty pulls the weights of `_join_inputs`. Rounded from a fit to training rows of twelve surveys."""
_WEIGHT_PENALTY = 1.5
_GUESS_LIMITS = (1e-4, 0.99)
_PREDICTION_LIMITS = (-0.3, 1.2)  # the weights say nothing of what lies beyond
_MAX_LENGTH_FACTOR = 2
_PLAIN_NO = 0.03  # a no with a lower prediction than this teaches the logistic regression little
_PLAIN_NO_STRIDE = 5  # so one in this many stands for them all


class _Predictions(NamedTuple):
    """What each ridge regression says, as responses x codes."""

    whole: Vectors
    clauses: Vectors
    """The score of the strongest clause."""
    nearest: Vectors


@dataclass(frozen=True, eq=False)
class ClauseScorer:
    """Gives log-odds from the codebook's words and the coded responses, reading each answer whole and by clause."""

    vocabulary: Vocabulary
    first_guess: FirstGuess
    ridges: dict[str, Ridge]
    """By the name of their kernel. There are none if nothing is coded."""
    weights: Vectors
    """Of the logistic regression."""
    shares: Vectors
    """Each code's share of the responses."""
    trust: Vectors
    """For each code, how far the logistic regression replaces the first guess, from 0 to 1."""
    usual_length: Vectors
    """The responses' mean number of words."""
    usual_log_odds: Vectors
    """Each code's median log-odds. An explanation shares out the difference from it."""

    @classmethod
    def fit(
        cls,
        vocabulary: Vocabulary,
        rows: TrainingSet,
        repeats: NDArray[np.float64],
        responses: Sequence[Response],
        penalty: float,
        progress: Progress,
    ) -> Self:
        """Fit to the distinct coded `rows`. `responses` are theirs, followed by some uncoded ones."""
        assert vocabulary.embeddings
        reading = _read(vocabulary, responses, sub_progress(progress, 0, 0.8), keep=True)
        first_guess = FirstGuess.learn(rows.codebook, vocabulary.ngrams, vocabulary.embeddings, reading)
        guess = first_guess.guess(reading)
        scorer = cls(
            vocabulary=vocabulary,
            first_guess=first_guess,
            ridges={},
            weights=_USUAL_WEIGHTS,
            shares=guess.whole.mean(axis=0),
            trust=np.zeros(len(rows.codebook)),
            usual_length=reading.lengths.mean(keepdims=True),
            usual_log_odds=np.median(_guess_log_odds(guess), axis=0),
        )
        if not len(rows):
            return scorer
        progress(0.8, "Fitting the quick model")
        return scorer._learn_from(reading.first(len(rows)), rows, repeats, penalty / _USUAL_PENALTY)

    def _learn_from(
        self, reading: Reading, rows: TrainingSet, repeats: NDArray[np.float64], penalty_factor: float
    ) -> Self:
        targets, counts = rows.targets()
        weights = counts * np.sqrt(repeats, dtype=np.float32)[:, None]
        guess = self.first_guess.guess(reading)

        def pose(name: str, texts: Texts, owners: NDArray[np.intp]) -> RidgeProblem:
            kernel = _KERNELS[name]._replace(penalty=_KERNELS[name].penalty * penalty_factor)
            return RidgeProblem(kernel, texts, self._centre, weights[owners], rows.answers[owners])

        each = np.arange(len(rows))
        start = _GUESS_WEIGHT * guess.whole
        whole, whole_held_out = pose("whole", self._undo_length_discount(reading), each).solve(targets - start)
        nearest, nearest_held_out = pose("nearest", reading.whole, each).solve(targets)
        clauses, clauses_held_out = _fit_clauses(
            pose("clauses", reading.clauses, reading.owners), reading, guess, targets
        )
        held_out = _Predictions(start + whole_held_out, clauses_held_out, nearest_held_out)

        given = (counts * targets).sum(axis=0) + _SHARE_PRIOR * self.shares
        judged = counts.sum(axis=0) + _SHARE_PRIOR
        inputs = _join_inputs(held_out, guess, (given - counts * targets) / (judged - counts))
        is_plain_no = (targets == 0) & (held_out.whole < _PLAIN_NO)
        is_kept = np.add.outer(each, np.arange(targets.shape[1])) % _PLAIN_NO_STRIDE == 0
        cell_counts = counts * np.where(is_plain_no, is_kept * np.float32(_PLAIN_NO_STRIDE), 1)
        scorer = replace(
            self,
            ridges={"whole": whole, "clauses": clauses, "nearest": nearest},
            weights=fit_toward_prior(inputs, targets, cell_counts, _USUAL_WEIGHTS, _WEIGHT_PENALTY),
            shares=given / judged,
            trust=np.minimum(counts.sum(axis=0) / _JUDGED_FOR_FULL_TRUST, 1 if targets.any() else _TRUST_IN_NOES),
        )
        return replace(scorer, usual_log_odds=np.median(scorer._join(held_out, guess), axis=0))

    @property
    def _centre(self) -> Vectors:
        return self.first_guess.similarity.centre

    def _length_factors(self, reading: Reading) -> Vectors:
        return np.asarray(np.sqrt((reading.lengths + 2) / (self.usual_length + 2)).clip(max=_MAX_LENGTH_FACTOR))

    def _undo_length_discount(self, reading: Reading) -> Texts:
        """Return the whole answers, with a word counting as much in a long one as in a short one."""
        return reading.whole._replace(ngrams=sparse.diags_array(self._length_factors(reading)) @ reading.whole.ngrams)

    def log_odds(self, responses: Sequence[Response], *, keep: bool) -> Vectors:
        """Return responses x codes."""
        return self._score(_read(self.vocabulary, responses, keep=keep))

    def _score(self, reading: Reading) -> Vectors:
        guess = self.first_guess.guess(reading)
        if not self.ridges:
            return _guess_log_odds(guess)

        def predict(name: str, texts: Texts) -> Vectors:
            return self.ridges[name].predict(_KERNELS[name], texts, self._centre)

        by_clause = _GUESS_WEIGHT * guess.clauses + predict("clauses", reading.clauses)
        predictions = _Predictions(
            whole=_GUESS_WEIGHT * guess.whole + predict("whole", self._undo_length_discount(reading)),
            clauses=np.maximum.reduceat(by_clause, reading.starts),
            nearest=predict("nearest", reading.whole),
        )
        return self._join(predictions, guess)

    def _join(self, predictions: _Predictions, guess: Guess) -> Vectors:
        learnt = np.tensordot(self.weights, _join_inputs(predictions, guess, self.shares), 1)
        # Even the first decision counts for the answers that mean nearly the same.
        likeness = predictions.nearest.max(axis=1, keepdims=True).clip(0, 1) ** 2
        trust = np.maximum(self.trust, likeness * (self.trust > 0))
        return np.asarray(trust * learnt + (1 - trust) * _guess_log_odds(guess))

    def explain(self, response: Response) -> Parts:
        """Return the parts of each code's log-odds.

        The n-grams of the whole answer belong to their words, at the regressions' mean slope. The rest of the
        difference from a usual answer is shared out by how probable the code is for each word alone, and for its
        clause alone.
        """
        words = split_words(response.text)
        clauses = split_clauses(response.text)
        alone = [*(clause.text for clause in clauses), *split_terms(response.text)]
        reading = _read(self.vocabulary, [response, *(replace(response, text=text) for text in alone)], keep=False)
        [log_odds], by_clause, by_word = np.split(self._score(reading).astype(np.float64), [1, 1 + len(clauses)])

        values = np.zeros((len(words), len(log_odds)))
        question = np.zeros(len(log_odds))
        if self.ridges:
            whole = self.ridges["whole"]
            slope = self.trust * self.weights[_RIDGE_INPUTS].sum() / len(_KERNELS)
            ngrams = join_ngrams(*self.vocabulary.ngrams.features_by_word(response))
            values += slope * self._length_factors(reading)[0] * (ngrams @ whole.ngram_weights)
            if self.vocabulary.ngrams.with_question:
                own_rows = whole.questions == reading.whole.questions[0]
                question += slope * _KERNELS["whole"].question * whole.dual[own_rows].sum(axis=0)
        if words:
            rest = log_odds - self.usual_log_odds - question - values.sum(axis=0)
            clause_of_word = np.searchsorted([clause.start for clause in clauses[1:]], [word.end for word in words])
            strengths = expit(by_word) * expit(by_clause)[clause_of_word] + 1e-30
            values += rest * np.where(rest > 0, strengths / strengths.sum(axis=0), 1 / len(words))
        return Parts(log_odds, values, question)

    def to_arrays(self) -> Arrays:
        """Return everything but the vocabulary, for saving."""
        arrays = asdict(self.first_guess.similarity) | {"catch_all": self.first_guess.catch_all}
        arrays |= {name: getattr(self, name) for name in _ARRAY_FIELDS}
        for name, ridge in self.ridges.items():
            arrays |= {f"{name}.{field}": array for field, array in vars(ridge).items()}
        return arrays

    @classmethod
    def from_arrays(cls, vocabulary: Vocabulary, arrays: Arrays) -> Self:
        """Return the scorer that `to_arrays` described."""
        ridges = {
            name: Ridge(**{field.name: arrays[f"{name}.{field.name}"] for field in fields(Ridge)})
            for name in _KERNELS
            if f"{name}.dual" in arrays
        }
        first_guess = FirstGuess(CodeSimilarity.from_arrays(arrays), arrays["catch_all"])
        return cls(vocabulary, first_guess, ridges, **{name: arrays[name] for name in _ARRAY_FIELDS})


_ARRAY_FIELDS = ("weights", "shares", "trust", "usual_length", "usual_log_odds")
_RIDGE_INPUTS = slice(1, 5)  # the inputs that rise by 1 when all three regressions do


def _read(
    vocabulary: Vocabulary, responses: Sequence[Response], progress: Progress = no_progress, *, keep: bool
) -> Reading:
    assert vocabulary.embeddings
    return Reading.of(responses, vocabulary.ngrams, vocabulary.questions, vocabulary.embeddings, progress, keep=keep)


def _fit_clauses(problem: RidgeProblem, reading: Reading, guess: Guess, targets: Vectors) -> tuple[Ridge, Vectors]:
    """Learn from clauses, although people code whole answers. Return the regression and its held-out predictions.

    Each of an answer's codes goes to the clause that scores highest on it, and in part to those that come close.
    """
    start = _GUESS_WEIGHT * guess.clauses
    scores = guess.clauses
    for _ in range(_CLAUSE_ROUNDS):
        claims = scores.clip(0) + _CLAUSE_DOUBT
        shares = (claims / np.maximum.reduceat(claims, reading.starts)[reading.owners]) ** 2
        ridge, held_out = problem.solve(targets[reading.owners] * shares - start)
        scores = start + held_out
    return ridge, np.maximum.reduceat(scores, reading.starts)


def _guess_log_odds(guess: Guess) -> Vectors:
    return np.asarray(logit(guess.whole.clip(*_GUESS_LIMITS)))


def _join_inputs(predictions: _Predictions, guess: Guess, shares: Vectors) -> Vectors:
    """Return inputs x responses x codes. The inputs are the same in kind for every code."""
    whole, clauses, nearest = (each.clip(*_PREDICTION_LIMITS) for each in predictions)
    guessed = _guess_log_odds(guess) / 5
    commonness = logit(shares.clip(*_GUESS_LIMITS)) / 3
    inputs = [
        np.ones_like(whole),
        whole,
        clauses,
        nearest,
        np.sqrt((whole + clauses).clip(0) / 2 + 1e-3),
        whole - whole.max(axis=1, keepdims=True),
        guessed,
        commonness,
        commonness * whole,
        commonness * guessed,
    ]
    return np.array(np.broadcast_arrays(*inputs), dtype=np.float32)
