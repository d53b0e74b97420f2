"""Every setting of every kind of model. Titles are the plain words that screens and listings show."""

from importlib.util import find_spec
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_names

Use = Literal["off", "binary", "count"]
VectorSource = Literal["responses", "corpus", "both", "file"]
Effort = Literal["quick", "standard", "thorough"]

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEEPER_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENTITY_TAGGER = "dslim/distilbert-NER"
HAS_GENSIM = find_spec("gensim") is not None
"""Whether gensim is installed.

It has no build for the newest Pythons. There, recurrent networks start from random word vectors.
"""

_MAX_SETTINGS_LISTED = 40  # more than any kind has, so that a message names them all
_VALUE_WORDS = {"None": "chosen automatically", "binary": "present or absent", "count": "counted"}


class Settings(BaseModel):
    """The base of every kind's settings. Settings are frozen, and an unknown name is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = Field(default=0, ge=0, lt=2**31, title="Random seed")

    def changed(self, **changes: Any) -> Self:
        """Return a copy with some settings changed. Values may be text, as typed on a command line."""
        try:
            return self.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            if problem["type"] == "extra_forbidden":
                known = format_names(type(self).model_fields, most=_MAX_SETTINGS_LISTED)
                raise InvalidInputError(f"This model has no setting “{name}”. Its settings are {known}.") from None
            raise InvalidInputError(f"“{problem['input']}” will not do for “{name}”. {problem['msg']}.") from None

    def unused(self) -> set[str]:
        """Return the names of the settings that the other settings leave without effect."""
        return set()

    def describe(self) -> dict[str, str]:
        """Return the title and value, in plain words, of each setting that has an effect."""
        unused = self.unused()
        return {
            field.title or name: in_words(getattr(self, name))
            for name, field in type(self).model_fields.items()
            if name not in unused
        }


def in_words(value: object) -> str:
    """Return a setting's value as screens and listings show it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3g}"
    return _VALUE_WORDS.get(str(value), str(value))


FAMILIES = ("unigrams", "bigrams", "conjoined", "clusters", "tags", "entities", "question")
"""The feature families of the linear model."""


class LinearSettings(Settings):
    """Settings of the linear model, with the feature families of Card and Smith's Table 2."""

    unigrams: Use = Field(default="binary", title="Single words")
    unigrams_min: int = Field(default=1, ge=1, title="Single words: minimum count")
    bigrams: Use = Field(default="binary", title="Word pairs")
    bigrams_min: int = Field(default=2, ge=1, title="Word pairs: minimum count")
    conjoined: Use = Field(default="binary", title="Words joined with the question")
    conjoined_min: int = Field(default=2, ge=1, title="Words joined with the question: minimum count")
    clusters: Use = Field(default="off", title="Brown clusters")
    clusters_min: int = Field(default=1, ge=1, title="Brown clusters: minimum count")
    tags: Use = Field(default="off", title="Parts of speech")
    tags_min: int = Field(default=1, ge=1, title="Parts of speech: minimum count")
    entities: Use = Field(default="off", title="Named entities")
    entities_min: int = Field(default=1, ge=1, title="Named entities: minimum count")
    question: Use = Field(default="binary", title="Question name")
    question_min: int = Field(default=1, ge=1, title="Question name: minimum count")
    penalty: float | None = Field(default=None, gt=0, title="Strength of the L1 penalty")

    def unused(self) -> set[str]:
        """Return the minimum counts of the families that are off."""
        return {f"{family}_min" for family in FAMILIES if getattr(self, family) == "off"}


class WordVectorSettings(Settings):
    """Where a model gets its word vectors."""

    vectors: VectorSource = Field(default="responses", title="Word vectors from")
    corpus: str = Field(default="", title="Text file to train word vectors on")
    vector_file: str = Field(default="", title="word2vec, GloVe or fastText file")
    dimensions: int = Field(default=300, ge=2, le=2000, title="Size of trained word vectors")

    def unused(self) -> set[str]:
        """Return the settings that belong to other sources of vectors."""
        if self.vectors == "responses":
            return {"corpus", "vector_file"}
        if self.vectors == "file":
            return {"corpus", "dimensions"}
        return {"vector_file"}


class VectorsSettings(WordVectorSettings):
    """Settings of the poster's baseline: logistic regression on averaged fastText vectors."""

    penalty: float | None = Field(default=None, gt=0, title="Strength of the L2 penalty")


