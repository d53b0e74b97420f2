"""Keeping the quick model up to date in the background, while a coder works."""

from contextlib import suppress

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.models.cache import fingerprint
from coding.store import decisions
from coding.store.database import Database
from coding.store.jobs import State
from coding.workflows.catalogue import active_model
from coding.workflows.jobs import latest_job, start_training
from coding.workflows.recipe import Recipe

_SHARE, _MOST = 0.05, 50  # of the coded responses, and in number: the new decisions that call for a refresh


def keep_fresh(database: Database, group: Group) -> bool:
    """Start a refresh if one is due; True while any training runs. Only a quick model is ever replaced."""
    if (job := latest_job(database, group)) and job.state is State.RUNNING:
        return True
    model = active_model(database, group)
    if not group.codebook or (model and not model.replaceable):
        return False
    settings = {key: model.about.settings[key] for key in ("encoder", "seed")} if model else {}
    with database.read() as db:
        codebook, latest = fingerprint([group.codebook]), decisions.latest_id(db)
        tried_with, _, tried_at = db.fact(f"refresh of {group.id}").partition(" ")
        since = decisions.coded_since(db, group.id, max(int(tried_at or 0), model.last_decision if model else 0))
    if tried_with == codebook and since < min(max(_SHARE * (model.about.trained_on if model else 0), 1), _MOST):
        return False
    with suppress(SurveyCoderError):  # another tab was quicker, or the project is read-only
        with database.write() as db:
            db.set_fact(f"refresh of {group.id}", f"{codebook} {latest}")  # so that one that fails is not repeated
        start_training(database, group, Recipe((), settings, effort="quick", in_background=True))
        return True
    return False
