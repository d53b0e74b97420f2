"""The coded responses that a model is fitted to, and the ways to split them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coding.domain.codebook import Codebook
from coding.domain.labels import NO, UNKNOWN, YES, Labels
from coding.domain.opinions import Opinion, mark_matrix
from coding.domain.responses import Question, Response
from coding.domain.tokens import hash_text
from coding.models.base.cache import Cache
from coding.stats.splits import stratified_folds

MIN_JUDGED = 10
"""A code can be learned once it is judged on this many responses, or on half of them if that is fewer."""
_PRIOR_PSEUDOCOUNT = 0.02  # far below the usual half, so that a code's prior is smoothed toward rare
_MIN_NEGATIVES = 30  # a new code with fewer negative examples gets weak ones to make up the difference
_MAX_WEAK_NEGATIVE_WEIGHT = 0.3  # a real label weighs 1
_HOLDOUT_PARTS = 5  # one of these parts is held out
_MAX_ANSWERS_TO_STRATIFY = 400  # with more distinct answers, the held-out part is chosen by a hash


class StartingModel(NamedTuple):
    """A fine-tuned model of another question or wave, whose encoder takes the place of the pretrained one."""

    folder: Path
    encoder: str
    """The name of the pretrained encoder that it was fine-tuned from."""
    description: str
    """Which model it is, in words for a methods section."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Coded responses with their labels, and the uncoded text that a model may also learn from."""

    responses: tuple[Response, ...]
    labels: Labels
    """The labels, as responses x codes."""
    codebook: Codebook
    corpus: tuple[str, ...] = ()
    """The project's distinct texts, coded or not, for word clusters and word vectors."""
    cache: Cache = field(default_factory=Cache)
    uncoded: tuple[Response, ...] = ()
    """The group's other distinct answers."""
    opinions: Mapping[int, Opinion] = field(default_factory=dict)
    """A language model's opinions, by the hash of their answer. They enter at calibration, and not in `Model.fit`."""
    starting_model: StartingModel | None = None

    def __len__(self) -> int:
        return len(self.responses)

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        """The distinct questions, in order of first appearance."""
        return tuple(dict.fromkeys(response.question for response in self.responses))

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """The texts to learn words from: the corpus if there is one, or else the distinct coded texts."""
        return self.corpus or tuple(sorted({response.text for response in self.responses}))

    @cached_property
    def answers(self) -> NDArray[np.intp]:
        """A number for each response, from 0, which identical answers share."""
        numbers: dict[tuple[str, str], int] = {}
        answers = [numbers.setdefault(response.answer, len(numbers)) for response in self.responses]
        return np.array(answers, dtype=np.intp)

    @cached_property
    def marks(self) -> Labels:
        """The language model's marks, as responses x codes."""
        opinions = [self.opinions.get(response.answer_hash) if self.opinions else None for response in self.responses]
        return mark_matrix(opinions, self.codebook.ids)

    @cached_property
    def learnable(self) -> NDArray[np.bool_]:
        """For each code, whether it has been judged often enough, and both given and withheld.

        The other codes keep their `prior`.
        """
        given = (self.labels == YES).sum(axis=0)
        judged = (self.labels != UNKNOWN).sum(axis=0)
        return np.asarray((given > 0) & (given < judged) & (judged >= min(MIN_JUDGED, len(self) / 2)))

    @cached_property
    def prior(self) -> NDArray[np.float64]:
        """For each code, the log-odds of its share, smoothed toward rare.

        A new code is first judged on the very responses that called for it, so its share among those is no guide.
        Until it is learnable, its share is taken of all responses.
        """
        judged = np.where(self.learnable, (self.labels != UNKNOWN).sum(axis=0), len(self))
        share = ((self.labels == YES).sum(axis=0) + _PRIOR_PSEUDOCOUNT) / (judged + 1)
        return np.asarray(np.log(share / (1 - share)))

    def targets(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return the values to learn and their weights, each as responses x codes.

        Unknown labels have no weight, except for a new code, which is unknown for most responses. It is first judged
        on the very responses that called for it, and so would be suggested for everything. Until it has 30 negative
        examples, the responses not yet checked for it count as weak negatives that make up the difference.
        """
        unknown = self.labels == UNKNOWN
        unknown_counts = unknown.sum(axis=0)
        is_new_code = unknown_counts > len(self) / 2
        missing_negatives = np.maximum(_MIN_NEGATIVES - (self.labels == NO).sum(axis=0), 0) * is_new_code
        weak_weights = np.minimum(missing_negatives / np.maximum(unknown_counts, 1), _MAX_WEAK_NEGATIVE_WEIGHT)
        weights = np.where(unknown, weak_weights, 1)
        return (self.labels == YES).astype(np.float32), weights.astype(np.float32)

    def take(self, rows: NDArray[np.intp]) -> Self:
        """Return a training set of only these rows. It keeps all of `texts` as its corpus."""
        responses = tuple(self.responses[row] for row in rows)
        return replace(self, responses=responses, labels=self.labels[rows], corpus=self.texts)

    def distinct(self) -> tuple[Self, NDArray[np.float64]]:
        """Merge identical answers that have identical labels. Return the merged set, and each of its rows' count."""
        identical_rows: dict[tuple[int, bytes], list[int]] = {}
        for row, answer in enumerate(self.answers.tolist()):
            identical_rows.setdefault((answer, self.labels[row].tobytes()), []).append(row)
        first_rows = np.array([rows[0] for rows in identical_rows.values()], dtype=np.intp)
        counts = np.array([len(rows) for rows in identical_rows.values()], dtype=np.float64)
        return self.take(first_rows), counts

    def held_out_fifth(self, seed: int) -> tuple[Self, Self]:
        """Return (training, held-out), with about a fifth of the answers held out.

        With many answers, each stays on its side as more are coded, so that a later test run can carry on from an
        earlier one.
        """
        if self.answers.max() < _MAX_ANSWERS_TO_STRATIFY:
            return self.splits(_HOLDOUT_PARTS, seed)[0]
        held_out = [hash_text(str(seed), *response.answer) % _HOLDOUT_PARTS == 0 for response in self.responses]
        return self._split(np.array(held_out))

    def splits(self, count: int, seed: int) -> list[tuple[Self, Self]]:
        """Return (training, held-out) for each of `count` stratified folds, or fewer if there are too few answers.

        Identical answers share a fold, and count once on the held-out side: otherwise one stock answer, given
        by hundreds, would decide the score of the fold that it fell in. A response judged on under half of the
        codes is not scored, since it is too easy to get right.
        """
        count = min(count, int(self.answers.max()) + 1)
        folds = stratified_folds(self.labels, self.answers, count, seed)
        return [self._split(folds == fold) for fold in range(count)]

    def _split(self, held_out: NDArray[np.bool_]) -> tuple[Self, Self]:
        codes_judged = (self.labels[:, self.learnable] != UNKNOWN).sum(axis=1)
        scored = held_out & (codes_judged >= self.learnable.sum() / 2)
        if not scored.any():
            scored = held_out
        distinct_scored, _ = self.take(np.flatnonzero(scored)).distinct()
        return self.take(np.flatnonzero(~held_out)), distinct_scored
