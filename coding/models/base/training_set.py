"""The coded responses that a model is fitted to, and the ways to split them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coding.domain.codebook import Codebook
from coding.domain.labels import NO, UNKNOWN, YES, Labels
from coding.domain.responses import Question, Response
from coding.domain.tokens import hash_text
from coding.models.base.cache import Cache
from coding.stats.splits import stratified_folds

FEWEST_JUDGED = 10
_PRESUMED = 30
_MANY_ANSWERS = 400


@dataclass(frozen=True, eq=False)
class TrainingSet:
    responses: tuple[Response, ...]
    labels: Labels
    codebook: Codebook
    corpus: tuple[str, ...] = ()
    """The project's distinct texts, coded or not, for word clusters and word vectors."""
    cache: Cache = field(default_factory=Cache)
    uncoded: tuple[Response, ...] = ()
    """The group's other distinct answers."""

    def __len__(self) -> int:
        return len(self.responses)

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        return tuple(dict.fromkeys(response.question for response in self.responses))

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """All the text there is to learn words from."""
        return self.corpus or tuple(sorted({response.text for response in self.responses}))

    @cached_property
    def answers(self) -> NDArray[np.intp]:
        """A number for each response, shared by identical answers."""
        numbers: dict[tuple[str, str], int] = {}
        return np.array([numbers.setdefault(r.answer, len(numbers)) for r in self.responses], dtype=np.intp)

    @cached_property
    def learnable(self) -> NDArray[np.bool_]:
        """Per code: has it been judged often enough, and both given and withheld? The others keep their `prior`."""
        given, judged = (self.labels == YES).sum(axis=0), (self.labels != UNKNOWN).sum(axis=0)
        return np.asarray((given > 0) & (given < judged) & (judged >= min(FEWEST_JUDGED, len(self) / 2)))

    @cached_property
    def prior(self) -> NDArray[np.float64]:
        """Per code: the log-odds of its share, smoothed toward rare.

        A new code is first judged on the very responses that called for it, so its share there is no guide.
        """
        judged = np.where(self.learnable, (self.labels != UNKNOWN).sum(axis=0), len(self))
        share = ((self.labels == YES).sum(axis=0) + 0.02) / (judged + 1)
        return np.asarray(np.log(share / (1 - share)))

    def targets(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Responses x codes: what to learn, and with what weight. Unknown labels have none, with one exception.

        A new code is first judged on the very responses that called for it. Until it has been withheld from 30,
        the others count as so many responses without it, or it would be suggested for everything.
        """
        unknown = self.labels == UNKNOWN
        lacking = np.maximum(_PRESUMED - (self.labels == NO).sum(axis=0), 0) * (unknown.sum(axis=0) > len(self) / 2)
        presumed = np.minimum(lacking / np.maximum(unknown.sum(axis=0), 1), 0.3)
        return (self.labels == YES).astype(np.float32), np.where(unknown, presumed, 1).astype(np.float32)

    def take(self, rows: NDArray[np.intp]) -> Self:
        responses = tuple(self.responses[row] for row in rows)
        return replace(self, responses=responses, labels=self.labels[rows], corpus=self.texts)

    def distinct(self) -> tuple[Self, NDArray[np.float64]]:
        """Identical answers with identical labels once each, and how many each stands for."""
        rows: dict[tuple[int, bytes], list[int]] = {}
        for row, answer in enumerate(self.answers.tolist()):
            rows.setdefault((answer, self.labels[row].tobytes()), []).append(row)
        first = np.array([same[0] for same in rows.values()], dtype=np.intp)
        return self.take(first), np.array([len(same) for same in rows.values()], dtype=np.float64)

    def held_out_fifth(self, seed: int) -> tuple[Self, Self]:
        """(training, held-out). With many answers, each stays on its side as more are coded, so that a later
        test run can carry on from an earlier one."""
        if self.answers.max() < _MANY_ANSWERS:
            return self.splits(5, seed)[0]
        return self._split(np.array([hash_text(str(seed), *r.answer) % 5 == 0 for r in self.responses]))

    def splits(self, count: int, seed: int) -> list[tuple[Self, Self]]:
        """(training, held-out) for each of `count` stratified folds, or fewer if there are too few answers.

        Identical answers share a fold, and count once on the held-out side: otherwise one stock answer, given
        by hundreds, would decide the score of the fold that it fell in. A response judged on under half of the
        codes is not scored, since it is too easy to get right.
        """
        count = min(count, int(self.answers.max()) + 1)
        folds = stratified_folds(self.labels, self.answers, count, seed)
        return [self._split(folds == fold) for fold in range(count)]

    def _split(self, held: NDArray[np.bool_]) -> tuple[Self, Self]:
        scored = held & ((self.labels[:, self.learnable] != UNKNOWN).sum(axis=1) >= self.learnable.sum() / 2)
        return self.take(np.flatnonzero(~held)), self.take(np.flatnonzero(scored if scored.any() else held)).distinct()[
            0
        ]
