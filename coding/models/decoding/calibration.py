"""Making probabilities mean what they say, from held-out responses. It wraps every kind of model."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.special import betaln, expit, logit

from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels, Probabilities

Floats = NDArray[np.float64]


class Calibration(BaseModel):
    """The defaults change nothing."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    slope: float = 1
    offsets: tuple[float, ...] = (0,)
    """Each code's log-odds are multiplied by the slope, and moved by its offset."""
    of_sets: tuple[float, float, float] = (1, 0, 0)
    """Logistic weights of the product of the codes' probabilities, of the set's size, and of a constant."""
    worth: float = 1
    """For an answer that people have coded before: how many of their decisions the model's confidence is worth."""

    def probabilities(self, raw: Probabilities) -> Probabilities:
        return np.asarray(expit(self.slope * _log_odds(raw) + self.offsets))

    def confidence(self, probabilities: Probabilities, suggested: CodeSets) -> Floats:
        """The chance that each whole set is right, for an answer that is new to the model."""
        return np.asarray(expit(_of_sets(probabilities, suggested) @ self.of_sets))

    def for_repeats(self, confidence: Floats, agreeing: Floats, coded: Floats) -> Floats:
        """Where `coded` people's decisions on the same answer are known, and `agreeing` of them gave this set."""
        return (agreeing + self.worth * confidence) / (coded + self.worth)

    def fitted_to_codes(self, raw: Probabilities, labels: Labels, prior: Floats) -> Self:
        """Platt's scaling over all codes together, with one more term for how common a code is."""
        known = labels != UNKNOWN
        commonness = np.broadcast_to(prior - prior.mean(), raw.shape)
        features = np.stack([_log_odds(raw)[known], commonness[known], np.ones(known.sum())], axis=1)
        slope, common, shift = _logistic(features, labels[known] == YES, spread=(0.2, 0.15, 0.4))
        return self.model_copy(update={"slope": slope, "offsets": tuple((common * commonness[0] + shift).tolist())})

    def fitted_to_sets(self, probabilities: Probabilities, suggested: CodeSets, right: NDArray[np.bool_]) -> Self:
        weights = _logistic(_of_sets(probabilities, suggested), right, spread=(0.3, 0.4, 0.5))
        return self.model_copy(update={"of_sets": weights})

    def fitted_to_repeats(self, confidence: Floats, agreeing: Floats, coded: Floats) -> Self:
        """By the beta-binomial likelihood of held-out answers that were coded several times."""
        worths = np.geomspace(0.05, 20, 41)[:, None]
        right, wrong = worths * confidence.clip(0.01, 0.99), worths * (1 - confidence.clip(0.01, 0.99))
        likelihood = (betaln(right + agreeing, wrong + coded - agreeing) - betaln(right, wrong)).sum(axis=1)
        return self.model_copy(
            update={"worth": float(worths[(likelihood - np.log(worths[:, 0]) ** 2 / 2).argmax(), 0])}
        )


def _log_odds(probabilities: Probabilities) -> Floats:
    return np.asarray(logit(probabilities.clip(1e-300, 1 - 1e-16)))


def _of_sets(probabilities: Probabilities, suggested: CodeSets) -> Floats:
    product = np.where(suggested, probabilities, 1 - probabilities).prod(axis=1).clip(1e-4, 1 - 1e-4)
    return np.stack([logit(product), suggested.sum(axis=1).clip(1, 4) - 1, np.ones(len(product))], axis=1)


def _logistic(features: Floats, outcomes: NDArray[np.bool_], spread: tuple[float, ...]) -> tuple[float, ...]:
    """Weights that stay within about `spread` of (1, 0, 0) unless the data say otherwise. The first is positive."""
    from scipy.optimize import minimize

    def loss(weights: Floats) -> tuple[float, Floats]:
        scaled, away = features @ weights, (weights - [1, 0, 0]) / spread
        total = (np.logaddexp(0, scaled) - outcomes * scaled).sum() + away @ away / 2
        return float(total), features.T @ (expit(scaled) - outcomes) + away / spread

    found = minimize(loss, [1.0, 0.0, 0.0], jac=True, bounds=[(0.05, None), (None, None), (None, None)])
    return tuple(found.x.tolist())
