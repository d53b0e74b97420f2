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
from coding.workflows.review.queues import TEACHING_POOL_SIZE

STOPS = (0, 20, 40, 70, 100, 150, 200, 250, 300, 350, 425, 500)
"""The numbers of decisions after which the model is refreshed and scored. The app refreshes more often."""


def replay(
    training: TrainingSet, test: TrainingSet, *, teach: bool, seed: int, stops: Sequence[int] = STOPS
) -> list[list[float]]:
    """Return a learning curve: the number of decisions, sample F1 and macro F1 at each stop.

    Responses come from the teaching queue if `teach` is set, and otherwise in random order. Either queue decides
    identical answers once.
    """
    random = np.random.default_rng(seed)
    shuffled = random.permutation(len(training))
    _, first_positions = np.unique(training.answers[shuffled], return_index=True)
    uncoded_rows = shuffled[np.sort(first_positions)]
    pool_order = random.permutation(len(training))  # the app's pool does not favour repeated answers
    coded_rows = np.empty(0, dtype=uncoded_rows.dtype)
    settings = QuickSettings(seed=seed)
    curve = []
    for stop, next_stop in zip(stops, [*stops[1:], stops[-1]], strict=True):
        pool = uncoded_rows[np.argsort(pool_order[uncoded_rows])][:TEACHING_POOL_SIZE]
        data = replace(training.take(coded_rows), uncoded=training.take(pool).responses)
        model = QuickModel.fit(data, settings)
        settings = model.settings
        probabilities = model.probabilities(test.responses)
        suggested = DecodingRules(always_has_a_code(data.labels)).decode(probabilities)
        scores = score(test.labels, suggested, probabilities)
        curve.append([stop, scores["sample_f1"], scores["macro_f1"]])

        count = next_stop - stop
        chosen = pool[_choose_for_teaching(model, data, count)] if teach and count > 0 else uncoded_rows[:count]
        coded_rows = np.append(coded_rows, chosen)
        uncoded_rows = uncoded_rows[~np.isin(uncoded_rows, chosen)]
    return curve


def _choose_for_teaching(model: QuickModel, data: TrainingSet, count: int) -> list[int]:
    """Return the positions in `data.uncoded` of the next `count` responses of the teaching queue."""
    embeddings = Embeddings.of(model.settings.encoder, data.cache)
    vectors = embeddings.answer_vectors([response.text for response in (*data.uncoded, *data.responses)])
    uncoded_vectors = vectors[: len(data.uncoded)]
    coded_vectors = vectors[len(data.uncoded) :]
    times_given = (data.labels == YES).sum(axis=0)
    return teaching_order(uncoded_vectors, model.probabilities(data.uncoded), coded_vectors, times_given, count)
