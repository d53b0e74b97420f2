"""Would coding more help? The quick model, trained on ever more of the coded responses, says so cheaply."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.models.decoding.code_sets import DecodingRules, always_has_a_code
from coding.models.kinds.registry import KINDS
from coding.stats.metrics import sample_f1
from coding.store.database import Database
from coding.workflows.suggestions.text_vectors import quick_settings
from coding.workflows.suggestions.training_data import read_training_data

EXTRA_RESPONSES = 200
_FEWEST, _MOST, _ENOUGH_HELD_OUT = 40, 5000, 300


@dataclass(frozen=True)
class LearningCurve:
    points: list[tuple[int, float]]
    """Distinct answers trained on, and the sample F1 on held-out ones."""
    coded: int
    gain: float
    """Expected from 200 more, if the last doublings' gain continues. Curves flatten, so it errs on the high side."""

    def __str__(self) -> str:
        gain = f"about {self.gain:.2f}" if self.gain >= 0.005 else "less than 0.005"
        verdict = (
            "That is worth doing" if self.gain >= 0.01 else "That is little: checking suggestions is time better spent"
        )
        return f"Coding {EXTRA_RESPONSES} more responses should raise sample F1 by {gain}. {verdict}."


def learning_curve(database: Database, group: Group, progress: Progress = no_progress) -> LearningCurve:
    coded = read_training_data(database, group)
    if coded.different < _FEWEST or not coded.enough:
        raise SurveyCoderError(
            f"A learning curve needs {_FEWEST} different coded responses. Until then, more will help."
        )
    data, settings = coded.data, quick_settings(database, group)
    rules, shares = DecodingRules.of(data.codebook, always_has_a_code(data.labels)), (1 / 8, 1 / 4, 1 / 2, 1)
    splits = data.splits(5, 0)[: -(-5 * _ENOUGH_HELD_OUT // coded.different)]
    most = min(_MOST, *(int(training.answers.max()) + 1 for training, _ in splits))
    points = []
    for i, size in enumerate(round(most * share) for share in shares):
        scores = []
        for fold, (training, held_out) in enumerate(splits):
            rank = np.random.default_rng(fold).permutation(training.answers.max() + 1)[training.answers]
            done = (i + fold / len(splits)) / len(shares)
            model = KINDS["quick"].model.fit(
                training.take(np.flatnonzero(rank < size)), settings, sub_progress(progress, done, done)
            )
            scores.append(sample_f1(held_out.labels, rules.decode(model.probabilities(held_out.responses))))
        points.append((size, fmean(scores)))
    sizes, scores_at = np.array(points[1:]).T
    slope = max(float(np.polyfit(np.log(sizes), scores_at, 1)[0]), 0)
    return LearningCurve(
        points, coded.different, min(slope * float(np.log1p(EXTRA_RESPONSES / coded.different)), 1 - points[-1][1])
    )
