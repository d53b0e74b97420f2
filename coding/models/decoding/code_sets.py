"""From probabilities to a suggested set of codes, for any kind of model."""

from typing import NamedTuple

import numpy as np

from coding.domain.codebook import Codebook
from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels, Probabilities


def always_has_a_code(labels: Labels) -> bool:
    """Does (nearly) every response have a code? Then suggesting none is never the best guess.

    Responses that were asked about only a few codes say nothing either way.
    """
    if not len(labels):
        return True
    known = (labels != UNKNOWN).sum(axis=1)
    read = labels[known >= np.median(known)]
    return bool((read == YES).any(axis=1).mean() >= 0.99)


def decode_at_half(probabilities: Probabilities) -> CodeSets:
    """The papers' rule."""
    return probabilities >= 0.5


class DecodingRules(NamedTuple):
    """What a suggested set must obey."""

    at_least_one: bool
    exactly_one: bool = False
    exclusive: tuple[int, ...] = ()
    """The columns of codes that stand alone."""

    @classmethod
    def of(cls, codebook: Codebook, at_least_one: bool) -> "DecodingRules":
        return cls(at_least_one, codebook.one_code, tuple(i for i, code in enumerate(codebook) if code.exclusive))

    def decode(self, probabilities: Probabilities) -> CodeSets:
        """The allowed set with the best expected F1."""
        columns = np.arange(probabilities.shape[1])
        if self.exactly_one:
            return np.asarray(columns == probabilities.argmax(axis=1)[:, None])
        alone = np.isin(columns, self.exclusive)
        best, worth = _best_set(np.where(alone, 0, probabilities), probabilities.sum(axis=1))
        best &= ~alone
        single = np.where(alone, probabilities, -1)
        single_worth = 2 * single.max(axis=1) / (1 + probabilities.sum(axis=1))
        best = np.where((single_worth >= worth)[:, None], columns == single.argmax(axis=1)[:, None], best)
        if not self.at_least_one:  # the empty set scores 1 when it is right
            best[(1 - probabilities).prod(axis=1) > np.maximum(worth, single_worth)] = False
        return np.asarray(best)


def decode_for_expected_f1(probabilities: Probabilities, at_least_one: bool) -> CodeSets:
    return DecodingRules(at_least_one).decode(probabilities)


def _best_set(probabilities: Probabilities, total: Probabilities) -> tuple[CodeSets, Probabilities]:
    """The k likeliest codes, for the k that maximises 2 Σ top-k p / (k + Σ p), and that value."""
    order = np.argsort(-probabilities, axis=1, kind="stable")
    ranked = np.take_along_axis(probabilities, order, axis=1)
    worth = 2 * ranked.cumsum(axis=1) / (np.arange(1, ranked.shape[1] + 1) + total[:, None])
    return order.argsort(axis=1) <= worth.argmax(axis=1)[:, None], worth.max(axis=1)
