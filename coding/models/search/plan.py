"""What a search is asked to do, and the record of what it did."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from coding.domain.errors import SurveyCoderError
from coding.runtime.environment import on_server


@dataclass(frozen=True)
class Search:
    trials: int = 40
    reusable_holdout: bool = True
    minutes: float | None = None
    """After this long, the best trial so far wins."""
    trial_seconds: float | None = None
    """Processor time for one trial. A recurrent network keeps its best epoch; any other trial fails."""
    scheduler: str | None = None
    """The address of a Dask scheduler to run trials on."""
    as_published: bool = False
    """Score at threshold 0.5, and try nothing outside the paper's space."""

    def __post_init__(self) -> None:
        if self.trials < 1 or any(limit is not None and limit <= 0 for limit in (self.minutes, self.trial_seconds)):
            raise SurveyCoderError("A search needs at least one trial, and time limits above 0.")
        if self.scheduler and on_server():
            raise SurveyCoderError("A server sends responses to no other host. Leave the scheduler out.")


@dataclass(frozen=True)
class Trial:
    number: int
    """From 1."""
    kind: str
    settings: dict[str, Any]
    draws: dict[str, float] = field(default_factory=dict)
    """hyperopt's own record of the settings."""
    training: float | None = None
    validation: float | None = None
    """Sample F1; None if the trial failed."""
    seen: float | None = None
    """The score that the optimiser was told: noisy under the reusable holdout."""
    seconds: float = 0
    failure: str = ""


def best_trial(trials: Iterable[Trial]) -> Trial | None:
    """By true validation score, never the noisy one; the earlier in a tie."""
    scored = [trial for trial in trials if trial.validation is not None]
    return max(scored, key=lambda trial: (trial.validation, -trial.number), default=None)


def read_journal(path: Path | None) -> dict[int, Trial]:
    """The finished trials by number. A later line replaces an earlier one; a line cut short by a kill is skipped."""
    trials = {}
    for line in path.read_bytes().splitlines() if path and path.exists() else ():
        with suppress(ValueError, TypeError):
            trial = Trial(**json.loads(line))
            trials[trial.number] = trial
    return dict(sorted(trials.items()))


def write_journal(path: Path | None, trial: Trial) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(asdict(trial)))
