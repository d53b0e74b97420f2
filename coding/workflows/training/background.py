"""Training in a worker process: at the user's request, or to keep the quick model up to date while a coder works."""

from contextlib import suppress
from dataclasses import asdict

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.models.base.cache import fingerprint
from coding.store import decisions
from coding.store.database import Database
from coding.store.jobs import Job, State
from coding.workflows.jobs.control import latest_job, start_job
from coding.workflows.suggestions.opinions import replies_fact
from coding.workflows.suggestions.stored_models import StoredModel, active_model
from coding.workflows.suggestions.training_data import read_training_data
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.starting_model import with_starting_model

# A refresh is due once the newly coded responses reach this share of those that the model was trained on, or this
# number, whichever is less.
_REFRESH_AFTER_SHARE = 0.05
_REFRESH_AFTER_RESPONSES = 50


def start_training(database: Database, group: Group, recipe: Recipe) -> Job:
    """Start training in a worker process. If the user asked for it, refuse at once what cannot be trained."""
    if not recipe.in_background:
        coded = with_starting_model(database, group, read_training_data(database, group), recipe.start_from)
        if recipe.needs_coded_responses:
            coded.require_enough()
    return start_job(database, group, asdict(recipe))


def retrain_if_due(database: Database, group: Group) -> bool:
    """Refresh the quick model after a change of the codebook, new decisions or new replies. Return whether it trains.

    An active model that is not `replaceable` is left alone.
    """
    job = latest_job(database, group)
    if job and job.state is State.RUNNING:
        return True
    model = active_model(database, group)
    if not group.codebook or (model and not model.replaceable):
        return False

    fact_key = f"refresh of {group.id}"
    codebook = fingerprint([group.codebook])
    with database.read() as db:
        last_decision = decisions.latest_id(db)
        codebook += db.fact(replies_fact(group))
        tried_codebook, _, tried_decision = db.fact(fact_key).partition(" ")
        last_seen = max(int(tried_decision or 0), model.last_decision if model else 0)
        newly_coded = decisions.count_coded_since(db, group.id, last_seen)
    if tried_codebook == codebook and newly_coded < _refresh_threshold(model):
        return False

    settings = {name: model.about.settings[name] for name in ("encoder", "seed")} if model else {}
    with suppress(SurveyCoderError):  # another tab was quicker, or the project is read-only
        with database.write() as db:
            db.set_fact(fact_key, f"{codebook} {last_decision}")  # so that a refresh that fails is not repeated
        start_training(database, group, Recipe(kinds=(), settings=settings, effort="quick", in_background=True))
        return True
    return False


def _refresh_threshold(model: StoredModel | None) -> float:
    trained_on = model.about.trained_on if model else 0
    return min(max(_REFRESH_AFTER_SHARE * trained_on, 1), _REFRESH_AFTER_RESPONSES)
