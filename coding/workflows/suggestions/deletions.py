"""Searching for the fewest words whose deletion changes what a model suggests."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from coding.domain.phrases import format_names
from coding.domain.responses import Response
from coding.domain.tokens import Word, without_word
from coding.models.trained.predictor import Predictor

_MAX_DELETED = 6
_MAX_TRIED_ALONE = 40  # in a longer text, only the words that count most are tried
_TRIED_IN_ADDITION = 8  # the words that did most alone, each of which is tried beside those already chosen
_CHARACTERS_AT_ONCE = 400  # between two chances to stop


@dataclass(frozen=True)
class Deletion:
    """Words without which a model suggests other codes."""

    words: tuple[Word, ...]
    """The deleted words, with their places in the original text."""
    text: str
    """The text without them."""
    suggested: tuple[str, ...]
    """The names of the codes that are suggested for that text."""
    lost: tuple[str, ...]
    """The names of the codes that were suggested before, and are not now."""

    def __str__(self) -> str:
        words = format_names((word.text for word in self.words), most=_MAX_DELETED)
        return f"Without {words}, the model no longer suggests {format_names(self.lost)}."


def find_smallest_deletion(
    predictor: Predictor, response: Response, should_stop: Callable[[], bool] = lambda: False
) -> Deletion | None:
    """Return the smallest deletion found that takes a suggested code away, or None if there is none within six words.

    Each word is tried alone. Then the search adds one word at a time, whichever weakens a suggested code most, so a
    result of two words or more need not be the smallest possible. At least one word always remains.
    """
    explanation = predictor.explain(Response(response.text, response.question))
    words = [index for index, word in enumerate(explanation.words) if any(map(str.isalnum, word.text))]
    if not explanation.suggested or len(words) < 2:
        return None
    strengths = np.max([explanation.values_for(code) for code in explanation.suggested], axis=0)
    candidates = sorted(words, key=lambda index: -strengths[index])[:_MAX_TRIED_ALONE]
    chosen: list[int] = []
    while candidates and len(chosen) < min(_MAX_DELETED, len(words) - 1):
        weakest: dict[int, float] = {}
        for batch in np.array_split(
            candidates, min(1 + len(candidates) * len(response.text) // _CHARACTERS_AT_ONCE, len(candidates))
        ):
            if should_stop():
                return None
            deleted = [[explanation.words[index] for index in sorted([*chosen, added])] for added in batch]
            trials = [Response(_without(response.text, each), response.question) for each in deleted]
            probabilities = predictor.probabilities(trials)
            code_sets, _ = predictor.suggester.suggest(trials, probabilities)
            for added, its_words, trial, row, code_set in zip(
                batch, deleted, trials, probabilities, code_sets, strict=True
            ):
                suggested = tuple(code.name for code in predictor.suggester.codes_of(code_set))
                if lost := tuple(code for code in explanation.suggested if code not in suggested):
                    return Deletion(tuple(its_words), trial.text, suggested, lost)
                weakest[int(added)] = _lowest_of(predictor, row, explanation.suggested)
        best, *others = sorted(weakest, key=weakest.__getitem__)
        chosen.append(best)
        candidates = others[:_TRIED_IN_ADDITION]
    return None


def _without(text: str, words: Sequence[Word]) -> str:
    for word in reversed(words):
        text = without_word(text, word)
    return text


def _lowest_of(predictor: Predictor, probabilities: np.ndarray, names: Collection[str]) -> float:
    by_code = zip(predictor.codes, probabilities[predictor.suggester.likeliest_columns(probabilities)], strict=True)
    return min(float(probability) for name, probability in by_code if name in names)
