"""Brown clustering (Brown and others, 1992), by the windowed greedy algorithm.

Words enter by falling frequency. Each gets a cluster of its own, and then the two clusters are merged whose
merger loses the least mutual information between the clusters of neighbouring words.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from coding.domain.progress import Progress, no_progress

CLUSTERS = 200
MOST_WORDS = 20_000
_EDGE = ""  # stands before and after each text


def brown_clusters(
    sentences: Sequence[Sequence[str]], count: int = CLUSTERS, progress: Progress = no_progress
) -> dict[str, int]:
    """The cluster of each word that occurs twice or more; one context says too little about a word."""
    frequency = Counter(word for sentence in sentences for word in (_EDGE, *sentence))
    common = sorted((word for word in frequency if frequency[word] > 1), key=lambda w: (-frequency[w], w))
    number = {word: i for i, word in enumerate(common[:MOST_WORDS])}
    pairs = [
        (number[left], number[right])
        for sentence in sentences
        for left, right in pairwise((_EDGE, *sentence, _EDGE))
        if left in number and right in number
    ]
    if not pairs:
        return {}
    window = _Window(sparse.csr_array(([1] * len(pairs), tuple(zip(*pairs, strict=True))), (len(number),) * 2), count)
    for word, i in number.items():
        if i % 100 == 0:
            progress(i / len(number), "Grouping words into Brown clusters")
        slot = min(i, count)
        window.place(i, frequency[word], slot)
        if slot == count:
            window.merge(*window.cheapest_merger())
    return {word: int(window.slot_of[i]) for word, i in number.items() if word != _EDGE}


class _Window:
    """`count` clusters and, in the last slot, the word that has just come in.

    With f(x) = x log x, the mutual information is, but for constants, the sum of f over the pair counts less the
    sum over clusters of (pairs it is part of) x log(its frequency).
    """

    def __init__(self, neighbours: sparse.csr_array, count: int) -> None:
        self.following, self.preceding = neighbours, neighbours.T.tocsr()
        self.slot_of = np.full(neighbours.shape[0], -1)
        self.pairs = np.zeros((count + 1, count + 1), dtype=np.int64)
        self.frequency = np.ones(count + 1)
        self.shared = np.zeros(self.pairs.shape)
        """[i, j]: what the sum of f gains from pooling rows i and j, plus the same for columns."""
        counts = np.arange(2 * neighbours.sum() + 1)
        self.f: NDArray[np.float64] = xlogy(counts, counts)

    def place(self, word: int, frequency: int, slot: int) -> None:
        self.slot_of[word] = slot
        self.frequency[slot] = frequency
        self._set(slot, self._by_slot(self.following, word), self._by_slot(self.preceding, word))

    def cheapest_merger(self) -> tuple[int, int]:
        across, within = self.pairs, self.pairs.diagonal()
        # `shared` pools the four cells where rows i and j meet columns i and j two by two; they become one cell.
        halves = self.f[within[:, None] + across] + self.f[within[:, None] + across.T]
        halves -= self.f[within][:, None] + self.f[across]
        corner = self.f[within[:, None] + within + across + across.T] - halves - halves.T
        ends = across.sum(axis=0) + across.sum(axis=1)
        apart = ends * np.log(self.frequency)
        together = (ends[:, None] + ends) * np.log(self.frequency[:, None] + self.frequency)
        gain = self.shared + corner - together + apart[:, None] + apart
        np.fill_diagonal(gain, -np.inf)
        first, second = sorted(divmod(int(gain.argmax()), len(gain)))
        return first, second

    def merge(self, kept: int, freed: int) -> None:
        """Pour one cluster into another, and leave the last slot free."""
        self._pour(freed, kept, self.frequency[kept])
        if freed != (last := len(self.pairs) - 1):
            self._pour(last, freed, 0)

    def _pour(self, source: int, target: int, frequency: float) -> None:
        row, column = self.pairs[target] + self.pairs[source], self.pairs[:, target] + self.pairs[:, source]
        row[target] = column[target] = row[target] + row[source]
        row[source] = column[source] = 0
        self._set(source, np.zeros_like(row), np.zeros_like(row))
        self._set(target, row, column)
        self.frequency[target] = frequency + self.frequency[source]
        self.slot_of[self.slot_of == source] = target

    def _by_slot(self, neighbours: sparse.csr_array, word: int) -> NDArray[np.int64]:
        span = slice(*neighbours.indptr[word : word + 2])
        slots = self.slot_of[neighbours.indices[span]]
        return np.bincount(slots[slots >= 0], neighbours.data[span][slots >= 0], len(self.pairs)).astype(np.int64)

    def _set(self, slot: int, row: NDArray[np.int64], column: NDArray[np.int64]) -> None:
        """Replace one cluster's pair counts, and keep `shared` true."""
        for sign, counts in ((-1, self.pairs[slot]), (-1, self.pairs[:, slot]), (1, row), (1, column)):
            some = np.flatnonzero(counts)
            self.shared[np.ix_(some, some)] += sign * self._pooling(counts[some, None], counts[some])
        self.pairs[slot], self.pairs[:, slot] = row, column
        after, before = np.flatnonzero(row), np.flatnonzero(column)
        shared = self._pooling(self.pairs[:, after], row[after]).sum(axis=1)
        shared += self._pooling(self.pairs[before].T, column[before]).sum(axis=1)
        self.shared[slot] = self.shared[:, slot] = shared

    def _pooling(self, first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.asarray(self.f[first + second] - self.f[first] - self.f[second])
