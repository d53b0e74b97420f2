"""Replaying the audit's whole sequence many times: do the intervals and bounds hold, and what is a decision worth?

The survey's own codes are both the coder and the truth. Every decision counts, in the sample or outside it.
"""

from collections import defaultdict
from functools import partial

import numpy as np

from coding.benchmark.audits.simulation import Population, Predict, Run
from coding.benchmark.results import Cell, Result
from coding.domain.labels import CodeSets
from coding.models.base.cache import Cache
from coding.models.cross_fitting.stacking import predict_held_out
from coding.models.decoding.code_sets import DecodingRules
from coding.samples.anes import CodedSurvey
from coding.stats.sampling import acceptance, planning
from coding.stats.sampling.intervals import Estimate, Floats, Numbers, Rows
from coding.workflows.audit.auto_accept import USUAL_KAPPA
from coding.workflows.projects.next_step import WARM_UP

RUNS = 300
RUNS_WITH_SECOND_ACCEPTANCE = 100  # it needs a fit to far more answers, which takes most of a run's time
MARGIN = 0.025
MAX_ERROR = 0.05
SUBGROUP_SHARE = 0.2
VIEWS = ("plain", "weighted", "subgroup", "difference", "useless")
_BUDGET = 900
_SMALL_BUDGET = 600
_SMALL_SURVEY = 2500  # responses; a smaller survey gets the small budget
_TOLERANCE = 1e-9
_RULES = DecodingRules(at_least_one=False)


