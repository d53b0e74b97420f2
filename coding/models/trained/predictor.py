"""A stored model of any kind, calibrated, and ready to explain in the terms of one codebook."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from coding.domain.codebook import Code
from coding.domain.errors import SurveyCoderError
from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import Probabilities
from coding.domain.responses import Response
from coding.models.base.cache import Cache
from coding.models.base.protocol import Attributable, Model
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.kinds.registry import KINDS
from coding.models.trained.metadata import FILE_NAME, ModelMetadata
from coding.models.trained.suggester import Suggester


@dataclass(frozen=True, eq=False)
class Predictor:
    model: Model
    suggester: Suggester

    @classmethod
    def load(cls, folder: Path, cache: Cache) -> "Predictor":
        """It speaks of its own codes, until it is given others."""
        about = ModelMetadata.model_validate_json((folder / FILE_NAME).read_bytes())
        kind = KINDS[about.kind]
        model = kind.model.load(folder, cache)
        if len(model.codes) != len(about.codes) or model.settings != kind.defaults.changed(**about.settings):
            raise ValueError("the weights are those of another model")
        codes = tuple(Code(code.name, code.definition) for code in about.codes)
        return cls(model, Suggester(about, KnownAnswers.load(folder), codes))

    def with_codebook(self, codes: Sequence[Code | None], one_code: bool) -> "Predictor":
        return replace(self, suggester=replace(self.suggester, codes=tuple(codes), one_code=one_code))

    @property
    def about(self) -> ModelMetadata:
        return self.suggester.about

    @property
    def codes(self) -> tuple[str, ...]:
        return self.suggester.codebook.names

    @property
    def attributable(self) -> bool:
        return isinstance(self.model, Attributable)

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        """Calibrated, in the model's own columns."""
        raw = self.model.probabilities([self.suggester.as_trained(response) for response in responses])
        return self.about.calibration.probabilities(raw)

    def explain(self, response: Response) -> Explanation:
        return self._in_codebook(response, self.model.explain(self.suggester.as_trained(response)))

    def attribute(self, response: Response, codes: Sequence[str]) -> Explanation:
        if not isinstance(self.model, Attributable):
            raise SurveyCoderError(
                "Integrated gradients need a neural network. Choose a fine-tuned model, an LSTM or a basic RNN."
            )
        pairs = zip(self.model.codes, self.suggester.codes, strict=True)
        own = [name for name, code in pairs if code and code.name in codes]
        return self._in_codebook(response, self.model.attribute(self.suggester.as_trained(response), own))

    def _in_codebook(self, response: Response, raw: Explanation) -> Explanation:
        calibration = self.about.calibration
        chances, slope = calibration.probabilities(raw.probabilities), calibration.slope
        values = calibration.probabilities(raw.values.T).T if raw.unit is Unit.PROBABILITY else slope * raw.values
        [suggested] = self.suggester.decide([response], chances[None])[0] & bool(raw.text.strip())
        columns, chosen = self.suggester.columns(chances), {code.name for code in self.suggester.chosen(suggested)}
        likeliest_first = (self.codes[i] for i in np.argsort(-chances[columns], kind="stable"))
        return replace(
            raw,
            codes=self.codes,
            probabilities=chances[columns],
            values=values[columns],
            bias=None if raw.bias is None else (slope * raw.bias + calibration.offsets)[columns],
            question=None if raw.question is None else slope * raw.question[columns],
            suggested=tuple(name for name in likeliest_first if name in chosen),
            incomplete=bool(self.suggester.incomplete(suggested)),
        )
