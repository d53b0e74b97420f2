"""The default training: a quick model's suggestions within seconds, then the fine-tuned model's if they are better."""

import math
import shutil
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from coding.domain.errors import UnavailableError
from coding.domain.progress import Progress, sub_progress, with_time_left
from coding.models.base.cache import fingerprint
from coding.models.base.protocol import Model
from coding.models.base.settings import DEFAULT_ENCODER, QuickSettings, TunedSettings
from coding.models.kinds.quick.code_similarity import descriptions_of
from coding.models.kinds.registry import QUICK, TUNED
from coding.models.text.downloads import download_if_missing, find_local_weights
from coding.models.text.embeddings import Embeddings
from coding.models.trained.evaluation import HeldOutResult, untested_result
from coding.runtime.drafts import draft_of
from coding.runtime.error_log import log_error
from coding.store import responses
from coding.workflows.suggestions.stored_models import StoredModel, active_model
from coding.workflows.training.cross_fitting import add_fold_predictions
from coding.workflows.training.fitting import Fitting
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.time_estimate import TrainingEstimate, estimate_training, plan_tuning

_FIRST_MODEL_ROWS = 1500  # coded responses behind the very first suggestions, at most
_QUICKLY_READ_CHARACTERS = 60_000  # what the encoder reads in a second or two
_MIN_CODED_FOR_NGRAMS = 200  # with fewer coded responses, n-grams alone make poor first suggestions
_MAX_NEW_SHARE = 0.25  # if more of the coded responses are new, fine-tuning starts afresh
_LOG_LOSS_NOISE = 0.5  # roughly how much two models' losses on one response differ by chance, as a share of the loss
_QUICK_SHARE = 0.3  # the quick model's part of the progress bar, if fine-tuning follows
_OFFLINE_NOTE = (
    "The language model could not be downloaded, so this model reads word and character n-grams only, and is less "
    "accurate. Train again with a connection to huggingface.co."
)
_NOT_DOWNLOADED_NOTE = (
    "The language model is not on this computer yet, so this model reads word and character n-grams only."
)


def train_auto(fitting: Fitting, recipe: Recipe, progress: Progress) -> StoredModel:
    """Train the quick model and, if the effort and the data allow, the fine-tuned one. Return the better.

    Earlier models are made active along the way, so that coders need not wait for the last.
    """
    estimate = estimate_training(fitting.coded, recipe)
    if not recipe.in_background:
        progress(0, str(estimate))
    started = time.monotonic()
    settings = QuickSettings(seed=fitting.seed, encoder=estimate.encoder)
    active = active_model(fitting.database, fitting.group)
    fine_tunes = estimate.fine_tunes
    quick_end = _QUICK_SHARE if fine_tunes else 1.0
    first_end = 0.2 * quick_end

    if not active and (estimate.downloaded or not recipe.in_background) and _is_slow_to_start(fitting, estimate):
        _store_first_model(fitting, settings.changed(embeddings=False), sub_progress(progress, 0, first_end))
        progress(first_end, f"The first suggestions are ready, after {time.monotonic() - started:.0f} s.")

    quick_progress = sub_progress(progress, first_end, quick_end)
    if not _obtain_encoder(fitting, recipe, estimate.encoder, sub_progress(quick_progress, 0, 0.2)):
        settings = settings.changed(embeddings=False)
        fine_tunes = False
        quick_progress = sub_progress(progress, 0.2, 1)
    quick_result = _test_quick_model(fitting, settings, sub_progress(quick_progress, 0.2, 0.5))
    if not fine_tunes:
        return _store_quick_model(fitting, settings, quick_result, sub_progress(quick_progress, 0.5, 1), is_final=True)

    if not active or (
        active.replaceable and not fitting.keep_active
    ):  # any other model serves on, until there is a winner
        _store_quick_model(fitting, settings, quick_result, sub_progress(quick_progress, 0.5, 1), is_final=False)
        progress(quick_end, "The quick model's suggestions are ready. Fine-tuning may improve on them.")
    tuned = _fine_tune(fitting, recipe, estimate.encoder, quick_result, sub_progress(progress, quick_end, 1))
    return tuned or _store_quick_model(fitting, settings, quick_result, sub_progress(progress, 0.9, 1), is_final=True)


def _is_slow_to_start(fitting: Fitting, estimate: TrainingEstimate) -> bool:
    """Return whether the encoder would keep coders waiting, so that a model on n-grams should come first."""
    with fitting.database.read() as db:
        texts = responses.distinct_texts(db, fitting.group.id)
    uncached = Embeddings.of(estimate.encoder, fitting.coded.data.cache).missing_clauses(texts)
    is_quickly_read = sum(map(len, uncached)) <= _QUICKLY_READ_CHARACTERS
    is_worth_waiting = len(fitting.coded.data) < _MIN_CODED_FOR_NGRAMS and is_quickly_read
    return not estimate.downloaded or (bool(uncached) and not is_worth_waiting)


def _store_first_model(fitting: Fitting, settings: QuickSettings, progress: Progress) -> None:
    """Store a quick model that is fitted to a sample of the coded responses, with no test run."""
    data = fitting.coded.data
    stride = math.ceil(len(data) / _FIRST_MODEL_ROWS) or 1
    sample = data.take(np.arange(0, len(data), stride))
    model = QUICK.model.fit(sample, settings, sub_progress(progress, 0, 0.5))
    fitting.store(QUICK, model, untested_result(data), sub_progress(progress, 0.5, 1), is_final=False)


