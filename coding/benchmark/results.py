"""What the benchmark measured: one line of JSON per cell, added as each finishes."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

RESULTS_FILE = "results.jsonl"


@dataclass(frozen=True)
class Cell:
    group: str
    model: str
    seed: int = 0
    cross_validation: bool = False
    """Repeated cross-validation over all rows, in place of the fixed split."""
    trials: int | None = None
    trial_seconds: float | None = None


@dataclass(frozen=True)
class Result:
    cell: Cell
    scores: dict[str, float]
    """The five measures, and `unseen_f1` or (in cross-validation) `spread`. Empty if training diverged."""
    poster_scores: dict[str, float] = field(default_factory=dict)
    """With the constant column, where the group has one."""
    settings: dict[str, Any] = field(default_factory=dict)
    trial_scores: list[float | None] = field(default_factory=list)
    processor_seconds: float = 0
    versions: dict[str, str] = field(default_factory=dict)
    curve: list[list[float]] = field(default_factory=list)
    """Of a replay: decisions made, sample F1 and macro F1."""
    reliability: list[tuple[float, float, int]] = field(default_factory=list)
    """Of `confidence`, as `stats.metrics.reliability` gives it."""


def read_results(path: Path) -> list[Result]:
    results = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):  # a line cut short by a kill
            fields = json.loads(line)
            results.append(Result(**fields | {"cell": Cell(**fields["cell"])}))
    return results


def add_result(path: Path, result: Result) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" + json.dumps(asdict(result)))
