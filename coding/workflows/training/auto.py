"""`auto`: a quick model's suggestions within seconds, then the fine-tuned model's if they are better."""

import math
import shutil
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from coding.domain.errors import UnavailableError
from coding.domain.progress import Progress, sub_progress
from coding.models.base.cache import fingerprint
from coding.models.base.protocol import Model
from coding.models.base.settings import DEFAULT_ENCODER, QuickSettings, TunedSettings
from coding.models.kinds.quick.code_similarity import descriptions_of
from coding.models.kinds.registry import KINDS
from coding.models.text.downloads import download_if_missing, find_local_weights
from coding.models.text.embeddings import Embeddings
from coding.models.trained.evaluation import HeldOutResult, untested_result
from coding.runtime.drafts import draft_of
from coding.runtime.error_log import log_error
from coding.store import responses
from coding.workflows.suggestions.stored_models import StoredModel, active_model
from coding.workflows.training.fitting import Fitting
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.time_estimate import TrainingEstimate, estimate_training

_FIRST_ROWS = 1500  # coded responses behind the very first suggestions
_QUICKLY_READ = 60_000  # characters that the encoder reads in a second or two
_ENOUGH_FOR_GRAMS = 200  # coded responses; with fewer, n-grams alone make poor first suggestions
_MOST_NEW = 0.25  # of the coded responses; with more that are new, fine-tuning starts afresh
OFFLINE = (
    "The language model could not be downloaded, so this model reads word and character n-grams only, and is less "
    "accurate. Train again with a connection to huggingface.co."
)
NOT_DOWNLOADED = "The language model is not on this computer yet, so this model reads word and character n-grams only."


def train_auto(fitting: Fitting, recipe: Recipe, progress: Progress) -> StoredModel:
    plan = estimate_training(fitting.coded, recipe)
    if not recipe.in_background:
        progress(0, str(plan))
    started, settings = time.monotonic(), QuickSettings(seed=fitting.seed, encoder=plan.encoder)
    active = active_model(fitting.database, fitting.group)
    quick_share = 0.15 if plan.fine_tunes else 1.0

    def announce() -> None:
        progress(0.2 * quick_share, f"The first suggestions are ready, after {time.monotonic() - started:.0f} s.")

    if not active and (plan.downloaded or not recipe.in_background) and _slow_to_start(fitting, plan):
        _first_suggestions(fitting, settings.changed(embeddings=False), sub_progress(progress, 0, 0.2 * quick_share))
        announce()
    step = sub_progress(progress, 0.2 * quick_share, quick_share)
    if not _have_encoder(fitting, recipe, plan, sub_progress(step, 0, 0.2)):
        settings, plan, step = (
            settings.changed(embeddings=False),
            replace(plan, fine_tunes=False),
            sub_progress(progress, 0.2, 1),
        )
    verdict = _tested(fitting, settings, sub_progress(step, 0.2, 0.5))

    def store_quick(progress: Progress, last: bool) -> StoredModel:
        model = KINDS["quick"].model.fit(fitting.coded.data, settings, sub_progress(progress, 0, 0.4))
        return fitting.store("quick", model, verdict, sub_progress(progress, 0.4, 1), last=last)

    if not plan.fine_tunes:
        return store_quick(sub_progress(step, 0.5, 1), last=True)
    if not active or active.replaceable:  # any other serves on, until there is a winner
        store_quick(sub_progress(step, 0.5, 1), last=False)
        progress(quick_share, "The quick model's suggestions are ready. Fine-tuning may improve on them.")

    return _fine_tuned(fitting, recipe, verdict, progress) or store_quick(sub_progress(progress, 0.7, 1), last=True)


