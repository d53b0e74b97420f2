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
MAX_WORDS = 20_000
"""Only this many of the commonest words are clustered."""
_WORDS_PER_PROGRESS_REPORT = 100
_EDGE = ""  # stands before and after each text


def brown_clusters(
    sentences: Sequence[Sequence[str]], count: int = CLUSTERS, progress: Progress = no_progress
) -> dict[str, int]:
    """Return the cluster of each word that occurs twice or more. One context says too little about a word."""
    frequency: Counter[str] = Counter()
    for sentence in sentences:
        frequency.update((_EDGE, *sentence))
    repeated = [word for word in frequency if frequency[word] > 1]
    repeated.sort(key=lambda word: (-frequency[word], word))
    rank_of = {word: rank for rank, word in enumerate(repeated[:MAX_WORDS])}
    pairs = _neighbouring_pairs(sentences, rank_of)
    if not pairs:
        return {}
    lefts, rights = zip(*pairs, strict=True)
    window = _Window(sparse.csr_array(([1] * len(pairs), (lefts, rights)), (len(rank_of), len(rank_of))), count)
    for word, rank in rank_of.items():
        if rank % _WORDS_PER_PROGRESS_REPORT == 0:
            progress(rank / len(rank_of), "Grouping words into Brown clusters")
        slot = min(rank, count)
        window.place(rank, frequency[word], slot)
        if slot == count:
            window.merge(*window.cheapest_merger())
    return {word: int(window.slot_of[rank]) for word, rank in rank_of.items() if word != _EDGE}


def _neighbouring_pairs(sentences: Sequence[Sequence[str]], rank_of: dict[str, int]) -> list[tuple[int, int]]:
    pairs = []
    for sentence in sentences:
        for left, right in pairwise((_EDGE, *sentence, _EDGE)):
            if left in rank_of and right in rank_of:
                pairs.append((rank_of[left], rank_of[right]))
    return pairs


class _Window:
    """The clusters being built: `count` of them and, in the last slot, the word that has just come in.

    With f(x) = x log x, the mutual information is, but for constants, the sum of f over the pair counts less the
    sum over clusters of (pairs it is part of) x log(its frequency).
    """

    def __init__(self, neighbours: sparse.csr_array, count: int) -> None:
        self.following = neighbours
        self.preceding = neighbours.T.tocsr()
        self.slot_of = np.full(neighbours.shape[0], -1)
        self.pairs = np.zeros((count + 1, count + 1), dtype=np.int64)
        self.frequency = np.ones(count + 1)
        self.pooling_gains = np.zeros(self.pairs.shape)
        """[i, j]: what the sum of f gains from pooling rows i and j, plus the same for columns."""
        counts = np.arange(2 * neighbours.sum() + 1)
        self.x_log_x: NDArray[np.float64] = xlogy(counts, counts)

    def place(self, word: int, frequency: int, slot: int) -> None:
        """Give a word a cluster of its own, in a free slot."""
        self.slot_of[word] = slot
        self.frequency[slot] = frequency
        self._set_pair_counts(
            slot, self._neighbours_by_slot(self.following, word), self._neighbours_by_slot(self.preceding, word)
        )

    def cheapest_merger(self) -> tuple[int, int]:
        """Return the slots of the two clusters whose merger loses the least mutual information, lower first."""
        across = self.pairs
        within = self.pairs.diagonal()
        # Where rows i and j meet columns i and j, `pooling_gains` pools the four cells in pairs; a merger makes one.
        halves = self.x_log_x[within[:, None] + across] + self.x_log_x[within[:, None] + across.T]
        halves -= self.x_log_x[within][:, None] + self.x_log_x[across]
        corner = self.x_log_x[within[:, None] + within + across + across.T] - halves - halves.T
        ends = across.sum(axis=0) + across.sum(axis=1)
        apart = ends * np.log(self.frequency)
        together = (ends[:, None] + ends) * np.log(self.frequency[:, None] + self.frequency)
        gain = self.pooling_gains + corner - together + apart[:, None] + apart
        np.fill_diagonal(gain, -np.inf)
        first, second = sorted(divmod(int(gain.argmax()), len(gain)))
        return first, second

    def merge(self, kept: int, freed: int) -> None:
        """Move the cluster in slot `freed` into the one in slot `kept`, and leave the last slot free."""
        self._move_cluster(freed, kept, self.frequency[kept])
        last = len(self.pairs) - 1
        if freed != last:
            self._move_cluster(last, freed, 0)

    def _move_cluster(self, source: int, target: int, target_frequency: float) -> None:
        row = self.pairs[target] + self.pairs[source]
        column = self.pairs[:, target] + self.pairs[:, source]
        row[target] = column[target] = row[target] + row[source]
        row[source] = column[source] = 0
        self._set_pair_counts(source, np.zeros_like(row), np.zeros_like(row))
        self._set_pair_counts(target, row, column)
        self.frequency[target] = target_frequency + self.frequency[source]
        self.slot_of[self.slot_of == source] = target

    def _neighbours_by_slot(self, neighbours: sparse.csr_array, word: int) -> NDArray[np.int64]:
        span = slice(*neighbours.indptr[word : word + 2])
        slots = self.slot_of[neighbours.indices[span]]
        return np.bincount(slots[slots >= 0], neighbours.data[span][slots >= 0], len(self.pairs)).astype(np.int64)

    def _set_pair_counts(self, slot: int, row: NDArray[np.int64], column: NDArray[np.int64]) -> None:
        """Replace one cluster's pair counts, and update `pooling_gains` to match."""
        for sign, counts in ((-1, self.pairs[slot]), (-1, self.pairs[:, slot]), (1, row), (1, column)):
            occupied = np.flatnonzero(counts)
            self.pooling_gains[np.ix_(occupied, occupied)] += sign * self._pooling_gain(
                counts[occupied, None], counts[occupied]
            )
        self.pairs[slot] = row
        self.pairs[:, slot] = column
        after = np.flatnonzero(row)
        before = np.flatnonzero(column)
        gains = self._pooling_gain(self.pairs[:, after], row[after]).sum(axis=1)
        gains += self._pooling_gain(self.pairs[before].T, column[before]).sum(axis=1)
        self.pooling_gains[slot] = self.pooling_gains[:, slot] = gains

    def _pooling_gain(self, first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.asarray(self.x_log_x[first + second] - self.x_log_x[first] - self.x_log_x[second])
