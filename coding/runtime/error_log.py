"""The log of hidden and unexpected errors, which a user can send with a bug report.

It records each error's type and the lines of code that raised it. It never records an error's message or a value,
because a library's message may quote a response.
"""

import logging
import platform
import traceback
from contextlib import closing, suppress
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from coding import __version__
from coding.runtime.environment import projects_folder

_MAX_BYTES = 1_000_000  # small enough to attach to an e-mail
_PATH_PARTS_KEPT = 3  # enough to find a module, and too few to show the user's home folder


def error_log_path() -> Path:
    """Return the log's path, in the projects folder."""
    return projects_folder() / "errors.log"


def log_error(activity: str, error: BaseException) -> None:
    """Append an error and its causes to the log. `activity` is a fixed phrase, such as "loading a model"."""
    versions = f"Survey Coder {__version__}, Python {platform.python_version()}, {platform.system()}"
    lines = [f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC, while {activity} ({versions})"]
    for cause in _with_causes(error):
        lines += _describe(cause)
    with suppress(OSError):  # a full or read-only disk must not hide the error itself
        projects_folder().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(error_log_path(), maxBytes=_MAX_BYTES, backupCount=1, encoding="utf-8")
        handler.handleError = lambda record: None  # type: ignore[method-assign]
        with closing(handler):
            handler.emit(logging.makeLogRecord({"msg": "\n".join(lines)}))


def _with_causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    for link in chain:
        cause = link.__cause__ or link.__context__
        if cause is not None and cause not in chain:
            chain.append(cause)
    return chain


def _describe(error: BaseException) -> list[str]:
    system_code = getattr(error, "sqlite_errorname", None) or getattr(error, "errno", None)
    title = f"  {type(error).__module__}.{type(error).__qualname__}"
    lines = [f"{title} ({system_code})" if system_code else title]
    for frame in traceback.extract_tb(error.__traceback__):
        file = "/".join(Path(frame.filename).parts[-_PATH_PARTS_KEPT:])
        lines.append(f"    {file}:{frame.lineno} in {frame.name}")
    return lines
