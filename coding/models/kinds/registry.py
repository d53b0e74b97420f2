"""The kinds of model. Listing them imports neither torch nor scikit-learn."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_names
from coding.models.base.settings import (
    EncoderSettings,
    LinearSettings,
    QuickSettings,
    RecurrentSettings,
    Settings,
    TunedSettings,
    VectorsSettings,
)

if TYPE_CHECKING:
    from coding.models.base.protocol import Model

AUTO = "auto"
"""Leaves the choice to the product: the better of the quick and the fine-tuned model or, in a search, of the kinds
searched."""

FROM_CODEBOOK = ("quick", "tuned")
"""The kinds that `auto` trains. They read the codes' names and definitions."""


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    summary: str
    defaults: Settings
    search_folds: int
    """Of five folds, how many a search validates each trial on."""
    _class: str

    @property
    def model(self) -> "type[Model]":
        module, _, name = self._class.rpartition(".")
        model: type[Model] = getattr(import_module(f"coding.models.kinds.{module}"), name)
        return model


KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "quick",
            "Quick model",
            "Starts from the codebook's own words, so it needs no coded response. Trains in seconds.",
            QuickSettings(),
            5,
            "quick.model.QuickModel",
        ),
        Kind(
            "tuned",
            "Fine-tuned model",
            "A small language model, trained on your codes. The most accurate; takes minutes.",
            TunedSettings(),
            1,
            "tuned.model.TunedModel",
        ),
        Kind(
            "linear",
            "Linear model",
            "Weighs words and word pairs. Trains in seconds, and its reasons add up exactly.",
            LinearSettings(),
            5,
            "linear.model.LinearModel",
        ),
        Kind(
            "lstm",
            "LSTM",
            "A neural network that reads each word in context. Takes minutes; best with thousands coded.",
            RecurrentSettings(),
            1,
            "recurrent.model.RecurrentModel",
        ),
        Kind(
            "rnn",
            "Basic RNN",
            "The LSTM's simpler relative, from the paper.",
            RecurrentSettings(cell="basic", learning_rate=0.004),
            1,
            "recurrent.model.RecurrentModel",
        ),
        Kind(
            "vectors",
            "Averaged word vectors",
            "The poster's baseline, on fastText vectors.",
            VectorsSettings(),
            5,
            "mean_vectors.VectorsModel",
        ),
        Kind(
            "encoder",
            "Plain encoder",
            "The poster's way of fine-tuning MiniLM, BERT or RoBERTa. Downloads its weights once; the slowest.",
            EncoderSettings(),
            1,
            "plain_encoder.EncoderModel",
        ),
    )
}


def find_kind(name: str) -> Kind:
    if name != AUTO and name not in KINDS:
        raise SurveyCoderError(
            f"There is no kind of model called “{name}”. Choose from {format_names([AUTO, *KINDS])}."
        )
    return KINDS["tuned" if name == AUTO else name]
