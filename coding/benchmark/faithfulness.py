"""A test of whether a model rests on the words that its explanations point to."""

from collections.abc import Sequence

import numpy as np

from coding.domain.responses import Response
from coding.domain.tokens import Word, without_word
from coding.models.trained.predictor import Predictor

_WORDS_REMOVED = 3
_MIN_WORDS = 10  # in a shorter response, any three words are most of it
_MAX_RESPONSES = 100  # bounds the time that the test takes
_RANDOM_REMOVALS = 3  # the drop without random words is the mean of this many tries


def probability_drops(predictor: Predictor, responses: Sequence[Response], seed: int) -> dict[str, float]:
    """Measure how far a suggested code's probability falls without its top three words, and without three random ones.

    Return the number of codes explained and the two mean drops, or nothing if no code was explained. Only responses of
    ten words or more are used.
    """
    random = np.random.default_rng(seed)
    long_responses = [response for response in responses if len(response.text.split()) >= _MIN_WORDS]
    top_drops = []
    random_drops = []
    for response in long_responses[:_MAX_RESPONSES]:
        explanation = predictor.explain(response)
        words = explanation.words
        positions = np.array([position for position, word in enumerate(words) if any(map(str.isalnum, word.text))])
        for code in explanation.suggested:
            by_importance = positions[np.argsort(-explanation.values_for(code)[positions])]
            at_random = [random.permutation(positions) for _ in range(_RANDOM_REMOVALS)]
            shortened = []
            for order in (by_importance, *at_random):
                shortened.append(_remove_words(response, [words[position] for position in order[:_WORDS_REMOVED]]))
            drops = explanation.probability(code) - predictor.probabilities(shortened)[:, predictor.codes.index(code)]
            top_drops.append(drops[0])
            random_drops.append(drops[1:].mean())
    if not top_drops:
        return {}
    return {
        "explained": len(top_drops),
        "fall_top": float(np.mean(top_drops)),
        "fall_random": float(np.mean(random_drops)),
    }


def _remove_words(response: Response, words: Sequence[Word]) -> Response:
    text = response.text
    for word in sorted(words, key=lambda word: -word.start):  # from the end, so that earlier offsets stay valid
        text = without_word(text, word)
    return Response(text, response.question)
