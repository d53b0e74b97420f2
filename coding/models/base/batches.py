"""Batches of texts of like length, so that little work goes into padding."""

from collections.abc import Sequence

import numpy as np


def prediction_batches(lengths: Sequence[int], most_tokens: int) -> list[list[int]]:
    """Rows from short to long, in batches of at most `most_tokens` with their padding."""
    batches: list[list[int]] = []
    for row in np.argsort(lengths, kind="stable").tolist():
        if not batches or (len(batches[-1]) + 1) * lengths[row] > most_tokens:
            batches.append([])
        batches[-1].append(row)
    return batches


def training_batches(
    lengths: Sequence[int], size: int, random: np.random.Generator, blur: float = 1.25
) -> list[list[int]]:
    """One epoch in random order. Lengths are blurred, so that a row meets new neighbours each time."""
    order = np.argsort(np.asarray(lengths) * random.uniform(1 / blur, blur, len(lengths))).tolist()
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[i] for i in random.permutation(len(batches))]
