"""How long tasks report. A callback stops its task by raising."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share done, from 0 to 1, and what is happening now.

A message that ends in a full stop is an announcement, which a log must not leave out.
"""


def no_progress(done: float, message: str) -> None:
    """Report to nobody."""


def sub_progress(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """Map a step's own 0 to 1 onto its stretch of the whole task."""
    return lambda done, message: progress(start + (end - start) * done, prefix + message)
