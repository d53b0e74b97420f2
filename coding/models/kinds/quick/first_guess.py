"""The probability of each code from the codebook and the uncoded text alone, before any decision counts."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from coding.domain.codebook import Codebook
from coding.models.kinds.quick.catch_all import is_catch_all, with_usual_answers
from coding.models.kinds.quick.code_similarity import CodeSimilarity
from coding.models.kinds.quick.ngrams import NgramFeatures
from coding.models.kinds.quick.reading import Reading, Texts
from coding.models.text.embeddings import Embeddings, Vectors

_SCORE_FACTOR = 0.75  # softens the similarity's scores
_CATCH_ALL_SCORE = 3.0  # the catch-all codes together score at least this, so they win where nothing else is close
_WHOLE_SHARE = 0.45  # what the whole answer counts for, beside its clauses
_MAX_CLAUSE_PROBABILITY = 0.98


class Guess(NamedTuple):
    """The probabilities of the codes."""

    whole: Vectors
    """Responses x codes."""
    clauses: Vectors
    """Clauses x codes. Each clause is taken to have one code."""


@dataclass(frozen=True, eq=False)
class FirstGuess:
    """Gives each clause to the codes that it resembles. An answer has a code if the whole or any clause does."""

    similarity: CodeSimilarity
    catch_all: NDArray[np.bool_]
    """For each code, whether it takes what fits no other."""

    @classmethod
    def learn(cls, codebook: Codebook, ngrams: NgramFeatures, embeddings: Embeddings, reading: Reading) -> Self:
        """Start from the codes' descriptions, and move each code toward the clauses that probably have it."""
        described = Codebook(tuple(map(with_usual_answers, codebook)))
        similarity = CodeSimilarity.from_codebook(described, ngrams, embeddings, reading.clauses.vectors.mean(axis=0))
        start = cls(similarity, np.array(list(map(is_catch_all, codebook))))
        probabilities = start._share_among_codes(reading.clauses)
        return replace(start, similarity=similarity.with_feedback(reading.clauses.vectors, probabilities))

    def guess(self, reading: Reading) -> Guess:
        """Return the probabilities for some responses."""
        clauses = self._share_among_codes(reading.clauses)
        in_no_clause = np.multiply.reduceat(1 - _MAX_CLAUSE_PROBABILITY * clauses, reading.starts)
        whole = _WHOLE_SHARE * self._share_among_codes(reading.whole) + (1 - _WHOLE_SHARE) * (1 - in_no_clause)
        return Guess(whole, clauses)

    def _share_among_codes(self, texts: Texts) -> Vectors:
        scores = _SCORE_FACTOR * self.similarity.scores(texts.vectors, texts.characters)
        floor = _CATCH_ALL_SCORE - np.log(max(self.catch_all.sum(), 1))
        scores = np.where(self.catch_all, np.logaddexp(scores, floor), scores)
        return np.asarray(softmax(scores, axis=1), dtype=np.float32)
