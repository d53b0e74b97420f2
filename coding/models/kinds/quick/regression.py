"""The quick model's scorer for many coded responses, or without an encoder.

It starts from the similarity to the codebook, and corrects that by logistic regression on n-grams and embeddings.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import log_softmax, softmax

from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_terms, split_words
from coding.models.base.cache import Arrays
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.quick.code_similarity import CodeSimilarity
from coding.models.kinds.quick.solver import make_kernel, solve
from coding.models.kinds.quick.vocabulary import Parts, Vocabulary
from coding.models.text.embeddings import Vectors

# The length of each block of features, beside the embedding's length of 1.
_WORD_SCALE = 0.6
_CHARACTER_SCALE = 0.7
_QUESTION_SCALE = 0.5
_BIAS_SCALE = 0.45


class _Features(NamedTuple):
    """What the model reads. Each array has a row for each response."""

    vectors: Vectors
    """The embeddings, for the similarity to the codes."""
    characters: sparse.csr_array
    """The character n-grams, for the similarity to the codes."""
    ngrams: sparse.csr_array
    """The regression's sparse features: word and character n-grams."""
    dense: Vectors
    """The regression's dense features: the centred embedding, the question and the bias."""


@dataclass(frozen=True, eq=False)
class RegressionScorer:
    """Gives log-odds that are linear in a whole answer's features."""

    vocabulary: Vocabulary
    similarity: CodeSimilarity
    weights: NDArray[np.float32]
    """Features x codes: words, characters, the embedding, the questions, and the bias."""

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
        """Fit to the distinct coded `rows`. `responses` are theirs, followed by any uncoded ones."""
        vectors = _embed(vocabulary, responses, sub_progress(progress, 0, 0.7), keep=True)
        centre = vectors.mean(axis=0)
        similarity = CodeSimilarity.from_codebook(rows.codebook, vocabulary.ngrams, vocabulary.embeddings, centre)
        scorer = cls(vocabulary, similarity, np.empty(0, np.float32))
        features = _Features(*(block[: len(rows)] for block in scorer._features(responses, vectors)))
        targets, label_weights = rows.targets()
        label_weights = label_weights * np.sqrt(repeats, dtype=np.float32)[:, None]
        start = scorer._starting_log_odds(features.vectors, features.characters)
        kernel = make_kernel(features.ngrams, features.dense)
        dual = solve(kernel, targets, label_weights, start, penalty, sub_progress(progress, 0.7, 1))
        return replace(scorer, weights=np.vstack([features.ngrams.T @ dual, features.dense.T @ dual]))

    def _features(self, responses: Sequence[Response], vectors: Vectors) -> _Features:
        words, characters = self.vocabulary.ngrams.features(responses)
        is_question = np.array([[response.question.name] for response in responses]) == np.array(
            self.vocabulary.questions
        )
        question_scale = _QUESTION_SCALE if self.vocabulary.ngrams.with_question else 0.0
        bias = np.full((len(responses), 1), _BIAS_SCALE)
        dense = np.hstack([vectors - self.similarity.centre, question_scale * is_question, bias])
        return _Features(
            vectors=vectors,
            characters=characters,
            ngrams=_join_ngrams(words, characters),
            dense=dense.astype(np.float32),
        )

    def _starting_log_odds(self, vectors: Vectors, characters: sparse.csr_array) -> Vectors:
        return np.asarray(log_softmax(self.similarity.scores(vectors, characters), axis=1), dtype=np.float32)

    def _log_odds_from(self, features: _Features) -> Vectors:
        start = self._starting_log_odds(features.vectors, features.characters)
        split = features.ngrams.shape[1]
        return np.asarray(start + features.ngrams @ self.weights[:split] + features.dense @ self.weights[split:])

    def log_odds(self, responses: Sequence[Response], *, keep: bool) -> Vectors:
        """Return responses x codes."""
        vectors = _embed(self.vocabulary, responses, no_progress, keep=keep)
        return self._log_odds_from(self._features(responses, vectors))

    def explain(self, response: Response) -> Parts:
        """Return each word's part of each code's log-odds.

        N-grams belong to their words. What the embedding adds is shared out by how much each word, read alone,
        would add, because within a sentence every word's vector carries the meaning of the whole.
        """
        words = split_words(response.text)
        [vector] = _embed(self.vocabulary, [response], no_progress, keep=False)
        word_ngrams, characters = self.vocabulary.ngrams.features_by_word(response)
        ngrams = _join_ngrams(word_ngrams, characters)
        block_ends = [ngrams.shape[1], ngrams.shape[1] + len(vector), -1]
        ngram_weights, embedding_weights, question_weights, _ = np.split(self.weights, block_ends)
        similarity_weights, spelling_weights = self.similarity.linear_weights(vector)
        values = np.asarray(ngrams @ ngram_weights + characters @ spelling_weights, dtype=np.float64)
        if self.vocabulary.embeddings and words:
            vector_weights = embedding_weights + similarity_weights
            whole_text = (vector - self.similarity.centre) @ vector_weights
            each_word = self.vocabulary.embeddings.vectors(split_terms(response.text), keep=False) @ vector_weights
            values += whole_text * np.where(whole_text > 0, softmax(each_word, axis=0), 1 / len(words))
        is_question = np.array(self.vocabulary.questions) == response.question.name
        question = _QUESTION_SCALE * question_weights[is_question].sum(axis=0, dtype=np.float64)
        [log_odds] = self._log_odds_from(self._features([response], vector[None])).astype(np.float64)
        return Parts(log_odds, values, question)

    def to_arrays(self) -> Arrays:
        """Return everything but the vocabulary, for saving."""
        return asdict(self.similarity) | {"weights": self.weights}

    @classmethod
    def from_arrays(cls, vocabulary: Vocabulary, arrays: Arrays) -> Self:
        """Return the scorer that `to_arrays` described."""
        return cls(vocabulary, CodeSimilarity.from_arrays(arrays), arrays["weights"])


def _join_ngrams(words: sparse.csr_array, characters: sparse.csr_array) -> sparse.csr_array:
    return sparse.hstack([_WORD_SCALE * words, _CHARACTER_SCALE * characters], format="csr", dtype=np.float32)


def _embed(vocabulary: Vocabulary, responses: Sequence[Response], progress: Progress, *, keep: bool) -> Vectors:
    """Return responses x width. Without embeddings, the width is 0."""
    embeddings = vocabulary.embeddings
    if embeddings is None:
        return np.zeros((len(responses), 0), dtype=np.float32)
    embed = embeddings.vectors if vocabulary.embeds_whole_answers else embeddings.answer_vectors
    return embed([response.text for response in responses], progress, keep)
