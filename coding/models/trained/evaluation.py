"""Scoring and calibrating a model on held-out responses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from coding.domain.labels import YES, CodeSets, Labels, Probabilities
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.calibration import NEUTRAL_PRIOR, Calibration, CalibrationPrior, Floats
from coding.models.decoding.code_sets import DecodingRules, always_has_a_code
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.decoding.trust import Trust
from coding.models.trained.metadata import CodeScore, Confusion, Evaluation
from coding.stats import metrics

_CALIBRATION_FOLDS = 4  # each fold of the held-out answers is scored under a calibration fitted to the other folds
_MAX_CONFUSIONS = 200  # pairs of confused codes that are kept, the most frequent first
# From this many distinct answers on, the fine-tuned model is blended in another way, so its prior no longer holds,
# and further fits of the quick model would hold up a refresh.
_FEW_ANSWERS = 1000


class Fold(NamedTuple):
    """Coded responses, and what a model that has not seen them says of them."""

    held_out: TrainingSet
    raw: Probabilities
    """The uncalibrated probabilities, as responses × codes."""


@dataclass(frozen=True)
class HeldOutResult:
    """What the held-out responses say of a model: its scores, and how to calibrate it."""

    codes: list[CodeScore]
    evaluation: Evaluation | None
    calibration: Calibration
    lessons: Sequence["Lesson"] = ()
    """What the other folds say about a language model's marks. A later test run of the same data can use it too."""


class Lesson(NamedTuple):
    """People's labels beside a language model's marks, and the calibrated log-odds of a model that saw neither."""

    log_odds: Floats
    marks: Labels
    labels: Labels


def untested_result(data: TrainingSet) -> HeldOutResult:
    """Return the result for a model that was not tested: no scores, and no calibration but a trust in any marks."""
    zeros = [0] * len(data.codebook)
    codes = _score_codes(data, hits=zeros, false_alarms=zeros, misses=zeros)
    trust = _fit_trust([], data) if data.opinions else None
    return HeldOutResult(codes=codes, evaluation=None, calibration=Calibration(trust=trust))


def has_few_answers(data: TrainingSet) -> bool:
    """Return whether so few distinct answers are coded that a held-out fifth is too small to calibrate on alone."""
    return int(data.answers.max(initial=-1)) + 1 < _FEW_ANSWERS


def evaluate(
    raw: Probabilities,
    held_out: TrainingSet,
    data: TrainingSet,
    assisted: set[int],
    prior: CalibrationPrior = NEUTRAL_PRIOR,
    other_folds: Sequence[Fold] = (),
    lessons: Sequence[Lesson] = (),
) -> HeldOutResult:
    """Score and calibrate a model. Each response is scored under a calibration that has not seen it.

    Args:
        raw: Uncalibrated probabilities, held-out responses × codes, from a model that has not seen those responses.
        held_out: The held-out responses.
        data: All coded responses, including the held-out ones.
        assisted: The keys of the responses that were coded with a suggestion in view.
        prior: What the calibration of this kind of model is expected to be. It is used only with few answers.
        other_folds: More responses to fit the returned calibration to. Their models have learnt from the held-out
            responses, so they play no part in the scores.
        lessons: More to learn the returned trust in a language model from. They play no part in the scores either.
    """
    rules = DecodingRules.of(data.codebook, always_has_a_code(data.labels))
    labels = held_out.labels
    probabilities = np.zeros_like(raw)
    suggested = np.zeros(raw.shape, dtype=bool)
    confidence = np.zeros(len(raw))
    folds = held_out.answers % _CALIBRATION_FOLDS
    for fold in np.unique(folds):
        rows = folds == fold
        calibration = _fit_calibration(Fold(held_out.take(np.flatnonzero(~rows)), raw[~rows]), data, rules, prior)
        probabilities[rows] = calibration.probabilities(raw[rows], held_out.marks[rows])
        suggested[rows] = rules.decode(probabilities[rows])
        confidence[rows] = calibration.confidence(probabilities[rows], suggested[rows])

    outcomes = metrics.compare(labels, suggested)
    evaluation = Evaluation(
        held_out=len(held_out),
        assisted=sum(response.key in assisted for response in held_out.responses),
        scores=metrics.score(labels, suggested, probabilities),
        intervals=metrics.bootstrap_intervals(labels, suggested, probabilities),
        log_loss=metrics.log_loss(labels, probabilities),
        reliability=metrics.reliability(confidence, outcomes.exact),
        confusions=_count_confusions(outcomes),
    )
    pooled = _pool_folds([Fold(held_out, raw), *other_folds])
    calibration = _fit_calibration(pooled, data, rules, prior, lessons)
    if other_folds:  # so many responses that a calibration hardly flatters those that it was fitted to
        probabilities = calibration.probabilities(pooled.raw, pooled.held_out.marks)
        suggested = rules.decode(probabilities)
        confidence = calibration.confidence(probabilities, suggested)
    calibration = _fit_to_identical_answers(calibration, pooled.held_out, data, suggested, confidence)
    hits, false_alarms, misses = (outcome.sum(axis=0).tolist() for outcome in outcomes)
    codes = _score_codes(data, hits=hits, false_alarms=false_alarms, misses=misses)
    own_lessons = [_lesson_of(fold, calibration) for fold in other_folds if data.opinions]
    return HeldOutResult(codes=codes, evaluation=evaluation, calibration=calibration, lessons=own_lessons)


