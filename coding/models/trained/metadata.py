"""What is known of a trained model, apart from its weights. It is stored with them as `about.json`."""

from typing import Any, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, model_validator

from coding.domain.responses import Question
from coding.models.decoding.calibration import Calibration
from coding.models.kinds.registry import require_stored_kind
from coding.models.search.plan import Trial
from coding.stats.metrics import METRICS

FORMAT = 1
FILE_NAME = "about.json"


class Record(BaseModel):
    """The base of the stored records, which cannot be changed and hold only finite numbers."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class CodeScore(Record):
    """How well a model suggested one code on the held-out responses."""

    name: str
    """The code's name when the model was trained."""
    definition: str = ""
    """The code's definition when the model was trained."""
    coded: int
    """How many of all the coded responses have this code."""
    held_out: int
    """How many of the held-out responses have this code."""
    precision: float | None
    """The share of its suggestions that were right, or None if it was never suggested."""
    recall: float | None
    """The share of the held-out responses with this code for which it was suggested, or None if none has it."""


class Confusion(Record):
    """A pair of codes of which one was missed and the other wrongly suggested, on the same response."""

    missed: int
    """The position of the missed code in the model's `codes`."""
    suggested: int
    """The position of the wrongly suggested code."""
    times: int
    """On how many held-out responses that happened."""


class Evaluation(Record):
    """The scores of a model with the same settings, fitted without the held-out fifth and scored on it once."""

    held_out: int
    """How many responses were held out."""
    assisted: int
    """How many held-out responses were coded in view of a suggestion, which flatters the scores."""
    scores: dict[str, float]
    """Each measure by its name, such as `sample_f1`."""
    intervals: dict[str, tuple[float, float]]
    """The 95% bootstrap interval of each measure."""
    log_loss: float
    """The log loss of the calibrated probabilities. Lower is better."""
    reliability: list[tuple[float, float, int]]
    """For each band of confidence: the mean confidence, the share of sets that were right, and the number of sets."""
    confusions: list[Confusion]
    """The pairs of codes that were confused most often."""

    @model_validator(mode="after")
    def _check_measures(self) -> Self:
        if not set(METRICS) <= set(self.scores) & set(self.intervals):
            raise ValueError("a measure is missing")
        return self


class ModelMetadata(Record):
    """How a model was trained, and how good it is."""

    format: int = FORMAT
    """The version of the model's file format."""
    kind: str
    """The kind of model, such as `quick`, `tuned` or `linear`."""
    trained: AwareDatetime
    """When it was trained."""
    trained_on: int
    """How many coded responses it was trained on."""
    settings: dict[str, Any]
    """All its settings, including those that training chose."""
    codes: list[CodeScore]
    """Its codes, in the order of its probabilities, each with its scores."""
    questions: list[Question]
    """The questions that it was trained on, as they were then."""
    evaluation: Evaluation | None
    """Its held-out scores, or None if too few responses were coded to hold any out. It is then uncalibrated."""
    at_least_one: bool
    """Whether it suggests at least one code for every response, as the coders did."""
    calibration: Calibration
    """How its raw probabilities are calibrated."""
    trials: list[Trial] = []
    """The trials of the search that chose its settings, if there was one."""
    notes: list[str] = []
    """Warnings from its training, as sentences."""
    encoder_revision: str = ""
    """The commit on the Hugging Face hub of the language model that it started from, if that is known."""
    started_from: str = ""
    """The fine-tuned model of another question or wave that it started from, in words, if there was one."""

    @model_validator(mode="after")
    def _check_codes(self) -> Self:
        confusions = self.evaluation.confusions if self.evaluation else []
        confused = {pair.missed for pair in confusions} | {pair.suggested for pair in confusions}
        trust = self.calibration.trust
        by_code = [self.calibration.offsets, *([trust.if_marked, trust.if_unmarked] if trust else [])]
        offsets_fit = all(len(offsets) in (1, len(self.codes)) for offsets in by_code)
        if not offsets_fit or not confused <= set(range(len(self.codes))):
            raise ValueError("its parts speak of different codes")
        return self

    def describe(self) -> dict[str, str]:
        """Return the title and the value, in plain words, of each setting that has an effect."""
        settings = require_stored_kind(self.kind).defaults.changed(**self.settings).describe()
        origins = {"Revision of the language model": self.encoder_revision, "Started from": self.started_from}
        return settings | {title: value for title, value in origins.items() if value}
