"""From responses to a network's inputs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from coding.domain.responses import Response
from coding.domain.tokens import split_terms
from coding.models.base.settings import RecurrentSettings
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.recurrent.network import OOV, Batch
from coding.models.text.word_vectors import WordVectors

_VECTOR_LENGTH = 3.0  # about that of the Google News vectors, for which Table 3's learning rates were set


class Encoded(NamedTuple):
    words: list[Tensor]
    lengths: list[int]
    traits: Tensor

    def batch(self, rows: list[int]) -> Batch:
        words = pad_sequence([self.words[row] for row in rows], batch_first=True)
        return Batch(words, torch.tensor([self.lengths[row] for row in rows]), self.traits[rows])


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    traits: list[str]

    @classmethod
    def of(cls, data: TrainingSet, settings: RecurrentSettings) -> "Vocabulary":
        counts = Counter(term for response in data.responses for term in split_terms(response.text))
        traits = {trait for question in data.questions for trait in question.traits}
        return cls(
            sorted(term for term, count in counts.items() if count >= settings.word_threshold),
            sorted(traits) if settings.attributes and len(data.questions) > 1 else [],
        )

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, start=OOV + 1)}

    def encode(self, responses: Sequence[Response]) -> Encoded:
        """A blank text is read as one unknown word."""
        words = [[self._numbers.get(term, OOV) for term in split_terms(r.text)] or [OOV] for r in responses]
        traits = [[trait in response.question.traits for trait in self.traits] for response in responses]
        return Encoded(
            [torch.tensor(numbers) for numbers in words],
            list(map(len, words)),
            torch.tensor(traits, dtype=torch.float32),
        )

    def starting_vectors(self, source: WordVectors, settings: RecurrentSettings) -> Tensor:
        """A row for unknown words, then one for each word: from `source` where it has one, else random."""
        size = source.matrix.shape[1]
        matrix = np.random.default_rng(settings.seed).normal(0, _VECTOR_LENGTH / size**0.5, (len(self.words) + 1, size))
        known = {number: v for word, number in self._numbers.items() if (v := source.vector(word)) is not None}
        if len(known) > 1:
            # Vectors from a small corpus all point much the same way; centring leaves what tells them apart.
            found = np.array(list(known.values()))
            found -= found.mean(axis=0)
            matrix[list(known)] = found * _VECTOR_LENGTH / (np.linalg.norm(found, axis=1).mean() + 1e-9)
        if settings.oov_dimension:
            matrix = np.pad(matrix, ((0, 0), (0, 1)))
            matrix[OOV] = 0
            matrix[OOV, -1] = 1
        return torch.from_numpy(matrix).float()
