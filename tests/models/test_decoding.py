import numpy as np
import pytest

from coding.models.decoding.code_sets import DecodingRules, always_has_a_code, decode_for_expected_f1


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
    assert decode_for_expected_f1(np.array([probabilities]), at_least_one).tolist() == [expected]


def test_a_code_is_forced_only_where_every_read_response_has_one():
    assert always_has_a_code(np.array([[1, 0], [0, 1], [0, -1]]))
    assert not always_has_a_code(np.array([[1, -1], [0, -1]]))
    assert not always_has_a_code(np.array([[1, 0], [0, 0]]))


def test_exclusive_codes_stand_alone_and_one_code_is_one():
    probabilities = np.array([[0.8, 0.7, 0.6], [0.5, 0.4, 0.9], [0.01, 0.01, 0.02]])
    assert DecodingRules(at_least_one=False).decode(probabilities).sum(axis=1).tolist() == [3, 3, 0]
    assert DecodingRules(at_least_one=False, exclusive=(2,)).decode(probabilities).tolist() == [
        [1, 1, 0],
        [0, 0, 1],
        [0, 0, 0],
    ]
    assert DecodingRules(at_least_one=True, exclusive=(0, 1, 2)).decode(probabilities).tolist() == [
        [1, 0, 0],
        [0, 0, 1],
        [0, 0, 1],
    ]
    assert DecodingRules(at_least_one=False, exactly_one=True).decode(probabilities).tolist() == [
        [1, 0, 0],
        [0, 0, 1],
        [0, 0, 1],
    ]