def budget_for(responses: int) -> int:
    """Return the number of decisions at which worth and acceptance are measured."""
    return _BUDGET if responses >= _SMALL_SURVEY else min(_SMALL_BUDGET, responses // 2)


def study_audits(survey: CodedSurvey, test: Rows, cell: Cell, cache: Cache) -> Result:
    """Run the sequence `RUNS` times, and return the mean of every measure."""
    population = Population.of(survey, cache)
    common = population.truth.mean(axis=0) >= planning.COMMON_SHARE
    measures: dict[str, list[Floats | float]] = defaultdict(list)
    for run in range(RUNS):
        random = np.random.default_rng([cell.seed, run])
        for name, value in _run(population, random, accept_twice=run < RUNS_WITH_SECOND_ACCEPTANCE).items():
            measures[name].append(value)

    scores = {"runs": float(RUNS), "budget": float(budget_for(len(population.truth)))}
    for name, values in measures.items():
        mean = np.array(values).mean(axis=0)
        if name.endswith("held"):
            scores[name] = float(mean[common].mean())
            scores[name.replace("held", "least")] = float(mean[common].min())
        elif name.endswith("margins"):
            shares = population.truth.mean(axis=0)
            worth = planning.worth_against_hand(shares, mean, int(scores["budget"]), np.ones(len(population.truth)))
            scores[name.replace("margins", "worth")] = worth
        else:
            scores[name] = float(mean)
    return Result(cell, scores)


def _run(population: Population, random: np.random.Generator, *, accept_twice: bool) -> dict[str, Floats | float]:
    truth = population.truth
    everyone = np.ones(len(truth))
    at_margin, at_budget = _follow_the_advice(population, partial(predict_held_out, population.features), random)
    sample = at_margin.sample
    in_subgroup = 1.0 * (random.random(len(truth)) < SUBGROUP_SHARE)
    weights = random.exponential(size=len(truth))  # a design effect of 2; the draw does not know them
    subgroup = sample.share(in_subgroup)
    true_difference = _share(truth, in_subgroup) - _share(truth, 1 - in_subgroup)

    # A useless model is as confident as the real one, but about other answers.
    shuffled = random.permutation(at_budget.predictions)
    useless_at_margin, useless_at_budget = _follow_the_advice(population, lambda _: shuffled, random)
    measures: dict[str, Floats | float] = {
        "decisions at margin": at_margin.decisions,
        "plain margins": at_budget.sample.share(everyone).margin,
        "useless margins": useless_at_budget.sample.share(everyone).margin,
        "plain held": _holds(sample.share(everyone), _share(truth, everyone)),
        "weighted held": _holds(sample.share(weights), _share(truth, weights)),
        "subgroup held": _holds(subgroup, _share(truth, in_subgroup)),
        "difference held": _holds(subgroup.minus(sample.share(1 - in_subgroup)), true_difference),
        "useless held": _holds(useless_at_margin.sample.share(everyone), _share(truth, everyone)),
    }

    sample = at_budget.sample
    sets = _RULES.decode(sample.predictions)
    confidence = acceptance.set_confidence(sample.predictions, sets)
    accepted = acceptance.choose_by_error(sample, sets, confidence, MAX_ERROR).region & ~sample.design.read
    measures["accepted by error"] = accepted.mean()
    measures["error exceeded"] = float((sets != truth)[accepted].any(axis=1).sum() > MAX_ERROR * accepted.sum())
    left, measures["decided"], measures["kappa short"] = _accept_by_kappa(at_budget)
    if accept_twice:
        least_sure_half = left[np.argsort(confidence[left], kind="stable")][: len(left) // 2]
        _, measures["decided twice"], measures["kappa short twice"] = _accept_by_kappa(
            at_budget.review(least_sure_half)
        )
    return measures


def _follow_the_advice(population: Population, predict: Predict, random: np.random.Generator) -> tuple[Run, Run]:
    """Warm up, then code rounds of the advised size. Return the run as it is at the margin, and at the budget."""
    everyone = np.ones(len(population.truth))
    budget = budget_for(len(everyone))
    run = Run.start(population, predict).review(random.permutation(len(everyone))[:WARM_UP])
    answers = len(np.unique(population.answers[~run.is_read]))
    forecast = planning.forecast_by_hand(run.labels[run.is_read].astype(np.int8), ~run.is_read, answers, everyone)
    at_margin = None
    at_budget = None
    while at_margin is None or at_budget is None:
        size = planning.next_round_size(budget if at_margin else forecast.decisions_needed(MARGIN))
        run = run.code_round(size if at_budget else min(size, budget - run.decisions), random)
        if at_budget is None and (run.decisions >= budget or run.is_read.all()):
            at_budget = run
        if at_margin is None:
            forecast = planning.forecast_with_model(run.sample, everyone)
            at_margin = run if forecast.margins[0].max() <= MARGIN else None
    return at_margin, at_budget


def _accept_by_kappa(run: Run) -> tuple[Numbers, float, float]:
    """Return the rows left to people, the share that people decide in all, and whether the true kappa fell short."""
    population = run.population
    sets = _RULES.decode(run.sample.predictions)
    merit = acceptance.kappa_merit(run.sample.predictions, sets)
    accepted = acceptance.choose_by_kappa(run.sample, sets, merit, USUAL_KAPPA).region & ~run.is_read
    left = np.flatnonzero(~run.is_read & ~accepted)
    decided = (run.decisions + len(np.unique(population.answers[left]))) / len(accepted)
    is_short = accepted.any() and pooled_kappa(population.truth[accepted], sets[accepted]) < USUAL_KAPPA
    return left, decided, float(is_short)


def pooled_kappa(first: CodeSets, second: CodeSets) -> float:
    """Return Cohen's kappa between two sets of codes, with both disagreements summed over the codes."""
    one = first.mean(axis=0)
    two = second.mean(axis=0)
    return float(1 - (first != second).mean(axis=0).sum() / max((one + two - 2 * one * two).sum(), _TOLERANCE))


def _share(truth: CodeSets, weights: Floats) -> Floats:
    return np.asarray(weights @ truth / weights.sum())


def _holds(estimate: Estimate, truth: Floats) -> Floats:
    low, high = estimate.bounds()
    return np.asarray(1.0 * ((low <= truth + _TOLERANCE) & (truth - _TOLERANCE <= high)))
