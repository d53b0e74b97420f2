"""Responses as the clause scorer reads them: each whole, and each of its clauses."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from coding.domain.progress import Progress, no_progress
from coding.domain.responses import Response
from coding.models.kinds.quick.ngrams import NgramFeatures
from coding.models.text.clauses import split_clauses
from coding.models.text.embeddings import Embeddings, Vectors, join_clause_vectors

_WORD_WEIGHT = 0.7  # the length of the word n-grams' vector, beside 1 for the character n-grams'


class Texts(NamedTuple):
    """The features of some texts. Each array has a row for each text."""

    vectors: Vectors
    characters: sparse.csr_array
    ngrams: sparse.csr_array
    """The word and the character n-grams together."""
    questions: NDArray[np.intp]
    """Each text's question, as its position among those of the training, or -1."""

    def first(self, count: int) -> "Texts":
        """Return the first texts only."""
        return Texts(self.vectors[:count], self.characters[:count], self.ngrams[:count], self.questions[:count])


class Reading(NamedTuple):
    """The features of some responses, and of all their clauses in order."""

    whole: Texts
    clauses: Texts
    owners: NDArray[np.intp]
    """For each clause, the position of its response."""
    lengths: Vectors
    """Each response's number of words."""

    @classmethod
    def of(
        cls,
        responses: Sequence[Response],
        ngrams: NgramFeatures,
        questions: Sequence[str],
        embeddings: Embeddings,
        progress: Progress = no_progress,
        *,
        keep: bool,
    ) -> Self:
        """Read at least one response. With `keep`, new embeddings are added to the project's cache."""
        clauses = [[replace(each, text=clause.text) for clause in split_clauses(each.text)] for each in responses]
        counts = list(map(len, clauses))
        owners = np.repeat(np.arange(len(responses)), counts)
        # The only clause of a response is the response itself, and takes its row.
        texts = [*responses, *chain.from_iterable(parts for parts in clauses if len(parts) > 1)]
        is_part = np.array(counts)[owners] > 1
        clause_rows = np.where(is_part, len(responses) + is_part.cumsum() - 1, owners)

        wordings = [[clause.text for clause in parts] for parts in clauses]
        vectors = embeddings.vectors(list(chain.from_iterable(wordings)), progress, keep)
        words, characters = ngrams.features(texts)
        joined = join_ngrams(words, characters)
        positions = {name: position for position, name in enumerate(questions)}
        asked = np.array([positions.get(each.question.name, -1) for each in texts])
        return cls(
            whole=Texts(join_clause_vectors(wordings, vectors), characters, joined, asked).first(len(responses)),
            clauses=Texts(vectors, characters[clause_rows], joined[clause_rows], asked[clause_rows]),
            owners=owners,
            lengths=np.array([len(each.text.split()) for each in responses], dtype=np.float32),
        )

    @property
    def starts(self) -> NDArray[np.intp]:
        """The position of each response's first clause."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def first(self, count: int) -> "Reading":
        """Return the first responses only."""
        clause_count = int(np.searchsorted(self.owners, count))
        return Reading(
            self.whole.first(count), self.clauses.first(clause_count), self.owners[:clause_count], self.lengths[:count]
        )


def join_ngrams(words: sparse.csr_array, characters: sparse.csr_array) -> sparse.csr_array:
    """Return the word and the character n-grams side by side."""
    return sparse.hstack([_WORD_WEIGHT * words, characters], format="csr", dtype=np.float32)
