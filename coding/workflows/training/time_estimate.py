"""What `auto` will do with a group, and how long it will take on this computer. It does not import torch."""

import time
from dataclasses import dataclass
from functools import cache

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
    """The settings of the fine-tuned model."""
    fine_tunes: bool
    """Whether a model would be fine-tuned."""
    seconds: tuple[float, float]
    """The expected time on a processor with fast bf16 arithmetic, and on one without."""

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
            duration = f"{max(round(low / 60), 1)} to {max(round(high / 60 + _ROUND_UP_MINUTES), 2)} minutes"
        return f"Training will take {duration}. {self.download}".strip()


def estimate_training(coded: TrainingData, recipe: Recipe, *, in_bf16: bool = True) -> TrainingEstimate:
    """Choose the encoders and the fine-tuning settings for `auto`, and estimate its time."""
    data = coded.data
    is_thorough = recipe.effort == "thorough"
    texts = [response.text for response in (*data.responses, *data.uncoded)]
    named_encoder = recipe.settings.get("encoder")
    encoder = named_encoder or encoder_for(list(dict.fromkeys(texts)))
    if named_encoder:
        tuned_encoder = named_encoder
    elif is_thorough and encoder == DEFAULT_ENCODER:
        tuned_encoder = DEEPER_ENCODER
    else:
        tuned_encoder = encoder_to_tune(encoder, data.responses, in_bf16)
    tuned = TunedSettings().changed(**recipe.settings | {"encoder": tuned_encoder})
    fine_tunes = recipe.effort != "quick" and coded.enough and coded.coded_answer_count >= MIN_ANSWERS_TO_TUNE

    work = coded.answer_count * work_per_token(encoder)
    if fine_tunes:
        test_responses = data.responses[: round(_TEST_RUN_SHARE * len(data))]
        epochs = tuned.epochs or usual_epochs(tuned.encoder, test_responses, len(data.codebook))
        if is_thorough and epochs < _MIN_THOROUGH_EPOCHS and not tuned.epochs:
            epochs = _MIN_THOROUGH_EPOCHS
            tuned = tuned.changed(epochs=epochs)
        work += _count_tuning_readings(coded, epochs, afresh=is_thorough) * work_per_token(tuned.encoder)
        if coded.is_audited:
            rows = (FOLDS - 1) * (coded.coded_answer_count + len(data.codebook))
            readings = _TRAINING_COST * epochs * rows + coded.answer_count
            work += readings * work_per_token(tuned.encoder if is_thorough else encoder)

    tokens_per_text = float(np.mean([len(text) for text in set(texts)])) / _CHARACTERS_PER_TOKEN + _MARKER_TOKENS
    encoder_seconds = work * tokens_per_text / (_SHARE_OF_PEAK_SPEED * _measure_operations_per_second())
    other_seconds = (
        _FIXED_SECONDS
        + min(coded.coded_answer_count, _MAX_TIMED_CODED_ANSWERS) / _CODED_ANSWERS_PER_SECOND
        + coded.answer_count / _ANSWERS_PER_SECOND
    )
    seconds = (other_seconds + encoder_seconds / _BF16_SPEEDUP, other_seconds + encoder_seconds)
    return TrainingEstimate(encoder=encoder, tuned=tuned, fine_tunes=fine_tunes, seconds=seconds)


def fold_settings(estimate: TrainingEstimate, recipe: Recipe) -> TunedSettings:
    """Return the settings for cross-fitting. Unless the effort is thorough, they take the shallower encoder.

    That takes half the time of the deeper one, and gives over half of its gain.
    """
    return estimate.tuned if recipe.effort == "thorough" else estimate.tuned.changed(encoder=estimate.encoder)


def _count_tuning_readings(coded: TrainingData, epochs: int, *, afresh: bool) -> float:
    """Return the work of fine-tuning, in readings of one text: both runs, the suggestions and the held-out fifth."""
    rows = coded.coded_answer_count + len(coded.data.codebook)
    test_rows = round(rows * _TEST_RUN_SHARE)
    test_run = TuningPlan.of(test_rows, test_rows, epochs)
    final_run = TuningPlan.of(rows, rows if afresh else rows - test_rows, epochs)
    held_out_rows = rows / 5
    return _TRAINING_COST * (test_run.rows_read + final_run.rows_read) + coded.answer_count + held_out_rows


@cache
def _measure_operations_per_second() -> float:
    matrix = np.ones((_TIMING_MATRIX_SIZE, _TIMING_MATRIX_SIZE), dtype=np.float32)
    durations = []
    for _ in range(_TIMING_REPEATS):
        started = time.perf_counter()
        matrix @ matrix
        durations.append(time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / min(durations)
