"""The worker process, which runs one job: `python -m coding.worker PROJECT JOB`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from coding.domain.errors import TaskCancelledError, UnavailableError, user_message
from coding.domain.groups import Group
from coding.domain.progress import Progress
from coding.runtime.error_log import error_log_path, log_error
from coding.runtime.memory import reduce_garbage_collection
from coding.store import groups, jobs
from coding.store.database import Database
from coding.store.jobs import TRAINING, State
from coding.workflows.jobs.task_types import SECOND_OPINION, messages_for, type_of
from coding.workflows.second_opinion.running import run_asking_task
from coding.workflows.training.trainer import run_training_task

TaskFunction = Callable[[Database, Group, dict[str, Any], Progress], None]
TASK_FUNCTIONS: dict[str, TaskFunction] = {TRAINING: run_training_task, SECOND_OPINION: run_asking_task}
"""The function that runs each type of task."""

_REPORT_EVERY_SECONDS = 0.5  # each report takes the project's write lock
_NICENESS = 5  # so that the app goes first


def run_job(database: Database, job_id: int) -> None:
    """Run a job's task in this process, and record how it ended."""
    process = psutil.Process()
    with database.write() as db:
        jobs.set_process(db, job_id, process.pid, process.create_time())  # on Windows, the app saw only a launcher
        job = jobs.get(db, job_id)
        group = groups.get(db, job.group_id)
    try:
        run_task = _find_task_function(job.task)
        run_task(database, group, job.task, _report_to_job(database, job_id))
        _finish_if_running(database, job_id)
    except Exception as error:
        log_error("running a job", error)
        unexpected = f"{messages_for(job.task).failed} {error_log_path()} has the details."
        with database.write() as db:
            jobs.end(db, job_id, State.FAILED, user_message(error) or unexpected)
        raise


def _find_task_function(task: dict[str, Any]) -> TaskFunction:
    task_type = type_of(task)
    if task_type not in TASK_FUNCTIONS:
        raise UnavailableError(f"This version cannot run a job of the type “{task_type}”. Update Survey Coder.")
    return TASK_FUNCTIONS[task_type]


def _report_to_job(database: Database, job_id: int) -> Progress:
    """Return a callback that stores the job's progress, and that stops the task once the job has been ended."""
    last_time = 0.0
    last_message = ""

    def report(done: float, message: str) -> None:
        nonlocal last_time, last_message
        is_due = time.monotonic() - last_time > _REPORT_EVERY_SECONDS
        is_announcement = message != last_message and (done == 0 or message.endswith("."))
        if is_due or is_announcement:
            with database.write() as db:
                if not jobs.report_progress(db, job_id, done, message):
                    raise TaskCancelledError
            last_time = time.monotonic()
            last_message = message

    return report


def _finish_if_running(database: Database, job_id: int) -> None:
    """Mark the job as done, unless the task did so in the transaction that published its work."""
    with database.read() as db:
        job = jobs.get(db, job_id)
    if job.state is State.RUNNING:
        with database.write() as db:
            jobs.finish_current(db)


def _lower_priority() -> None:
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(process.nice(), _NICENESS)))


if __name__ == "__main__":
    reduce_garbage_collection()
    _lower_priority()
    run_job(Database(Path(sys.argv[1])), int(sys.argv[2]))
