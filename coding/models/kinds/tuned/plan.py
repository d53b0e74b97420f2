"""How long the fine-tuned model trains, by the size of the data. Estimates use this too, so it imports no torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from coding.domain.responses import Response
from coding.models.base.settings import DEEPER_ENCODER, DEFAULT_ENCODER
from coding.models.text.downloads import work_per_token

BATCH_SIZE = 16
FROZEN_SHARE = 0.17
"""The share of an encoder's layers, from the bottom, that is not trained: one of six, or two of twelve."""
_CHARACTER_BUDGET = 640_000
"""Characters that the deeper encoder reads in a test run without bf16: a few minutes on two cores."""
_SLOWDOWN_WITHOUT_BF16 = 2
_TEST_RUN_SHARE = 0.8  # a test run trains on four fifths of the answers
_EXTRA_CHARACTERS = 8  # for the special tokens round each answer
_USUAL_EPOCHS = 4  # more do not improve on this
_USUAL_EPOCHS_WITHOUT_BF16 = 3
_MIN_EPOCHS = 2
_MIN_STEPS = 150  # few rows get more epochs, to reach this many steps
_MAX_EPOCHS = 20
_MIN_REPLAYED = 2 * BATCH_SIZE


def count_characters(coded: Sequence[Response]) -> int:
    """Return the length of the distinct answers, with an allowance for the special tokens round each."""
    return sum(len(text) + _EXTRA_CHARACTERS for _, text in {response.answer for response in coded})


def _budget(*, in_bf16: bool) -> int:
    return _CHARACTER_BUDGET * (_SLOWDOWN_WITHOUT_BF16 if in_bf16 else 1)


def encoder_to_tune(frozen: str, coded: Sequence[Response], in_bf16: bool) -> str:
    """Return the encoder to fine-tune, given the `frozen` one that suits the survey's language.

    For English this is the deeper encoder, if there is bf16 and the budget has room for a test run's usual epochs.
    """
    affordable = in_bf16 and _USUAL_EPOCHS * _TEST_RUN_SHARE * count_characters(coded) < _budget(in_bf16=True)
    return DEEPER_ENCODER if frozen == DEFAULT_ENCODER and affordable else frozen


def usual_epochs(encoder: str, coded: Sequence[Response], codes: int, *, in_bf16: bool) -> int:
    """Return how many epochs to train: four, or three without bf16. A tight budget gets fewer, and few rows more."""
    work_for_each_epoch = count_characters(coded) * work_per_token(encoder) / work_per_token(DEEPER_ENCODER)
    affordable = _budget(in_bf16=in_bf16) / work_for_each_epoch
    rows = len({response.answer for response in coded}) + codes
    steps = _MIN_STEPS if in_bf16 else _MIN_STEPS / _SLOWDOWN_WITHOUT_BF16
    for_enough_steps = min(math.ceil(steps * BATCH_SIZE / rows), _MAX_EPOCHS)
    usual = _USUAL_EPOCHS if in_bf16 else _USUAL_EPOCHS_WITHOUT_BF16
    return max(min(round(affordable), usual), _MIN_EPOCHS, for_enough_steps)


@dataclass(frozen=True)
class TuningPlan:
    """How many rows a run of training reads, and how often."""

    fresh: int
    """The number of rows not learnt before, all of which are read in every epoch."""
    replayed: int
    """The number of rows learnt before that are drawn anew for each epoch, so that they are not forgotten."""
    epochs: int

    @classmethod
    def of(cls, rows: int, fresh: int, epochs: int) -> Self:
        """Plan a run on `rows` rows, of which `fresh` are new to the model.

        `epochs` is the number for a fresh start. Carrying on takes half as many, and none if no row is new.
        """
        if fresh == rows:
            return cls(fresh=rows, replayed=0, epochs=epochs)
        replayed = min(max(fresh, _MIN_REPLAYED), rows - fresh)
        further_epochs = max(epochs // 2, 1) if fresh else 0
        return cls(fresh=fresh, replayed=replayed, epochs=further_epochs)

    @property
    def steps(self) -> int:
        """The number of batches in all epochs together."""
        return self.epochs * math.ceil((self.fresh + self.replayed) / BATCH_SIZE)

    @property
    def rows_read(self) -> int:
        """The number of rows in all epochs together."""
        return self.epochs * (self.fresh + self.replayed)
