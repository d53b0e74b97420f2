"""Passing models between projects, each as one file."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np

from coding.domain.codebook import Code
from coding.domain.errors import SurveyCoderError, UnavailableError, is_full_disk
from coding.domain.groups import Group
from coding.domain.limits import MODEL_BYTES
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.models.base.cache import Cache
from coding.models.base.settings import ENTITY_TAGGER
from coding.models.kinds.quick.model import QuickModel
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
    """Codes are matched by name. A group without a codebook takes the model's."""
    with model_files.draft(database.folder) as draft:
        predictor = _unpacked(name, file, draft, project_cache(database), sub_progress(progress, 0, 0.2))
        if not group.codebook:
            with database.write(backup="codebook") as db:
                add_or_update_codes(db, group, predictor.suggester.codebook.codes)
                group = groups.get(db, group.id)
        codes = _matched(group, [code.name for code in predictor.about.codes])
        if not any(codes):
            raise SurveyCoderError(
                f"None of the codes in “{name}” is in this codebook. The model has {format_names(predictor.codes)}; the "
                f"codebook has {format_names(group.codebook.names)}. Rename the codes to match, or choose another model."
            )
        speaking = predictor.with_codebook(codes, group.codebook.one_code)
        return publish_model(database, group, draft, speaking, sub_progress(progress, 0.2, 1), name)


def _matched(group: Group, names: Sequence[str]) -> list[Code | None]:
    return [group.codebook.find(name) for name in names]


def _unpacked(name: str, file: IO[bytes], draft: Path, cache: Cache, progress: Progress) -> Predictor:
    predictor = None
    try:
        model_files.unpack(file, draft)
        found = json.loads((draft / FILE_NAME).read_bytes())["format"]
        if found <= FORMAT:
            predictor = Predictor.load(draft, cache)
            quick = getattr(predictor.model, "quick", predictor.model)
            if isinstance(quick, QuickModel) and quick.embeddings:  # the file does not hold a frozen encoder
                download_if_missing(quick.settings.encoder, progress)
            if predictor.about.settings.get("entities", "off") != "off":
                download_if_missing(ENTITY_TAGGER, progress)
            probe = Response("A text to try the model on.")
            if not np.isfinite([*predictor.explain(probe).probabilities, *predictor.probabilities([probe])[0]]).all():
                raise ValueError("its weights are not numbers")
            return predictor
    except Exception as error:  # each library has its own errors for a damaged file
        if is_full_disk(error) or (isinstance(error, UnavailableError) and predictor):
            raise  # not the file's fault
        log_error("loading a model file", error)
        raise SurveyCoderError(
            f"“{name}” is damaged, is not a Survey Coder model, or unpacks to more than {MODEL_BYTES / 1e9:.0f} GB. "
            "Download it again from the project that it was trained in. Nothing was changed."
        ) from error
    raise SurveyCoderError(
        f"“{name}” has model format {found}, and this Survey Coder reads up to format {FORMAT}. Update Survey Coder."
    )


def write_model_file(group: Group, model: StoredModel, out: IO[bytes]) -> None:
    """The file names the codes as they are called today."""
    codes = [
        code.model_copy(update={"name": (here or code).name})
        for code, here in zip(model.about.codes, model.codes_in(group), strict=True)
    ]
    about = model.about.model_copy(update={"codes": codes})
    try:
        model_files.pack(model.folder, out, {FILE_NAME: about.model_dump_json()})
    except FileNotFoundError:
        raise SurveyCoderError(f"The files of {model.title} are missing. Train a new model.") from None
