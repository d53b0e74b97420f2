"""Does a model rest on the words that its explanations point to?"""

from collections.abc import Sequence

import numpy as np

from coding.domain.responses import Response
from coding.domain.tokens import Word, without_word
from coding.models.trained.predictor import Predictor

REMOVED, _FEWEST_WORDS, _MOST_RESPONSES = 3, 10, 100


def probability_drops(predictor: Predictor, responses: Sequence[Response], seed: int) -> dict[str, float]:
    """How far a suggested code's probability falls without its top three words, and without three random ones.

    Means over the suggested codes of responses with ten words or more: in a shorter one, any three are most of it.
    """
    random, top, chance = np.random.default_rng(seed), [], []
    for response in [r for r in responses if len(r.text.split()) >= _FEWEST_WORDS][:_MOST_RESPONSES]:
        explanation = predictor.explain(response)
        words = np.array([i for i, word in enumerate(explanation.words) if any(map(str.isalnum, word.text))])
        for code in explanation.suggested:
            picks = [
                words[np.argsort(-explanation.values_for(code)[words])],
                *(random.permutation(words) for _ in range(3)),
            ]
            shorter = [_without(response, [explanation.words[i] for i in pick[:REMOVED]]) for pick in picks]
            lost = explanation.probability(code) - predictor.probabilities(shorter)[:, predictor.codes.index(code)]
            top.append(lost[0])
            chance.append(lost[1:].mean())
    return (
        {"explained": len(top), "fall_top": float(np.mean(top)), "fall_random": float(np.mean(chance))} if top else {}
    )


def _without(response: Response, words: Sequence[Word]) -> Response:
    text = response.text
    for word in sorted(words, key=lambda word: -word.start):
        text = without_word(text, word)
    return Response(text, response.question)
