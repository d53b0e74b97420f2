"""Replaying a coded survey, with its own codes as the coder, to see what each queue teaches the quick model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coding.domain.labels import YES
from coding.models.base.settings import QuickSettings
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.code_sets import DecodingRules, always_has_a_code
from coding.models.kinds.quick.model import QuickModel
from coding.models.text.embeddings import Embeddings
from coding.stats.metrics import score
from coding.stats.selection import teaching_order
from coding.workflows.review.queues import POOL

STOPS = (0, 20, 40, 70, 100, 150, 200, 250, 300, 350, 425, 500)
"""Decisions made when the model is refreshed and scored. The app refreshes more often."""


def replay(
    training: TrainingSet, test: TrainingSet, teach: bool, seed: int, stops: Sequence[int] = STOPS
) -> list[list[float]]:
    """Decisions made, sample F1 and macro F1 at each stop. Either queue decides identical answers once."""
    random = np.random.default_rng(seed)
    shuffled = random.permutation(len(training))
    waiting = shuffled[np.sort(np.unique(training.answers[shuffled], return_index=True)[1])]
    pool_order = random.permutation(len(training))  # the app's pool does not favour repeated answers
    settings, coded, curve = QuickSettings(seed=seed), waiting[:0], []
    for stop, following in zip(stops, [*stops[1:], stops[-1]], strict=True):
        pool = waiting[np.argsort(pool_order[waiting])][:POOL]
        data = replace(training.take(coded), uncoded=training.take(pool).responses)
        model = QuickModel.fit(data, settings)
        settings, chances = model.settings, model.probabilities(test.responses)
        scores = score(test.labels, DecodingRules(always_has_a_code(data.labels)).decode(chances), chances)
        curve.append([stop, scores["sample_f1"], scores["macro_f1"]])
        chosen = waiting[: following - stop]
        if teach and following > stop:
            embeddings = Embeddings.of(settings.encoder, training.cache)
            vectors = embeddings.vectors([response.text for response in (*data.uncoded, *data.responses)])
            given, doubts = (data.labels == YES).sum(axis=0), model.probabilities(data.uncoded)
            chosen = pool[teaching_order(vectors[: len(pool)], doubts, vectors[len(pool) :], given, following - stop)]
        coded, waiting = np.append(coded, chosen), waiting[~np.isin(waiting, chosen)]
    return curve
