"""From a model's probabilities to suggestions, in the terms and under the rules of today's codebook. No weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from coding.domain.codebook import Code, Codebook
from coding.domain.labels import CodeSets, Probabilities
from coding.domain.responses import Response
from coding.domain.tokens import normalize_text
from coding.models.decoding.code_sets import DecodingRules
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.trained.metadata import ModelMetadata


@dataclass(frozen=True, eq=False)
class Suggester:
    about: ModelMetadata
    answers: KnownAnswers
    codes: tuple[Code | None, ...]
    """For each of the model's codes, the codebook's that it stands for. Merged codes share one; None leaves it out."""
    one_code: bool = False

    @cached_property
    def codebook(self) -> Codebook:
        """The codes that it can suggest."""
        return Codebook(tuple(dict.fromkeys(filter(None, self.codes))), self.one_code)

    def decide(
        self, responses: Sequence[Response], probabilities: Probabilities
    ) -> tuple[CodeSets, NDArray[np.float64]]:
        """From calibrated probabilities: the sets, in the model's columns, and the chance that each is right."""
        exclusive = tuple(i for i, code in enumerate(self.codes) if code and code.exclusive)
        allowed = np.array([code is not None or not self.one_code for code in self.codes])
        suggested = DecodingRules(self.about.at_least_one, self.one_code, exclusive).decode(
            np.where(allowed, probabilities, -1)
        )
        calibration = self.about.calibration
        tally = self.answers.tally([self.as_trained(response) for response in responses], suggested)
        confidence = calibration.for_repeats(calibration.confidence(probabilities, suggested), *tally)
        return suggested, np.where(self.incomplete(suggested), 0, confidence)

    def incomplete(self, suggested: CodeSets) -> CodeSets:
        """Per set: does it hold a code that the codebook lacks? After a split, another one probably applies."""
        return np.asarray(suggested[..., [code is None for code in self.codes]].any(axis=-1))

    def chosen(self, row: CodeSets) -> list[Code]:
        return list(dict.fromkeys(filter(None, compress(self.codes, row))))

    def columns(self, probabilities: Probabilities) -> list[int]:
        """For each code of `codebook`, the model's column that speaks for it in one response: the likeliest."""
        likeliest = {self.codes[column]: column for column in np.argsort(probabilities, kind="stable").tolist()}
        return [likeliest[code] for code in self.codebook]

    def as_trained(self, response: Response) -> Response:
        """A question keeps the attributes that it had in training, whatever they are in this project today."""
        for question in self.about.questions:
            if question.name == response.question.name or normalize_text(question.name) == normalize_text(
                response.question.name
            ):
                return Response(response.text, question, key=response.key)
        return response
