"""The table of jobs, through which the app and a worker process follow each other."""

import json
import os
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from coding.store.database import Connection

LOG_PATTERN = "worker*.log"
"""The glob of the files, in a project's folder, that hold what its jobs printed."""
TRAINING = "training"
"""The type of a task that names none."""


class State(StrEnum):
    """Whether a job is running, or how it ended."""

    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Job:
    """A task that runs, or ran, in a worker process."""

    id: int
    group_id: int
    task: dict[str, Any]
    """What to do, as JSON. Its fields depend on its `type`."""
    state: State
    done: float
    """The share of the work that is done, from 0 to 1."""
    message: str
    """What the worker is doing, or why the job ended early."""
    pid: int
    pid_started: float
    """When the process started, which tells the worker from a later process with the same pid."""

    @property
    def in_background(self) -> bool:
        """Whether the app started the job by itself. Such a job gives way to one that the user starts."""
        return bool(self.task.get("in_background"))


def get(db: Connection, job_id: int) -> Job:
    """Return the job with this id."""
    group_id, task, state, done, message, pid, pid_started = db.execute(
        "SELECT group_id, task, state, done, message, pid, pid_started FROM jobs WHERE id = ?", [job_id]
    ).fetchone()
    return Job(
        id=job_id,
        group_id=group_id,
        task=json.loads(task),
        state=State(state),
        done=done,
        message=message,
        pid=pid,
        pid_started=pid_started,
    )


def latest(db: Connection, group_id: int, task_type: str = TRAINING) -> Job | None:
    """Return the group's most recent job of a type, if it has had one."""
    query = "SELECT max(id) FROM jobs WHERE group_id = ? AND coalesce(json_extract(task, '$.type'), ?) = ?"
    [job_id] = db.execute(query, [group_id, TRAINING, task_type]).fetchone()
    return get(db, job_id) if job_id else None


def running_ids(db: Connection, group_id: int | None = None) -> list[int]:
    """Return the ids of the running jobs of one group, or of all."""
    query = "SELECT id FROM jobs WHERE state = 'running' AND group_id = coalesce(?, group_id)"
    return [job_id for [job_id] in db.execute(query, [group_id])]


def add(db: Connection, group_id: int, task: dict[str, Any]) -> int:
    """Add a running job that has no process yet, and return its id."""
    cursor = db.execute(
        """INSERT INTO jobs (group_id, task, state, done, message, pid, pid_started)
           VALUES (?, ?, 'running', 0, 'Starting', 0, 0)""",
        [group_id, json.dumps(task)],
    )
    return cursor.lastrowid or 0


def set_process(db: Connection, job_id: int, pid: int, started: float) -> None:
    """Record which process works on the job."""
    db.execute("UPDATE jobs SET pid = ?, pid_started = ? WHERE id = ?", [pid, started, job_id])


def report_progress(db: Connection, job_id: int, done: float, message: str) -> bool:
    """Record the job's progress, and return whether the job is still meant to run."""
    query = "UPDATE jobs SET done = ?, message = ? WHERE id = ? AND state = 'running'"
    return db.execute(query, [done, message, job_id]).rowcount > 0


def end(db: Connection, job_id: int, state: State, message: str) -> None:
    """End a running job. A job that has ended already keeps its state and its message."""
    db.execute("UPDATE jobs SET state = ?, message = ? WHERE id = ? AND state = 'running'", [state, message, job_id])


def finish_current(db: Connection) -> None:
    """Mark this process's job as done, if this process is a worker.

    Call it in the transaction that publishes the job's work, so that both happen or neither does.
    """
    db.execute(
        "UPDATE jobs SET state = 'done', done = 1, message = '' WHERE pid = ? AND state = 'running'", [os.getpid()]
    )


def current_is_in_background(db: Connection) -> bool:
    """Return whether this process is a worker that the app started by itself."""
    query = "SELECT 1 FROM jobs WHERE pid = ? AND state = 'running' AND json_extract(task, '$.in_background')"
    return db.execute(query, [os.getpid()]).fetchone() is not None
