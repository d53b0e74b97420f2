"""Word and character n-grams, weighted by rarity. A text's features are a sum over its words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from coding.domain.responses import Question, Response
from coding.domain.tokens import split_terms

_MAX_FEATURES = 60_000  # in each family; the commonest are kept
_MAX_WORD_CHARACTERS = 40  # the rest of a word gives no character n-grams
_CHARACTER_NGRAM_SIZES = (3, 4, 5)


def _character_ngrams(term: str) -> list[str]:
    """Return a word's runs of three to five characters, which see through misspellings and endings."""
    padded = f"<{term[:_MAX_WORD_CHARACTERS]}>"
    ngrams = []
    for size in _CHARACTER_NGRAM_SIZES:
        for start in range(len(padded) - size + 1):
            ngrams.append(padded[start : start + size])
    return ngrams


def _word_ngrams(terms: Sequence[str], question: Question, *, with_question: bool) -> list[tuple[str, int, int]]:
    """Return the words, word pairs and words joined with the question, each with its first and last position."""
    ngrams = [(term, position, position) for position, term in enumerate(terms)]
    ngrams += [(" ".join(pair), position, position + 1) for position, pair in enumerate(pairwise(terms))]
    if with_question:
        traits = question.traits
        for position, term in enumerate(terms):
            for trait in traits:
                ngrams.append((f"{term}\t{trait}", position, position))
    return ngrams


def _distinct_word_ngrams(terms: Sequence[str], question: Question, *, with_question: bool) -> list[str]:
    return _distinct(name for name, _, _ in _word_ngrams(terms, question, with_question=with_question))


def _distinct(names: Iterable[str]) -> list[str]:
    """Return each name once, in order. A set's order differs from run to run, and so would the rounding of sums."""
    return list(dict.fromkeys(names))


@dataclass(eq=False)
class NgramFamily:
    """The known n-grams of one sort, words or characters, and their weights."""

    names: list[str]
    rarity: NDArray[np.float32]
    """Each n-gram's inverse document frequency."""

    @classmethod
    def from_counts(cls, texts_with_ngram: Counter[str], text_count: int) -> Self:
        """Keep the commonest n-grams, and weigh each by how few texts have it."""
        commonest = sorted(texts_with_ngram.items(), key=lambda item: (-item[1], item[0]))[:_MAX_FEATURES]
        counts = np.array([count for _, count in commonest], dtype=np.float32)
        return cls([name for name, _ in commonest], 1 + np.log((1 + text_count) / (1 + counts)))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    def matrix(self, rows: Iterable[Iterable[str]]) -> sparse.csr_array:
        """Return the weights of each row's n-grams, as rows x (features + 1).

        The last column holds unknown n-grams. They count toward a text's length, as rare ones.
        """
        column_of = self._columns.get
        unknown = len(self.names)
        columns: list[int] = []
        starts = [0]
        for row in rows:
            columns += [column_of(name, unknown) for name in row]
            starts.append(len(columns))
        values = np.append(self.rarity, self.rarity.max(initial=1))[np.array(columns, dtype=np.intp)]
        return sparse.csr_array((values, columns, starts), (len(starts) - 1, unknown + 1), dtype=np.float32)


@dataclass(eq=False)
class NgramFeatures:
    """Turns responses into word and character n-gram features."""

    words: NgramFamily
    characters: NgramFamily
    with_question: bool
    """Whether each word is also joined with the traits of its question."""

    @classmethod
    def learn(cls, responses: Sequence[Response], with_question: bool) -> Self:
        """Learn the n-grams of these responses, and how rare each is."""
        word_counts: Counter[str] = Counter()
        term_counts: Counter[str] = Counter()
        for response in responses:
            terms = split_terms(response.text)
            word_counts.update(_distinct_word_ngrams(terms, response.question, with_question=with_question))
            term_counts.update(set(terms))
        character_counts: Counter[str] = Counter()
        for term, count in term_counts.items():
            for ngram in _character_ngrams(term):
                character_counts[ngram] += count
        return cls(
            words=NgramFamily.from_counts(word_counts, len(responses)),
            characters=NgramFamily.from_counts(character_counts, len(responses)),
            with_question=with_question,
        )

    def features(self, responses: Sequence[Response]) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return responses x word features, and responses x character features."""
        terms_by_response = [split_terms(response.text) for response in responses]
        words = self.words.matrix(
            _distinct_word_ngrams(terms, response.question, with_question=self.with_question)
            for terms, response in zip(terms_by_response, responses, strict=True)
        )
        # Each distinct word is split into character n-grams only once.
        vocabulary = sorted(set(chain.from_iterable(terms_by_response)))
        unweighted_terms = NgramFamily(vocabulary, np.ones(len(vocabulary), dtype=np.float32))
        has_term = unweighted_terms.matrix(map(_distinct, terms_by_response))[:, :-1]
        spellings = self.characters.matrix(map(_character_ngrams, vocabulary))
        return (
            _normalise(words, _squared_lengths(words)),
            _normalise(has_term @ spellings, has_term @ _squared_lengths(spellings)),
        )

    def features_by_word(self, response: Response) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return the response's two `features`, shared among the words that caused them, each as words x features."""
        terms = split_terms(response.text)
        return self._word_features_by_word(terms, response.question), self._character_features_by_word(terms)

    def _word_features_by_word(self, terms: Sequence[str], question: Question) -> sparse.csr_array:
        ngrams = _word_ngrams(terms, question, with_question=self.with_question)
        names = [name for name, _, _ in ngrams]
        counts = Counter(names)
        # Half of each occurrence goes to its first word and half to its last, which may be the same word.
        halves = np.array([0.5 / counts[name] for name in names] * 2)
        positions = [first for _, first, _ in ngrams] + [last for _, _, last in ngrams]
        occurrences = list(range(len(ngrams))) * 2
        shares = sparse.csr_array((halves, (positions, occurrences)), (len(terms), len(ngrams)))
        features = shares @ self.words.matrix([name] for name in names)
        return _normalise(features, np.repeat(_squared_lengths(self.words.matrix([counts])), len(terms)))

    def _character_features_by_word(self, terms: Sequence[str]) -> sparse.csr_array:
        spellings = self.characters.matrix(map(_character_ngrams, terms))
        counts = Counter(terms)
        shares = np.array([1 / counts[term] for term in terms])  # a repeated word counts once in all
        features = spellings.multiply(shares[:, None]).tocsr()
        return _normalise(features, np.full(len(terms), shares @ _squared_lengths(spellings)))


def _squared_lengths(matrix: sparse.csr_array) -> NDArray[np.float32]:
    """Return each row's sum of squares. Values stored in the same cell are squared separately."""
    squared = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return np.asarray(squared @ np.ones(matrix.shape[1], dtype=np.float32))


def _normalise(matrix: sparse.csr_array, squared_lengths: NDArray[np.float32]) -> sparse.csr_array:
    """Divide each row by its length, and drop the column of unknown n-grams."""
    return sparse.diags_array((1 / np.sqrt(squared_lengths + 1e-9)).astype(np.float32)).tocsr() @ matrix[:, :-1]
