"""How far to trust a language model's marks, code by code. Every array here is responses × codes.

Where a code has a mark, its log-odds become `slope · own log-odds + level + the code's offset`, with one set of weights
for a yes and another for a no. Where it has none, they stay as they are.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.special import expit

from coding.domain.labels import NO, UNKNOWN, YES, Labels

Floats = NDArray[np.float64]

# The weights are the level and the slope for a yes, the same for a no, and what a no gains if no code at all is marked.
# The trusting ones suggest just what is marked. They were chosen on training rows of the two surveys of the benchmark.
_TRUSTING = (2.0, 0.15, -3.0, 0.35, 0.5)
_IGNORING = (0.0, 1.0, 0.0, 1.0, 0.0)
_SPREADS = (0.8, 0.17, 0.8, 0.17, 0.5)  # of the normal prior around either
_OFFSET_SPREADS = (1.0, 0.5)  # of a code's own offset for a yes, and for a no
_EVEN_ODDS_AT = 100  # coded responses; with more, our own model is good, and the marks have to prove themselves
_MAX_STEPS = 80


class Trust(BaseModel):
    """The weights that join a model's own log-odds with the marks. By default, the marks are followed."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    weights: tuple[float, float, float, float, float] = _TRUSTING
    """The level and the slope for a yes, the same for a no, and what a no gains if no code at all is marked."""
    if_marked: tuple[float, ...] = (0,)
    """Each code's offset where the language model gave it."""
    if_unmarked: tuple[float, ...] = (0,)
    """Each code's offset where the language model did not give it."""

    @classmethod
    def fitted(cls, log_odds: NDArray[np.floating[Any]], marks: Labels, labels: Labels, coded: int) -> Self:
        """Learn from people's labels, and from log-odds of a model that did not see them.

        It fits once from the belief that the marks are good and once from the belief that they are useless, and keeps
        the likelier. `coded` is the number of responses that the model has learnt from.
        """
        usable = (marks != UNKNOWN) & (labels != UNKNOWN)
        rows = usable.any(axis=1)
        problem = (log_odds[rows].astype(np.float64), marks[rows], labels[rows] == YES, usable[rows])
        trusting_loss, trusting = _fit(_TRUSTING, *problem)
        ignoring_loss, ignoring = _fit(_IGNORING, *problem)
        best = trusting if trusting_loss + np.log(max(coded, 1) / _EVEN_ODDS_AT) < ignoring_loss else ignoring
        weights, if_marked, if_unmarked = (tuple(part.tolist()) for part in _split(best))
        return cls(weights=weights, if_marked=if_marked, if_unmarked=if_unmarked)

    def slopes(self, marks: Labels) -> Floats:
        """Return the factor that the model's own log-odds get."""
        return np.select([marks == YES, marks == NO], [self.weights[1], self.weights[3]], 1.0)

    def additions(self, marks: Labels) -> Floats:
        """Return the language model's part of the log-odds."""
        if_unmarked = self.weights[2] + np.array(self.if_unmarked) + self.weights[4] * _has_no_mark(marks)
        if_marked = self.weights[0] + np.array(self.if_marked)
        return np.asarray(np.select([marks == YES, marks == NO], [if_marked, if_unmarked], 0.0))

    def log_odds(self, own: NDArray[np.floating[Any]], marks: Labels) -> Floats:
        """Return the log-odds in view of the marks."""
        return np.asarray(self.slopes(marks) * own + self.additions(marks))


def _has_no_mark(marks: Labels) -> NDArray[np.bool_]:
    return np.asarray(~(marks == YES).any(axis=-1, keepdims=True))


def _split(parameters: Floats) -> list[Floats]:
    return [parameters[: len(_SPREADS)], *np.split(parameters[len(_SPREADS) :], 2)]


def _fit(
    centre: tuple[float, ...], own: Floats, marks: Labels, given: NDArray[np.bool_], usable: NDArray[np.bool_]
) -> tuple[float, Floats]:
    """Return the negative log posterior at its minimum, and there the weights followed by both kinds of offset."""
    from scipy.optimize import minimize

    code_count = marks.shape[1]
    yes = usable & (marks == YES)
    no = usable & (marks == NO)
    inputs = np.array([yes, yes * own, no, no * own, no & _has_no_mark(marks)], dtype=np.float64)
    centres = np.concatenate([centre, np.zeros(2 * code_count)])
    spreads = np.concatenate([_SPREADS, np.repeat(_OFFSET_SPREADS, code_count)])

    def loss_and_gradient(deviations: Floats) -> tuple[float, Floats]:
        weights, if_marked, if_unmarked = _split(centres + spreads * deviations)
        log_odds = np.tensordot(weights, inputs, 1) + yes * if_marked + no * if_unmarked
        errors = usable * (expit(log_odds) - given)
        loss = (usable * (np.logaddexp(0, log_odds) - given * log_odds)).sum() + deviations @ deviations / 2
        gradient = np.concatenate([np.tensordot(inputs, errors, 2), (yes * errors).sum(0), (no * errors).sum(0)])
        return float(loss), gradient * spreads + deviations

    solution = minimize(loss_and_gradient, 0 * centres, jac=True, method="L-BFGS-B", options={"maxiter": _MAX_STEPS})
    return float(solution.fun), centres + spreads * solution.x
