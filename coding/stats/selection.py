"""Which responses to read next, and which decisions to read again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding.domain.labels import NO, UNKNOWN, YES, Labels, Probabilities

Vectors = NDArray[np.floating[Any]]

VARIED = 20
"""So many responses are chosen for their variety alone, before the model's doubts count."""


def teaching_order(
    vectors: Vectors, chances: Probabilities, coded: Vectors, given: NDArray[np.float64], count: int
) -> list[int]:
    """The `count` rows that should teach a model most, best first.

    `vectors` and `chances` are those of the uncoded answers, `coded` the vectors of the coded ones, and `given` how
    often each code has been given. A row is worth the model's doubt about it and about the rows like it, more so on
    rare codes. Each pick lowers the worth of rows that resemble it or would teach the same codes.
    """
    centre = vectors.mean(axis=0)
    vectors, coded = (
        v / np.linalg.norm(v, axis=1, keepdims=True).clip(1e-9) for v in (vectors - centre, coded - centre)
    )
    likeness, nearest = vectors @ vectors.T, (vectors @ coded.T).max(axis=1, initial=0)
    doubt = (chances * (1 - chances)).astype(np.float32)
    near = np.maximum(likeness, 0)
    shared_doubt = ((near * near * near) @ doubt) * np.sqrt(doubt)
    given, waiting = given.astype(np.float64), np.ones(len(vectors), dtype=bool)
    sample = slice(None, None, 1 + len(vectors) // 600)
    order: list[int] = []
    for _ in range(min(count, len(vectors))):
        if len(coded) + len(order) < VARIED:
            worth = np.maximum(likeness[:, sample] - nearest[sample], 0).sum(axis=1)  # how much more it covers
        else:
            worth = (shared_doubt @ (1 / (given + 1))) * np.maximum(1 - nearest, 0.01)
        order.append(best := int(np.where(waiting, worth, -1).argmax()))
        waiting[best] = False
        given += chances[best]
        nearest = np.maximum(nearest, likeness[best])
    return order


def suspicion_scores(labels: Labels, held_out: Probabilities) -> NDArray[np.float64]:
    """Per response: how much likelier a slip is than the decision as it stands, by held-out probabilities.

    It adds up four slips: a code too many, one too few, one in place of another, and another response's codes.
    """
    given, withheld, chances = labels == YES, labels == NO, held_out.clip(1e-6, 1 - 1e-6)
    odds, shares = chances / (1 - chances), (given.sum(axis=0) + 0.5) / ((given | withheld).sum(axis=0) + 1)
    extra, lacking = (given / odds).mean(axis=1), (withheld * odds).sum(axis=1) / (given.sum(axis=1) + 1)
    foreign = (given * np.log(shares / chances) + withheld * np.log((1 - shares) / (1 - chances))).sum(axis=1)
    return np.asarray(extra + lacking + extra * lacking + np.exp(foreign.clip(max=30)))


def find_outvoted(labels: Labels, answers: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Per response: is there a code on which as many identical answers say otherwise as agree with it?"""
    yes, no = np.zeros((2, answers.max() + 1, labels.shape[1]))
    np.add.at(yes, answers, labels == YES)
    np.add.at(no, answers, labels == NO)
    lead = np.where(labels == YES, 1, -1) * (yes - no)[answers]
    return np.asarray(((lead <= 0) & (labels != UNKNOWN)).any(axis=1))
