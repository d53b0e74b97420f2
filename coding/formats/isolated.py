"""Running a file reader in a separate process, because one written in C or Rust can crash on a damaged file."""

import atexit
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from coding.domain.errors import SurveyCoderError
from coding.runtime.error_log import log_error

T = TypeVar("T")
_READING_LOCK = threading.Lock()  # Read one file at a time, so that a crash is reported for the right file.

# A reader is taken to hang after this many seconds, plus the time that the file would take at this speed.
_BASE_TIMEOUT_SECONDS = 20
_SLOWEST_BYTES_PER_SECOND = 100_000
_IDLE_SECONDS = 10  # before the unused process ends
_STANDARD_ERROR = 2  # its file descriptor


def read_isolated(read: Callable[..., T], content: bytes, *arguments: object) -> T | None:
    """Return `read(content, *arguments)`, run in a separate process.

    Return None if the reader crashes, hangs, or raises anything but a `SurveyCoderError`.
    """
    from loky import BrokenProcessPool

    timeout = _BASE_TIMEOUT_SECONDS + len(content) / _SLOWEST_BYTES_PER_SECOND
    with _READING_LOCK:
        try:
            result: T | None = _executor().submit(_try_reading, read, content, *arguments).result(timeout)
        except (BrokenProcessPool, TimeoutError) as error:
            log_error("waiting for the process that reads a file", error)
            _executor().shutdown(wait=False, kill_workers=True)
            _executor.cache_clear()
            return None
    return result


@cache
def _executor() -> Any:
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(max_workers=1, timeout=_IDLE_SECONDS, initializer=_silence_standard_error)


atexit.register(_executor.cache_clear)  # An executor that lives until modules are torn down prints a traceback.


def _silence_standard_error() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), _STANDARD_ERROR)


def _try_reading(read: Callable[..., T], *arguments: object) -> T | None:
    try:
        return read(*arguments)
    except SurveyCoderError:
        raise
    except BaseException as error:  # Each reader has its own errors, and a Rust panic is not an Exception.
        log_error("reading a file", error)
        return None
