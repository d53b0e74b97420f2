"""Training in a worker process, which outlives the page that started it."""

from contextlib import suppress
from pathlib import Path

import psutil

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.store import jobs
from coding.store.database import Database
from coding.store.jobs import Job, State

LOG_FILE = "worker.log"
_UNCHANGED = "All decisions are unchanged, and the last finished model is active."


def latest_job(database: Database, group: Group) -> Job | None:
    with database.read() as db:
        job = jobs.latest(db, group.id)
    if job and job.state is State.RUNNING and not _worker(job):
        with database.write() as db:
            cause = "Training stopped unexpectedly: the computer was restarted, or ran out of memory."
            jobs.end(db, job.id, State.FAILED, f"{cause} {_UNCHANGED} Train again.")
            return jobs.get(db, job.id)
    return job


def cancel(database: Database, job_id: int) -> None:
    """Ends the worker at once. That is safe because it is done while holding the project's write lock."""
    with database.write() as db:
        job = jobs.get(db, job_id)
        if job.state is State.RUNNING and (worker := _worker(job)):
            with suppress(psutil.Error):
                for process in (processes := [worker, *worker.children(recursive=True)]):
                    with suppress(psutil.Error):
                        process.kill()
                psutil.wait_procs(processes, timeout=2)  # or on Windows their files could not be deleted yet
        jobs.end(db, job_id, State.CANCELLED, f"Training was cancelled. {_UNCHANGED}")


def cancel_all(folder: Path) -> None:
    """Before the project is changed under them. A damaged one stops its workers by itself."""
    with suppress(SurveyCoderError):
        with (database := Database(folder)).read() as db:
            running = jobs.running(db)
        for job_id in running:
            cancel(database, job_id)


def _worker(job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(job.pid)
        if abs(process.create_time() - job.pid_started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
