"""A stored model's predictions for answers whose codes it did not see. They are kept in its folder."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from scipy.special import expit, logit

from coding.domain.progress import Progress, sub_progress
from coding.domain.responses import Response
from coding.models.base.protocol import Model
from coding.models.base.training_set import TrainingSet
from coding.models.text.embeddings import Vectors
from coding.runtime.drafts import draft_of

_FILE_NAME = "fold-predictions.safetensors"
FOLDS = 4  # each costs a fine-tuning; with fewer, too little is left to learn from


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """Each distinct answer's probabilities, from a model that was fitted without that answer's fold.

    An answer's fold depends on its text alone. So the predictions stay valid for rounds that are drawn later.
    """

    answer_hashes: NDArray[np.int64]
    """Sorted. No text is kept."""
    log_odds: NDArray[np.float16]
    """Answers x the model's codes."""

    @classmethod
    def compute(
        cls,
        data: TrainingSet,
        answers: Sequence[Response],
        fit: Callable[[TrainingSet, Progress], Model],
        progress: Progress,
    ) -> Self:
        """Fit a model for each fold, and predict that fold's `answers` with it."""
        answers = sorted(answers, key=lambda answer: answer.answer_hash)
        hashes = np.array([answer.answer_hash for answer in answers], dtype=np.int64)
        coded_folds = np.array([response.answer_hash % FOLDS for response in data.responses])
        probabilities = np.full((len(answers), len(data.codebook)), np.nan)
        for fold in range(FOLDS):
            step = sub_progress(progress, fold / FOLDS, (fold + 1) / FOLDS, f"Part {fold + 1} of {FOLDS}: ")
            rows = np.flatnonzero(hashes % FOLDS == fold)
            training = data.take(np.flatnonzero(coded_folds != fold))
            if len(rows) and len(training):
                probabilities[rows] = fit(training, step).probabilities([answers[row] for row in rows])
        return cls.from_probabilities(hashes, probabilities)

    @classmethod
    def from_probabilities(cls, answer_hashes: NDArray[np.int64], probabilities: Vectors) -> Self:
        """Keep these probabilities, which are NaN for an answer that has none. The hashes must be sorted."""
        return cls(answer_hashes, logit(probabilities.clip(1e-9, 1 - 1e-9)).astype(np.float16))

    def of(self, answer_hashes: NDArray[np.intp]) -> Vectors:
        """Return the probabilities of these answers, with NaN for one that came after the training."""
        rows = np.searchsorted(self.answer_hashes, answer_hashes).clip(max=len(self.answer_hashes) - 1)
        is_known = self.answer_hashes[rows] == answer_hashes
        return np.where(is_known[:, None], expit(self.log_odds[rows].astype(np.float32)), np.nan)

    def save(self, folder: Path) -> None:
        """Write the predictions into a model's folder."""
        with draft_of(folder / _FILE_NAME) as draft:
            draft.write_bytes(save({"answer_hashes": self.answer_hashes, "log_odds": self.log_odds}))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Read the predictions from a model's folder, or return None if the model has none that can be read."""
        with suppress(OSError, SafetensorError, KeyError):
            arrays = load_file(folder / _FILE_NAME)
            return cls(arrays["answer_hashes"], arrays["log_odds"])
        return None
