"""The alternative annotator test (Calderon, Reichart and Dror, 2025): can a model stand in for a coder?"""

from typing import NamedTuple

import numpy as np

from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels

MIN_RESPONSES = 30
"""A coder is tested only on at least this many responses that somebody else coded too."""
ALLOWANCE = 0.1
"""How much less often than the coder the model may come out ahead. It is the strictest value that the paper uses."""
_FALSE_DISCOVERY_RATE = 0.05


class AnnotatorTest(NamedTuple):
    """The test's result."""

    coders: int
    """The number of coders who were tested."""
    matched: int
    """How many of them the model was shown to match."""
    model_overlap: float
    """The mean overlap (Jaccard) of the model's set of codes with the other coders' sets."""
    coder_overlap: float
    """The same for the coder who was left out."""


def alternative_annotator_test(ratings: Labels, model: CodeSets) -> AnnotatorTest | None:
    """Leave out each coder in turn, and test whether the model is as close to the others as that coder is.

    `ratings` is responses x coders x codes. Whole sets are scored, since rare codes would pass trivially. Return None
    if no coder shares enough responses.
    """
    from scipy import stats

    has_rated = (ratings != UNKNOWN).any(axis=2)
    p_values = []
    overlaps = []
    for coder in range(ratings.shape[1]):
        rows = has_rated[:, coder] & (has_rated.sum(axis=1) > 1)
        if rows.sum() < MIN_RESPONSES:
            continue
        others = np.delete(ratings[rows], coder, axis=1)
        others = np.where(ratings[rows, coder, None] == UNKNOWN, UNKNOWN, others)  # both face the same codes
        of_model = _mean_overlap(model[rows], others)
        of_coder = _mean_overlap(ratings[rows, coder] == YES, others)
        coder_lead = np.sign(of_coder - of_model)
        error = max(coder_lead.std(ddof=1) / np.sqrt(len(coder_lead)), 1e-9)
        p_values.append(stats.t.cdf((coder_lead.mean() - ALLOWANCE) / error, len(coder_lead) - 1))
        overlaps.append((of_model.mean(), of_coder.mean()))
    if not p_values:
        return None
    matched = stats.false_discovery_control(p_values, method="by") <= _FALSE_DISCOVERY_RATE
    model_overlap, coder_overlap = np.mean(overlaps, axis=0).tolist()
    return AnnotatorTest(len(p_values), int(np.sum(matched)), model_overlap, coder_overlap)


def _mean_overlap(sets: CodeSets, others: Labels) -> np.ndarray:
    """Return for each response the mean Jaccard overlap of its set with the other coders'. Two empty sets score 1."""
    judged = others != UNKNOWN
    shared = (sets[:, None] & (others == YES)).sum(axis=2)
    either = ((sets[:, None] & judged) | (others == YES)).sum(axis=2)
    overlap = np.where(either > 0, shared / np.maximum(either, 1), 1)
    has_rated = judged.any(axis=2)
    return np.asarray((overlap * has_rated).sum(axis=1) / np.maximum(has_rated.sum(axis=1), 1))
