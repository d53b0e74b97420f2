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

from coding.domain.errors import SurveyCoderError

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_DIED = "A worker process kept dying, perhaps for lack of memory. What had finished is kept: start again to resume."

_shared: list[Any] = []  # in a worker process, the shared data
_alone = threading.Lock()


class Task(Protocol):
    def done(self) -> bool: ...

    def result(self) -> Any: ...


@dataclass(frozen=True)
class Workers:
    count: int
    submit: Callable[..., Task]
    """`submit(function, *arguments)` runs `function(shared, *arguments)`."""


def cores() -> int:
    return int(loky.cpu_count())


def finished(tasks: Iterable[Task]) -> list[Task]:
    """Those that are done, after a short wait if none is."""
    done = [task for task in tasks if task.done()]
    if not done:
        time.sleep(0.02)
    return done


@contextmanager
def start_workers(shared: Any, count: int, scheduler: str | None = None) -> Iterator[Workers]:
    """Leaving the block stops whatever still runs. A count of 1 works in this process."""
    if scheduler:
        with _on_cluster(shared, scheduler) as workers:
            yield workers
    elif count == 1:
        yield Workers(1, lambda function, *arguments: _completed(function(shared, *arguments)))
    else:
        # loky, unlike multiprocessing, neither forks nor runs the user's script again. The timeout ends orphans.
        pool = loky.ProcessPoolExecutor(count, timeout=60, initializer=_keep, initargs=(shared,), env=_ONE_THREAD)
        try:
            yield Workers(count, lambda function, *arguments: pool.submit(_with_shared, function, *arguments))
        except BrokenExecutor:
            raise SurveyCoderError(_DIED) from None
        finally:
            pool.shutdown(kill_workers=True)


def _completed(result: Any) -> Task:
    future: Future[Any] = Future()
    future.set_result(result)
    return future


def _keep(shared: Any) -> None:
    _shared.append(shared)


def _with_shared(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(_shared[0], *arguments)


def _one_at_a_time(function: Callable[..., Any], holder: list[Any], *arguments: Any) -> Any:
    """A Dask worker may have several threads, but liblinear and torch each keep one random state per process."""
    with _alone:
        return function(holder[0], *arguments)


@contextmanager
def _on_cluster(shared: Any, scheduler: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise SurveyCoderError(
            'Running on a cluster needs Dask. In the Survey Coder folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client: Any = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise SurveyCoderError(f"No Dask scheduler answers at “{scheduler}”. Check the address and start it.") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # The result of a task, not scattered data: the scheduler can make it again when a worker dies.
        holder = client.submit(lambda: [shared], pure=False)
        try:
            yield Workers(
                max(len(client.nthreads()), 1),
                lambda function, *arguments: client.submit(_one_at_a_time, function, holder, *arguments, pure=False),
            )
        except KilledWorker:
            raise SurveyCoderError(_DIED) from None
