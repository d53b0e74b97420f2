"""The worker process: `python -m coding.worker PROJECT JOB`."""

import sys
import time
from pathlib import Path

import psutil

from coding.domain.errors import TaskCancelledError, user_message
from coding.runtime.error_log import error_log_path, log_error
from coding.runtime.memory import reduce_garbage_collection
from coding.store import groups, jobs
from coding.store.database import Database
from coding.store.jobs import State
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.trainer import train

_REPORT_EVERY = 0.5  # seconds


def work(database: Database, job_id: int) -> None:
    me = psutil.Process()
    me.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(me.nice(), 5)))  # the app goes first
    with database.write() as db:
        jobs.set_process(db, job_id, me.pid, me.create_time())  # on Windows, the app saw only a launcher
        job = jobs.get(db, job_id)
        group = groups.get(db, job.group_id)
    reported, said = 0.0, ""

    def report(done: float, message: str) -> None:
        nonlocal reported, said
        if time.monotonic() - reported > _REPORT_EVERY or (message != said and (done == 0 or message.endswith("."))):
            with database.write() as db:
                if not jobs.report(db, job_id, done, message):
                    raise TaskCancelledError
            reported, said = time.monotonic(), message

    try:
        train(database, group, Recipe.from_json(job.task), report)
    except Exception as error:
        log_error("running a job", error)
        unexpected = f"Training failed unexpectedly, and nothing was changed. {error_log_path()} has the details."
        with database.write() as db:
            jobs.end(db, job_id, State.FAILED, user_message(error) or unexpected)
        raise


if __name__ == "__main__":
    reduce_garbage_collection()
    work(Database(Path(sys.argv[1])), int(sys.argv[2]))
