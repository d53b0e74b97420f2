"""The types of task, and what the user is told when a job of each type goes wrong."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from coding.store.jobs import TRAINING

SECOND_OPINION = "second opinion"


@dataclass(frozen=True, kw_only=True)
class JobMessages:
    """The messages about jobs of one type."""

    busy: str
    """Another job was to be started while this one runs."""
    cancelled: str
    died: str
    """The worker process is gone."""
    failed: str
    """The task raised an error that has no message for the user."""


_UNCHANGED = "All decisions are unchanged, and the last finished model is active."
_MESSAGES = {
    TRAINING: JobMessages(
        busy="A model is being trained for this group already. Wait for it, or cancel it.",
        cancelled=f"Training was cancelled. {_UNCHANGED}",
        died=(
            "Training stopped unexpectedly: the computer was restarted, or ran out of memory. "
            f"{_UNCHANGED} Train again."
        ),
        failed="Training failed unexpectedly, and nothing was changed.",
    ),
    SECOND_OPINION: JobMessages(
        busy="The language model is being asked about this group already. Wait for it, or stop it.",
        cancelled="The run was stopped. Its replies are kept, and the next run goes on from there.",
        died="The run stopped unexpectedly. Its replies are kept, and the next run goes on from there.",
        failed="The run failed unexpectedly. Its replies are kept.",
    ),
}
_DEFAULT_MESSAGES = JobMessages(
    busy="A job is running for this group already. Wait for it, or cancel it.",
    cancelled="The job was cancelled.",
    died="The job stopped unexpectedly: the computer was restarted, or ran out of memory. Start it again.",
    failed="The job failed unexpectedly.",
)


def type_of(task: Mapping[str, Any]) -> str:
    """Return the task's `type` field. A task without one is a training."""
    return str(task.get("type", TRAINING))


def messages_for(task: Mapping[str, Any]) -> JobMessages:
    """Return the messages for the task's type, or general ones if the type has none of its own."""
    return _MESSAGES.get(type_of(task), _DEFAULT_MESSAGES)
