import numpy as np
import pytest
from sklearn import metrics

from coding.domain.labels import UNKNOWN
from coding.stats.holdout import reusable_holdout
from coding.stats.metrics import bootstrap_intervals, sample_f1, score
from coding.stats.splits import stratified_folds


def predictions(seed, count=200):
    random = np.random.default_rng(seed)
    labels = (random.random((count, 6)) < [0.5, 0.3, 0.1, 0.05, 0.02, 0]).astype(np.int8)
    probabilities = np.round(0.35 * labels + 0.65 * random.random(labels.shape), 1)  # rounded, for ties
    probabilities[:, -1] = 0
    return labels, probabilities >= 0.5, probabilities


@pytest.mark.parametrize("seed", range(5))
def test_the_five_measures_equal_scikit_learns(seed):
    labels, suggested, probabilities = predictions(seed)
    assert score(labels, suggested, probabilities) == pytest.approx(
        {
            "sample_f1": metrics.f1_score(labels, suggested, average="samples", zero_division=1),
            "micro_f1": metrics.f1_score(labels, suggested, average="micro"),
            "macro_f1": metrics.f1_score(labels, suggested, average="macro", zero_division=0),
            "lrap": metrics.label_ranking_average_precision_score(labels, probabilities),
            "subset_accuracy": metrics.accuracy_score(labels, suggested),
        }
    )


def test_unknown_labels_count_neither_way():
    labels = np.array([[1, UNKNOWN, 0]], dtype=np.int8)
    scores = score(labels, np.array([[True, True, False]]), np.array([[0.6, 0.9, 0.1]]))
    assert scores["sample_f1"] == scores["lrap"] == scores["subset_accuracy"] == 1


def test_bootstrap_intervals_agree_with_the_normal_interval_of_a_mean():
    labels, suggested, probabilities = predictions(0, 800)
    response_scores = [sample_f1(labels[[i]], suggested[[i]]) for i in range(800)]
    margin = 1.96 * np.std(response_scores) / np.sqrt(800)
    interval = bootstrap_intervals(labels, suggested, probabilities)["sample_f1"]
    assert interval == pytest.approx((np.mean(response_scores) - margin, np.mean(response_scores) + margin), abs=0.004)


def test_folds_spread_rare_codes_evenly():
    labels = predictions(0, 500)[0]
    folds = stratified_folds(labels, np.arange(500), 5, seed=1)
    per_fold = np.array([labels[folds == fold].sum(axis=0) for fold in range(5)])
    assert np.ptp(per_fold[:, 3:], axis=0).max() <= 1


def test_identical_answers_share_a_fold_and_no_fold_is_empty():
    answers = np.arange(60) % 6
    folds = stratified_folds(predictions(0, 60)[0], answers, 5, seed=0)
    assert all(len(set(folds[answers == answer])) == 1 for answer in range(6))
    assert set(folds) == set(range(5))


def test_reusable_holdout_follows_a_worked_sequence():
    # (scale that Appendix C asks for, value drawn)
    draws = [
        (0.02, 0.01),  # the threshold becomes 0.05
        (0.04, 0.0),  # gap 0.03 is within it: the training score is returned
        (0.04, -0.03),  # gap 0.03 exceeds 0.05 - 0.03
        (0.01, 0.004),  # so the validation score is returned, plus this
        (0.02, 0.06),  # and the threshold becomes 0.10
        (0.04, 0.0),  # gap 0.09 is within that
        (0.04, 0.01),  # gap 0.20, the other way round, is not
        (0.01, -0.002),
        (0.02, 0.0),
    ]

    def laplace(scale):
        expected, value = draws.pop(0)
        assert scale == pytest.approx(expected)
        return value

    seen = reusable_holdout([(0.73, 0.70), (0.75, 0.72), (0.89, 0.80), (0.50, 0.70)], laplace)
    assert seen == pytest.approx([0.73, 0.724, 0.89, 0.698])
    assert not draws
