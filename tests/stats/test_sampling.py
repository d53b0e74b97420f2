"""The sample in rounds and its estimator, on made-up populations."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from coding.benchmark.audits.study import pooled_kappa
from coding.domain.labels import UNKNOWN
from coding.stats.sampling import acceptance, planning
from coding.stats.sampling.design import combine_rounds
from coding.stats.sampling.drawing import draw_round
from coding.stats.sampling.estimator import Sample
from coding.stats.sampling.intervals import margin_by_hand, wilson_interval
from coding.stats.sampling.survey_design import SurveyDesign, add_sampling_error

ROWS = 1500
EVERYONE = np.ones(ROWS)
_random = np.random.default_rng(0)
TRUE_PROBABILITIES = expit(4 * _random.normal(size=(ROWS, 3)) + [-1, -5, -9])
TRUTH = _random.random((ROWS, 3)) < TRUE_PROBABILITIES
MODELS = {
    "good": TRUE_PROBABILITIES,
    "biased": TRUE_PROBABILITIES**3 / 2,
    "useless": _random.permutation(TRUE_PROBABILITIES),
}


def sampled(predictions, sizes, random, *, chosen=None, units=None):
    """Draw rounds of these sizes. After each, people also decide the rows that `chosen` returns for its number."""
    units = np.arange(ROWS) if units is None else units
    read = np.zeros(ROWS, dtype=bool)
    rounds = []
    for number, size in enumerate(sizes):
        model = (predictions, np.where(read[:, None], TRUTH, UNKNOWN)) if units.max() + 1 == ROWS else None
        rounds.append(draw_round(rounds, units, ~read, EVERYONE, size, model, random))
        read = read | rounds[-1].drawn | (chosen(number) if chosen else False)
    nowhere = np.zeros_like(TRUTH)
    return Sample(combine_rounds(rounds, read), TRUTH & read[:, None], predictions, read & False, nowhere, nowhere)


def assert_unbiased_and_covering(estimates, truth):
    values = np.array([estimate.value for estimate in estimates])
    held = [(low <= truth) & (truth <= high) for low, high in (estimate.bounds() for estimate in estimates)]
    assert (np.abs(values.mean(axis=0) - truth) < 3.5 * values.std(axis=0) / np.sqrt(len(values))).all()
    assert np.mean(held) >= 0.935
    assert np.mean(held, axis=0).min() >= 0.9


@pytest.mark.parametrize("model", MODELS)
def test_any_model_is_corrected_without_bias_and_the_intervals_hold(model):
    random = np.random.default_rng(1)
    weights = random.exponential(size=ROWS)
    samples = [sampled(MODELS[model], [150, 150], random) for _ in range(200)]
    assert_unbiased_and_covering([sample.share(EVERYONE) for sample in samples], TRUTH.mean(axis=0))
    assert_unbiased_and_covering([sample.share(weights) for sample in samples], weights @ TRUTH / weights.sum())


@pytest.mark.parametrize("after_round", [0, 1])
def test_people_who_hunt_down_the_models_errors_bias_nothing(after_round):
    random = np.random.default_rng(2)
    missed = TRUTH[:, 0] & (MODELS["biased"][:, 0] < 0.3)
    samples = [
        sampled(MODELS["biased"], [150, 150], random, chosen=lambda number: missed & (number == after_round))
        for _ in range(200)
    ]
    assert_unbiased_and_covering([sample.share(EVERYONE) for sample in samples], TRUTH.mean(axis=0))


def test_a_round_has_its_size_and_each_row_its_stored_probability():
    random = np.random.default_rng(3)
    designs = [sampled(MODELS["good"], [200, 200], random).design for _ in range(150)]
    unsure = np.abs(TRUE_PROBABILITIES[:, 0] - 0.5) < 0.2
    assert {design.read.sum() for design in designs} == {400}
    for rows in (unsure, ~unsure):
        assert np.mean([design.corrections[rows] for design in designs]) == pytest.approx(1, abs=0.02)
    assert designs[0].inclusion[unsure].mean() > 1.2 * designs[0].inclusion[~unsure].mean()


def test_later_rounds_add_to_earlier_ones():
    random = np.random.default_rng(4)
    margins = [sampled(MODELS["good"], [150] * count, random).share(EVERYONE).margin.mean() for count in (1, 2, 4)]
    assert margins[0] > 1.3 * margins[1] > 1.3**2 * margins[2]


def test_a_useless_model_costs_nothing_against_coding_by_hand():
    random = np.random.default_rng(5)
    ours = np.mean([sampled(MODELS["useless"], [200, 200], random).share(EVERYONE).margin for _ in range(40)], axis=0)
    assert (ours < 1.03 * margin_by_hand(TRUTH.mean(axis=0), 400, ROWS)).all()


def test_a_code_that_the_model_cannot_tell_keeps_the_draw_even():
    random = np.random.default_rng(6)
    predictions = np.column_stack([np.full(ROWS, TRUTH[:, 0].mean()), TRUE_PROBABILITIES[:, 1:]])
    ours = np.mean([sampled(predictions, [200, 200], random).share(EVERYONE).margin for _ in range(20)], axis=0)
    by_hand = margin_by_hand(TRUTH.mean(axis=0), 400, ROWS)
    assert ours[0] < 1.02 * by_hand[0]
    assert ours[1] < 0.8 * by_hand[1]


def test_a_subgroup_that_the_model_knows_nothing_of_is_no_wider_than_by_hand():
    sample = sampled(np.full((ROWS, 3), 0.1), [400], np.random.default_rng(7))
    subgroup = TRUE_PROBABILITIES[:, 0] > 0.7
    drawn = subgroup & sample.design.read
    by_hand = margin_by_hand(TRUTH[drawn].mean(axis=0), drawn.sum(), subgroup.sum())
    assert sample.share(1.0 * subgroup).margin[0] < 1.1 * by_hand[0]


def test_without_predictions_the_interval_is_wilsons():
    sample = sampled(np.full((ROWS, 3), 0.2), [300], np.random.default_rng(8))
    estimate = sample.share(EVERYONE)
    wilson = wilson_interval(TRUTH[sample.design.read].mean(axis=0), 300 / (1 - 300 / ROWS))
    assert np.array(estimate.bounds()) == pytest.approx(np.array(wilson.bounds()), abs=1.5e-3)
    expected = binomtest(20, 200).proportion_ci(method="wilson")
    assert wilson_interval(np.array(0.1), 200).bounds() == pytest.approx(expected, abs=1e-6)


def test_only_a_census_has_no_width():
    random = np.random.default_rng(9)
    widths = [sampled(TRUTH * 1.0, [size], random).share(EVERYONE).margin[0] for size in (100, ROWS - 1, ROWS)]
    assert widths[0] > widths[1] > widths[2] == 0


def test_the_covariance_of_overlapping_groups_is_that_of_repeated_draws():
    random = np.random.default_rng(10)
    first = 1.0 * (np.arange(ROWS) < 1000)
    second = 1.0 * (np.arange(ROWS) >= 200)
    pairs = []
    for _ in range(300):
        sample = sampled(MODELS["good"], [300], random, units=np.arange(ROWS) // 2)
        pairs.append((sample.share(first), sample.share(second)))
    observed = np.cov([[one.value[0], two.value[0]] for one, two in pairs], rowvar=False)[0, 1]
    assert np.mean([one.covariance(two)[0] for one, two in pairs]) == pytest.approx(observed, rel=0.25)
    truth = first @ TRUTH / first.sum() - second @ TRUTH / second.sum()
    assert_unbiased_and_covering([one.minus(two) for one, two in pairs], truth)
    one, two = pairs[0]
    assert one.minus(two).margin[0] < 0.9 * np.hypot(one.margin, two.margin)[0]


def test_sampling_error_from_a_sample_is_that_of_coding_everything():
    random = np.random.default_rng(11)
    clusters = np.argsort(np.argsort(TRUTH[:, 0] + 3 * random.random(ROWS))) // 15
    survey = SurveyDesign.nested(np.zeros(ROWS, dtype=int), clusters)

    def sampling_variance(size):
        sample = sampled(MODELS["biased"], [size], random)
        alone = sample.share(EVERYONE)
        return add_sampling_error(alone, sample, EVERYONE, survey).margin[0] ** 2 - alone.margin[0] ** 2

    assert np.mean([sampling_variance(400) for _ in range(40)]) == pytest.approx(sampling_variance(ROWS), rel=0.12)


def test_the_forecast_comes_true():
    random = np.random.default_rng(12)
    forecast = planning.forecast_with_model(sampled(MODELS["good"], [150, 150], random), EVERYONE)
    later = np.mean([sampled(MODELS["good"], [150, 150, 300], random).share(EVERYONE).margin[0] for _ in range(10)])
    assert forecast.margins_after(300)[0] == pytest.approx(later, rel=0.15)
    assert forecast.decisions_needed(1e-6) == forecast.most_decisions == ROWS - 300


def test_acceptance_keeps_both_bounds_when_people_take_the_easy_responses():
    random = np.random.default_rng(13)
    predictions = MODELS["good"]
    sets = predictions > 0.5
    wrong = (sets != TRUTH).any(axis=1)
    easy = ~wrong & (random.random(ROWS) < 0.3)
    confidence = acceptance.set_confidence(predictions, sets)
    outcomes = []
    for _ in range(150):
        sample = sampled(predictions, [500], random, chosen=lambda _: easy)
        by_error = acceptance.choose_by_error(sample, sets, confidence, 0.15).region & ~sample.design.read
        merit = acceptance.kappa_merit(predictions, sets)
        by_kappa = acceptance.choose_by_kappa(sample, sets, merit, 0.8).region & ~sample.design.read
        is_short = by_kappa.any() and pooled_kappa(TRUTH[by_kappa], sets[by_kappa]) < 0.8
        outcomes.append((by_error.sum(), by_kappa.sum(), wrong[by_error].sum() > 0.15 * by_error.sum(), is_short))
    by_error, by_kappa, exceeded, short = np.mean(outcomes, axis=0)
    assert min(by_error, by_kappa) > 100  # or the bounds would hold by accepting nothing
    assert max(exceeded, short) <= 0.065


def test_a_weak_code_is_marked_and_its_likely_responses_are_left_to_people():
    predictions = np.column_stack([TRUTH[:, :2] * 0.98 + 0.01, MODELS["useless"][:, 2]])
    sets = predictions > 0.5
    sample = sampled(predictions, [500], np.random.default_rng(14))
    choice = acceptance.choose_by_kappa(sample, sets, acceptance.kappa_merit(predictions, sets), 0.8)
    assert choice.weak.tolist() == [False, False, True]
    assert choice.set_aside[2] > 5
    assert choice.region.mean() > 0.9
    assert not sets[choice.region, 2].any()
