"""Work in a worker process, as the app and the worker both see it."""

import json
import os
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from coding.store.database import Connection


class State(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Job:
    id: int
    group_id: int
    task: dict[str, Any]
    state: State
    done: float
    message: str
    pid: int
    pid_started: float


def get(db: Connection, job_id: int) -> Job:
    key, group_id, task, state, *rest = db.execute("SELECT * FROM jobs WHERE id = ?", [job_id]).fetchone()
    return Job(key, group_id, json.loads(task), State(state), *rest)


def latest(db: Connection, group_id: int) -> Job | None:
    [job_id] = db.execute("SELECT max(id) FROM jobs WHERE group_id = ?", [group_id]).fetchone()
    return get(db, job_id) if job_id else None


def running(db: Connection) -> list[int]:
    return [job_id for [job_id] in db.execute("SELECT id FROM jobs WHERE state = 'running'")]


def add(db: Connection, group_id: int, task: dict[str, Any]) -> int:
    added = db.execute(
        "INSERT INTO jobs VALUES (NULL, ?, ?, 'running', 0, 'Starting', 0, 0)", [group_id, json.dumps(task)]
    )
    return added.lastrowid or 0


def set_process(db: Connection, job_id: int, pid: int, started: float) -> None:
    db.execute("UPDATE jobs SET pid = ?, pid_started = ? WHERE id = ?", [pid, started, job_id])


def report(db: Connection, job_id: int, done: float, message: str) -> bool:
    """False if the job is no longer meant to run."""
    query = "UPDATE jobs SET done = ?, message = ? WHERE id = ? AND state = 'running'"
    return db.execute(query, [done, message, job_id]).rowcount > 0


def end(db: Connection, job_id: int, state: State, message: str) -> None:
    """The first ending stands."""
    db.execute("UPDATE jobs SET state = ?, message = ? WHERE id = ? AND state = 'running'", [state, message, job_id])


def finish_own(db: Connection) -> None:
    """If this process is a worker, its job is done: in the transaction that publishes its work, so both or neither."""
    db.execute(
        "UPDATE jobs SET state = 'done', done = 1, message = '' WHERE pid = ? AND state = 'running'", [os.getpid()]
    )


def own_is_in_background(db: Connection) -> bool:
    """Is this process a worker that the app started by itself?"""
    query = "SELECT 1 FROM jobs WHERE pid = ? AND state = 'running' AND json_extract(task, '$.in_background')"
    return db.execute(query, [os.getpid()]).fetchone() is not None
