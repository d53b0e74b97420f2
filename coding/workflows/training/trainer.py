"""Training: hold out a fifth, choose settings on the rest, score that fifth once, then fit on everything."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from coding.domain.errors import InvalidInputError, UnavailableError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.models.base.cache import fingerprint
from coding.models.base.protocol import DivergedError
from coding.models.base.settings import ENTITY_TAGGER
from coding.models.kinds.linear.taggers import named_entities
from coding.models.kinds.registry import KINDS
from coding.models.search.plan import Search, Trial, read_journal
from coding.models.text.downloads import download_if_missing
from coding.models.trained.evaluation import untested_result
from coding.store.database import Database
from coding.workflows.suggestions.stored_models import StoredModel, active_model_id
from coding.workflows.suggestions.training_data import read_training_data
from coding.workflows.training.auto import train_auto
from coding.workflows.training.fitting import Fitting
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.starting_model import note_answers_learnt_before, with_starting_model

TRIALS_START = 0.05
"""The share of a search's progress bar at which its trials begin."""
_TRIALS_END = 0.8


def train(database: Database, group: Group, recipe: Recipe, progress: Progress = no_progress) -> StoredModel:
    """Train a model, and return it once it is stored and active and every response has its suggestion."""
    progress(0, "Reading the coded responses")
    coded = with_starting_model(database, group, read_training_data(database, group), recipe.start_from)
    if not all(KINDS[name].uses_opinions for name in recipe.kinds):
        coded = replace(coded, data=replace(coded.data, opinions={}))
    keep_active = recipe.keep_active and active_model_id(database, group) is not None
    fitting = Fitting(database, group, coded, seed=recipe.settings.get("seed", 0), keep_active=keep_active)
    if recipe.needs_coded_responses:
        fitting.coded.require_enough()
    if recipe.start_from is not None and coded.enough:
        fitting.notes_on_tuning += note_answers_learnt_before(database, group, recipe.start_from, fitting.split[1])
    try:
        if recipe.kinds:
            return _train_named_kind(fitting, recipe, progress)
        return train_auto(fitting, recipe, progress)
    except DivergedError:
        raise InvalidInputError("Training diverged. Lower the learning rate, or clip the gradients.") from None


def run_training_task(database: Database, group: Group, task: dict[str, Any], progress: Progress) -> None:
    """Train the recipe that a job stores as its task."""
    train(database, group, Recipe.from_json(task), progress)


def latest_trials(database: Database, group: Group) -> list[Trial]:
    """Return the finished trials of the group's latest search, whether or not it is still running."""
    with database.read() as db:
        name = db.fact(_search_fact_key(group))
    return list(read_journal(_journal_path(database, name)).values())


def _train_named_kind(fitting: Fitting, recipe: Recipe, progress: Progress) -> StoredModel:
    """Train the recipe's kind of model, or the winner of its search."""
    kind = KINDS[recipe.kinds[0]]
    changes = recipe.settings
    trials: list[Trial] = []
    if recipe.search:
        winner, trials = _search(fitting, recipe, recipe.search, progress)
        kind = KINDS[winner.kind]
        changes = winner.settings
        progress = sub_progress(progress, _TRIALS_END, 1)

    data = fitting.coded.data
    settings = kind.defaults.changed(**changes)
    if fitting.coded.enough:
        training, _ = fitting.split
        test_model = kind.model.fit(training, settings, sub_progress(progress, 0, 0.5, "Test run: "))
        result = fitting.score_held_out(kind, test_model, sub_progress(progress, 0.5, 0.55))
    else:
        test_model = None
        result = untested_result(data)
    model = kind.model.fit(data, settings, sub_progress(progress, 0.55, 0.9, "Final model: "), test_model)
    return fitting.store(kind, model, result, sub_progress(progress, 0.9, 1), trials=trials)


def _search(fitting: Fitting, recipe: Recipe, search: Search, progress: Progress) -> tuple[Trial, list[Trial]]:
    """Search for settings without the held-out fifth, and return the winning trial and all trials."""
    from coding.models.search.run import run_search

    training, _ = fitting.split
    fixed = _choose_fixed_settings(fitting, recipe, sub_progress(progress, 0, TRIALS_START))
    journal = _register_journal(fitting, recipe.kinds, search, fixed)
    return run_search(training, recipe.kinds, fixed, search, sub_progress(progress, TRIALS_START, _TRIALS_END), journal)


def _choose_fixed_settings(fitting: Fitting, recipe: Recipe, progress: Progress) -> dict[str, Any]:
    """Return the settings that a search keeps fixed. Named entities are off if their tagger cannot be downloaded."""
    may_try_entities = any(KINDS[name].can_use_entities for name in recipe.kinds) and "entities" not in recipe.settings
    if not may_try_entities:
        return recipe.settings
    data = fitting.coded.data
    try:
        download_if_missing(ENTITY_TAGGER, progress)
        named_entities([response.text for response in data.responses], data.cache, progress)
    except UnavailableError:
        fitting.notes.append("The named-entity tagger could not be downloaded, so the search left named entities out.")
        return recipe.settings | {"entities": "off"}
    return recipe.settings


def _register_journal(fitting: Fitting, kinds: tuple[str, ...], search: Search, fixed: dict[str, Any]) -> Path:
    """Record this search as the group's latest, and return the path of its journal of trials.

    The name is a fingerprint, so a search resumes while its trials stay comparable: the same responses, codes, settings
    and time per trial.
    """
    training, _ = fitting.split
    plan = [
        kinds,
        json.dumps(fixed, sort_keys=True),
        search.reusable_holdout,
        search.trial_seconds,
        search.as_published,
    ]
    rows = [f"{response.key} {response.question.traits}" for response in training.responses]
    name = fingerprint([*plan, training.labels.tobytes().hex(), *rows, *training.texts])
    with fitting.database.write() as db:
        db.set_fact(_search_fact_key(fitting.group), name)
    return _journal_path(fitting.database, name)


def _search_fact_key(group: Group) -> str:
    return f"search of group {group.id}"


def _journal_path(database: Database, name: str) -> Path:
    return database.folder / "searches" / f"{Path(name).name}.jsonl"
