"""Calibration from few coded responses: the kind's prior, the other folds, and what neither may touch."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from coding.domain.codebook import Code, Codebook
from coding.domain.responses import Response
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.registry import TUNED
from coding.models.trained.evaluation import Fold, evaluate

CODES = 6


def simulate(count, seed, slope=1.0, shift=0.0):
    """Return coded responses, and the output of a model whose log-odds need this slope and shift."""
    random = np.random.default_rng(seed)
    log_odds = random.normal(-2, 3, (count, CODES))
    labels = (random.random(log_odds.shape) < expit(log_odds)).astype(np.int8)
    responses = tuple(Response(f"answer {seed} {row}") for row in range(count))
    data = TrainingSet(responses, labels, Codebook(tuple(Code(f"C{column}") for column in range(CODES))))
    return Fold(data, expit((log_odds - shift) / slope))


def evaluate_first_fifth(coded, **options):
    rows = np.arange(len(coded.raw) // 5)
    return evaluate(coded.raw[rows], coded.held_out.take(rows), coded.held_out, set(), **options)


def other_fifths(coded):
    rows = np.arange(len(coded.raw) // 5, len(coded.raw))
    return [Fold(coded.held_out.take(rows), coded.raw[rows])]


def test_the_fine_tuned_models_prior_mends_low_probabilities_from_a_few_responses():
    errors = {"neutral": [], "tuned": []}
    for seed in range(5):
        coded = simulate(50, seed, slope=1.1, shift=0.65)
        truth = simulate(50, seed).raw
        for name, options in (("neutral", {}), ("tuned", {"prior": TUNED.calibration_prior})):
            calibration = evaluate_first_fifth(coded, **options).calibration
            errors[name].append(np.abs(calibration.probabilities(coded.raw) - truth).mean())
    assert np.mean(errors["tuned"]) < 0.75 * np.mean(errors["neutral"])


def test_the_held_out_responses_overrule_a_wrong_prior():
    coded = simulate(900, 0, slope=0.7, shift=-0.5)
    calibration = evaluate_first_fifth(coded, prior=TUNED.calibration_prior).calibration
    assert calibration.slope == pytest.approx(0.7, abs=0.1), "the prior expects 1.1"
    assert np.mean(calibration.offsets) < 0, "the prior expects 0.65"


def test_with_many_answers_the_prior_plays_no_part():
    coded = simulate(1000, 0)
    assert evaluate_first_fifth(coded, prior=TUNED.calibration_prior) == evaluate_first_fifth(coded)


@pytest.mark.parametrize(
    ("count", "all_have_a_code", "expected"), [(100, True, True), (100, False, False), (1000, True, False)]
)
def test_the_empty_set_is_ruled_out_if_few_are_coded_and_all_have_a_code(count, all_have_a_code, expected):
    coded = simulate(count, 0)
    labels = coded.held_out.labels.copy()
    labels[:, 0] |= all_have_a_code
    coded = Fold(replace(coded.held_out, labels=labels), coded.raw)
    assert evaluate_first_fifth(coded).calibration.never_empty is expected


def test_other_folds_improve_the_calibration():
    coded = simulate(200, 0, slope=0.5, shift=1)
    truth = simulate(200, 0).raw
    alone = evaluate_first_fifth(coded).calibration.probabilities(coded.raw)
    pooled = evaluate_first_fifth(coded, other_folds=other_fifths(coded)).calibration.probabilities(coded.raw)
    assert np.abs(pooled - truth).mean() < 0.75 * np.abs(alone - truth).mean()


@pytest.mark.parametrize("field", ["evaluation", "codes"])
def test_other_folds_change_no_score(field):
    coded = simulate(200, 0, slope=0.5, shift=1)
    pooled = evaluate_first_fifth(coded, other_folds=other_fifths(coded))
    assert getattr(pooled, field) == getattr(evaluate_first_fifth(coded), field)
