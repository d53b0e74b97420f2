"""What the benchmark measured: one line of JSON per cell, added as each finishes."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

RESULTS_FILE = "results.jsonl"


@dataclass(frozen=True)
class Cell:
    """One model or study on one group: the unit that the benchmark runs and stores."""

    group: str
    """The name of the group."""
    model: str
    """The name of the model or study."""
    seed: int = 0
    cross_validation: bool = False
    """Whether repeated cross-validation over all rows takes the place of the fixed split."""
    trials: int | None = None
    """The number of trials, if the model has a search."""
    trial_seconds: float | None = None
    """The limit on one trial's processor time, if there is one."""


@dataclass(frozen=True)
class Result:
    """What one cell measured."""

    cell: Cell
    scores: dict[str, float]
    """A study's own figures, or a model's five measures with `unseen_f1` or, in cross-validation, `spread`.

    It is empty if training diverged.
    """
    poster_scores: dict[str, float] = field(default_factory=dict)
    """The five measures with the constant column counted as a code, where the group has one."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The settings that the model was fitted with."""
    trial_scores: list[float | None] = field(default_factory=list)
    """The validation score of each trial of a search, or None for a trial that failed."""
    processor_seconds: float = 0
    """The processor time of training and prediction."""
    versions: dict[str, str] = field(default_factory=dict)
    """The versions of Python and of the main libraries."""
    curve: list[list[float]] = field(default_factory=list)
    """The number of decisions, sample F1 and macro F1 at each stop of a replay."""
    reliability: list[tuple[float, float, int]] = field(default_factory=list)
    """The reliability diagram of the exported confidence, as `stats.metrics.reliability` gives it."""


def read_results(path: Path) -> list[Result]:
    """Return the results in a file, or none if there is no such file."""
    if not path.exists():
        return []
    results = []
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):  # a line cut short by a kill
            fields = json.loads(line)
            results.append(Result(**fields | {"cell": Cell(**fields["cell"])}))
    return results


def add_result(path: Path, result: Result) -> None:
    """Append a result to the file."""
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" + json.dumps(asdict(result)))  # the newline comes first, to end any line cut short
