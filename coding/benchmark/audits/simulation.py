"""A coded survey as arrays, on which the sample's whole sequence can be replayed in a second or two.

It calls the product's own drawing, model and estimator, and leaves out only the database.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from coding.domain.codebook import Code, Codebook
from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels
from coding.domain.responses import Question, Response
from coding.models.base.cache import Cache
from coding.models.cross_fitting.features import AnswerFeatures
from coding.models.text.downloads import download_if_missing
from coding.models.text.embeddings import Embeddings, Vectors
from coding.models.text.language import encoder_for
from coding.samples.anes import CodedSurvey
from coding.stats.sampling.design import Round, combine_rounds
from coding.stats.sampling.drawing import choose_representatives, draw_round
from coding.stats.sampling.estimator import Sample
from coding.stats.sampling.intervals import Numbers, Rows


class _StoredSimilarities(AnswerFeatures):
    """The same features, with every pair's similarity worked out once for all runs."""

    @cached_property
    def _all(self) -> tuple[Vectors, Vectors]:
        everything = np.arange(len(self.folds))
        return AnswerFeatures.similarities(self, everything, everything)

    def similarities(self, rows: Numbers, columns: Numbers) -> tuple[Vectors, Vectors]:
        lexical, semantic = self._all
        return lexical[rows].take(columns, axis=1), semantic[rows].take(columns, axis=1)


def with_text_only(survey: CodedSurvey) -> CodedSurvey:
    """Return the survey without its blank responses."""
    rows = [row for row, response in enumerate(survey.responses) if response.text.strip()]
    return replace(survey, responses=tuple(survey.responses[row] for row in rows), labels=survey.labels[rows])


@dataclass(frozen=True, eq=False)
class Population:
    """A survey's responses with their true codes."""

    truth: CodeSets
    answers: Numbers
    """The number of each response's distinct answer."""
    features: AnswerFeatures

    @classmethod
    def of(cls, survey: CodedSurvey, cache: Cache) -> Self:
        """Prepare a survey as a user's plain file gives it: code names alone, and questions by name alone."""
        survey = with_text_only(survey)
        responses = [Response(response.text, Question(response.question.name)) for response in survey.responses]
        numbers: dict[tuple[str, str], int] = {}
        answers = np.array([numbers.setdefault(response.answer, len(numbers)) for response in responses])
        distinct = [responses[row] for row in np.unique(answers, return_index=True)[1]]
        encoder = encoder_for([response.text for response in distinct])
        download_if_missing(encoder)
        codebook = Codebook(tuple(map(Code, survey.codebook.names)))
        features = _StoredSimilarities.of(distinct, codebook, Embeddings.of(encoder, cache))
        return cls(survey.labels == YES, answers, features)


Predict = Callable[[Labels], Vectors]
"""From each distinct answer's labels to its held-out predictions."""


@dataclass(frozen=True, eq=False)
class Run:
    """One moment in the work of a coder who gives each response that they read its true codes."""

    population: Population
    predict: Predict
    read_from: Numbers
    """For each response, the row whose codes it has: its own, an identical answer's, or -1 if it is unread."""
    rounds: tuple[Round, ...] = ()

    @classmethod
    def start(cls, population: Population, predict: Predict) -> Self:
        """Return the run before any decision."""
        return cls(population, predict, np.full(len(population.truth), -1))

    @cached_property
    def is_read(self) -> Rows:
        """Whether each response has codes."""
        return self.read_from >= 0

    @cached_property
    def _decided(self) -> Rows:
        return np.asarray(self.read_from == np.arange(len(self.read_from)))

    @property
    def decisions(self) -> int:
        """Every decision made so far, in the sample or outside it."""
        return int(self._decided.sum())

    @cached_property
    def labels(self) -> CodeSets:
        """The codes that each response has been given."""
        return np.asarray(self.population.truth[self.read_from] & self.is_read[:, None])

    @cached_property
    def _answer_labels(self) -> Labels:
        answers = self.population.answers
        labels = np.full((answers.max() + 1, self.labels.shape[1]), UNKNOWN, dtype=np.int8)
        labels[answers[self._decided]] = self.labels[self._decided]
        return labels

    @cached_property
    def predictions(self) -> Vectors:
        """Each distinct answer's held-out predictions, from the decisions so far."""
        return self.predict(self._answer_labels)

    @cached_property
    def sample(self) -> Sample:
        """What the estimator takes."""
        nowhere = np.zeros_like(self.labels)
        drawn = np.any([each.drawn for each in self.rounds], axis=0)
        return Sample(
            design=combine_rounds(self.rounds, self.is_read),
            labels=self.labels,
            predictions=self.predictions[self.population.answers],
            copied=drawn & ~self._decided,
            disputed=nowhere,
            unjudged=nowhere,
        )

    def review(self, rows: Numbers) -> Self:
        """Decide these responses outside the sample, each distinct answer once."""
        answers = self.population.answers
        source = np.full(answers.max() + 1, -1)
        source[answers[rows]] = rows
        return replace(self, read_from=np.where(self.is_read, self.read_from, source[answers]))

    def code_round(self, size: int, random: np.random.Generator) -> Self:
        """Draw a round, and read each drawn answer once."""
        answers = self.population.answers
        model = (self.predictions, self._answer_labels)
        new_round = draw_round(self.rounds, answers, ~self.is_read, np.ones(len(answers)), size, model, random)
        return replace(self.review(choose_representatives(new_round, random)), rounds=(*self.rounds, new_round))
