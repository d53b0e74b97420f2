"""Word and character n-grams, weighted by rarity. A text's features are a sum over its words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from coding.domain.responses import Response
from coding.domain.tokens import split_terms

_MOST_FEATURES = 60_000


def _of_word(term: str) -> list[str]:
    """Its runs of three to five characters, which see through misspellings and endings."""
    padded = f"<{term[:40]}>"
    return [padded[i : i + size] for size in (3, 4, 5) for i in range(len(padded) - size + 1)]


def _in_context(words: Sequence[str], traits: Sequence[str]) -> list[tuple[str, int, int]]:
    """Words, word pairs, and words joined with the question, each with its first and last position."""
    found = [(word, i, i) for i, word in enumerate(words)]
    found += [(" ".join(pair), i, i + 1) for i, pair in enumerate(pairwise(words))]
    return found + [(f"{word}\t{trait}", i, i) for i, word in enumerate(words) for trait in traits]


@dataclass(eq=False)
class NgramFamily:
    names: list[str]
    rarity: NDArray[np.float32]

    @classmethod
    def of(cls, texts_with: Counter[str], texts: int) -> Self:
        common = sorted(texts_with.items(), key=lambda item: (-item[1], item[0]))[:_MOST_FEATURES]
        counts = np.array([count for _, count in common], dtype=np.float32)
        return cls([name for name, _ in common], 1 + np.log((1 + texts) / (1 + counts)))

    @cached_property
    def column(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    def matrix(self, rows: Iterable[Iterable[str]]) -> sparse.csr_array:
        """With one more column, for features that it does not know. They count toward a text's length, as rare ones."""
        column, unknown = self.column.get, len(self.names)
        columns: list[int] = []
        starts = [0]
        for row in rows:
            columns += [column(name, unknown) for name in row]
            starts.append(len(columns))
        values = np.append(self.rarity, self.rarity.max(initial=1))[np.array(columns, dtype=np.intp)]
        return sparse.csr_array((values, columns, starts), (len(starts) - 1, unknown + 1), dtype=np.float32)


@dataclass(eq=False)
class NgramFeatures:
    words: NgramFamily
    characters: NgramFamily
    with_question: bool

    @classmethod
    def learn(cls, responses: Sequence[Response], with_question: bool) -> Self:
        words: Counter[str] = Counter()
        vocabulary: Counter[str] = Counter()
        for response in responses:
            found = split_terms(response.text)
            words.update({name for name, _, _ in _in_context(found, response.question.traits * with_question)})
            vocabulary.update(set(found))
        characters: Counter[str] = Counter()
        for term, count in vocabulary.items():
            for gram in _of_word(term):
                characters[gram] += count
        return cls(NgramFamily.of(words, len(responses)), NgramFamily.of(characters, len(responses)), with_question)

    def features(self, responses: Sequence[Response]) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Responses x word features, and responses x character features."""
        texts = [split_terms(response.text) for response in responses]
        words = self.words.matrix(
            {name for name, _, _ in _in_context(text, response.question.traits * self.with_question)}
            for text, response in zip(texts, responses, strict=True)
        )
        vocabulary = sorted({term for text in texts for term in text})
        having = NgramFamily(vocabulary, np.ones(len(vocabulary), dtype=np.float32)).matrix(map(set, texts))[:, :-1]
        spelt = self.characters.matrix(map(_of_word, vocabulary))
        return _scaled(words, _squares(words)), _scaled(having @ spelt, having @ _squares(spelt))

    def by_word(self, response: Response) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The response's `features`, shared among the words that caused them: words x features."""
        text = split_terms(response.text)
        found = _in_context(text, response.question.traits * self.with_question)
        times = Counter(name for name, _, _ in found)
        shares = np.array([0.5 / times[name] for name, _, _ in found] * 2)
        places = [first for _, first, _ in found] + [last for _, _, last in found], [*range(len(found))] * 2
        words = sparse.csr_array((shares, places), (len(text), len(found))) @ self.words.matrix(
            [n] for n, _, _ in found
        )
        spelt, repeats = self.characters.matrix(map(_of_word, text)), Counter(text)
        once = np.array([1 / repeats[term] for term in text])
        return (
            _scaled(words, np.repeat(_squares(self.words.matrix([times])), len(text))),
            _scaled(spelt.multiply(once[:, None]).tocsr(), np.full(len(text), once @ _squares(spelt))),
        )


def _squares(matrix: sparse.csr_array) -> NDArray[np.float32]:
    """Of each stored value apart, added up by row."""
    squared = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return np.asarray(squared @ np.ones(matrix.shape[1], dtype=np.float32))


def _scaled(matrix: sparse.csr_array, squares: NDArray[np.float32]) -> sparse.csr_array:
    return sparse.diags_array((1 / np.sqrt(squares + 1e-9)).astype(np.float32)).tocsr() @ matrix[:, :-1]
