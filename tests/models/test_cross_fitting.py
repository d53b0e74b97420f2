"""The model behind corrected shares, which never sees the codes of the answer that it predicts."""

import numpy as np
import pytest

from coding.domain.labels import UNKNOWN
from coding.models.cross_fitting.features import AnswerFeatures
from coding.models.cross_fitting.ridge import Kernel, Ridge
from coding.models.cross_fitting.stacking import predict_held_out
from tests.surveys import toy_set

DATA = toy_set(400)
FEATURES = AnswerFeatures.of(DATA.responses, DATA.codebook, None)
LABELS = np.where(np.arange(400)[:, None] < 200, DATA.labels, UNKNOWN).astype(np.int8)


def test_it_learns_and_copes_with_codes_that_everybody_or_nobody_has():
    assert ((predict_held_out(FEATURES, LABELS) > 0.5) == DATA.labels).mean(axis=0).min() > 0.97


@pytest.mark.parametrize("instead", [UNKNOWN, "the opposite"])
def test_an_answers_own_codes_do_not_move_its_prediction(instead):
    changed = LABELS.copy()
    changed[7] = UNKNOWN if instead == UNKNOWN else 1 - changed[7]
    before = predict_held_out(FEATURES, LABELS)
    after = predict_held_out(FEATURES, changed)
    assert after[7] == pytest.approx(before[7], abs=1e-3)
    assert np.abs(after - before).max() > 2e-3


def test_random_codes_are_not_predicted_for_the_sample_either():
    noise = np.random.default_rng(0).integers(0, 2, DATA.labels.shape).astype(np.int8)
    assert abs(np.corrcoef(predict_held_out(FEATURES, noise).ravel(), noise.ravel())[0, 1]) < 0.08


def test_a_good_outside_model_helps_where_it_has_a_prediction():
    noise = np.random.default_rng(0).integers(0, 2, DATA.labels.shape).astype(np.int8)
    outside = np.where(np.arange(400)[:, None] % 2, noise * 0.9 + 0.05, np.nan).astype(np.float32)
    right = (predict_held_out(FEATURES, noise, outside) > 0.5) == noise
    assert right[1::2].mean() > 0.95
    assert right[::2].mean() < 0.6


def test_with_nothing_coded_every_answer_gets_the_same():
    assert np.ptp(predict_held_out(FEATURES, np.full_like(LABELS, UNKNOWN))) == 0


def test_leaving_a_fold_out_equals_fitting_without_it():
    random = np.random.default_rng(0)
    points = random.normal(size=(30, 5)).astype(np.float32)
    targets = random.normal(size=(20, 2)).astype(np.float32)
    kernel = points @ points.T
    weights, leave_one_out = Ridge(Kernel(kernel, 0.5)).without(np.arange(30) >= 20, targets)
    assert weights[:20] == pytest.approx(np.linalg.solve(kernel[:20, :20] + 0.5 * np.eye(20), targets), abs=1e-3)
    without_first = np.linalg.solve(kernel[1:20, 1:20] + 0.5 * np.eye(19), targets[1:])
    assert leave_one_out[0] == pytest.approx(kernel[0, 1:20] @ without_first, abs=1e-3)
