"""Jobs of any type, mostly in real worker processes."""

import time
from dataclasses import asdict

import psutil
import pytest

from coding import SurveyCoderError, worker
from coding.domain.errors import ProjectBusyError
from coding.store import jobs
from coding.store.database import Database
from coding.workflows.jobs import control
from coding.workflows.jobs.task_types import type_of
from coding.workflows.training import background
from coding.workflows.training.recipe import Recipe
from tests.surveys import exported

ENDLESS = Recipe.of("lstm", settings={"epochs": 100_000})


def wait(project, until, task_type="training"):
    for _ in range(1200):
        job = control.latest_job(Database(project.folder), project.group(), task_type)
        if until(job):
            return job
        time.sleep(0.1)
    raise TimeoutError(job)


def start(project, recipe):
    return background.start_training(Database(project.folder), project.group(), recipe)


def test_a_worker_trains_and_publishes(trained):
    start(trained, Recipe.of("linear"))
    assert wait(trained, lambda job: job.state != "running").state == "done"
    assert trained.group().active_model == 2


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_killed_or_cancelled_worker_leaves_the_earlier_model_active(trained, ending):
    job = start(trained, ENDLESS)
    try:
        job = wait(trained, lambda job: "Epoch" in job.message or job.state != "running")
        process = psutil.Process(job.pid)
        with pytest.raises(SurveyCoderError, match="being trained"):
            start(trained, ENDLESS)
        trained.decide(130, "Jobs", "kim")
        before = exported(trained, suggestions=True)
        if ending == "failed":
            process.kill()
            wait(trained, lambda job: job.state != "running")
    finally:
        control.cancel(Database(trained.folder), job.id)
    process.wait(30)
    job = wait(trained, bool)
    assert job.state == ending
    assert "unchanged" in job.message
    assert trained.group().active_model == 1
    assert exported(trained, suggestions=True) == before


def test_a_workers_error_reaches_the_user(trained):
    start(trained, Recipe.of("linear", "unigram", {"unigrams": "off"}))
    assert "Every feature family" in wait(trained, lambda job: job.state == "failed").message


def add_job(project, task):
    """Store a running job that has no worker process."""
    group = project.group()
    with Database(project.folder).write() as db:
        return jobs.add(db, group.id, task)


@pytest.mark.parametrize("type_field", [{}, {"type": "training"}])
def test_a_task_is_a_training_unless_its_type_says_otherwise(toy, type_field):
    worker.run_job(Database(toy.folder), add_job(toy, asdict(Recipe.of("linear")) | type_field))
    assert wait(toy, bool).state == "done"
    assert toy.group().active_model == 1


def test_a_job_need_not_be_a_training(toy, monkeypatch):
    seen = []

    def count(database, group, task, progress):
        progress(0, "Counting")
        seen.append((group.name, task["up_to"], control.latest_job(database, group, "count").message))
        with pytest.raises(ProjectBusyError, match="A job is running"):
            control.start_job(database, group, task)

    monkeypatch.setitem(worker.TASK_FUNCTIONS, "count", count)
    worker.run_job(Database(toy.folder), add_job(toy, {"type": "count", "up_to": 3}))
    assert seen == [(toy.group().name, 3, "Counting")]
    assert wait(toy, bool, "count").state == "done"
    assert control.latest_job(Database(toy.folder), toy.group()) is None


@pytest.mark.parametrize(
    ("task", "cancelled", "died"),
    [
        ({}, "Training was cancelled.", "Training stopped unexpectedly"),
        ({"type": "count"}, "The job was cancelled.", "The job stopped unexpectedly"),
    ],
)
def test_the_messages_suit_the_type_of_task(toy, task, cancelled, died):
    control.cancel(Database(toy.folder), add_job(toy, task))
    assert wait(toy, bool, type_of(task)).message.startswith(cancelled)
    add_job(toy, task)
    assert wait(toy, bool, type_of(task)).message.startswith(died)


def test_an_unknown_type_of_task_fails_in_words(toy):
    control.start_job(Database(toy.folder), toy.group(), {"type": "translation"})
    job = wait(toy, lambda job: job.state != "running", "translation")
    assert job.state == "failed"
    assert job.message == "This version cannot run a job of the type “translation”. Update Survey Coder."
