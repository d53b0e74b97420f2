import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve

from coding.models.decoding.calibration import Calibration
from coding.stats.metrics import calibration_error, reliability


def test_overconfident_codes_are_mended_and_unknown_labels_ignored():
    random = np.random.default_rng(0)
    truth = expit(random.normal(-1, 2, (3000, 4)))
    labels = np.where(random.random(truth.shape) < 0.3, -1, random.random(truth.shape) < truth)
    raw = expit(2 * logit(truth) + 1)
    assert np.abs(Calibration().fitted_to_codes(raw, labels, np.zeros(4)).probabilities(raw) - truth).max() < 0.03


def test_an_overconfident_product_is_mended():
    random = np.random.default_rng(0)
    probabilities = random.uniform(0.5, 0.99, (4000, 1))
    truth = expit(0.5 * logit(probabilities[:, 0]) - 1)
    suggested = probabilities > 0
    calibration = Calibration().fitted_to_sets(probabilities, suggested, random.random(4000) < truth)
    assert np.abs(calibration.confidence(probabilities, suggested) - truth).max() < 0.04


def test_a_handful_of_responses_changes_little():
    raw = np.full((3, 2), 0.9)
    assert Calibration().fitted_to_codes(raw, np.ones((3, 2)), np.zeros(2)).probabilities(raw).max() < 0.95


@pytest.mark.parametrize(("stored", "expected"), [("{}", 0.6 * 0.8), ('{"never_empty": true}', 0.48 / (1 - 0.4 * 0.8))])
def test_the_empty_set_is_ruled_out_only_where_the_stored_model_says_so(stored, expected):
    confidence = Calibration.model_validate_json(stored).confidence(np.array([[0.6, 0.2]]), np.array([[True, False]]))
    assert confidence == pytest.approx([expected])


def test_confidence_is_finite_when_no_code_is_possible():
    assert Calibration(never_empty=True).confidence(np.zeros((1, 2)), np.array([[True, False]])) < 0.01


@pytest.mark.parametrize("worth", [0.3, 5])
def test_how_far_repeats_agree_is_recovered(worth):
    random = np.random.default_rng(0)
    confidence = np.full(2000, 0.7)
    coded = np.full(2000, 6)
    agreeing = random.binomial(coded, random.beta(0.7 * worth, 0.3 * worth, 2000))
    assert Calibration().fitted_to_repeats(confidence, agreeing, coded).worth == pytest.approx(worth, rel=0.3)


def test_reliability_equals_scikit_learns():
    random = np.random.default_rng(0)
    probabilities = random.random(5000)
    happened = random.random(5000) < probabilities**2
    bands = reliability(probabilities, happened)
    np.testing.assert_allclose(np.array(bands).T[[1, 0]], calibration_curve(happened, probabilities, n_bins=10))
    assert calibration_error(bands) == pytest.approx(1 / 6, abs=0.01)
