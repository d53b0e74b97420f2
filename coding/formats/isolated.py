"""Readers written in C or Rust can crash on a damaged file. In a process of their own, they take nothing with them."""

import atexit
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from coding.domain.errors import SurveyCoderError
from coding.runtime.error_log import log_error

T = TypeVar("T")
_ONE_AT_A_TIME = threading.Lock()  # or one file's crash would be laid at another's door


def read_isolated(read: Callable[..., T], content: bytes, *more: object) -> T | None:
    """None if it crashes, hangs, or fails with any error but ours."""
    from loky import BrokenProcessPool

    with _ONE_AT_A_TIME:
        try:
            found: T | None = _process().submit(_tried, read, content, *more).result(20 + len(content) / 10**5)
        except (BrokenProcessPool, TimeoutError) as error:
            log_error("waiting for the process that reads a file", error)
            _process().shutdown(wait=False, kill_workers=True)
            _process.cache_clear()
            return None
    return found


@cache
def _process() -> Any:
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, timeout=10, initializer=_hush)


atexit.register(_process.cache_clear)  # left until modules are torn down, it prints a traceback


def _hush() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _tried(read: Callable[..., T], *arguments: object) -> T | None:
    try:
        return read(*arguments)
    except SurveyCoderError:
        raise
    except BaseException as error:  # each reader has its own errors, and a panic is no Exception
        log_error("reading a file", error)
        return None
