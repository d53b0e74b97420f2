"""What the held-out responses say of a model: how to calibrate it, and how good it is."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from coding.domain.labels import YES, CodeSets, Probabilities
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.calibration import Calibration, Floats
from coding.models.decoding.code_sets import DecodingRules, always_has_a_code
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.trained.metadata import CodeScore, Confusion, Evaluation
from coding.stats import metrics

_PARTS = 4
_MOST_CONFUSIONS = 12


@dataclass(frozen=True)
class HeldOutResult:
    codes: list[CodeScore]
    evaluation: Evaluation | None
    calibration: Calibration


def untested_result(data: TrainingSet) -> HeldOutResult:
    nothing = [0] * len(data.codebook)
    return HeldOutResult(_code_scores(data, nothing, nothing, nothing), None, Calibration())


def evaluate(raw: Probabilities, held_out: TrainingSet, data: TrainingSet, assisted: set[int]) -> HeldOutResult:
    """`raw` comes from a model that has not seen `held_out`. Each row is scored under a calibration that has not
    seen it either."""
    rules, labels = DecodingRules.of(data.codebook, always_has_a_code(data.labels)), held_out.labels

    def calibrated(rows: CodeSets) -> Calibration:
        if not rows.any():
            return Calibration()
        calibration = Calibration().fitted_to_codes(raw[rows], labels[rows], data.prior)
        chances = calibration.probabilities(raw[rows])
        sets = rules.decode(chances)
        return calibration.fitted_to_sets(chances, sets, metrics.compare(labels[rows], sets).exact)

    probabilities, suggested, confidence = np.zeros_like(raw), np.zeros(raw.shape, dtype=bool), np.zeros(len(raw))
    parts = held_out.answers % _PARTS
    for rows in (parts == part for part in np.unique(parts)):
        calibration = calibrated(~rows)
        probabilities[rows] = calibration.probabilities(raw[rows])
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
        confusions=_confusions(outcomes),
    )
    calibration = _with_repeats(calibrated(parts >= 0), held_out, data, suggested, confidence)
    return HeldOutResult(
        _code_scores(data, *(outcome.sum(axis=0).tolist() for outcome in outcomes)), evaluation, calibration
    )


def _with_repeats(
    calibration: Calibration, held_out: TrainingSet, data: TrainingSet, suggested: CodeSets, confidence: Floats
) -> Calibration:
    once = np.unique(held_out.answers, return_index=True)[1]
    agreeing, coded = KnownAnswers.of(data).tally([held_out.responses[row] for row in once], suggested[once])
    return calibration.fitted_to_repeats(confidence[once], agreeing, coded)


def _confusions(outcomes: metrics.Outcomes) -> list[Confusion]:
    together = outcomes.misses.T.astype(int) @ outcomes.false_alarms
    counts = Counter({(int(a), int(b)): int(together[a, b]) for a, b in zip(*np.nonzero(together), strict=True)})
    return [Confusion(missed=a, suggested=b, times=n) for (a, b), n in counts.most_common(_MOST_CONFUSIONS)]


def _code_scores(data: TrainingSet, hits: list[int], false_alarms: list[int], misses: list[int]) -> list[CodeScore]:
    return [
        CodeScore(
            name=code.name,
            definition=code.definition,
            coded=int((data.labels[:, i] == YES).sum()),
            held_out=hits[i] + misses[i],
            precision=hits[i] / (hits[i] + false_alarms[i]) if hits[i] + false_alarms[i] else None,
            recall=hits[i] / (hits[i] + misses[i]) if hits[i] + misses[i] else None,
        )
        for i, code in enumerate(data.codebook)
    ]