class RecurrentSettings(WordVectorSettings):
    """Settings of a recurrent network: Card and Smith's Table 3, and what the faster defaults add to it."""

    cell: Literal["basic", "lstm", "peephole"] = Field(default="lstm", title="Cell (peephole is the paper's LSTM)")
    pretrained: bool = Field(default=HAS_GENSIM, title="Start from word vectors, not at random")
    dimensions: int = Field(default=128, ge=2, le=2000, title="Size of trained word vectors")
    word_threshold: int = Field(default=1, ge=1, title="Minimum count of a word")
    oov_dimension: bool = Field(default=False, title="Extra dimension for unknown words")
    xavier: bool = Field(default=True, title="Xavier initialisation")
    init_scale: float = Field(default=0.1, ge=0, title="Initialisation scale")
    window: int = Field(default=1, ge=1, le=3, title="Words read at a time (1 or 3)")
    attributes: bool = Field(default=True, title="Add the question's attributes")
    pooling: Literal["max", "last", "learned"] = Field(default="max", title="Pooling")
    bidirectional: bool = Field(default=True, title="Read in both directions")
    tied: bool = Field(default=False, title="Both directions share weights")
    combine: Literal["concatenate", "max", "mean"] = Field(default="concatenate", title="Combine directions by")
    hidden: int = Field(default=128, ge=1, le=2000, title="Hidden size")
    train_embeddings: bool = Field(default=True, title="Train the word vectors")
    embedding_factor: float = Field(default=1.0, ge=0, title="Learning rate factor for word vectors")
    optimiser: Literal["adam", "sgd"] = Field(default="adam", title="Optimiser")
    learning_rate: float = Field(default=0.008, gt=0, title="Learning rate")
    early_stopping: bool = Field(default=False, title="Early stopping, with reset and decay")
    decay_delay: int = Field(default=3, ge=1, title="Epochs without gain before a reset")
    decay_factor: float = Field(default=0.5, ge=0, le=1, title="Learning rate factor at a reset")
    oov_noise: float = Field(default=0.1, ge=0, lt=1, title="Chance of hiding a word in training")
    dropout: float = Field(default=0.3, ge=0, lt=1, title="Dropout")
    batch_size: int = Field(default=32, ge=1, title="Minibatch size")
    clip: bool = Field(default=True, title="Clip gradients")
    epochs: int | None = Field(default=None, ge=1, title="Epochs, at most")

    def changed(self, **changes: Any) -> Self:
        """Return a copy with some settings changed, and refuse a window that has no middle word."""
        settings = super().changed(**changes)
        if settings.window == 2:
            raise InvalidInputError("“2” will not do for “window”. A window has a middle word: use 1 or 3.")
        return settings

    def unused(self) -> set[str]:
        """Return the settings that belong to features which are switched off."""
        without_effect = {
            "vectors": not self.pretrained,
            "init_scale": self.xavier,
            "tied": not self.bidirectional,
            "combine": not self.bidirectional,
            "embedding_factor": not self.train_embeddings,
            "decay_delay": not self.early_stopping,
            "decay_factor": not self.early_stopping,
        }
        return super().unused() | {name for name, unused in without_effect.items() if unused}


class EncoderSettings(Settings):
    """Settings of a pretrained transformer, fine-tuned under its usual classification head."""

    encoder: str = Field(default=DEFAULT_ENCODER, title="Encoder (name on the Hugging Face hub, or folder)")
    learning_rate: float | None = Field(default=None, gt=0, title="Learning rate")
    epochs: int = Field(default=4, ge=1, title="Epochs")
    batch_size: int = Field(default=16, ge=1, title="Minibatch size")


class QuickSettings(Settings):
    """Settings of the quick model."""

    encoder: str = Field(default="", title="Encoder (name on the Hugging Face hub, or folder)")
    """If this is empty, the encoder is chosen by the survey's language."""
    embeddings: bool = Field(default=True, title="Use the encoder, and not n-grams alone")
    penalty: float = Field(default=0.03, gt=0, title="Strength of the L2 penalty")

    def unused(self) -> set[str]:
        """Return the encoder's setting if the model reads n-grams alone."""
        return set() if self.embeddings else {"encoder"}


class TunedSettings(Settings):
    """Settings of an encoder that is fine-tuned under a head that scores every position."""

    encoder: str = Field(default="", title="Encoder (name on the Hugging Face hub, or folder)")
    """If this is empty, the encoder is chosen by the survey's language."""
    learning_rate: float | None = Field(default=None, gt=0, title="Learning rate")
    epochs: int | None = Field(default=None, ge=1, title="Epochs")
    precision: Literal["auto", "full"] = Field(default="auto", title="Precision (auto is bf16 where it is faster)")
