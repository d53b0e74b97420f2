"""What a search is asked to do, and the record of what it did."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from coding.domain.errors import InvalidInputError
from coding.runtime.environment import on_server


@dataclass(frozen=True)
class Search:
    """A search for a model's best settings, to pass to `Project.train`.

    Each trial fits a model with other settings, and the trial with the best validation score wins.

    Args:
        trials: The number of trials. Card and Smith ran 40.
        reusable_holdout: Whether to show the optimiser noisy scores, which keeps it from overfitting the validation
            responses. The winner is always chosen by its true score.
        minutes: The time for the whole search, or None for no limit. After this long, the best trial so far wins.
        trial_seconds: The processor time for one trial, or None for no limit. When it is up, a recurrent network keeps
            its best epoch, and any other trial fails.
        scheduler: The address of a Dask scheduler to run the trials on. By default they run on this computer.
        as_published: Whether to search as the paper did: score at threshold 0.5, and try nothing outside its space.

    Raises:
        InvalidInputError: If `trials` is below 1, a time limit is not above 0, or a scheduler is named on a server,
            which sends responses to no other host.
    """

    trials: int = 40
    reusable_holdout: bool = True
    minutes: float | None = None
    trial_seconds: float | None = None
    scheduler: str | None = None
    as_published: bool = False

    def __post_init__(self) -> None:
        if self.trials < 1 or any(limit is not None and limit <= 0 for limit in (self.minutes, self.trial_seconds)):
            raise InvalidInputError("A search needs at least one trial, and time limits above 0.")
        if self.scheduler and on_server():
            raise InvalidInputError("A server sends responses to no other host. Leave the scheduler out.")


@dataclass(frozen=True)
class Trial:
    """One choice of settings in a search, with its scores once it has run."""

    number: int
    """The trial's place in the search, from 1."""
    kind: str
    """The kind of model that was tried."""
    settings: dict[str, Any]
    """The settings that were tried, by name."""
    draws: dict[str, float] = field(default_factory=dict)
    """hyperopt's own record of the settings."""
    training: float | None = None
    """Sample F1 on the training responses, or None if the trial failed."""
    validation: float | None = None
    """Sample F1 on the validation responses, or None if the trial failed."""
    seen: float | None = None
    """The score that the optimiser was told, which is noisy under the reusable holdout."""
    seconds: float = 0
    """The processor time that the trial took."""
    failure: str = ""
    """Why the trial has no score ("diverged" or "out of time"), or an empty string."""


def best_trial(trials: Iterable[Trial]) -> Trial | None:
    """Return the trial with the best true validation score, or None if no trial has a score.

    The noisy score plays no part, and the earlier trial wins a tie.
    """
    scored = [trial for trial in trials if trial.validation is not None]
    return max(scored, key=lambda trial: (trial.validation, -trial.number), default=None)


def read_journal(path: Path | None) -> dict[int, Trial]:
    """Return the finished trials by number. A later line of the journal replaces an earlier one."""
    if path is None or not path.exists():
        return {}
    trials = {}
    for line in path.read_bytes().splitlines():
        with suppress(ValueError, TypeError):  # a line cut short by a kill
            trial = Trial(**json.loads(line))
            trials[trial.number] = trial
    return dict(sorted(trials.items()))


def write_journal(path: Path | None, trial: Trial) -> None:
    """Append a trial to the journal, if there is one."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(asdict(trial)))  # the newline comes first, to end any line cut short
