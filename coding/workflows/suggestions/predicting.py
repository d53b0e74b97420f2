"""Making a model the active one, with a suggestion for every response."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from coding.domain.errors import TaskCancelledError
from coding.domain.groups import Group
from coding.domain.labels import Probabilities
from coding.domain.progress import Progress, no_progress
from coding.domain.responses import Response
from coding.models.trained.predictor import Predictor
from coding.models.trained.suggester import Suggester
from coding.store import groups, jobs, model_files, models, purging, responses
from coding.store.copies import backups
from coding.store.database import Connection, Database
from coding.store.responses import WITH_TEXT, Filter, Suggestion
from coding.workflows.suggestions.opinions import read_opinions
from coding.workflows.suggestions.stored_models import (
    StoredModel,
    active_model,
    find_model,
    list_models,
    open_model,
    open_suggester,
    read_active_model,
)
from coding.workflows.suggestions.training_data import TrainingData

Suggestions = list[tuple[Response, Suggestion]]
_CHUNK_SIZE = 2000  # responses that are predicted at once, between two reports of progress


def predict_suggestions(
    database: Database, group: Group, predictor: Predictor, progress: Progress, *, only_missing: bool = False
) -> Suggestions:
    """Return a suggestion for each response with text, without storing any. Each distinct text is predicted once."""
    with database.read() as db:
        only = Filter(statuses=WITH_TEXT, lacks_suggestion=only_missing)
        pending = [entry.response for entry in responses.entries(db, group.id, only)]
        opinions = read_opinions(db, group) if predictor.uses_opinions else None
    distinct = list({(response.text, response.question.name): response for response in pending}.values())
    by_text = {}
    for start in range(0, len(distinct), _CHUNK_SIZE):
        progress(start / len(distinct), "Suggesting codes for every response")
        chunk = distinct[start : start + _CHUNK_SIZE]
        probabilities = predictor.probabilities(chunk, opinions)
        for response, suggestion in _decode_suggestions(predictor.suggester, chunk, probabilities):
            by_text[response.text, response.question.name] = suggestion
    return [(response, by_text[response.text, response.question.name]) for response in pending]


def complete_suggestions(database: Database, group: Group, progress: Progress = no_progress) -> None:
    """Store the active model's suggestions for the responses that came after it."""
    with database.read() as db:
        missing = responses.count(db, group.id, Filter(statuses=WITH_TEXT, lacks_suggestion=True))
    model = active_model(database, group) if missing else None
    if model is None:
        return
    suggestions = predict_suggestions(database, group, open_model(group, model), progress, only_missing=True)
    with database.write() as db:
        if models.active(db, group.id) == model.id:
            responses.put_suggestions(db, suggestions)


def redecode_suggestions(database: Database, group_id: int) -> None:
    """Choose the suggested sets again from the stored probabilities, under the codebook as it is now."""
    with database.read() as db:
        group = groups.get(db, group_id)
    model = active_model(database, group)
    if model is None:
        return
    suggester = open_suggester(group, model)
    with database.write() as db:
        stored = [
            (entry.response, entry.suggestion.probabilities)
            for entry in responses.entries(db, group.id)
            if entry.suggestion
        ]
        if stored and models.active(db, group.id) == model.id:
            predicted, rows = zip(*stored, strict=True)
            responses.put_suggestions(db, _decode_suggestions(suggester, predicted, np.array(rows, dtype=np.float64)))


def activate_model(database: Database, group: Group, model: StoredModel, progress: Progress = no_progress) -> None:
    """Make a stored model the active one, and replace all suggestions with its own."""
    suggestions = predict_suggestions(database, group, open_model(group, model), progress)
    with database.write() as db:
        _switch_model(db, group, model.id, suggestions)


def publish_model(
    database: Database,
    group: Group,
    draft: Path,
    predictor: Predictor,
    progress: Progress,
    origin: TrainingData | str,
    *,
    ends_job: bool = True,
    activate: bool = True,
) -> StoredModel:
    """Make a drafted model the active one, with all its suggestions. Nothing changes until the last transaction.

    `origin` is what the model was trained on, or the name of the file that it came in. With `ends_job`, the same
    transaction marks this process's job as done. Without `activate`, the model is only stored.
    """
    suggestions = predict_suggestions(database, group, predictor, progress) if activate else []
    was_trained_here = isinstance(origin, TrainingData)
    replaced = [
        model
        for model in list_models(database, group)
        if was_trained_here
        and (activate or model.id != group.active_model)
        and model.replaceable
        and model.about.kind == predictor.about.kind
    ]
    with database.write() as db:
        _require_still_wanted(database, db, group, origin)
        # The folders of the models that were replaced last time, which nobody reads by now.
        model_files.delete_unused(database.folder, models.folders(db) | backups.model_folders(database.folder))
        row = models.ModelRow(
            id=0,
            folder=model_files.publish(draft),
            codes=tuple(code.id if code else None for code in predictor.suggester.codes),
            loaded_from=origin if isinstance(origin, str) else "",
            last_decision=0 if isinstance(origin, str) else origin.last_decision,
            about=predictor.about.model_dump_json(),
        )
        model_id = models.add(db, group.id, row)
        if activate:
            _switch_model(db, group, model_id, suggestions)
        for model in replaced:
            models.remove(db, model.id)
        if ends_job:
            jobs.finish_current(db)
        current_group = groups.get(db, group.id)
    if current_group.codebook != group.codebook:  # it was changed during the training
        redecode_suggestions(database, group.id)
    return find_model(database, current_group, model_id)


def _require_still_wanted(database: Database, db: Connection, group: Group, origin: TrainingData | str) -> None:
    """Raise `TaskCancelledError` if something that happened during the training rules the new model out."""
    if jobs.current_is_in_background(db):
        active = read_active_model(database, db, group)
        if active and not active.replaceable:
            raise TaskCancelledError("Another model was made active meanwhile.")
    if isinstance(origin, TrainingData) and origin.purge_count != purging.count(db):
        raise TaskCancelledError("A respondent was purged during the training, so its model was dropped. Train again.")


def _switch_model(db: Connection, group: Group, model_id: int, suggestions: Suggestions) -> None:
    responses.clear_suggestions(db, group.id)
    responses.put_suggestions(db, suggestions)
    models.set_active(db, group.id, model_id)


def _decode_suggestions(
    suggester: Suggester, predicted: Sequence[Response], probabilities: Probabilities
) -> Suggestions:
    """Choose each response's codes from calibrated probabilities (responses × the model's codes)."""
    rows = probabilities.astype(np.float32)
    code_sets, confidences = suggester.suggest(predicted, probabilities)
    suggestions = []
    for response, row, code_set, confidence in zip(predicted, rows, code_sets, confidences, strict=True):
        code_ids = frozenset(code.id for code in suggester.codes_of(code_set))
        suggestions.append((response, Suggestion(code_ids, float(confidence), row)))
    return suggestions
