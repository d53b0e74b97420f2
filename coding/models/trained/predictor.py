"""A stored model of any kind, calibrated, and ready to explain in the terms of one codebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from coding.domain.codebook import Code
from coding.domain.errors import InvalidInputError
from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import Labels, Probabilities
from coding.domain.opinions import Opinion, mark_matrix
from coding.domain.responses import Response
from coding.models.base.cache import Cache
from coding.models.base.protocol import Attributable, Model
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.kinds.registry import require_stored_kind
from coding.models.trained.metadata import FILE_NAME, ModelMetadata
from coding.models.trained.suggester import Suggester


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model's weights, together with the suggester that maps its output to a codebook."""

    model: Model
    suggester: Suggester

    @classmethod
    def load(cls, folder: Path, cache: Cache) -> "Predictor":
        """Load the model in `folder`. It uses the codes that it was trained on, until `with_codebook` is called."""
        about = ModelMetadata.model_validate_json((folder / FILE_NAME).read_bytes())
        kind = require_stored_kind(about.kind)
        model = kind.model.load(folder, cache)
        if len(model.codes) != len(about.codes) or model.settings != kind.defaults.changed(**about.settings):
            raise ValueError("the weights are those of another model")
        codes = tuple(Code(code.name, code.definition) for code in about.codes)
        return cls(model, Suggester(about, KnownAnswers.load(folder), codes))

    def with_codebook(self, codes: Sequence[Code | None], one_code: bool) -> "Predictor":
        """Return a copy in which each of the model's codes stands for one of `codes`. None leaves a code out."""
        return replace(self, suggester=replace(self.suggester, codes=tuple(codes), one_code=one_code))

    @property
    def about(self) -> ModelMetadata:
        """The model's metadata."""
        return self.suggester.about

    @property
    def codes(self) -> tuple[str, ...]:
        """The names of the codes that the model can suggest."""
        return self.suggester.codebook.names

    @property
    def attributable(self) -> bool:
        """Whether the model offers integrated gradients."""
        return isinstance(self.model, Attributable)

    @property
    def uses_opinions(self) -> bool:
        """Whether the model takes a language model's marks into account."""
        return self.about.calibration.trust is not None

    def probabilities(
        self, responses: Sequence[Response], opinions: Mapping[int, Opinion] | None = None
    ) -> Probabilities:
        """Return the calibrated probabilities, as responses × the codes that the model was trained on.

        `opinions` are a language model's, by the hash of their answer.
        """
        raw = self.model.probabilities([self.suggester.as_trained(response) for response in responses])
        marks = self._marks([opinions.get(response.answer_hash) for response in responses]) if opinions else None
        return self.about.calibration.probabilities(raw, marks)

    def _marks(self, opinions: Sequence[Opinion | None]) -> Labels:
        return mark_matrix(opinions, [code.id if code else None for code in self.suggester.codes])

    def explain(self, response: Response, opinion: Opinion | None = None) -> Explanation:
        """Return the codes suggested for a response, with each word's part in each code's probability."""
        return self._map_to_codebook(response, self.model.explain(self.suggester.as_trained(response)), opinion)

    def attribute(self, response: Response, codes: Sequence[str]) -> Explanation:
        """Explain a response by integrated gradients, for the named codes only."""
        if not isinstance(self.model, Attributable):
            raise InvalidInputError(
                "Integrated gradients need a neural network. Choose a fine-tuned model, an LSTM or a basic RNN."
            )
        pairs = zip(self.model.codes, self.suggester.codes, strict=True)
        trained_names = [name for name, code in pairs if code and code.name in codes]
        return self._map_to_codebook(response, self.model.attribute(self.suggester.as_trained(response), trained_names))

    def _map_to_codebook(self, response: Response, raw: Explanation, opinion: Opinion | None = None) -> Explanation:
        """Calibrate the model's own explanation, and give it one row for each code of the codebook."""
        calibration = self.about.calibration
        [marks] = self._marks([opinion])
        trust = calibration.trust if opinion else None
        own_weight = trust.slopes(marks) if trust else np.ones(len(marks))
        slope = calibration.slope * own_weight
        probabilities = calibration.probabilities(raw.probabilities, marks)
        if raw.unit is Unit.PROBABILITY:
            values = calibration.probabilities(raw.values.T).T
        else:
            values = slope[:, None] * raw.values
        code_sets, _ = self.suggester.suggest([response], probabilities[None])
        has_text = bool(raw.text.strip())
        [suggested] = code_sets & has_text
        suggested_names = {code.name for code in self.suggester.codes_of(suggested)}
        columns = self.suggester.likeliest_columns(probabilities)
        likeliest_first = [self.codes[index] for index in np.argsort(-probabilities[columns], kind="stable")]
        return replace(
            raw,
            codes=self.codes,
            probabilities=probabilities[columns].astype(np.float64),
            values=values[columns].astype(np.float64),
            bias=None if raw.bias is None else (slope * raw.bias + own_weight * calibration.offsets)[columns],
            question=None if raw.question is None else (slope * raw.question)[columns],
            second_opinion=trust.additions(marks)[columns] if trust else None,
            suggested=tuple(name for name in likeliest_first if name in suggested_names),
            incomplete=bool(self.suggester.is_incomplete(suggested)),
        )
