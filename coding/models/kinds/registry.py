"""The kinds of model, and what each can do. Listing them imports neither torch nor scikit-learn."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from coding.domain.errors import NotFoundError, UnavailableError
from coding.domain.phrases import format_names
from coding.models.base.settings import (
    HAS_GENSIM,
    EncoderSettings,
    LinearSettings,
    QuickSettings,
    RecurrentSettings,
    Settings,
    TunedSettings,
    VectorsSettings,
)
from coding.models.decoding.calibration import NEUTRAL_PRIOR, CalibrationPrior, WeightPrior

if TYPE_CHECKING:
    from coding.models.base.protocol import Model

AUTO = "auto"
"""Leaves the choice to the product: the better of the quick and the fine-tuned model or, in a search, the best of the
kinds searched."""

# With few coded responses, the fine-tuned model's probabilities are too low in much the same way on every survey, and
# a held-out fifth is too small to find that out afresh. The values for codes are from training rows of six
# surveys with 100 or 300 coded, and those for sets from 500 coded responses of four.
_TUNED_CALIBRATION_PRIOR = CalibrationPrior(
    codes=WeightPrior(centre=(1, -0.1, 0.35), spread=(0.1, 0.1, 0.3)),
    sets=WeightPrior(centre=(1.2, 0, 0.05), spread=(0.15, 0.15, 0.15)),
)


@dataclass(frozen=True, kw_only=True)
class Kind:
    """A kind of model. Workflows and pages ask what a kind can do, and never test its name."""

    name: str
    """Stored with every model, so it never changes."""
    title: str
    summary: str
    defaults: Settings
    class_path: str
    """The model's module and class, within `coding.models.kinds`."""
    needs_coded_responses: bool = True
    """False if it can be trained from the codebook alone."""
    reads_codebook: bool = False
    """Whether it learns from the codes' names and definitions, and so can suggest a code that nobody has given."""
    uses_opinions: bool = False
    """Whether it learns how far to trust a language model's marks, if the group has any."""
    trained_by_auto: bool = False
    """Whether `auto` trains it. The app then offers it under "Automatic" only."""
    replaced_by_next: bool = False
    """Whether training another model of this kind removes this one from the project."""
    can_be_searched: bool = True
    """Whether a search can choose its settings."""
    searched_by_auto: bool = False
    """Whether a search across kinds includes it."""
    search_folds: int = 1
    """How many of the five folds a search validates each trial on."""
    can_use_entities: bool = False
    """Whether it has an `entities` setting, which needs the named-entity tagger."""
    figure: Literal[3, 4, None] = None
    """The figure of Card and Smith that its explanations draw: 3 for weights, and 4 for probabilities by position."""
    profile_sample: int = 400
    """How many responses with a code, and how many others, a code profile can afford to explain."""
    calibration_prior: CalibrationPrior = NEUTRAL_PRIOR
    """What its calibration is expected to be, while few responses are coded."""
    calibrated_on_all_folds: bool = False
    """Whether it trains so fast that, while few responses are coded, each fifth is held out in turn to calibrate it."""

    @property
    def model(self) -> "type[Model]":
        """The model's class, which is imported on first use."""
        module, _, class_name = self.class_path.rpartition(".")
        model_class: type[Model] = getattr(import_module(f"coding.models.kinds.{module}"), class_name)
        return model_class


KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            name="quick",
            title="Quick model",
            summary="Starts from the codebook's own words, so it needs no coded response. Trains in seconds.",
            defaults=QuickSettings(),
            class_path="quick.model.QuickModel",
            needs_coded_responses=False,
            reads_codebook=True,
            uses_opinions=True,
            trained_by_auto=True,
            replaced_by_next=True,
            can_be_searched=False,
            search_folds=5,
            profile_sample=100,
            calibrated_on_all_folds=True,
        ),
        Kind(
            name="tuned",
            title="Fine-tuned model",
            summary="A small language model, trained on your codes. The most accurate; takes minutes.",
            defaults=TunedSettings(),
            class_path="tuned.model.TunedModel",
            reads_codebook=True,
            uses_opinions=True,
            trained_by_auto=True,
            can_be_searched=False,
            profile_sample=100,
            figure=4,
            calibration_prior=_TUNED_CALIBRATION_PRIOR,
        ),
        Kind(
            name="linear",
            title="Linear model",
            summary="Weighs words and word pairs. Trains in seconds, and its reasons add up exactly.",
            defaults=LinearSettings(),
            class_path="linear.model.LinearModel",
            searched_by_auto=True,
            search_folds=5,
            can_use_entities=True,
            figure=3,
        ),
        Kind(
            name="lstm",
            title="LSTM",
            summary="A neural network that reads each word in context. Takes minutes; best with thousands coded.",
            defaults=RecurrentSettings(),
            figure=4,
            class_path="recurrent.model.RecurrentModel",
            searched_by_auto=True,
        ),
        Kind(
            name="rnn",
            title="Basic RNN",
            summary="The LSTM's simpler relative, from the paper.",
            defaults=RecurrentSettings(cell="basic", learning_rate=0.004),
            figure=4,
            class_path="recurrent.model.RecurrentModel",
            searched_by_auto=True,
        ),
        Kind(
            name="vectors",
            title="Averaged word vectors",
            summary="The poster's baseline, on fastText vectors.",
            defaults=VectorsSettings(),
            class_path="mean_vectors.VectorsModel",
            searched_by_auto=HAS_GENSIM,
            search_folds=5,
        ),
        Kind(
            name="encoder",
            title="Plain encoder",
            summary="The poster's way of fine-tuning MiniLM, BERT or RoBERTa. Downloads its weights once; the slowest.",
            defaults=EncoderSettings(),
            class_path="plain_encoder.EncoderModel",
            profile_sample=25,
        ),
    )
}
QUICK = KINDS["quick"]
TUNED = KINDS["tuned"]


def find_kind(name: str) -> Kind:
    """Return the kind that the user named. `auto` gives the fine-tuned kind, whose settings it takes."""
    if name == AUTO:
        return TUNED
    if name not in KINDS:
        raise NotFoundError(f"There is no kind of model called “{name}”. Choose from {format_names([AUTO, *KINDS])}.")
    return KINDS[name]


def require_stored_kind(name: str) -> Kind:
    """Return the kind that a stored model or a model file names, or raise `UnavailableError` if it is unknown."""
    if name not in KINDS:
        raise UnavailableError(
            f"The model is of the kind “{name}”, which this version does not know. It was made by a newer Survey "
            "Coder. Update Survey Coder, or choose another model."
        )
    return KINDS[name]
