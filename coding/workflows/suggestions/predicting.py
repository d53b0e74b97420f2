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
from coding.store import backups, groups, jobs, model_files, models, purging, responses
from coding.store.database import Connection, Database
from coding.store.responses import WITH_TEXT, Filter, Suggestion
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
_CHUNK = 8000


def predict_suggestions(
    database: Database, group: Group, predictor: Predictor, progress: Progress, only_missing: bool = False
) -> Suggestions:
    with database.read() as db:
        only = Filter(statuses=WITH_TEXT, lacks_suggestion=only_missing)
        todo = [entry.response for entry in responses.entries(db, group.id, only)]
    distinct = list({(response.text, response.question.name): response for response in todo}.values())
    found = {}
    for start in range(0, len(distinct), _CHUNK):
        progress(start / len(distinct), "Suggesting codes for every response")
        chunk = distinct[start : start + _CHUNK]
        for response, suggestion in _suggested(predictor.suggester, chunk, predictor.probabilities(chunk)):
            found[response.text, response.question.name] = suggestion
    return [(response, found[response.text, response.question.name]) for response in todo]


def _suggested(suggester: Suggester, some: Sequence[Response], probabilities: Probabilities) -> Suggestions:
    return [
        (response, Suggestion(frozenset(code.id for code in suggester.chosen(chosen)), float(sure), chances))
        for response, chances, chosen, sure in zip(
            some, probabilities.astype(np.float32), *suggester.decide(some, probabilities), strict=True
        )
    ]


def complete_suggestions(database: Database, group: Group, progress: Progress = no_progress) -> None:
    """Give responses that came after the active model their suggestions."""
    with database.read() as db:
        missing = responses.count(db, group.id, Filter(statuses=WITH_TEXT, lacks_suggestion=True))
    if missing and (model := active_model(database, group)):
        suggestions = predict_suggestions(database, group, open_model(group, model), progress, True)
        with database.write() as db:
            if models.active(db, group.id) == model.id:
                responses.put_suggestions(db, suggestions)


def redecode_suggestions(database: Database, group_id: int) -> None:
    """Choose the suggested sets again from the stored probabilities, under the codebook as it is now."""
    with database.read() as db:
        group = groups.get(db, group_id)
    if (model := active_model(database, group)) is None:
        return
    suggester = open_suggester(group, model)
    with database.write() as db:
        stored = [(e.response, e.suggestion.probabilities) for e in responses.entries(db, group.id) if e.suggestion]
        if stored and models.active(db, group.id) == model.id:
            some, chances = zip(*stored, strict=True)
            responses.put_suggestions(db, _suggested(suggester, some, np.array(chances, dtype=np.float64)))


def activate_model(database: Database, group: Group, model: StoredModel, progress: Progress = no_progress) -> None:
    suggestions = predict_suggestions(database, group, open_model(group, model), progress)
    with database.write() as db:
        _switch(db, group, model.id, suggestions)


def _switch(db: Connection, group: Group, model_id: int, suggestions: Suggestions) -> None:
    responses.clear_suggestions(db, group.id)
    responses.put_suggestions(db, suggestions)
    models.set_active(db, group.id, model_id)


def publish_model(
    database: Database,
    group: Group,
    draft: Path,
    predictor: Predictor,
    progress: Progress,
    origin: TrainingData | str,
    ends_job: bool = True,
) -> StoredModel:
    """Make a drafted model the active one, with all its suggestions. Until the last moment, nothing has changed.

    Its `origin` is what it was trained on, or the name of the file that it came in.
    """
    loaded_from, last_decision = (origin, 0) if isinstance(origin, str) else ("", origin.last_decision)
    suggestions = predict_suggestions(database, group, predictor, progress)
    ids = tuple(code.id if code else None for code in predictor.suggester.codes)
    replaces = predictor.about.kind == "quick" and not loaded_from
    replaced = [model for model in list_models(database, group) if model.replaceable and replaces]
    with database.write() as db:
        if (
            jobs.own_is_in_background(db)
            and (chosen := read_active_model(database, db, group))
            and not chosen.replaceable
        ):
            raise TaskCancelledError("Another model was made active meanwhile.")
        if isinstance(origin, TrainingData) and origin.purged != purging.count(db):
            raise TaskCancelledError(
                "A respondent was purged during the training, so its model was dropped. Train again."
            )
        # Those replaced last time, which nobody reads by now.
        model_files.delete_unused(database.folder, models.folders(db) | backups.model_folders(database.folder))
        about = predictor.about.model_dump_json()
        row = models.ModelRow(0, model_files.publish(draft), ids, loaded_from, last_decision, about)
        model_id = models.add(db, group.id, row)
        _switch(db, group, model_id, suggestions)
        for model in replaced:
            models.remove(db, model.id)
        if ends_job:
            jobs.finish_own(db)
        now = groups.get(db, group.id)
    if now.codebook != group.codebook:  # it was changed during the training
        redecode_suggestions(database, group.id)
    return find_model(database, now, model_id)
