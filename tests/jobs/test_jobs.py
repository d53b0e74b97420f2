"""Real worker processes."""

import time

import psutil
import pytest

from coding import SurveyCoderError
from coding.store.database import Database
from coding.workflows.jobs import control
from coding.workflows.training import background
from coding.workflows.training.recipe import Recipe
from tests.surveys import exported

ENDLESS = Recipe.of("lstm", settings={"epochs": 100_000})


def wait(project, until):
    for _ in range(1200):
        if until(job := control.latest_job(Database(project.folder), project.group())):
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
        worker = psutil.Process(job.pid)
        with pytest.raises(SurveyCoderError, match="being trained"):
            start(trained, ENDLESS)
        trained.decide(130, "Jobs", "kim")
        before = exported(trained, suggestions=True)
        if ending == "failed":
            worker.kill()
            wait(trained, lambda job: job.state != "running")
    finally:
        control.cancel(Database(trained.folder), job.id)
    worker.wait(30)
    job = wait(trained, bool)
    assert job.state == ending and "unchanged" in job.message
    assert trained.group().active_model == 1 and exported(trained, suggestions=True) == before


def test_a_workers_error_reaches_the_user(trained):
    start(trained, Recipe.of("linear", "unigram", {"unigrams": "off"}))
    assert "Every feature family" in wait(trained, lambda job: job.state == "failed").message
