"""The one estimator of shares: predictions for every row, corrected by the sample."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coding.domain.labels import CodeSets, Probabilities
from coding.stats.sampling.design import Design
from coding.stats.sampling.intervals import Estimate, Floats, Influence, Numbers, Rows, score_reach

_MAX_DOUBTFUL_COPIES = 30  # an answer that more people gave is taken to have a settled coding
_TINY = 1e-12


class Fit(NamedTuple):
    """The estimated rows of one subgroup, with their predictions moved so that the sample's mean error is 0."""

    rows: Rows
    predictions: Probabilities
    """For those rows, as are the residuals."""
    residuals: Floats
    inflation: float
    """The rows' true weight over the weight that the sample stands for."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Everything that a share is estimated from. Arrays are rows x codes, or have one value for each row."""

    design: Design
    labels: CodeSets
    """People's codes, on the rows that have been read."""
    predictions: Probabilities
    """From models that did not see the row's own codes."""
    copied: Rows
    """Rows that have the codes of an identical answer in the sample."""
    disputed: CodeSets
    """Where coders disagree. Such a code counts half, and the interval reaches to either outcome."""
    unjudged: CodeSets
    """Where a decision says nothing on a code. It counts as no, and the interval reaches up to yes."""
    frozen: bool = False
    """The predictions are the yes or no of an audit in project format 3, and are used exactly as they are."""
    shrunk: bool = False
    """The predictions are `trusted_predictions` already, from a larger sample that this is a part of."""

    @cached_property
    def outcomes(self) -> Floats:
        """The labels as numbers."""
        return np.asarray(np.where(self.disputed, np.float32(0.5), self.labels))

    @cached_property
    def trusted_predictions(self) -> Probabilities:
        """The predictions, moved toward their mean for each code that they do not help with."""
        drawn = self.design.corrections > 1
        if self.frozen or self.shrunk or not drawn.any():
            return self.predictions
        weights = self.design.error_scales**2 * self.design.unit_totals(drawn)
        return shrink_unhelpful(self.predictions, self.outcomes[drawn], drawn, weights[drawn])

    def take(self, rows: Rows | Numbers) -> "Sample":
        """Return the sample of these rows alone."""
        design = self.design
        return Sample(
            design=Design(design.corrections[rows], design.inclusion[rows], design.units[rows], design.read[rows]),
            labels=self.labels[rows],
            predictions=self.predictions[rows],
            copied=self.copied[rows],
            disputed=self.disputed[rows],
            unjudged=self.unjudged[rows],
            frozen=self.frozen,
            shrunk=self.shrunk,
        )

    def part(self, rows: Numbers, codes: Numbers) -> "Sample":
        """Return some rows and codes, whose shares are those that the whole sample gives for them, at less cost."""
        part = replace(self, predictions=self.trusted_predictions, shrunk=True).take(rows)
        if len(codes) == self.labels.shape[1]:
            return part
        return replace(
            part,
            labels=part.labels[:, codes],
            predictions=part.predictions[:, codes],
            disputed=part.disputed[:, codes],
            unjudged=part.unjudged[:, codes],
        )

    def fit(self, weights: Floats) -> Fit:
        """Return the predictions and residuals of the estimated rows that have a weight."""
        rows = self.design.estimated & (weights > 0)
        predictions = self.trusted_predictions[rows].astype(np.float64)
        represented = weights[rows] * self.design.corrections[rows]
        sampled = represented > 0
        outcomes = self.outcomes[np.flatnonzero(rows)[sampled]]
        inflation = 1.0
        if sampled.any() and not self.frozen:
            predictions += represented[sampled] @ (outcomes - predictions[sampled]) / represented.sum()
            inflation = float(weights[rows].sum() / represented.sum())
        residuals = np.zeros(predictions.shape)
        residuals[sampled] = outcomes - predictions[sampled]
        return Fit(rows, predictions, residuals, inflation)

    def share(self, weights: Floats) -> Estimate:
        """Estimate each code's weighted share. A weight of 0 leaves a row out, which gives a subgroup's share."""
        design = self.design
        parts = weights / weights.sum()
        if design.read[weights > 0].all():
            estimate = Estimate.exact(weights @ self.outcomes / weights.sum())  # so that all of them is exactly 1
            counted = parts
        else:
            estimate = self._corrected(parts)
            counted = parts * design.corrections
        half_disputed = _weighted_count(counted, self.disputed) / 2
        estimate = replace(
            estimate,
            below=estimate.below + half_disputed,
            above=estimate.above + half_disputed + _weighted_count(counted, self.unjudged),
        )
        return self._within_what_was_read(estimate, parts)

    def _corrected(self, weights: Floats) -> Estimate:
        design = self.design
        fit = self.fit(weights)
        row_weights = weights[fit.rows]
        represented = row_weights * design.corrections[fit.rows]
        value = (weights * ~design.estimated) @ self.outcomes
        value += row_weights @ fit.predictions + represented @ fit.residuals

        drawn = design.corrections[fit.rows] > 1
        units = design.units[fit.rows][drawn]
        errors = fit.inflation * row_weights[drawn, None] * fit.residuals[drawn]
        influence = Influence.summed(units, design.error_scales[fit.rows][drawn, None] * errors)
        jumps = Influence.summed(units, design.stands_for[fit.rows][drawn, None] * errors).values
        observed = np.square(influence.values).sum(axis=0) * _degrees_of_freedom_factor(represented)
        third_moment = (np.square(influence.values) * jumps).sum(axis=0)

        # A sample can miss the few large errors, so the variance is at least what the model itself expects.
        probabilities = fit.predictions.clip(0, 1)
        expected_variances = probabilities * (1 - probabilities)
        row_jumps = (design.stands_for * design.unit_totals(weights * design.estimated))[fit.rows]
        variance = np.maximum(observed, (row_weights * row_jumps) @ expected_variances)

        slope_below, slope_above, jump = _slopes(variance, third_moment, probabilities, row_weights, row_jumps)
        # Where the model explains much of a code, one heavy error in the sample says little about the skew.
        mean = row_weights @ probabilities / row_weights.sum()
        unexplained = row_weights @ expected_variances / row_weights.sum()
        unexplained /= mean * (1 - mean) + _TINY
        least_slope = -unexplained * (row_weights * design.stands_for[fit.rows]).mean()

        variance += self._variance_of_copies(fit, weights)
        share = value.clip(0, 1)
        curvature = (variance + jump**2) / (share * (1 - share) + jump + _TINY)
        below = score_reach(variance, np.maximum(slope_below, least_slope), curvature)
        above = score_reach(variance, np.maximum(slope_above, least_slope), curvature)
        return Estimate(value, below, above, {"sample": influence})

    def _variance_of_copies(self, fit: Fit, weights: Floats) -> Floats:
        """Allow for an ambiguous answer that was read once, and that a coder might have coded otherwise another time.

        An answer is ambiguous on a code as far as the model has evidence for the code and differs from the coder.
        """
        rows = self.copied & (weights > 0)
        copies = self.design.unit_totals(rows)[rows]
        at_risk = self.design.unit_totals(weights * rows)[rows] * np.minimum(1, _MAX_DOUBTFUL_COPIES / copies)
        predictions = self.trusted_predictions[rows]
        evidence = (predictions - fit.predictions.mean(axis=0)).clip(0)
        return np.asarray((at_risk**2 / copies) @ (evidence * np.abs(self.outcomes[rows] - predictions)))

    def _within_what_was_read(self, estimate: Estimate, weights: Floats) -> Estimate:
        """Keep an estimate between what people have given a code and what they have not ruled out."""
        read = weights * self.design.read
        if (read < weights).any():
            read = read * ~self.copied
        return estimate.limited_to(read @ self.labels, 1 - read @ ~(self.labels | self.disputed | self.unjudged))


