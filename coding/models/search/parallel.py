"""Run tasks on every core of this computer, or on a Dask cluster. Each task gets the same shared data first."""

import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import loky

from coding.domain.errors import InvalidInputError, UnavailableError

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_WORKER_DIED = (
    "A worker process kept dying, perhaps for lack of memory. What had finished is kept: start again to resume."
)
_POLL_SECONDS = 0.02  # the wait between two checks for finished tasks
_IDLE_WORKER_SECONDS = 60  # an idle worker exits after this long, so none lingers if its parent is killed
_CONNECT_SECONDS = 10  # the wait for a Dask scheduler to answer

_worker_data: list[Any] = []  # in a worker process, the shared data
_task_lock = threading.Lock()


class Task(Protocol):
    """A submitted task: a future of either loky or Dask."""

    def done(self) -> bool:
        """Return whether the task has ended."""

    def result(self) -> Any:
        """Return what the task returned, or raise what it raised."""


@dataclass(frozen=True)
class Workers:
    """A pool of workers that all hold the same shared data."""

    count: int
    """The number of tasks that can run at once."""
    submit: Callable[..., Task]
    """`submit(function, *arguments)` runs `function(shared, *arguments)`."""


def cores() -> int:
    """Return the number of processor cores that this process may use."""
    return int(loky.cpu_count())


def finished(tasks: Iterable[Task]) -> list[Task]:
    """Return the tasks that are done. If none is, wait briefly, so that the caller can poll in a loop."""
    done = [task for task in tasks if task.done()]
    if not done:
        time.sleep(_POLL_SECONDS)
    return done


@contextmanager
def start_workers(shared: Any, count: int, scheduler: str | None = None) -> Iterator[Workers]:
    """Start `count` workers, or connect to the workers of a Dask `scheduler`.

    Leaving the block stops whatever still runs. A count of 1 works in this process.
    """
    if scheduler:
        with _connect_to_cluster(shared, scheduler) as workers:
            yield workers
    elif count == 1:
        yield Workers(1, lambda function, *arguments: _completed_task(function(shared, *arguments)))
    else:
        with _start_processes(shared, count) as workers:
            yield workers


@contextmanager
def _start_processes(shared: Any, count: int) -> Iterator[Workers]:
    # loky, unlike multiprocessing, neither forks nor runs the user's script again.
    pool = loky.ProcessPoolExecutor(
        count, timeout=_IDLE_WORKER_SECONDS, initializer=_store_shared_data, initargs=(shared,), env=_ONE_THREAD
    )
    try:
        yield Workers(count, lambda function, *arguments: pool.submit(_call_with_shared_data, function, *arguments))
    except BrokenExecutor:
        raise UnavailableError(_WORKER_DIED) from None
    finally:
        pool.shutdown(kill_workers=True)


def _completed_task(result: Any) -> Task:
    future: Future[Any] = Future()
    future.set_result(result)
    return future


def _store_shared_data(shared: Any) -> None:
    _worker_data.append(shared)


def _call_with_shared_data(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(_worker_data[0], *arguments)


def _call_under_lock(function: Callable[..., Any], holder: list[Any], *arguments: Any) -> Any:
    """Call the function with the shared data, while no other task runs in this process.

    A Dask worker may have several threads, but liblinear and torch each keep one random state per process.
    """
    with _task_lock:
        return function(holder[0], *arguments)


@contextmanager
def _connect_to_cluster(shared: Any, scheduler: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UnavailableError(
            'Running on a cluster needs Dask. In the Survey Coder folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client: Any = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InvalidInputError(
            f"No Dask scheduler answers at “{scheduler}”. Check the address and start it."
        ) from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # The result of a task, not scattered data: the scheduler can make it again when a worker dies.
        holder = client.submit(lambda: [shared], pure=False)
        try:
            yield Workers(
                max(len(client.nthreads()), 1),
                lambda function, *arguments: client.submit(_call_under_lock, function, holder, *arguments, pure=False),
            )
        except KilledWorker:
            raise UnavailableError(_WORKER_DIED) from None
