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


class EncodedResponses(NamedTuple):
    """Responses as numbers, from which batches are drawn."""

    words: list[Tensor]
    lengths: list[int]
    traits: Tensor  # responses x traits

    def batch(self, rows: list[int]) -> Batch:
        """Return these rows, padded to one length."""
        words = pad_sequence([self.words[row] for row in rows], batch_first=True)
        return Batch(words, torch.tensor([self.lengths[row] for row in rows]), self.traits[rows])


@dataclass(frozen=True)
class Vocabulary:
    """The words and the questions' traits that a network knows."""

    words: list[str]
    traits: list[str]

    @classmethod
    def learn(cls, data: TrainingSet, settings: RecurrentSettings) -> "Vocabulary":
        """Collect the words that reach the minimum count and, if there are several questions, their traits."""
        counts: Counter[str] = Counter()
        for response in data.responses:
            counts.update(split_terms(response.text))
        traits: set[str] = set()
        if settings.attributes and len(data.questions) > 1:
            for question in data.questions:
                traits.update(question.traits)
        words = [term for term, count in counts.items() if count >= settings.word_threshold]
        return cls(sorted(words), sorted(traits))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, start=OOV + 1)}

    def encode(self, responses: Sequence[Response]) -> EncodedResponses:
        """Return the responses as numbers. A blank text is read as one unknown word."""
        words = []
        traits = []
        for response in responses:
            words.append([self._numbers.get(term, OOV) for term in split_terms(response.text)] or [OOV])
            traits.append([trait in response.question.traits for trait in self.traits])
        return EncodedResponses(
            words=[torch.tensor(numbers) for numbers in words],
            lengths=list(map(len, words)),
            traits=torch.tensor(traits, dtype=torch.float32),
        )

    def starting_vectors(self, source: WordVectors, settings: RecurrentSettings) -> Tensor:
        """Return the vectors to start from: a row for unknown words, then a row for each word.

        A word's vector comes from `source` if it is there, and is random otherwise.
        """
        size = source.matrix.shape[1]
        matrix = np.random.default_rng(settings.seed).normal(0, _VECTOR_LENGTH / size**0.5, (len(self.words) + 1, size))
        source_vectors = {number: source.vector(word) for word, number in self._numbers.items()}
        known = {number: vector for number, vector in source_vectors.items() if vector is not None}
        if len(known) > 1:
            # Vectors from a small corpus all point much the same way; centring leaves what tells them apart.
            vectors = np.array(list(known.values()))
            vectors -= vectors.mean(axis=0)
            matrix[list(known)] = vectors * _VECTOR_LENGTH / (np.linalg.norm(vectors, axis=1).mean() + 1e-9)
        if settings.oov_dimension:
            matrix = np.pad(matrix, ((0, 0), (0, 1)))
            matrix[OOV] = 0
            matrix[OOV, -1] = 1
        return torch.from_numpy(matrix).float()
