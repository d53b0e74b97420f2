"""What `auto` will do with a group, and how long it will take on this computer. It does not import torch."""

import math
import time
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from coding.models.base.settings import DEEPER_ENCODER, DEFAULT_ENCODER, TunedSettings
from coding.models.cross_fitting.fold_predictions import FOLDS
from coding.models.kinds.tuned.plan import TuningPlan, encoder_to_tune, usual_epochs
from coding.models.text.downloads import DOWNLOAD_MEGABYTES, find_local_weights, work_per_token
from coding.models.text.language import encoder_for
from coding.workflows.suggestions.training_data import TrainingData
from coding.workflows.training.recipe import Recipe

MIN_ANSWERS_TO_TUNE = 20  # with fewer distinct coded answers, `auto` trains the quick model only
_MIN_THOROUGH_EPOCHS = 4
_TEST_RUN_SHARE = 0.8  # a test run leaves out a fifth

_CHARACTERS_PER_TOKEN = 4.2
_MARKER_TOKENS = 2  # one at each end of a text
_QUICK_READINGS = 1.2  # the quick model reads each text in clauses, each with its own special tokens
_TRAINING_COST = 3.3  # the work of training on a text, in readings of that text
_SHARE_OF_PEAK_SPEED = 0.5  # what an encoder gets of the processor's speed at one large matrix product
_BF16_SPEEDUP = 2.2  # where bf16 is faster at all, which only torch can tell

# The time spent outside the encoders: a fixed part, and parts that grow with the coded answers and with all answers.
_FIXED_SECONDS = 8
_CODED_ANSWERS_PER_SECOND = 300
_MAX_TIMED_CODED_ANSWERS = 20_000
_ANSWERS_PER_SECOND = 2000

_HALF_A_MINUTE = 30  # seconds
_ABOUT_A_MINUTE = 80  # seconds; a longer training is given in minutes
_ROUND_UP_MINUTES = 0.3  # added to the upper end before it is rounded

_TIMING_MATRIX_SIZE = 700
_TIMING_REPEATS = 5


@dataclass(frozen=True)
class TrainingEstimate:
    """What a training would do, and how long it would take. `str()` says so in words."""

    encoder: str
    """The language model that the quick model would use."""
    tuned: TunedSettings
    """The settings of the fine-tuned model, on a processor with fast bf16."""
    fine_tunes: bool
    """Whether a model would be fine-tuned."""
    seconds: tuple[float, float]
    """The lower and the upper expected time. Which applies depends on whether the processor has fast bf16."""

    @property
    def downloaded(self) -> bool:
        """Whether the quick model's language model is on this computer."""
        return find_local_weights(self.encoder) is not None

    @property
    def download(self) -> str:
        """A sentence on what has to be downloaded first, or an empty string."""
        needed = {self.encoder, self.tuned.encoder} if self.fine_tunes else {self.encoder}
        missing = {name for name in needed if not find_local_weights(name)}
        if not missing:
            return ""
        is_size_known = missing <= set(DOWNLOAD_MEGABYTES)
        size = f" ({sum(DOWNLOAD_MEGABYTES[name] for name in missing)} MB)" if is_size_known else ""
        return f"It first downloads the language models that it needs from huggingface.co, once{size}."

    def __str__(self) -> str:
        low, high = self.seconds
        if high < _HALF_A_MINUTE:
            duration = "under half a minute"
        elif high < _ABOUT_A_MINUTE:
            duration = "about a minute at most"
        else:
            least = max(round(low / 60), 1)
            duration = f"{least} to {max(round(high / 60 + _ROUND_UP_MINUTES), least + 1)} minutes"
        return f"Training will take {duration}. {self.download}".strip()


