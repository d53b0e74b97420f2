"""Calibration of probabilities and confidence, fitted to held-out responses. It applies to every kind of model."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.special import betaln, expit, logit

from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels, Probabilities
from coding.models.decoding.trust import Trust

Floats = NDArray[np.float64]
Weights = tuple[float, float, float]

_MIN_SLOPE = 0.05  # positive, so that calibration never reverses an order
_MAX_SET_SIZE = 4  # larger sets count as this size
_PRIOR_STRENGTHS = np.geomspace(0.05, 20, 41)  # the values that are tried for `Calibration.worth`

# These limits keep logarithms finite.
_PROBABILITY_LIMITS = (1e-300, 1 - 1e-16)
_PRODUCT_LIMITS = (1e-4, 1 - 1e-4)
_CONFIDENCE_LIMITS = (0.01, 0.99)
_MIN_ANY_CODE = 1e-12  # a smaller probability of having any code is lost in rounding


class WeightPrior(NamedTuple):
    """A normal prior on three logistic weights. It keeps a small sample from moving them much."""

    centre: Weights
    spread: Weights
    """The standard deviations."""


class CalibrationPrior(NamedTuple):
    """What is expected of a model's calibration before any response is held out. The defaults expect no change."""

    codes: WeightPrior = WeightPrior(centre=(1, 0, 0), spread=(0.2, 0.15, 0.4))
    """The prior on the weights of a code's log-odds, of how common the code is, and of a constant."""
    sets: WeightPrior = WeightPrior(centre=(1, 0, 0), spread=(0.3, 0.4, 0.5))
    """The prior on `Calibration.of_sets`."""


NEUTRAL_PRIOR = CalibrationPrior()


class Calibration(BaseModel):
    """The corrections to a model's probabilities and confidence. The defaults change nothing.

    Probabilities, labels and suggested sets are all responses x codes.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    slope: float = 1
    """The factor on every code's log-odds."""
    offsets: tuple[float, ...] = (0,)
    """What is added to each code's log-odds, after they are multiplied by the slope."""
    of_sets: tuple[float, float, float] = (1, 0, 0)
    """The logistic weights of the product of the codes' probabilities, of the set's size, and of a constant."""
    worth: float = 1
    """Prior strength: the model's confidence counts as this many human decisions on the same answer."""
    never_empty: bool = False
    """Whether the product of the codes' probabilities is taken given that the response has at least one code."""
    trust: Trust | None = None
    """How far a language model's marks count, or None if the model was trained without any."""

    def probabilities(self, raw: Probabilities, marks: Labels | None = None) -> Probabilities:
        """Return the calibrated form of a model's raw probabilities, in view of any marks of a language model."""
        log_odds = self.own_log_odds(raw)
        if self.trust and marks is not None:
            log_odds = self.trust.log_odds(log_odds, marks)
        return np.asarray(expit(log_odds))

    def own_log_odds(self, raw: Probabilities) -> Floats:
        """Return the calibrated log-odds, without any marks."""
        return np.asarray(self.slope * _log_odds(raw) + self.offsets)

    def confidence(self, probabilities: Probabilities, suggested: CodeSets) -> Floats:
        """Return the probability that each whole set is right, for an answer that is new to the model."""
        return np.asarray(expit(self._set_features(probabilities, suggested) @ self.of_sets))

    def for_repeats(self, confidence: Floats, agreeing: Floats, coded: Floats) -> Floats:
        """Return each response's confidence, updated by people's decisions on identical answers.

        `coded` is the number of such decisions, and `agreeing` the number of them that gave the suggested set.
        """
        return (agreeing + self.worth * confidence) / (coded + self.worth)

    def fitted_to_codes(
        self, raw: Probabilities, labels: Labels, prior: Floats, *, expected: CalibrationPrior = NEUTRAL_PRIOR
    ) -> Self:
        """Return a copy with `slope` and `offsets` fitted to the known labels.

        The method is Platt's scaling over all codes together, with one more term for how common a code is.
        """
        known = labels != UNKNOWN
        commonness = np.broadcast_to(prior - prior.mean(), raw.shape)
        features = np.stack([_log_odds(raw)[known], commonness[known], np.ones(known.sum())], axis=1)
        slope, commonness_weight, shift = _fit_logistic(features, labels[known] == YES, expected.codes)
        offsets = commonness_weight * commonness[0] + shift
        return self.model_copy(update={"slope": slope, "offsets": tuple(offsets.tolist())})

    def fitted_to_sets(
        self,
        probabilities: Probabilities,
        suggested: CodeSets,
        right: NDArray[np.bool_],
        *,
        expected: CalibrationPrior = NEUTRAL_PRIOR,
    ) -> Self:
        """Return a copy with `of_sets` fitted to whether each response's suggested set was `right`."""
        weights = _fit_logistic(self._set_features(probabilities, suggested), right, expected.sets)
        return self.model_copy(update={"of_sets": weights})

    def fitted_to_repeats(self, confidence: Floats, agreeing: Floats, coded: Floats) -> Self:
        """Return a copy with `worth` fitted to held-out answers that were coded several times.

        It maximises their beta-binomial likelihood, under a log-normal prior around 1.
        """
        confidence = confidence.clip(*_CONFIDENCE_LIMITS)
        prior_right = _PRIOR_STRENGTHS[:, None] * confidence  # strengths x answers
        prior_wrong = _PRIOR_STRENGTHS[:, None] * (1 - confidence)
        after_decisions = betaln(prior_right + agreeing, prior_wrong + coded - agreeing)
        log_likelihood = (after_decisions - betaln(prior_right, prior_wrong)).sum(axis=1)
        log_posterior = log_likelihood - np.log(_PRIOR_STRENGTHS) ** 2 / 2
        return self.model_copy(update={"worth": float(_PRIOR_STRENGTHS[log_posterior.argmax()])})

    def _set_features(self, probabilities: Probabilities, suggested: CodeSets) -> Floats:
        """Return the features that `of_sets` weighs, as responses x 3."""
        product = np.where(suggested, probabilities, 1 - probabilities).prod(axis=1)
        if self.never_empty:
            any_code = 1 - (1 - probabilities).prod(axis=1)
            product = product / np.maximum(any_code, _MIN_ANY_CODE)
        extra_codes = suggested.sum(axis=1).clip(1, _MAX_SET_SIZE) - 1
        return np.stack([logit(product.clip(*_PRODUCT_LIMITS)), extra_codes, np.ones(len(product))], axis=1)


def _log_odds(probabilities: Probabilities) -> Floats:
    return np.asarray(logit(probabilities.clip(*_PROBABILITY_LIMITS)))


def _fit_logistic(features: Floats, outcomes: NDArray[np.bool_], prior: WeightPrior) -> tuple[float, ...]:
    """Return the three logistic weights that are likeliest under the prior. The first is positive."""
    from scipy.optimize import minimize

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        log_odds = features @ weights
        deviations = (weights - prior.centre) / prior.spread
        loss = (np.logaddexp(0, log_odds) - outcomes * log_odds).sum() + deviations @ deviations / 2
        gradient = features.T @ (expit(log_odds) - outcomes) + deviations / prior.spread
        return float(loss), gradient

    bounds = [(_MIN_SLOPE, None), (None, None), (None, None)]
    solution = minimize(loss_and_gradient, prior.centre, jac=True, bounds=bounds)
    return tuple(solution.x.tolist())
