"""Starting, following and cancelling jobs. A group runs one job of each type at a time."""

import os
import platform
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from coding.domain.errors import ProjectBusyError, SurveyCoderError
from coding.domain.groups import Group
from coding.store import jobs
from coding.store.database import Database
from coding.store.jobs import TRAINING, Job, State
from coding.workflows.jobs.task_types import messages_for, type_of

# Windows' flags CREATE_NEW_PROCESS_GROUP and CREATE_NO_WINDOW, with which a worker outlives the app's console.
_WINDOWS_OWN_CONSOLE = 0x00000200 | 0x08000000
_EXIT_WAIT_SECONDS = 2  # on Windows, a killed process's files cannot be deleted until it has gone
_START_TIME_TOLERANCE_SECONDS = 2  # a process with the worker's pid that started further off is another process


def start_job(database: Database, group: Group, task: dict[str, Any], secrets: Mapping[str, str] | None = None) -> Job:
    """Start a worker process for the task, and return its job at once.

    The task is stored as JSON, and its `type` field tells `coding.worker` what to run. A running task with a true
    `in_background` field is cancelled in favour of one without. Any other running job of that type raises
    `ProjectBusyError`. `secrets` reach the worker as environment variables, and are not stored.
    """
    previous = latest_job(database, group, type_of(task))  # notices a worker that has died
    if previous and previous.in_background and not task.get("in_background"):
        cancel(database, previous.id)
    with database.write() as db:
        previous = jobs.latest(db, group.id, type_of(task))
        if previous and previous.state is State.RUNNING:
            raise ProjectBusyError(messages_for(previous.task).busy)
        if previous:
            with suppress(OSError):
                _log_of(database.folder, previous.id).unlink()
        job_id = jobs.add(db, group.id, task)
        worker = _launch_worker(database.folder, job_id, secrets or {})
        jobs.set_process(db, job_id, worker.pid, worker.create_time())
        return jobs.get(db, job_id)


def latest_job(database: Database, group: Group, task_type: str = TRAINING) -> Job | None:
    """Return the group's most recent job of a type. If its worker has died, mark it as failed first."""
    with database.read() as db:
        job = jobs.latest(db, group.id, task_type)
    if job and job.state is State.RUNNING and not _find_worker(job):
        with database.write() as db:
            jobs.end(db, job.id, State.FAILED, messages_for(job.task).died)
            return jobs.get(db, job.id)
    return job


def cancel(database: Database, job_id: int) -> None:
    """Cancel a job, and kill its worker at once. That is safe because the project's write lock is held meanwhile."""
    with database.write() as db:
        job = jobs.get(db, job_id)
        worker = _find_worker(job) if job.state is State.RUNNING else None
        if worker:
            _kill_with_children(worker)
        jobs.end(db, job_id, State.CANCELLED, messages_for(job.task).cancelled)


def cancel_all(folder: Path) -> None:
    """Cancel all running jobs, before a restore or a purge.

    Do nothing if the database cannot be read: the workers of a damaged project stop by themselves.
    """
    with suppress(SurveyCoderError):
        database = Database(folder)
        with database.read() as db:
            job_ids = jobs.running_ids(db)
        for job_id in job_ids:
            cancel(database, job_id)


def _log_of(project: Path, job_id: int) -> Path:
    return project / jobs.LOG_PATTERN.replace("*", f"-{job_id}")


def _launch_worker(project: Path, job_id: int, secrets: Mapping[str, str]) -> psutil.Popen:
    package_parent = str(Path(__file__).parents[3])
    search_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package_parent]))
    with _log_of(project, job_id).open("wb") as log:
        return psutil.Popen(
            [sys.executable, "-P", "-m", "coding.worker", str(project), str(job_id)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | {"PYTHONPATH": search_path, **secrets},
            start_new_session=True,  # which Windows ignores
            creationflags=_WINDOWS_OWN_CONSOLE if platform.system() == "Windows" else 0,
        )


def _find_worker(job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(job.pid)
        is_same_process = abs(process.create_time() - job.pid_started) < _START_TIME_TOLERANCE_SECONDS
        if is_same_process and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def _kill_with_children(worker: psutil.Process) -> None:
    with suppress(psutil.Error):
        processes = [worker, *worker.children(recursive=True)]
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(processes, timeout=_EXIT_WAIT_SECONDS)
