"""Batches of texts of similar length, so that little work goes into padding."""

from collections.abc import Sequence

import numpy as np


def prediction_batches(lengths: Sequence[int], most_tokens: int) -> list[list[int]]:
    """Return the rows from short to long, in batches of at most `most_tokens` tokens, padding included."""
    batches: list[list[int]] = []
    for row in np.argsort(lengths, kind="stable").tolist():
        if not batches or (len(batches[-1]) + 1) * lengths[row] > most_tokens:
            batches.append([])
        batches[-1].append(row)
    return batches


def training_batches(
    lengths: Sequence[int], size: int, random: np.random.Generator, blur: float = 1.25
) -> list[list[int]]:
    """Return one epoch's batches of rows, in random order.

    Each length is scaled by a random factor between `1 / blur` and `blur`, so that a row meets new neighbours in each
    epoch.
    """
    order = np.argsort(np.asarray(lengths) * random.uniform(1 / blur, blur, len(lengths))).tolist()
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[index] for index in random.permutation(len(batches))]
