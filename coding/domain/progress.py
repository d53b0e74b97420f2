"""The callback through which a long task reports its progress. It can stop the task by raising an error."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""A callback that takes the share done, from 0 to 1, and a message that says what is happening now.

A message that ends in a full stop is an announcement, which a log must not leave out.
"""


def no_progress(done: float, message: str) -> None:
    """Ignore a progress report."""


def sub_progress(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """Return a callback for one step of a task, which maps the step's 0 to 1 onto the task's `start` to `end`."""
    return lambda done, message: progress(start + (end - start) * done, prefix + message)
