"""From probabilities to a suggested set of codes, for any kind of model. Both are responses x codes."""

from typing import NamedTuple

import numpy as np

from coding.domain.codebook import Codebook
from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels, Probabilities

_NEARLY_ALL = 0.99  # if this share of the responses have a code, every response is taken to need one


def always_has_a_code(labels: Labels) -> bool:
    """Return whether nearly every response has a code. If so, suggesting none is never the best guess.

    Responses that were judged on only a few codes say nothing either way, and are left out.
    """
    if not len(labels):
        return True
    codes_judged = (labels != UNKNOWN).sum(axis=1)
    well_judged = labels[codes_judged >= np.median(codes_judged)]
    return bool((well_judged == YES).any(axis=1).mean() >= _NEARLY_ALL)


def decode_at_half(probabilities: Probabilities) -> CodeSets:
    """Suggest every code whose probability is at least a half, as the papers do."""
    return probabilities >= 0.5


class DecodingRules(NamedTuple):
    """The rules that a suggested set of codes must obey."""

    at_least_one: bool
    exactly_one: bool = False
    exclusive: tuple[int, ...] = ()
    """The columns of the codes that are never given together with another."""

    @classmethod
    def of(cls, codebook: Codebook, at_least_one: bool) -> "DecodingRules":
        """Return the rules that the codebook sets."""
        exclusive = tuple(column for column, code in enumerate(codebook) if code.exclusive)
        return cls(at_least_one=at_least_one, exactly_one=codebook.one_code, exclusive=exclusive)

    def decode(self, probabilities: Probabilities) -> CodeSets:
        """Return, for each response, the allowed set with the best expected F1."""
        columns = np.arange(probabilities.shape[1])
        if self.exactly_one:
            return np.asarray(columns == probabilities.argmax(axis=1)[:, None])
        is_exclusive = np.isin(columns, self.exclusive)
        expected_size = probabilities.sum(axis=1)

        combined_sets, combined_f1 = _find_best_sets(np.where(is_exclusive, 0, probabilities), expected_size)
        combined_sets &= ~is_exclusive

        exclusive_probabilities = np.where(is_exclusive, probabilities, -1)
        exclusive_sets = columns == exclusive_probabilities.argmax(axis=1)[:, None]
        exclusive_f1 = 2 * exclusive_probabilities.max(axis=1) / (1 + expected_size)

        best_sets = np.where((exclusive_f1 >= combined_f1)[:, None], exclusive_sets, combined_sets)
        if not self.at_least_one:
            empty_f1 = (1 - probabilities).prod(axis=1)  # the empty set scores 1 when it is right, and otherwise 0
            best_sets[empty_f1 > np.maximum(combined_f1, exclusive_f1)] = False
        return np.asarray(best_sets)


def decode_for_expected_f1(probabilities: Probabilities, at_least_one: bool) -> CodeSets:
    """Return the sets with the best expected F1, where the codebook sets no rules."""
    return DecodingRules(at_least_one).decode(probabilities)


def _find_best_sets(probabilities: Probabilities, expected_size: Probabilities) -> tuple[CodeSets, Probabilities]:
    """Return each response's best set that is not empty, and that set's expected F1.

    The set is the k likeliest codes, for the k that maximises 2 Σ top-k p / (k + `expected_size`).
    """
    order = np.argsort(-probabilities, axis=1, kind="stable")
    ranked = np.take_along_axis(probabilities, order, axis=1)
    sizes = np.arange(1, ranked.shape[1] + 1)
    expected_f1 = 2 * ranked.cumsum(axis=1) / (sizes + expected_size[:, None])
    ranks = order.argsort(axis=1)
    return ranks <= expected_f1.argmax(axis=1)[:, None], expected_f1.max(axis=1)
