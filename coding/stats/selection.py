"""Which responses to read next, and which decisions to read again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding.domain.labels import NO, UNKNOWN, YES, Labels, Probabilities

Vectors = NDArray[np.floating[Any]]

VARIETY_PICKS = 20
"""Until this many responses are coded, rows are chosen for their variety alone, and not by the model's uncertainty."""
_COVERAGE_SAMPLE = 600  # variety is measured against at most this many rows, which bounds the work of each pick
_BLOCK_ROWS = 128  # compared with all others at a time, so that their similarities stay in the processor's cache
_MIN_NOVELTY = 0.01  # a row that is just like a coded one keeps this share of its value
_MIN_NORM = 1e-9  # avoids dividing by zero
_MIN_PROBABILITY = 1e-6  # keeps the odds finite
_MAX_LOG_ODDS = 30  # keeps the exponential finite


def teaching_order(
    vectors: Vectors, probabilities: Probabilities, coded: Vectors, given: NDArray[np.float64], count: int
) -> list[int]:
    """Return the `count` rows that should teach a model most, best first.

    `vectors` (rows x dimensions) and `probabilities` (rows x codes) belong to the uncoded answers. `coded` holds the
    vectors of the coded answers, and `given` says how often each code has been given.

    A row's value is the model's uncertainty about it and about similar rows, with more weight on rare codes. Each pick
    lowers the value of the rows that resemble it or would teach the same codes.
    """
    centre = vectors.mean(axis=0)
    vectors = _scale_to_unit_length(vectors - centre)
    coded = _scale_to_unit_length(coded - centre)
    uncertainty = (probabilities * (1 - probabilities)).astype(np.float32)
    blocks = np.array_split(vectors, 1 + len(vectors) // _BLOCK_ROWS)
    similarity_to_coded = np.concatenate([(block @ coded.T).max(axis=1, initial=0) for block in blocks])
    shared_uncertainty = np.vstack([_closeness(block, vectors) @ uncertainty for block in blocks])
    shared_uncertainty *= np.sqrt(uncertainty)

    times_given = given.astype(np.float64)
    available = np.ones(len(vectors), dtype=bool)
    sample = slice(None, None, 1 + len(vectors) // _COVERAGE_SAMPLE)
    similarity_to_sample = vectors @ vectors[sample].T if len(coded) < VARIETY_PICKS else vectors[:, :0]
    order: list[int] = []
    for _ in range(min(count, len(vectors))):
        if len(coded) + len(order) < VARIETY_PICKS:  # the value is how much more of the sample a row would cover
            values = np.maximum(similarity_to_sample - similarity_to_coded[sample], 0).sum(axis=1)
        else:
            novelty = np.maximum(1 - similarity_to_coded, _MIN_NOVELTY)
            values = (shared_uncertainty @ (1 / (times_given + 1))) * novelty
        best = int(np.where(available, values, -1).argmax())
        order.append(best)
        available[best] = False
        times_given += probabilities[best]
        similarity_to_coded = np.maximum(similarity_to_coded, vectors @ vectors[best])
    return order


def _closeness(block: Vectors, vectors: Vectors) -> Vectors:
    """Return block x vectors: the cube of their similarity, which is near 0 for all but close neighbours."""
    similarity = np.maximum(block @ vectors.T, 0)
    return np.asarray(similarity * similarity * similarity)


def _scale_to_unit_length(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(_MIN_NORM))


def suspicion_scores(labels: Labels, held_out: Probabilities) -> NDArray[np.float64]:
    """Return, for each response, how much likelier a coder's mistake is than the decision as it stands.

    `held_out` holds probabilities (responses x codes) from models that did not see the response. The score adds up
    four mistakes: a code too many, one too few, one in place of another, and the codes of another response.
    """
    given = labels == YES
    withheld = labels == NO
    probabilities = held_out.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    odds = probabilities / (1 - probabilities)
    smoothed_shares = (given.sum(axis=0) + 0.5) / ((given | withheld).sum(axis=0) + 1)

    extra_code = (given / odds).mean(axis=1)
    missing_code = (withheld * odds).sum(axis=1) / (given.sum(axis=1) + 1)
    swapped_code = extra_code * missing_code
    given_log_ratios = given * np.log(smoothed_shares / probabilities)
    withheld_log_ratios = withheld * np.log((1 - smoothed_shares) / (1 - probabilities))
    other_response = np.exp((given_log_ratios + withheld_log_ratios).sum(axis=1).clip(max=_MAX_LOG_ODDS))
    return np.asarray(extra_code + missing_code + swapped_code + other_response)


def find_outvoted(labels: Labels, answers: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Return, for each response, whether one of its labels lacks a majority among the identical answers.

    `answers` has a number for each response, which identical answers share.
    """
    yes_votes, no_votes = np.zeros((2, answers.max() + 1, labels.shape[1]))
    np.add.at(yes_votes, answers, labels == YES)
    np.add.at(no_votes, answers, labels == NO)
    margin = np.where(labels == YES, 1, -1) * (yes_votes - no_votes)[answers]
    return np.asarray(((margin <= 0) & (labels != UNKNOWN)).any(axis=1))
