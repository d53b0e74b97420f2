"""Why a model gave a text its probabilities."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding.domain.tokens import Word


class Unit(StrEnum):
    """What the values measure. Different units are never added up or drawn on one scale."""

    LOG_ODDS = "log-odds"
    PROBABILITY = "probability"
    ATTRIBUTION = "attribution"

    @property
    def signed(self) -> bool:
        return self is not Unit.PROBABILITY


@dataclass(frozen=True, eq=False)
class Explanation:
    """One value for each code and word of a text.

    In log-odds, `bias + question + values.sum(axis=1)` is each code's log-odds exactly.
    """

    text: str
    words: tuple[Word, ...]
    codes: tuple[str, ...]
    probabilities: NDArray[np.float64]  # codes
    values: NDArray[np.float64]  # codes x words
    unit: Unit
    bias: NDArray[np.float64] | None = None  # codes
    question: NDArray[np.float64] | None = None  # codes
    suggested: tuple[str, ...] = ()
    incomplete: bool = False
    """The model would also suggest a code that is no longer in the codebook."""

    def probability(self, code: str) -> float:
        return float(self.probabilities[self.codes.index(code)])

    def values_for(self, code: str) -> NDArray[np.float64]:
        row: NDArray[np.float64] = self.values[self.codes.index(code)]
        return row

    def likeliest(self, count: int) -> list[str]:
        """Every suggested code, then the next most probable, up to `count` in all."""
        order = np.argsort(-self.probabilities, kind="stable")
        return [self.codes[i] for i in order[: max(count, len(self.suggested))]]

    def evidence(self, code: str, most: int = 6) -> list[int]:
        """Positions of the words that speak most for a code: those with half the strongest value or more."""
        values = self.values_for(code)
        if any(worded := [any(map(str.isalnum, word.text)) for word in self.words]):  # then never a mere comma
            values = values * worded
        strongest = np.argsort(-values, kind="stable")[:most]
        return sorted(int(i) for i in strongest if values[i] > 0.02 and values[i] >= values.max() / 2)

    def to_json(self) -> dict[str, Any]:
        codes: dict[str, dict[str, Any]] = {}
        for i, code in enumerate(self.codes):
            codes[code] = {
                "probability": float(self.probabilities[i]),
                "values": self.values[i].tolist(),
                "unit": self.unit.value,
            }
            if self.bias is not None and self.question is not None:
                codes[code] |= {"bias": float(self.bias[i]), "question": float(self.question[i])}
        return {"words": [word._asdict() for word in self.words], "suggested": list(self.suggested), "codes": codes}