def _weighted_count(weights: Floats, cells: CodeSets) -> Floats:
    """Return each code's weighted count of cells that few rows have."""
    rows = cells.any(axis=1)
    return np.asarray(weights[rows] @ cells[rows])


def shrink_unhelpful(predictions: Probabilities, outcomes: Floats | CodeSets, rows: Rows, weights: Floats) -> Floats:
    """Move each code's predictions toward their mean, by the slope of the `outcomes` on them in some `rows`.

    The slope is kept between 0 and 1, as in PPI++ (Angelopoulos, Duchi and Zrnic, 2023). At 0 the estimate is that of
    coding by hand.
    """
    weights = weights / weights.sum()
    mean = weights @ predictions[rows]
    centred = predictions[rows] - mean
    slope = weights @ (centred * (outcomes - weights @ outcomes)) / (weights @ centred**2 + _TINY)
    slope = slope.clip(0, 1).astype(predictions.dtype)
    return np.asarray(predictions * slope + (mean * (1 - slope)).astype(predictions.dtype))


def _degrees_of_freedom_factor(represented: Floats) -> float:
    """Return n / (n - 1) for Kish's effective n, since the residuals were centred on the sample itself."""
    effective = represented.sum() ** 2 / (np.square(represented).sum() + _TINY**2)
    return float(effective / max(effective - 1, 1))


def _slopes(
    variance: Floats, third_moment: Floats, probabilities: Probabilities, weights: Floats, jumps: Floats
) -> tuple[Floats, Floats, float]:
    """Return how fast the variance grows if the truth is lower, and if it is higher, and the size of a typical jump.

    A row's jump is what the estimate moves by if the row is drawn and the model is wrong on it. The slope is the skew
    that the sample shows, with one imagined error added on each side: a missed code, and a false alarm where the
    model is confident. So an interval has a width even if the sample held no error at all.
    """
    mean_jump = weights @ jumps / weights.sum()
    miss = float(np.sqrt(weights @ jumps**2 / weights.sum()))
    cubes = probabilities * np.square(probabilities)
    false_alarm = (weights * jumps) @ cubes / (weights @ probabilities + _TINY) * miss / (mean_jump + _TINY)
    below = (false_alarm**3 - third_moment) / (variance + false_alarm**2 + _TINY**2)
    above = (miss**3 + third_moment) / (variance + miss**2 + _TINY**2)
    return below, above, miss
