import numpy as np
import pytest
from coding.models.confidence import calibrate, confidence
from scipy.special import expit, logit

from coding.models.decoding import always_coded, for_expected_f1


@pytest.mark.parametrize(
    ("probabilities", "at_least_one", "expected"),
    [
        ([0.9, 0.45, 0.1], False, [1, 1, 0]),
        ([0.1, 0.9, 0.2], False, [0, 1, 0]),
        ([0.1, 0.05, 0.01], False, [0, 0, 0]),
        ([0.1, 0.01, 0.01], True, [1, 0, 0]),
    ],
)
def test_sets_for_expected_f1(probabilities, at_least_one, expected):
    assert for_expected_f1(np.array([probabilities]), at_least_one).tolist() == [expected]


def test_a_code_is_forced_only_where_every_read_response_has_one():
    assert always_coded(np.array([[1, 0], [0, 1], [0, -1]]))
    assert not always_coded(np.array([[1, -1], [0, -1]]))
    assert not always_coded(np.array([[1, 0], [0, 0]]))


def test_calibration_mends_overconfidence():
    random = np.random.default_rng(0)
    probabilities = random.uniform(0.5, 0.99, (4000, 1))
    truth, suggested = expit(0.5 * logit(probabilities[:, 0]) - 1), probabilities > 0
    line = calibrate(probabilities, suggested, random.random(4000) < truth)
    assert np.abs(confidence(probabilities, suggested, line) - truth).max() < 0.04
