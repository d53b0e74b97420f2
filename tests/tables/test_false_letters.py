"""On partly coded data with no true difference, letters and tests are as rare as they claim to be."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit, logit

from coding.domain.labels import UNKNOWN
from coding.stats.sampling.comparisons import p_value_of_difference, rao_scott_by_code, rao_scott_test
from coding.stats.sampling.design import combine_rounds
from coding.stats.sampling.drawing import draw_round
from coding.stats.sampling.estimator import Sample
from coding.stats.sampling.survey_design import SurveyDesign, add_sampling_error

ROWS = 1200
RUNS = 300
SUBGROUPS = np.repeat([0, 1, 2], [600, 400, 200])
CODES = np.arange(4)


def estimate_subgroups(model, random):
    """Draw a new survey and a sample of a quarter of it. Return each subgroup's estimate and its weighted base."""
    chances = expit(3 * random.normal(size=(ROWS, len(CODES))) + [0, -2, -4, -6])
    truth = random.random(chances.shape) < chances
    predictions = {
        "good": chances,
        "unfair to one subgroup": expit(logit(chances) - 2 * (SUBGROUPS == 1)[:, None]),
        "useless": random.permutation(chances),
    }[model]
    weights = random.lognormal(0, 0.4, ROWS)
    everybody = np.arange(ROWS)
    unread = np.full(truth.shape, UNKNOWN)
    drawn = draw_round([], everybody, everybody >= 0, weights, ROWS // 4, (predictions, unread), random)
    nowhere = np.zeros_like(truth)
    design = combine_rounds([drawn], drawn.drawn)
    sample = Sample(design, truth & drawn.drawn[:, None], predictions, everybody < 0, nowhere, nowhere)
    survey = SurveyDesign.nested(np.zeros(ROWS, dtype=int), everybody)
    estimates = []
    for subgroup in range(3):
        rows = np.flatnonzero(subgroup == SUBGROUPS)
        part = sample.part(rows, CODES)
        estimates.append(add_sampling_error(part.share(weights[rows]), part, weights[rows], survey.take(rows)))
    return estimates, np.bincount(SUBGROUPS, weights)


@pytest.mark.parametrize("model", ["good", "unfair to one subgroup", "useless"])
def test_letters_appear_in_at_most_six_percent_of_comparisons(model):
    random = np.random.default_rng(0)
    letters = []
    rejections = []
    by_code = []
    for _ in range(RUNS):
        estimates, sizes = estimate_subgroups(model, random)
        letters += [p_value_of_difference(first.minus(second)) < 0.05 for first, second in combinations(estimates, 2)]
        rejections.append(rao_scott_test(estimates, sizes, CODES >= 0, ROWS - 1).p < 0.05)
        by_code.append(rao_scott_by_code(estimates, sizes, ROWS - 1) < 0.05)
    print(f"{model}: letters {np.mean(letters):.1%}, rows {np.mean(by_code):.1%}, tables {np.mean(rejections):.1%}")
    assert np.mean(by_code) <= 0.06
    assert 0.02 < np.mean(letters) <= 0.06
    assert np.mean(rejections) <= 0.08, "5%, and the error of so few runs"
