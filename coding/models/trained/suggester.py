"""Turning a model's probabilities into suggestions, under the current codebook's codes and rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from coding.domain.codebook import Code, Codebook
from coding.domain.labels import CodeSets, Probabilities
from coding.domain.responses import Response
from coding.models.decoding.code_sets import DecodingRules
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.trained.metadata import ModelMetadata

_NEVER_CHOSEN = -1  # below every probability


@dataclass(frozen=True, eq=False)
class Suggester:
    """Chooses codes from a model's probabilities. It needs none of the model's weights.

    The arrays here have one column for each code that the model was trained on.
    """

    about: ModelMetadata
    answers: KnownAnswers
    codes: tuple[Code | None, ...]
    """For each column, the current code that it stands for. Merged codes share one, and None leaves a column out."""
    one_code: bool = False

    @cached_property
    def codebook(self) -> Codebook:
        """The codes that can be suggested."""
        return Codebook(tuple(dict.fromkeys(filter(None, self.codes))), self.one_code)

    def suggest(
        self, responses: Sequence[Response], probabilities: Probabilities
    ) -> tuple[CodeSets, NDArray[np.float64]]:
        """Return the suggested sets (responses × columns), and for each the probability that it is right.

        `probabilities` are calibrated, and have the same shape as the sets.
        """
        exclusive = tuple(column for column, code in enumerate(self.codes) if code and code.exclusive)
        allowed = np.array([code is not None or not self.one_code for code in self.codes])
        rules = DecodingRules(self.about.at_least_one, self.one_code, exclusive)
        suggested = rules.decode(np.where(allowed, probabilities, _NEVER_CHOSEN))
        calibration = self.about.calibration
        agreeing, coded = self.answers.tally([self.as_trained(response) for response in responses], suggested)
        confidence = calibration.for_repeats(calibration.confidence(probabilities, suggested), agreeing, coded)
        return suggested, np.where(self.is_incomplete(suggested), 0, confidence)

    def is_incomplete(self, suggested: CodeSets) -> CodeSets:
        """Return, for each set, whether it holds a code that the codebook lacks.

        If that code was split, another code probably applies in its place.
        """
        return np.asarray(suggested[..., [code is None for code in self.codes]].any(axis=-1))

    def codes_of(self, suggested: CodeSets) -> list[Code]:
        """Return the current codes in one suggested set, which has the shape (columns,)."""
        return list(dict.fromkeys(filter(None, compress(self.codes, suggested))))

    def likeliest_columns(self, probabilities: Probabilities) -> list[int]:
        """Return, for each code of `codebook`, the likeliest of the columns that stand for it.

        `probabilities` are those of one response, with the shape (columns,).
        """
        likeliest = {self.codes[column]: column for column in np.argsort(probabilities, kind="stable").tolist()}
        return [likeliest[code] for code in self.codebook]

    def as_trained(self, response: Response) -> Response:
        """Return the response with its question as it was in training, whatever its name and attributes are now."""
        question = response.question.find_in(self.about.questions)
        return response if question is None else Response(response.text, question, key=response.key)
