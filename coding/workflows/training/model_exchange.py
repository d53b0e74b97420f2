"""Passing models between projects, each as one file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from coding.domain.errors import InvalidInputError, StorageError, UnavailableError, is_full_disk
from coding.domain.groups import Group
from coding.domain.limits import MODEL_BYTES
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.models.base.cache import Cache
from coding.models.base.settings import ENTITY_TAGGER
from coding.models.kinds.quick.model import QuickModel
from coding.models.kinds.registry import require_stored_kind
from coding.models.text.downloads import download_if_missing
from coding.models.trained.metadata import FILE_NAME, FORMAT
from coding.models.trained.predictor import Predictor
from coding.runtime.error_log import log_error
from coding.store import groups, model_files
from coding.store.database import Database
from coding.workflows.codebook.editing import add_or_update_codes
from coding.workflows.suggestions.predicting import publish_model
from coding.workflows.suggestions.stored_models import StoredModel, project_cache


def load_model_file(
    database: Database, group: Group, name: str, file: IO[bytes], progress: Progress = no_progress
) -> StoredModel:
    """Load the model file called `name`, and make its model the active one.

    Codes are matched by name. A group without a codebook takes the model's.
    """
    with model_files.draft(database.folder) as draft:
        predictor = _unpack_model(name, file, draft, project_cache(database), sub_progress(progress, 0, 0.2))
        if not group.codebook:
            with database.write(backup="codebook") as db:
                add_or_update_codes(db, group, predictor.suggester.codebook.codes)
                group = groups.get(db, group.id)
        codes = [group.codebook.find(code.name) for code in predictor.about.codes]
        if not any(codes):
            raise InvalidInputError(
                f"None of the codes in “{name}” is in this codebook. The model has {format_names(predictor.codes)}; "
                f"the codebook has {format_names(group.codebook.names)}. Rename the codes to match, or choose another "
                "model."
            )
        predictor = predictor.with_codebook(codes, group.codebook.one_code)
        return publish_model(database, group, draft, predictor, sub_progress(progress, 0.2, 1), origin=name)


def write_model_file(group: Group, model: StoredModel, out: IO[bytes]) -> None:
    """Write a model to `out` as one file, in which the codes have their current names."""
    codes = [
        trained.model_copy(update={"name": (current or trained).name})
        for trained, current in zip(model.about.codes, model.codes_in(group), strict=True)
    ]
    about = model.about.model_copy(update={"codes": codes})
    try:
        model_files.pack(model.folder, out, {FILE_NAME: about.model_dump_json()})
    except FileNotFoundError:
        raise StorageError(f"The files of {model.title} are missing. Train a new model.") from None


def _unpack_model(name: str, file: IO[bytes], draft: Path, cache: Cache, progress: Progress) -> Predictor:
    """Unpack a model file into `draft`, load it, and check that it works."""
    with _explain_damage(name):
        model_files.unpack(file, draft)
        about = json.loads((draft / FILE_NAME).read_bytes())
        is_readable_format = about["format"] <= FORMAT
    if not is_readable_format:
        raise UnavailableError(
            f"“{name}” has model format {about['format']}, and this Survey Coder reads up to format {FORMAT}. "
            "Update Survey Coder."
        )
    if isinstance(about.get("kind"), str):  # anything else is damage, which loading reports
        require_stored_kind(about["kind"])
    with _explain_damage(name):
        predictor = Predictor.load(draft, cache)
    with _explain_damage(name, unless=(UnavailableError,)):  # a failed download is not the file's fault
        _download_missing_parts(predictor, progress)
        _require_finite_output(predictor)
    return predictor


def _download_missing_parts(predictor: Predictor, progress: Progress) -> None:
    """Download the pretrained weights that a model file does not hold: a frozen encoder, and the entity tagger."""
    quick = getattr(predictor.model, "quick", predictor.model)
    if isinstance(quick, QuickModel) and quick.settings.embeddings:
        download_if_missing(quick.settings.encoder, progress)
    if predictor.about.settings.get("entities", "off") != "off":
        download_if_missing(ENTITY_TAGGER, progress)


def _require_finite_output(predictor: Predictor) -> None:
    probe = Response("A text to try the model on.")
    if not np.isfinite([*predictor.explain(probe).probabilities, *predictor.probabilities([probe])[0]]).all():
        raise ValueError("its weights are not numbers")


@contextmanager
def _explain_damage(name: str, unless: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Report any error as damage to the file, apart from a full disk and the errors in `unless`."""
    try:
        yield
    except Exception as error:  # each library has its own errors for a damaged file
        if is_full_disk(error) or isinstance(error, unless):
            raise
        log_error("loading a model file", error)
        raise InvalidInputError(
            f"“{name}” is damaged, is not a Survey Coder model, or unpacks to more than {MODEL_BYTES / 1e9:.0f} GB. "
            "Download it again from the project that it was trained in. Nothing was changed."
        ) from error
