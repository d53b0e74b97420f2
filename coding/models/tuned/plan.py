"""How long the fine-tuned model trains, by the size of the data. No torch here, so that it can be said beforehand."""

import math
from dataclasses import dataclass
from typing import Self

_EPOCHS, _FEWEST_STEPS, _MOST_ROWS_READ = 5, 160, 150_000
FEW_ROWS = 1500
"""Below this many distinct coded responses, the quick model still has something to add."""


@dataclass(frozen=True)
class Plan:
    fresh: int
    """Rows that are read in every epoch."""
    replayed: int
    """Rows that were learnt before, drawn anew for each epoch so that they are not forgotten."""
    epochs: int
    batch_size: int

    @classmethod
    def of(cls, rows: int, fresh: int, epochs: int | None = None, patience: float = 1) -> Self:
        size = 16 if rows < 2500 else 32
        usual = min(max(_EPOCHS, _FEWEST_STEPS * size / rows), 25, max(_MOST_ROWS_READ / rows, 2))
        epochs = epochs or math.ceil(usual * patience)
        if fresh == rows:
            return cls(rows, 0, epochs, size)
        return cls(fresh, min(max(fresh, 2 * size), rows - fresh), math.ceil(0.6 * epochs) * bool(fresh), size)

    @property
    def steps(self) -> int:
        return self.epochs * math.ceil((self.fresh + self.replayed) / self.batch_size)

    @property
    def rows_read(self) -> int:
        return self.epochs * (self.fresh + self.replayed)
