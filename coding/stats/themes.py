"""Grouping texts into themes, and finding the words that tell each from the rest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating[Any]]


def cluster_texts(
    vectors: Vectors, repeats: NDArray[np.float64], count: int, seed: int = 0
) -> tuple[NDArray[np.intp], Vectors]:
    """k-means. Returns each row's theme, and how near it lies to that theme's centre, from 0 to 1.

    A repeated answer counts by the root of its repeats: enough to get a theme, not enough to take several.
    """
    from sklearn.cluster import KMeans

    means = KMeans(min(count, len(np.unique(vectors, axis=0))), n_init=4, random_state=seed)
    themes = means.fit_predict(vectors, sample_weight=np.sqrt(repeats))
    centres = means.cluster_centers_ / np.linalg.norm(means.cluster_centers_, axis=1, keepdims=True).clip(1e-9)
    return themes, (vectors * centres[themes]).sum(axis=1)


def distinctive_words(texts: Sequence[Sequence[str]], themes: Sequence[int], most: int) -> dict[int, list[str]]:
    """By class-based TF-IDF (Grootendorst, 2022), times the share of a word's uses that are the theme's own.

    The last factor does much of the work of a list of stop words, in any language.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    within: dict[int, Counter[str]] = {theme: Counter() for theme in themes}
    for words, theme in zip(texts, themes, strict=True):
        within[theme].update(set(words))
    overall = sum(within.values(), Counter[str]())
    mean_size = overall.total() / len(within)

    def best(counts: Counter[str]) -> list[str]:
        worth = {w: n * np.log1p(mean_size / overall[w]) * (n / overall[w]) ** 0.5 for w, n in counts.items()}
        worth |= {word: worth[word] / 5 for word in worth.keys() & ENGLISH_STOP_WORDS}
        return sorted(worth, key=lambda word: (-worth[word], word))[:most]

    return {theme: best(counts) for theme, counts in within.items()}


def project_to_plane(vectors: Vectors, seed: int = 0) -> Vectors:
    """Rows x 2, by t-SNE."""
    from sklearn.manifold import TSNE

    if len(np.unique(vectors, axis=0)) < 5:
        return np.random.default_rng(seed).normal(size=(len(vectors), 2)).astype(np.float32)
    tsne = TSNE(perplexity=min(30, (len(vectors) - 1) / 3), max_iter=400, metric="cosine", random_state=seed)
    return np.asarray(tsne.fit_transform(vectors))