def _fine_tuned(fitting: Fitting, recipe: Recipe, to_beat: HeldOutResult, progress: Progress) -> StoredModel | None:
    """None, with a note, if the quick model is to stay."""
    from coding.models.text.hardware import bf16_is_faster

    in_bf16 = bf16_is_faster() and recipe.settings.get("precision") != "full"
    settings, afresh = estimate_training(fitting.coded, recipe, in_bf16).tuned, recipe.effort == "thorough"
    try:
        download_if_missing(settings.encoder, sub_progress(progress, 0.15, 0.18))
    except UnavailableError:  # the quick model's encoder is here, and will do
        settings = settings.changed(encoder=DEFAULT_ENCODER)
    halfway = 0.5 if afresh else 0.7
    tested = _test_run(fitting, settings, not afresh, sub_progress(progress, 0.18, halfway, "Fine-tuning: "))
    if not _better(verdict := fitting.judge(tested), to_beat):
        fitting.notes.append("The fine-tuned model did worse on the held-out responses, so the quick model stays.")
        return None
    step = sub_progress(progress, halfway, 0.9, "With the held-out responses: ")
    final = type(tested).fit(fitting.coded.data, settings, step, None if afresh else tested)
    del tested
    return fitting.store("tuned", final, verdict, sub_progress(progress, 0.9, 1))


def _slow_to_start(fitting: Fitting, plan: TrainingEstimate) -> bool:
    with fitting.database.read() as db:
        texts = responses.distinct_texts(db, fitting.group.id)
    unread = Embeddings.of(plan.encoder, fitting.coded.data.cache).missing(texts)
    worth_waiting = len(fitting.coded.data) < _ENOUGH_FOR_GRAMS and sum(map(len, unread)) <= _QUICKLY_READ
    return not plan.downloaded or (bool(unread) and not worth_waiting)


def _first_suggestions(fitting: Fitting, settings: QuickSettings, progress: Progress) -> None:
    """From n-grams and a sample, with no test run."""
    data = fitting.coded.data
    some = data.take(np.arange(0, len(data), math.ceil(len(data) / _FIRST_ROWS) or 1))
    model = KINDS["quick"].model.fit(some, settings, sub_progress(progress, 0, 0.5))
    fitting.store("quick", model, untested_result(data), sub_progress(progress, 0.5, 1), last=False)


def _have_encoder(fitting: Fitting, recipe: Recipe, plan: TrainingEstimate, progress: Progress) -> bool:
    """Only a training that the user started may download. An encoder that the user named is not done without."""
    if recipe.in_background and not find_local_weights(plan.encoder):
        fitting.notes.append(NOT_DOWNLOADED)
        return False
    try:
        download_if_missing(plan.encoder, progress)
    except UnavailableError:
        if recipe.settings.get("encoder"):
            raise
        fitting.notes.append(OFFLINE)
        return False
    return True


def _tested(fitting: Fitting, settings: QuickSettings, progress: Progress) -> HeldOutResult:
    if not fitting.coded.enough:
        return untested_result(fitting.coded.data)
    return fitting.judge(KINDS["quick"].model.fit(fitting.split[0], settings, progress))


def _better(tuned: HeldOutResult, quick: HeldOutResult) -> bool:
    """By either measure. On a few dozen responses, F1 alone would often throw the better model away."""
    assert tuned.evaluation and quick.evaluation
    ours, theirs = tuned.evaluation, quick.evaluation
    return ours.scores["sample_f1"] > theirs.scores["sample_f1"] or ours.log_loss < theirs.log_loss


def _test_run(fitting: Fitting, settings: TunedSettings, carry_on: bool, progress: Progress) -> Model:
    """It is kept in the cache, and the next one carries on from it while most of its work still holds."""
    from coding.models.kinds.tuned.model import TunedModel

    training, held_out = fitting.split
    ours = f"test-run-{fitting.group.id}"
    described = list(map(descriptions_of, training.codebook))
    cache = fitting.database.folder / "cache"
    folder = cache / f"{ours}-{fingerprint([settings, training.codebook.ids, described, training.questions])}"
    previous = None
    if carry_on and folder.is_dir():
        try:
            previous = TunedModel.load(folder, training.cache)
        except Exception as error:  # each library has its own errors for a damaged file
            log_error("loading the last test run of fine-tuning", error)
    if previous and (previous.has_read(held_out) or previous.share_unlearnt(training) > _MOST_NEW):
        previous = None
    tested = TunedModel.fit(training, settings, progress, previous)
    del previous
    for old in cache.glob(f"{ours}-*"):
        shutil.rmtree(old, ignore_errors=True)
    with suppress(OSError), draft_of(folder) as draft:
        draft.mkdir(parents=True)
        tested.save(draft)
    return tested
