"""Grouping texts into themes, and finding the words that tell each from the rest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating[Any]]

_KMEANS_STARTS = 4  # k-means keeps the best of this many random starts
_MIN_NORM = 1e-9  # avoids dividing by zero
_STOP_WORD_DIVISOR = 5  # an English stop word's score is divided by this
_MIN_POINTS_FOR_TSNE = 5  # fewer distinct points are placed at random
_MAX_PERPLEXITY = 30  # scikit-learn's default, lowered for few points
_TSNE_ITERATIONS = 400  # trades the quality of the map against the wait


def cluster_texts(
    vectors: Vectors, repeats: NDArray[np.float64], count: int, seed: int = 0
) -> tuple[NDArray[np.intp], Vectors]:
    """Group the rows of `vectors` (texts x dimensions) into at most `count` themes, by k-means.

    Return each row's theme, and its similarity to that theme's centre, from 0 to 1. A repeated answer is weighted by
    the square root of its repeats: enough to get a theme, and not enough to take several.
    """
    from sklearn.cluster import KMeans

    kmeans = KMeans(min(count, len(np.unique(vectors, axis=0))), n_init=_KMEANS_STARTS, random_state=seed)
    themes = kmeans.fit_predict(vectors, sample_weight=np.sqrt(repeats))
    centres = kmeans.cluster_centers_ / np.linalg.norm(kmeans.cluster_centers_, axis=1, keepdims=True).clip(_MIN_NORM)
    return themes, (vectors * centres[themes]).sum(axis=1)


def distinctive_words(texts: Sequence[Sequence[str]], themes: Sequence[int], most: int) -> dict[int, list[str]]:
    """Return up to `most` words for each theme, the most distinctive first.

    A word's score is its class-based TF-IDF (Grootendorst, 2022), times the square root of the share of its uses that
    fall in the theme. The last factor does much of the work of a list of stop words, in any language.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    counts_by_theme: dict[int, Counter[str]] = {theme: Counter() for theme in themes}
    for words, theme in zip(texts, themes, strict=True):
        counts_by_theme[theme].update(set(words))
    overall = sum(counts_by_theme.values(), Counter[str]())
    mean_size = overall.total() / len(counts_by_theme)

    def rank_words(counts: Counter[str]) -> list[str]:
        scores = {
            word: count * np.log1p(mean_size / overall[word]) * (count / overall[word]) ** 0.5
            for word, count in counts.items()
        }
        for word in scores.keys() & ENGLISH_STOP_WORDS:
            scores[word] /= _STOP_WORD_DIVISOR
        return sorted(scores, key=lambda word: (-scores[word], word))

    return {theme: rank_words(counts)[:most] for theme, counts in counts_by_theme.items()}


def project_to_plane(vectors: Vectors, seed: int = 0) -> Vectors:
    """Return each row's position on a map, as rows x 2, by t-SNE."""
    from sklearn.manifold import TSNE

    if len(np.unique(vectors, axis=0)) < _MIN_POINTS_FOR_TSNE:
        return np.random.default_rng(seed).normal(size=(len(vectors), 2)).astype(np.float32)
    perplexity = min(_MAX_PERPLEXITY, (len(vectors) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=_TSNE_ITERATIONS, metric="cosine", random_state=seed)
    return np.asarray(tsne.fit_transform(vectors))
