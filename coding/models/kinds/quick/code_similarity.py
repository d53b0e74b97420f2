"""The similarity of a response to each code's name, definition and examples. This needs no coded response."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain, cycle, islice
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from coding.domain.codebook import Code, Codebook
from coding.domain.responses import Response
from coding.models.base.cache import Arrays
from coding.models.kinds.quick.ngrams import NgramFeatures
from coding.models.text.embeddings import Embeddings, Vectors, to_unit_length

_SHARPNESS = 16  # the factor from cosines to log-odds
_SPELLING_WEIGHT = 0.3  # what character n-grams count for beside embeddings
_FEEDBACK_PRIOR_WEIGHT = 2  # in feedback, a code's description counts as this many responses that surely have it
_FEEDBACK_WEIGHT = 0.2  # what the responses count for, beside the descriptions
_FEEDBACK_SHRINKAGE = 1.16  # feedback makes the scores larger, so they are divided by this afterwards
_MAX_PHRASES = 24  # for each code
_LIST_SEPARATOR = regex.compile(r"[/,;()\n-]|\band\b|\bor\b")


def phrases_of(code: Code) -> list[str]:
    """Return a code's name, definition and examples, then the parts of a name or definition that lists things."""
    whole = [regex.sub(r"\s*[-/_]\s*", ", ", code.name), code.definition, *code.examples]
    parts = _LIST_SEPARATOR.split(f"{code.name};{code.definition}")
    return list(dict.fromkeys(text.strip() for text in whole + parts if text.strip()))[:_MAX_PHRASES]


def descriptions_of(code: Code) -> list[str]:
    """Return a code's name, definition and examples, each whole."""
    return phrases_of(code)[: 1 + bool(code.definition) + len(code.examples)]


def all_descriptions(codebook: Codebook) -> list[str]:
    """Return the descriptions of every code, in the codebook's order."""
    return list(chain.from_iterable(map(descriptions_of, codebook)))


@dataclass(frozen=True, eq=False)
class CodeSimilarity:
    """Scores responses by their similarity to each code. The fields are saved under their names.

    `typical` and `phrases` are stored at half length, so that the sum of their two cosines is a mean.
    """

    centre: Vectors
    """The responses' mean embedding. Half of it is subtracted from each response's embedding before scoring.

    Otherwise, codes that resemble every response would always win.
    """
    typical: Vectors
    """The mean embedding of each code's descriptions, as codes x width."""
    phrases: Vectors
    """The embeddings of each code's phrases, as codes x phrases x width. Only the nearest phrase counts."""
    spelling: Vectors
    """The character n-grams of each code's descriptions, as features x codes."""

    @classmethod
    def from_codebook(
        cls, codebook: Codebook, ngrams: NgramFeatures, embeddings: Embeddings | None, centre: Vectors
    ) -> Self:
        """Describe each code by its words. Without embeddings, only spelling counts."""
        descriptions = [descriptions_of(code) for code in codebook]
        _, characters = ngrams.features([Response(" ".join(texts)) for texts in descriptions])
        spelling = characters.T.toarray()
        if embeddings is None:
            no_phrases = np.zeros((len(codebook), 1, 0), dtype=np.float32)
            return cls(centre=centre, typical=no_phrases[:, 0], phrases=no_phrases, spelling=spelling)
        phrases = _embed_phrases(codebook, embeddings)
        typical = to_unit_length(np.array([embeddings.vectors(texts).mean(axis=0) for texts in descriptions]))
        return cls(centre=centre, typical=typical / 2, phrases=phrases / 2, spelling=spelling * _SPELLING_WEIGHT)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Return the similarity whose fields are among these saved arrays."""
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def with_feedback(self, vectors: Vectors, probabilities: Vectors) -> Self:
        """Return a copy moved toward the responses that probably have each code (Rocchio's feedback).

        `vectors` is responses x width, and `probabilities` is responses x codes.
        """
        from_responses = (probabilities**2).T @ (vectors - self.centre)
        from_codebook = to_unit_length(2 * self.typical - self.centre / 2)
        feedback = to_unit_length(from_responses + _FEEDBACK_PRIOR_WEIGHT * from_codebook)
        return replace(
            self,
            typical=(self.typical + _FEEDBACK_WEIGHT * feedback) / _FEEDBACK_SHRINKAGE,
            phrases=self.phrases / _FEEDBACK_SHRINKAGE,
            spelling=self.spelling / _FEEDBACK_SHRINKAGE,
        )

    def scores(self, vectors: Vectors, characters: sparse.csr_array) -> NDArray[np.float32]:
        """Return the scores, as responses x codes, from the responses' embeddings and character n-grams."""
        cosines = (vectors - self.centre / 2) @ self.typical.T + self._phrase_cosines(vectors).max(axis=2)
        return np.asarray(_SHARPNESS * (cosines + characters @ self.spelling))

    def linear_weights(self, vector: Vectors) -> tuple[Vectors, Vectors]:
        """Return `scores` as a linear model for one response: width x codes, and character features x codes."""
        nearest_phrases = self._phrase_cosines(vector[None])[0].argmax(axis=1)
        nearest_vectors = self.phrases[np.arange(len(self.phrases)), nearest_phrases]
        return _SHARPNESS * (self.typical + nearest_vectors).T, self._spelling_weights

    @cached_property
    def _spelling_weights(self) -> Vectors:
        return _SHARPNESS * self.spelling

    def _phrase_cosines(self, vectors: Vectors) -> Vectors:
        """Return responses x codes x phrases."""
        return np.tensordot(vectors - self.centre / 2, self.phrases, axes=(1, 2))


def _embed_phrases(codebook: Codebook, embeddings: Embeddings) -> Vectors:
    """Return codes x phrases x width. A code with fewer phrases than the others repeats them."""
    phrases_by_code = [phrases_of(code) for code in codebook]
    count = max(map(len, phrases_by_code))
    texts: list[str] = []
    for phrases in phrases_by_code:
        texts += islice(cycle(phrases), count)
    return embeddings.vectors(texts).reshape(len(codebook), count, -1)
