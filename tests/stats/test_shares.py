"""The estimators, on made-up populations."""

import numpy as np
import pytest
from scipy.stats import binomtest, hypergeom

from coding.stats.acceptance import (
    confidence_bands,
    error_bounds_by_band,
    first_band_to_test,
    last_passing_step,
    max_wrong_rows,
)
from coding.stats.shares import Frame, score_bounds


@pytest.mark.parametrize("cluster", [1, 4])
def test_a_biased_model_is_corrected_without_bias_and_the_intervals_hold(cluster):
    random = np.random.default_rng(0)
    rows = 2000
    truth = random.random((rows, 3)) < [0.4, 0.1, 0.015]
    predicted = truth & (random.random((rows, 3)) < 0.7) | (random.random((rows, 3)) < 0.005)
    weights = random.exponential(size=rows)
    units = np.arange(rows) // cluster
    reviewed = np.arange(rows) < 300
    estimates = [
        Frame(predicted, truth, random.permutation(rows // cluster)[units] < 300 / cluster, reviewed, units).total(
            weights
        )
        for _ in range(600)
    ]
    value, below, above = np.array(estimates).transpose(1, 0, 2)
    true = weights @ truth
    assert (np.abs(value.mean(axis=0) - true) < 3 * value.std(axis=0) / np.sqrt(600)).all()
    assert (((value - below <= true) & (true <= value + above)).mean(axis=0) > 0.92).all()


def test_only_a_census_has_no_width():
    nothing = np.zeros((50, 1), dtype=bool)
    units = np.arange(50)
    widths = [
        Frame(nothing, nothing, units < size, nothing[:, 0], units).total(np.ones(50)).above[0] for size in (10, 49, 50)
    ]
    assert widths[0] > widths[1] > widths[2] == 0


def test_score_bounds_are_wilsons():
    assert score_bounds(np.array(0.1), np.array(200.0)) == pytest.approx(
        binomtest(20, 200).proportion_ci(method="wilson"), abs=1e-6
    )


@pytest.mark.parametrize(
    ("errors", "drawn", "total"), [(0, 60, 5000), (3, 150, 900), (5, 10, 12), (4, 4, 9), (0, 0, 7)]
)
def test_the_bound_on_errors_is_exact(errors, drawn, total):
    plausible = [wrong for wrong in range(total + 1) if hypergeom.cdf(errors, total, wrong, drawn) > 0.05]
    assert max_wrong_rows(errors, drawn, total) == max(plausible)


def test_acceptance_keeps_its_error_when_people_take_the_easy_responses():
    random = np.random.default_rng(0)
    rows = 4000
    confidence = 1 - random.beta(0.4, 7, rows)
    wrong = random.random(rows) > confidence
    bands = confidence_bands(confidence)
    outcomes = []
    easy = ~wrong & (random.random(rows) < 0.5)
    for _ in range(300):
        sampled = random.permutation(rows) < 600
        chosen = last_passing_step(
            error_bounds_by_band(bands, sampled, sampled | easy, wrong)[first_band_to_test(bands, 600, 0.05) :], 0.05
        )
        marked = ~(sampled | easy) & (bands <= (chosen.band if chosen else -1))
        outcomes.append((marked.any(), wrong[marked].sum() > 0.05 * marked.sum()))
    accepted, exceeded = np.mean(outcomes, axis=0)
    assert accepted > 0.5
    assert exceeded <= 0.065
    assert first_band_to_test(bands, 600, 0.05) == 4
    assert confidence[bands == 0].min() > confidence[bands == 1].max()
