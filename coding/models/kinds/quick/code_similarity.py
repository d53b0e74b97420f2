"""How like each code's name, definition and examples a response is. This needs no coded response."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from coding.domain.codebook import Code, Codebook
from coding.domain.responses import Response
from coding.models.kinds.quick.ngrams import NgramFeatures
from coding.models.text.embeddings import Embeddings, Vectors, to_unit_length

_SHARPNESS = 16
"""From cosines to log-odds."""
_SPELLING = 0.3
_MOST_PHRASES = 24
_BREAK = regex.compile(r"[/,;()\n-]|\band\b|\bor\b")


def phrases_of(code: Code) -> list[str]:
    """The name, the definition and the examples, then the parts of a name or definition that lists things."""
    whole = [regex.sub(r"\s*[-/_]\s*", ", ", code.name), code.definition, *code.examples]
    parts = _BREAK.split(f"{code.name};{code.definition}")
    return list(dict.fromkeys(text.strip() for text in whole + parts if text.strip()))[:_MOST_PHRASES]


def descriptions_of(code: Code) -> list[str]:
    """The phrases that are the user's own, whole."""
    return phrases_of(code)[: 1 + bool(code.definition) + len(code.examples)]


@dataclass(frozen=True, eq=False)
class CodeSimilarity:
    centre: Vectors
    """The mean response. Half of it is taken from each, or codes that resemble every response would always win."""
    typical: Vectors
    """Codes x width."""
    phrases: Vectors
    """Codes x phrases x width, of which the nearest counts."""
    spelling: Vectors
    """Character features x codes."""

    @classmethod
    def of(cls, codebook: Codebook, grams: NgramFeatures, embeddings: Embeddings | None, centre: Vectors) -> Self:
        described = [descriptions_of(code) for code in codebook]
        spelling = grams.features([Response(" ".join(texts)) for texts in described])[1].T.toarray()
        if embeddings is None:
            nothing = np.zeros((len(codebook), 1, 0), dtype=np.float32)
            return cls(centre, nothing[:, 0], nothing, spelling)
        listed = [phrases_of(code) for code in codebook]
        most = max(map(len, listed))
        phrases = embeddings.vectors([text for texts in listed for text in (texts * most)[:most]])
        typical = to_unit_length(np.array([embeddings.vectors(texts).mean(axis=0) for texts in described]))
        return cls(centre, typical / 2, phrases.reshape(len(codebook), most, -1) / 2, spelling * _SPELLING)

    def drawn_to(self, vectors: Vectors, chances: Vectors) -> Self:
        """Moved toward the responses that probably have each code, coded or not (Rocchio's feedback)."""
        found = to_unit_length(
            (chances**2).T @ (vectors - self.centre) + 2 * to_unit_length(2 * self.typical - self.centre / 2)
        )
        typical = (self.typical + found / 2) / 1.4
        return replace(self, typical=typical, phrases=self.phrases / 1.4, spelling=self.spelling / 1.4)

    def scores(self, vectors: Vectors, characters: sparse.csr_array) -> NDArray[np.float32]:
        """Responses x codes."""
        cosines = (vectors - self.centre / 2) @ self.typical.T + self._to_phrases(vectors).max(axis=2)
        return np.asarray(_SHARPNESS * (cosines + characters @ self.spelling))

    def weights_for(self, vector: Vectors) -> tuple[Vectors, Vectors]:
        """Width x codes and character features x codes: `scores` as a linear model, for this one response."""
        nearest = self.phrases[np.arange(len(self.phrases)), self._to_phrases(vector[None])[0].argmax(axis=1)]
        return _SHARPNESS * (self.typical + nearest).T, self._sharp_spelling

    @cached_property
    def _sharp_spelling(self) -> Vectors:
        return _SHARPNESS * self.spelling

    def _to_phrases(self, vectors: Vectors) -> Vectors:
        return np.tensordot(vectors - self.centre / 2, self.phrases, axes=(1, 2))
