"""What `auto` will do with a group, and how long it will take on this computer. No torch here."""

import time
from dataclasses import dataclass
from functools import cache

import numpy as np

from coding.models.base.settings import DEEPER_ENCODER, DEFAULT_ENCODER, TunedSettings
from coding.models.kinds.tuned.plan import Plan, encoder_to_tune, usual_epochs
from coding.models.text.downloads import DOWNLOAD_MEGABYTES, find_local_weights, work_per_token
from coding.models.text.language import encoder_for
from coding.workflows.suggestions.training_data import TrainingData
from coding.workflows.training.recipe import Recipe

FEWEST_TO_TUNE = 20
_CHARACTERS_A_TOKEN = 4.2
_SHARE_OF_PEAK = 0.5  # of the processor's speed at one large product, what an encoder gets
_BF16 = 2.2  # how much faster it is, where it is faster; whether it is, only torch can tell


@dataclass(frozen=True)
class TrainingEstimate:
    encoder: str
    """The quick model's."""
    tuned: TunedSettings
    fine_tunes: bool
    seconds: tuple[float, float]

    @property
    def downloaded(self) -> bool:
        return find_local_weights(self.encoder) is not None

    @property
    def download(self) -> str:
        """A sentence on what has to be downloaded first, if anything."""
        names = [
            n
            for n in {self.encoder, self.tuned.encoder if self.fine_tunes else self.encoder}
            if not find_local_weights(n)
        ]
        size = (
            f" ({sum(DOWNLOAD_MEGABYTES[name] for name in names)} MB)" if set(names) <= set(DOWNLOAD_MEGABYTES) else ""
        )
        return f"It first downloads the language models that it needs from huggingface.co, once{size}." * bool(names)

    def __str__(self) -> str:
        low, high = self.seconds
        if high < 30:
            took = "under half a minute"
        elif high < 80:
            took = "about a minute at most"
        else:
            took = f"{max(round(low / 60), 1)} to {max(round(high / 60 + 0.3), 2)} minutes"
        return f"Training will take {took}. {self.download}".strip()


def estimate_training(coded: TrainingData, recipe: Recipe, in_bf16: bool = True) -> TrainingEstimate:
    data, texts, thorough = coded.data, coded.texts, recipe.effort == "thorough"
    sample = [response.text for response in (*data.responses, *data.uncoded)]
    encoder = recipe.settings.get("encoder") or encoder_for(list(dict.fromkeys(sample)))
    deeper = (
        DEEPER_ENCODER if thorough and encoder == DEFAULT_ENCODER else encoder_to_tune(encoder, data.responses, in_bf16)
    )
    tuned = TunedSettings().changed(**recipe.settings | {"encoder": recipe.settings.get("encoder") or deeper})
    fine_tunes = recipe.effort != "quick" and coded.enough and coded.different >= FEWEST_TO_TUNE

    tokens = float(np.mean([len(text) for text in set(sample)])) / _CHARACTERS_A_TOKEN + 2
    work = texts * work_per_token(encoder)
    if fine_tunes:
        rows = coded.different + len(data.codebook)
        tested = round(rows * 0.8)
        epochs = tuned.epochs or usual_epochs(
            tuned.encoder, data.responses[: round(0.8 * len(data))], len(data.codebook)
        )
        if thorough and epochs < 4 and not tuned.epochs:
            tuned, epochs = tuned.changed(epochs=4), 4
        plans = Plan.of(tested, tested, epochs), Plan.of(rows, rows - tested * (not thorough), epochs)
        passes = 3.3 * sum(plan.rows_read for plan in plans)
        work += (passes + texts + rows / 5) * work_per_token(tuned.encoder)
    encoding = work * tokens / (_SHARE_OF_PEAK * _operations_a_second())
    besides = 8 + min(coded.different, 20_000) / 300 + texts / 2000
    return TrainingEstimate(encoder, tuned, fine_tunes, (besides + encoding / _BF16, besides + encoding))


@cache
def _operations_a_second() -> float:
    square, times = np.ones((700, 700), dtype=np.float32), []
    for _ in range(5):
        started = time.perf_counter()
        square @ square
        times.append(time.perf_counter() - started)
    return 2 * len(square) ** 3 / min(times)
