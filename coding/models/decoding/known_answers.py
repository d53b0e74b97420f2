"""How people coded each answer that a model was trained on. A repeat of one is an easier case than a new text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from coding.domain.labels import YES, CodeSets
from coding.domain.responses import Response
from coding.domain.tokens import hash_text
from coding.models.base.training_set import TrainingSet

_FILE_NAME = "answers.safetensors"


@dataclass(frozen=True)
class KnownAnswers:
    """How often people coded each training answer, and how often they gave it each set of codes."""

    counts: dict[int, int]
    """The counts, by the hash of an answer and by the hash of an answer with a set of codes. No text is kept."""

    @classmethod
    def of(cls, data: TrainingSet) -> Self:
        """Count the answers and their sets of codes in a training set."""
        counts: Counter[int] = Counter()
        for response, given in zip(data.responses, data.labels == YES, strict=True):
            counts.update(_hash_answer(response, given))
        return cls(counts)

    def tally(self, responses: Sequence[Response], sets: CodeSets) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return, for each response, how often people gave its answer that set, and how often they coded it at all.

        `sets` is responses x codes.
        """
        counts = []
        for response, codes in zip(responses, sets, strict=True):
            with_codes, alone = _hash_answer(response, codes)
            counts.append((self.counts.get(with_codes, 0), self.counts.get(alone, 0)))
        agreeing, coded = np.array(counts, dtype=np.float64).reshape(-1, 2).T
        return agreeing, coded

    def save(self, folder: Path) -> None:
        """Write the counts into a model's folder."""
        save_file({"counts": np.array(list(self.counts.items()), dtype=np.int64).reshape(-1, 2)}, folder / _FILE_NAME)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the counts from a model's folder."""
        return cls(dict(load_file(folder / _FILE_NAME)["counts"].tolist()))


def _hash_answer(response: Response, codes: CodeSets) -> tuple[int, int]:
    """Return the hash of the answer with these codes, and the hash of the answer alone."""
    answer = response.answer
    return hash_text(*answer, np.packbits(codes).tobytes().hex()), hash_text(*answer)