def _pool_folds(folds: Sequence[Fold]) -> Fold:
    responses = tuple(chain.from_iterable(fold.held_out.responses for fold in folds))
    labels = np.vstack([fold.held_out.labels for fold in folds])
    return Fold(replace(folds[0].held_out, responses=responses, labels=labels), np.vstack([fold.raw for fold in folds]))


def _fit_calibration(
    fold: Fold, data: TrainingSet, rules: DecodingRules, prior: CalibrationPrior, lessons: Sequence[Lesson] = ()
) -> Calibration:
    """Calibrate each code's probability, then the trust in any marks, and then the confidence in whole sets.

    With few answers, it draws on what is known beforehand: the kind's prior, and whether every response has a code.
    """
    raw = fold.raw
    labels = fold.held_out.labels
    if len(raw) == 0:
        return Calibration()
    is_few = has_few_answers(data)
    expected = prior if is_few else NEUTRAL_PRIOR
    calibration = Calibration(never_empty=is_few and rules.at_least_one)
    calibration = calibration.fitted_to_codes(raw, labels, data.prior, expected=expected)
    if data.opinions:
        trust = _fit_trust([_lesson_of(fold, calibration), *lessons], data)
        calibration = calibration.model_copy(update={"trust": trust})
    probabilities = calibration.probabilities(raw, fold.held_out.marks)
    suggested = rules.decode(probabilities)
    right = metrics.compare(labels, suggested).exact
    return calibration.fitted_to_sets(probabilities, suggested, right, expected=expected)


def _lesson_of(fold: Fold, calibration: Calibration) -> Lesson:
    return Lesson(calibration.own_log_odds(fold.raw), fold.held_out.marks, fold.held_out.labels)


def _fit_trust(lessons: Sequence[Lesson], data: TrainingSet) -> Trust:
    nothing = Lesson(np.zeros(data.labels[:0].shape), data.labels[:0], data.labels[:0])
    log_odds, marks, labels = map(np.vstack, zip(nothing, *lessons, strict=True))
    return Trust.fitted(log_odds, marks, labels, coded=len(data))


def _fit_to_identical_answers(
    calibration: Calibration, held_out: TrainingSet, data: TrainingSet, suggested: CodeSets, confidence: Floats
) -> Calibration:
    """Fit the weight of the model's confidence against people's decisions on an identical answer."""
    first_rows = np.unique(held_out.answers, return_index=True)[1]
    distinct = [held_out.responses[row] for row in first_rows]
    agreeing, coded = KnownAnswers.of(data).tally(distinct, suggested[first_rows])
    return calibration.fitted_to_repeats(confidence[first_rows], agreeing, coded)


def _count_confusions(outcomes: metrics.Outcomes) -> list[Confusion]:
    together = outcomes.misses.T.astype(int) @ outcomes.false_alarms  # missed codes × wrongly suggested codes
    counts: Counter[tuple[int, int]] = Counter()
    for row, column in zip(*np.nonzero(together), strict=True):
        counts[int(row), int(column)] = int(together[row, column])
    return [
        Confusion(missed=missed, suggested=suggested, times=times)
        for (missed, suggested), times in counts.most_common(_MAX_CONFUSIONS)
    ]


def _score_codes(data: TrainingSet, *, hits: list[int], false_alarms: list[int], misses: list[int]) -> list[CodeScore]:
    scores = []
    for column, code in enumerate(data.codebook):
        times_suggested = hits[column] + false_alarms[column]
        times_given = hits[column] + misses[column]
        scores.append(
            CodeScore(
                name=code.name,
                definition=code.definition,
                coded=int((data.labels[:, column] == YES).sum()),
                held_out=times_given,
                precision=hits[column] / times_suggested if times_suggested else None,
                recall=hits[column] / times_given if times_given else None,
            )
        )
    return scores
