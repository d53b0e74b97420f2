"""Results looked up by group and model, and the tables that reports are made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from coding.benchmark.columns import COLUMNS
from coding.benchmark.results import Result
from coding.samples.anes import group_names


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    rows: list[list[str]]
    """The first is the header."""

    def markdown(self) -> str:
        lines = ["| " + " | ".join(row) + " |" for row in self.rows]
        return "\n".join(
            [f"### {self.title}", "", self.note, "", lines[0], "|---" * len(self.rows[0]) + "|", *lines[1:]]
        )


class ResultIndex:
    """Where a cell was run under several budgets the latest counts, averaged over its seeds."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        self.groups = group_names()

    def runs(self, group: str, model: str, repeated: bool = False) -> list[Result]:
        runs = [
            r for r in self.results if (r.cell.group, r.cell.model, r.cell.cross_validation) == (group, model, repeated)
        ]
        return [run for run in runs if replace(run.cell, seed=0) == replace(runs[-1].cell, seed=0)]

    def ours(self, group: str, model: str, metric: str = "sample_f1", repeated: bool = False) -> float | None:
        """Beside the poster, `issues` is scored with its constant column, as there."""
        runs = self.runs(group, model, repeated)
        scores = [r.poster_scores if COLUMNS[model].poster and metric in r.poster_scores else r.scores for r in runs]
        return fmean(one[metric] for one in scores) if scores and all(metric in one for one in scores) else None


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