def estimate_training(coded: TrainingData, recipe: Recipe) -> TrainingEstimate:
    """Choose the encoder for `auto`'s quick model, and estimate the time of the whole training."""
    data = coded.data
    texts = list(dict.fromkeys(response.text for response in (*data.responses, *data.uncoded)))
    encoder = recipe.settings.get("encoder") or encoder_for(texts)
    fine_tunes = recipe.effort != "quick" and coded.enough and coded.coded_answer_count >= MIN_ANSWERS_TO_TUNE
    tokens_per_text = float(np.mean([len(text) for text in texts])) / _CHARACTERS_PER_TOKEN + _MARKER_TOKENS
    other_seconds = (
        _FIXED_SECONDS
        + min(coded.coded_answer_count, _MAX_TIMED_CODED_ANSWERS) / _CODED_ANSWERS_PER_SECOND
        + coded.answer_count / _ANSWERS_PER_SECOND
    )

    def estimate_seconds(*, in_bf16: bool) -> float:
        work = _QUICK_READINGS * coded.answer_count * work_per_token(encoder)
        if fine_tunes:
            work += sum(plan_tuning(coded, recipe, encoder, in_bf16=in_bf16).work)
        speed = _SHARE_OF_PEAK_SPEED * _measure_operations_per_second() * (_BF16_SPEEDUP if in_bf16 else 1)
        return other_seconds + work * tokens_per_text / speed

    low, high = sorted([estimate_seconds(in_bf16=True), estimate_seconds(in_bf16=False)])
    tuned = plan_tuning(coded, recipe, encoder, in_bf16=True).settings
    return TrainingEstimate(encoder=encoder, tuned=tuned, fine_tunes=fine_tunes, seconds=(low, high))


class TuningWork(NamedTuple):
    """The operations of each stage of fine-tuning, for each sub-word of an average text."""

    test_run: float
    final_run: float
    suggestions: float
    folds: float


class Tuning(NamedTuple):
    """What `auto` fine-tunes, and how much work that is."""

    settings: TunedSettings
    fold_settings: TunedSettings
    """For cross-fitting. Unless the effort is thorough, the folds take the shallower encoder."""
    work: TuningWork


def plan_tuning(coded: TrainingData, recipe: Recipe, frozen_encoder: str, *, in_bf16: bool) -> Tuning:
    """Choose the settings of fine-tuning for this processor, and count its work."""
    data = coded.data
    is_thorough = recipe.effort == "thorough"
    encoder = recipe.settings.get("encoder") or encoder_to_tune(frozen_encoder, data.responses, in_bf16)
    if is_thorough and encoder == DEFAULT_ENCODER and not recipe.settings.get("encoder"):
        encoder = DEEPER_ENCODER
    if data.starting_model:
        encoder = data.starting_model.encoder
    settings = TunedSettings().changed(**recipe.settings | {"encoder": encoder})
    if not len(data):
        return Tuning(settings, settings, TuningWork(0, 0, 0, 0))
    test_responses = data.responses[: math.ceil(_TEST_RUN_SHARE * len(data))]
    epochs = settings.epochs or usual_epochs(
        encoder, test_responses, len(data.codebook), in_bf16=in_bf16 or is_thorough
    )
    if is_thorough and not settings.epochs:
        epochs = max(epochs, _MIN_THOROUGH_EPOCHS)
        settings = settings.changed(epochs=epochs)
    fold_settings = settings if is_thorough else settings.changed(encoder=frozen_encoder)

    rows = coded.coded_answer_count + len(data.codebook)
    test_rows = round(rows * _TEST_RUN_SHARE)
    final_rows = TuningPlan.of(rows, rows if is_thorough else rows - test_rows, epochs).rows_read
    fold_readings = _TRAINING_COST * epochs * (FOLDS - 1) * rows + coded.answer_count if coded.is_audited else 0
    work = TuningWork(
        test_run=(_TRAINING_COST * epochs * test_rows + rows - test_rows) * work_per_token(encoder),
        final_run=_TRAINING_COST * final_rows * work_per_token(encoder),
        suggestions=coded.answer_count * work_per_token(encoder),
        folds=fold_readings * work_per_token(fold_settings.encoder),
    )
    return Tuning(settings, fold_settings, work)


@cache
def _measure_operations_per_second() -> float:
    matrix = np.ones((_TIMING_MATRIX_SIZE, _TIMING_MATRIX_SIZE), dtype=np.float32)
    durations = []
    for _ in range(_TIMING_REPEATS):
        started = time.perf_counter()
        matrix @ matrix
        durations.append(time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / min(durations)
