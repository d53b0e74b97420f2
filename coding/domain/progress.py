"""The callback through which a long task reports its progress. It can stop the task by raising an error."""

import time
from collections.abc import Callable

from coding.domain.phrases import format_count

# The pace of a shorter start says too little about the rest.
_SECONDS_BEFORE_FORECAST = 5
_SHARE_BEFORE_FORECAST = 0.03

Progress = Callable[[float, str], None]
"""A callback that takes the share done, from 0 to 1, and a message that says what is happening now.

A message that ends in a full stop is an announcement, which a log must not leave out.
"""


def no_progress(done: float, message: str) -> None:
    """Ignore a progress report."""


def sub_progress(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """Return a callback for one step of a task, which maps the step's 0 to 1 onto the task's `start` to `end`."""
    return lambda done, message: progress(start + (end - start) * done, prefix + message)


def with_time_left(progress: Progress, clock: Callable[[], float] = time.monotonic) -> Progress:
    """Return a callback that adds to each message how long the rest will take, at the pace so far."""
    started = clock()

    def report(done: float, message: str) -> None:
        elapsed = clock() - started
        if elapsed >= _SECONDS_BEFORE_FORECAST and done >= _SHARE_BEFORE_FORECAST and not message.endswith("."):
            minutes = round(elapsed * (1 - done) / done / 60)
            message += f" (about {format_count(minutes, 'minute')} left)" if minutes else " (under a minute left)"
        progress(done, message)

    return report
