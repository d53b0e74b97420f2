"""What is known of a trained model, apart from its weights. It is stored with them as `about.json`."""

from typing import Any, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, model_validator

from coding.domain.responses import Question
from coding.models.decoding.calibration import Calibration
from coding.models.kinds.registry import KINDS
from coding.models.search.plan import Trial
from coding.stats.metrics import METRICS

FORMAT = 1
FILE_NAME = "about.json"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class CodeScore(Record):
    name: str
    definition: str = ""
    coded: int
    """Responses with this code among all that were coded."""
    held_out: int
    precision: float | None
    """None if it was never suggested."""
    recall: float | None
    """None if no held-out response has it."""


class Confusion(Record):
    """One code was missed and another wrongly suggested, on the same response. Codes go by their position."""

    missed: int
    suggested: int
    times: int


class Evaluation(Record):
    """Of a model with the same settings, fitted without the held-out fifth and scored on it once."""

    held_out: int
    assisted: int
    """How many held-out responses were coded in view of a suggestion, which flatters the scores."""
    scores: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    log_loss: float
    reliability: list[tuple[float, float, int]]
    """For each band of confidence: its mean, the share of sets that were right, and their number."""
    confusions: list[Confusion]

    @model_validator(mode="after")
    def _has_every_measure(self) -> Self:
        if not set(METRICS) <= set(self.scores) & set(self.intervals):
            raise ValueError("a measure is missing")
        return self


class ModelMetadata(Record):
    format: int = FORMAT
    kind: str
    trained: AwareDatetime
    trained_on: int
    settings: dict[str, Any]
    codes: list[CodeScore]
    questions: list[Question]
    evaluation: Evaluation | None
    """None if too few responses were coded to hold any out. The model is then uncalibrated."""
    at_least_one: bool
    calibration: Calibration
    trials: list[Trial] = []
    notes: list[str] = []

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        confused = (
            [code for pair in self.evaluation.confusions for code in (pair.missed, pair.suggested)]
            if self.evaluation
            else []
        )
        if len(self.calibration.offsets) not in (1, len(self.codes)) or not set(confused) <= set(
            range(len(self.codes))
        ):
            raise ValueError("its parts speak of different codes")
        return self

    def describe(self) -> dict[str, str]:
        """The settings in plain words."""
        return KINDS[self.kind].defaults.changed(**self.settings).describe()
