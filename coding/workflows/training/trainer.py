"""Training: hold out a fifth, choose settings on the rest, score that fifth once, then fit on everything."""

import json
from pathlib import Path
from typing import Any

from coding.domain.errors import SurveyCoderError, UnavailableError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.models.base.cache import fingerprint
from coding.models.base.protocol import DivergedError
from coding.models.base.settings import ENTITY_TAGGER
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.linear.taggers import named_entities
from coding.models.kinds.registry import KINDS
from coding.models.search.plan import Trial, read_journal
from coding.models.text.downloads import download_if_missing
from coding.models.trained.evaluation import untested_result
from coding.store.database import Database
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.suggestions.training_data import read_training_data
from coding.workflows.training.auto import train_auto
from coding.workflows.training.fitting import Fitting
from coding.workflows.training.recipe import Recipe


def train(database: Database, group: Group, recipe: Recipe, progress: Progress = no_progress) -> StoredModel:
    """Returns once the final model is stored and active, and every response has its suggestion."""
    progress(0, "Reading the coded responses")
    fitting = Fitting(database, group, read_training_data(database, group), recipe.settings.get("seed", 0))
    if recipe.needs_coded_responses:
        fitting.coded.require_enough()
    try:
        return (_train_chosen if recipe.kinds else train_auto)(fitting, recipe, progress)
    except DivergedError:
        raise SurveyCoderError("Training diverged. Lower the learning rate, or clip the gradients.") from None


def _train_chosen(fitting: Fitting, recipe: Recipe, progress: Progress) -> StoredModel:
    data, kind, settings, start = fitting.coded.data, recipe.kinds[0], recipe.settings, 0.0
    trials: list[Trial] = []
    if recipe.search:
        from coding.models.search.run import run_search

        training, fixed = fitting.split[0], _offline_safe(recipe, data, fitting.notes, sub_progress(progress, 0, 0.05))
        journal, start = _journal(fitting.database, fitting.group, recipe, training, fixed), 0.8
        winner, trials = run_search(
            training, recipe.kinds, fixed, recipe.search, sub_progress(progress, 0.05, start), journal
        )
        kind, settings = winner.kind, winner.settings

    fit, chosen, rest = (
        KINDS[kind].model.fit,
        KINDS[kind].defaults.changed(**settings),
        sub_progress(progress, start, 1),
    )
    tested = fit(fitting.split[0], chosen, sub_progress(rest, 0, 0.55, "Test run: ")) if fitting.coded.enough else None
    verdict = fitting.judge(tested) if tested else untested_result(data)
    model = fit(data, chosen, sub_progress(rest, 0.55, 0.9, "Final model: "), tested)
    return fitting.store(kind, model, verdict, sub_progress(rest, 0.9, 1), trials)


def _offline_safe(recipe: Recipe, data: TrainingSet, notes: list[str], progress: Progress) -> dict[str, Any]:
    """The settings that a search keeps fixed: without named entities, if their tagger cannot be downloaded."""
    if "linear" in recipe.kinds and "entities" not in recipe.settings:
        try:
            download_if_missing(ENTITY_TAGGER, progress)
            named_entities([response.text for response in data.responses], data.cache, progress)
        except UnavailableError:
            notes.append("The named-entity tagger could not be downloaded, so the search left named entities out.")
            return recipe.settings | {"entities": "off"}
    return recipe.settings


def _journal(database: Database, group: Group, recipe: Recipe, training: TrainingSet, fixed: dict[str, Any]) -> Path:
    """A search resumes while its trials stay comparable: same responses, codes, settings and time per trial."""
    assert recipe.search
    plan = [
        recipe.kinds,
        json.dumps(fixed, sort_keys=True),
        recipe.search.reusable_holdout,
        recipe.search.trial_seconds,
    ]
    rows = [f"{response.key} {response.question.traits}" for response in training.responses]
    name = fingerprint([*plan, recipe.search.as_published, training.labels.tobytes().hex(), *rows, *training.texts])
    with database.write() as db:
        db.set_fact(f"search of group {group.id}", name)
    return database.folder / "searches" / f"{name}.jsonl"


def latest_trials(database: Database, group: Group) -> list[Trial]:
    """The finished trials of the group's latest search, running or not."""
    with database.read() as db:
        name = db.fact(f"search of group {group.id}")
    return list(read_journal(database.folder / "searches" / f"{Path(name).name}.jsonl").values())
