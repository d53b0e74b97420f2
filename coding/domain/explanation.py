"""A model's explanation of a prediction: how much each word of a text speaks for each code."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding.domain.tokens import Word

_EVIDENCE_FLOOR = 0.02  # a word needs a value above this to count as evidence, even if no other word is stronger
_EVIDENCE_SHARE = 0.5  # and at least this share of the strongest word's value


class Unit(StrEnum):
    """What an explanation's values measure. Different units are never added up or drawn on one scale."""

    LOG_ODDS = "log-odds"
    """What the word adds to the code's log-odds."""
    PROBABILITY = "probability"
    """The code's probability at that word, read in context."""
    ATTRIBUTION = "attribution"
    """How far the word raises or lowers the code's log-odds, compared with leaving the word out."""

    @property
    def signed(self) -> bool:
        """Whether a value can be negative, and so speak against a code."""
        return self is not Unit.PROBABILITY


@dataclass(frozen=True, eq=False)
class Explanation:
    """A prediction for one text, with a value for each code and word.

    If the unit is log-odds, `bias + question + values.sum(axis=1)` is each code's log-odds exactly, once any
    `second_opinion` is added.
    """

    text: str
    """The text that was explained."""
    words: tuple[Word, ...]
    """The words and punctuation marks of the text, in order."""
    codes: tuple[str, ...]
    """The names of the codes, in the order of the arrays."""
    probabilities: NDArray[np.float64]
    """The probability of each code. The shape is (codes,)."""
    values: NDArray[np.float64]
    """How much each word speaks for each code. The shape is (codes, words)."""
    unit: Unit
    """What `values` measure."""
    bias: NDArray[np.float64] | None = None
    """Each code's log-odds before any word is read, if the model can say. The shape is (codes,)."""
    question: NDArray[np.float64] | None = None
    """What the question adds to each code's log-odds, if the model can say. The shape is (codes,)."""
    suggested: tuple[str, ...] = ()
    """The names of the codes that the model suggests."""
    incomplete: bool = False
    """Whether the model would also suggest a code that is no longer in the codebook."""
    second_opinion: NDArray[np.float64] | None = None
    """What a language model's marks add to each code's log-odds, if they have a part. The shape is (codes,)."""

    def probability(self, code: str) -> float:
        """Return the probability of the code with that name."""
        return float(self.probabilities[self.codes.index(code)])

    def values_for(self, code: str) -> NDArray[np.float64]:
        """Return how much each word speaks for the code with that name. The shape is (words,)."""
        row: NDArray[np.float64] = self.values[self.codes.index(code)]
        return row

    def likeliest(self, count: int) -> list[str]:
        """Return the names of the `count` most probable codes, or of as many as are suggested if that is more."""
        order = np.argsort(-self.probabilities, kind="stable")
        return [self.codes[row] for row in order[: max(count, len(self.suggested))]]

    def evidence(self, code: str, most: int = 6) -> list[int]:
        """Return the positions of up to `most` words that speak most strongly for a code, in text order.

        A word needs at least half the strongest word's value. Punctuation counts only if the text has nothing else.
        """
        values = self.values_for(code)
        is_alphanumeric = [any(map(str.isalnum, word.text)) for word in self.words]
        if any(is_alphanumeric):
            values = values * is_alphanumeric
        strongest = np.argsort(-values, kind="stable")[:most]
        return sorted(
            int(position)
            for position in strongest
            if values[position] > _EVIDENCE_FLOOR and values[position] >= _EVIDENCE_SHARE * values.max()
        )

    def to_json(self) -> dict[str, Any]:
        """Return the words, the suggested codes and each code's numbers, as values that `json.dumps` can write."""
        codes: dict[str, dict[str, Any]] = {}
        for row, code in enumerate(self.codes):
            codes[code] = {
                "probability": float(self.probabilities[row]),
                "values": self.values[row].tolist(),
                "unit": self.unit.value,
            }
            if self.bias is not None and self.question is not None:
                codes[code] |= {"bias": float(self.bias[row]), "question": float(self.question[row])}
            if self.second_opinion is not None:
                codes[code]["second_opinion"] = float(self.second_opinion[row])
        return {"words": [word._asdict() for word in self.words], "suggested": list(self.suggested), "codes": codes}
