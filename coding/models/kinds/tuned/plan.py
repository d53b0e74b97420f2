"""How long the fine-tuned model trains, by the size of the data. No torch here, so that it can be said beforehand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from coding.domain.responses import Response
from coding.models.base.settings import DEEPER_ENCODER, DEFAULT_ENCODER
from coding.models.text.downloads import work_per_token

BATCH_SIZE = 16
FEW_ROWS = 1000
"""Below this many distinct coded responses, a frozen encoder's embeddings still have something to add."""
_FEWEST_STEPS = 150
_BUDGET = 640_000
"""Characters that the deeper encoder reads in a test run: about two minutes on two cores with bf16."""


def characters_in(coded: Sequence[Response]) -> int:
    """Of the distinct answers, with a few more for the marks round each."""
    return sum(len(text) + 8 for _, text in {response.answer for response in coded})


def encoder_to_tune(frozen: str, coded: Sequence[Response], in_bf16: bool) -> str:
    """For English the deeper encoder, if the budget has room for two epochs of it on four fifths of the answers."""
    affordable = 2 * 0.8 * characters_in(coded) < _BUDGET / (1 if in_bf16 else 2)
    return DEEPER_ENCODER if frozen == DEFAULT_ENCODER and affordable else frozen


def usual_epochs(encoder: str, coded: Sequence[Response], codes: int) -> int:
    """Four, which more do not improve on; down to two where the budget is tight; more where there are few steps."""
    room = _BUDGET * work_per_token(DEEPER_ENCODER) / work_per_token(encoder) / characters_in(coded)
    rows = len({response.answer for response in coded}) + codes
    return max(min(round(room), 4), 2, min(math.ceil(_FEWEST_STEPS * BATCH_SIZE / rows), 20))


@dataclass(frozen=True)
class Plan:
    fresh: int
    """Rows that are read in every epoch."""
    replayed: int
    """Rows that were learnt before, drawn anew for each epoch so that they are not forgotten."""
    epochs: int

    @classmethod
    def of(cls, rows: int, fresh: int, epochs: int) -> Self:
        """`epochs` are those of a fresh start. Carrying on takes half as many."""
        if fresh == rows:
            return cls(rows, 0, epochs)
        return cls(fresh, min(max(fresh, 2 * BATCH_SIZE), rows - fresh), max(math.ceil(epochs / 2), 2) * bool(fresh))

    @property
    def steps(self) -> int:
        return self.epochs * math.ceil((self.fresh + self.replayed) / BATCH_SIZE)

    @property
    def rows_read(self) -> int:
        return self.epochs * (self.fresh + self.replayed)
