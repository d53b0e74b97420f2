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
    counts: dict[int, int]
    """By the key of an answer, and by the key of an answer with a set of codes. No text is kept."""

    @classmethod
    def of(cls, data: TrainingSet) -> Self:
        pairs = zip(data.responses, data.labels == YES, strict=True)
        return cls(Counter(key for response, given in pairs for key in _keys(response, given)))

    def tally(self, responses: Sequence[Response], sets: CodeSets) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each response: how often people gave its answer that set, and how often they coded it."""
        counts = [[self.counts.get(key, 0) for key in _keys(*pair)] for pair in zip(responses, sets, strict=True)]
        agreeing, coded = np.array(counts, dtype=np.float64).reshape(-1, 2).T
        return agreeing, coded

    def save(self, folder: Path) -> None:
        save_file({"counts": np.array(list(self.counts.items()), dtype=np.int64).reshape(-1, 2)}, folder / _FILE_NAME)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(dict(load_file(folder / _FILE_NAME)["counts"].tolist()))


def _keys(response: Response, codes: CodeSets) -> tuple[int, int]:
    answer = response.answer
    return hash_text(*answer, np.packbits(codes).tobytes().hex()), hash_text(*answer)
