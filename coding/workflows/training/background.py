"""Keeping the quick model up to date in the background, while a coder works."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.models.base.cache import fingerprint
from coding.store import decisions, jobs
from coding.store.database import Database
from coding.store.jobs import Job, State
from coding.workflows.jobs.control import LOG_FILE, cancel, latest_job
from coding.workflows.suggestions.stored_models import active_model
from coding.workflows.suggestions.training_data import read_training_data
from coding.workflows.training.recipe import Recipe

_SHARE, _MOST = 0.05, 50  # of the coded responses, and in number: the new decisions that call for a refresh


def retrain_if_due(database: Database, group: Group) -> bool:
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
        since = decisions.count_coded_since(db, group.id, max(int(tried_at or 0), model.last_decision if model else 0))
    if tried_with == codebook and since < min(max(_SHARE * (model.about.trained_on if model else 0), 1), _MOST):
        return False
    with suppress(SurveyCoderError):  # another tab was quicker, or the project is read-only
        with database.write() as db:
            db.set_fact(f"refresh of {group.id}", f"{codebook} {latest}")  # so that one that fails is not repeated
        start_training(database, group, Recipe((), settings, effort="quick", in_background=True))
        return True
    return False


def start_training(database: Database, group: Group, recipe: Recipe) -> Job:
    if not recipe.in_background:
        coded = read_training_data(database, group)  # what cannot be trained is refused here and now
        if recipe.needs_coded_responses:
            coded.require_enough()
    running = latest_job(database, group)  # notices a worker that has died
    if running and running.task["in_background"] and not recipe.in_background:
        cancel(database, running.id)
    package_parent = str(Path(__file__).parents[3])
    search_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package_parent]))
    with database.write() as db:
        if (job := jobs.latest(db, group.id)) and job.state is State.RUNNING:
            raise SurveyCoderError("A model is being trained for this group already. Wait for it, or cancel it.")
        job_id = jobs.add(db, group.id, asdict(recipe))
        with (database.folder / LOG_FILE).open("wb") as log:
            worker = psutil.Popen(
                [sys.executable, "-P", "-m", "coding.worker", str(database.folder), str(job_id)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | {"PYTHONPATH": search_path},
                start_new_session=True,
            )
        jobs.set_process(db, job_id, worker.pid, worker.create_time())
        return jobs.get(db, job_id)