def _obtain_encoder(fitting: Fitting, recipe: Recipe, encoder: str, progress: Progress) -> bool:
    """Download the encoder if need be, and return whether it can be used.

    Only a training that the user started may download. Raise `UnavailableError` if the user chose the encoder and it
    cannot be downloaded.
    """
    if recipe.in_background and not find_local_weights(encoder):
        fitting.notes.append(_NOT_DOWNLOADED_NOTE)
        return False
    try:
        download_if_missing(encoder, progress)
    except UnavailableError:
        if recipe.settings.get("encoder"):
            raise
        fitting.notes.append(_OFFLINE_NOTE)
        return False
    return True


def _test_quick_model(fitting: Fitting, settings: QuickSettings, progress: Progress) -> HeldOutResult:
    if not fitting.coded.enough:
        return untested_result(fitting.coded.data)
    training, _ = fitting.split
    test_model = QUICK.model.fit(training, settings, sub_progress(progress, 0, 0.6))
    return fitting.score_held_out(QUICK, test_model, sub_progress(progress, 0.6, 1))


def _store_quick_model(
    fitting: Fitting, settings: QuickSettings, result: HeldOutResult, progress: Progress, *, is_final: bool
) -> StoredModel:
    model = QUICK.model.fit(fitting.coded.data, settings, sub_progress(progress, 0, 0.4))
    return fitting.store(QUICK, model, result, sub_progress(progress, 0.4, 1), is_final=is_final)


def _fine_tune(
    fitting: Fitting, recipe: Recipe, frozen_encoder: str, quick_result: HeldOutResult, progress: Progress
) -> StoredModel | None:
    """Fine-tune a model and store it. If it does clearly worse than the quick model, add a note and return None."""
    from coding.models.text.hardware import bf16_is_faster

    in_bf16 = bf16_is_faster() and recipe.settings.get("precision") != "full"
    settings, fold_settings, work = plan_tuning(fitting.coded, recipe, frozen_encoder, in_bf16=in_bf16)
    afresh = recipe.effort == "thorough"
    try:
        download_if_missing(settings.encoder, sub_progress(progress, 0, 0))
    except UnavailableError:  # the quick model's encoder is here, and will do
        settings = settings.changed(encoder=DEFAULT_ENCODER)
        fold_settings = fold_settings.changed(encoder=DEFAULT_ENCODER)
    timed = with_time_left(progress)
    test_run, final_run, suggestions, folds = pairwise(np.cumsum([0, *work]) / sum(work))

    test_model = _fit_test_run(fitting, settings, sub_progress(timed, *test_run, "Fine-tuning: "), afresh=afresh)
    result = fitting.score_held_out(TUNED, test_model, lessons=quick_result.lessons)
    if not _is_better(result, quick_result):
        fitting.notes.append("The fine-tuned model did worse on the held-out responses, so the quick model stays.")
        return None
    final_progress = sub_progress(timed, *final_run, "With the held-out responses: ")
    final_model = TUNED.model.fit(fitting.coded.data, settings, final_progress, None if afresh else test_model)
    del test_model  # frees its weights before storing loads another copy
    is_audited = fitting.coded.is_audited
    stored = fitting.store(TUNED, final_model, result, sub_progress(timed, *suggestions), is_final=not is_audited)
    if is_audited:
        progress(folds[0], "The fine-tuned model is ready. It is now cross-fitted, to narrow the audit's intervals.")
        add_fold_predictions(fitting, stored, fold_settings, sub_progress(timed, *folds))
    return stored


def _is_better(tuned: HeldOutResult, quick: HeldOutResult) -> bool:
    """Return whether the fine-tuned model wins on sample F1 or loses on log loss by no more than chance would.

    It is nearly always the better, and on a few dozen responses a plain comparison would often throw it away.
    """
    assert tuned.evaluation is not None
    assert quick.evaluation is not None
    allowance = 1 + _LOG_LOSS_NOISE / math.sqrt(tuned.evaluation.held_out)
    has_higher_f1 = tuned.evaluation.scores["sample_f1"] > quick.evaluation.scores["sample_f1"]
    return has_higher_f1 or tuned.evaluation.log_loss < allowance * quick.evaluation.log_loss


def _fit_test_run(fitting: Fitting, settings: TunedSettings, progress: Progress, *, afresh: bool) -> Model:
    """Fine-tune without the held-out fifth, and keep the model in the cache for the next test run to carry on from."""
    training, _ = fitting.split
    cache = fitting.database.folder / "cache"
    prefix = f"test-run-{fitting.group.id}"
    descriptions = list(map(descriptions_of, training.codebook))
    conditions = [settings, training.codebook.ids, descriptions, training.questions, training.starting_model]
    folder = cache / f"{prefix}-{fingerprint(conditions)}"
    previous = None if afresh else _load_reusable_test_run(fitting, folder)
    model = TUNED.model.fit(training, settings, progress, previous)
    del previous
    for old_folder in cache.glob(f"{prefix}-*"):
        shutil.rmtree(old_folder, ignore_errors=True)
    with suppress(OSError), draft_of(folder) as draft:
        draft.mkdir(parents=True)
        model.save(draft)
    return model


def _load_reusable_test_run(fitting: Fitting, folder: Path) -> Model | None:
    """Return the last test run's model, if it has read no held-out response and most of its work still holds."""
    from coding.models.kinds.tuned.model import TunedModel

    if not folder.is_dir():
        return None
    training, held_out = fitting.split
    try:
        model = TunedModel.load(folder, training.cache)
    except Exception as error:  # each library has its own errors for a damaged file
        log_error("loading the last test run of fine-tuning", error)
        return None
    if model.has_read(held_out.responses).any() or model.share_unlearnt(training) > _MAX_NEW_SHARE:
        return None
    return model
