"""Look up benchmark results by group and model, and hold the tables that a report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from coding.benchmark.columns import COLUMNS
from coding.benchmark.results import Result
from coding.samples import global_concerns
from coding.samples.anes import group_names


@dataclass(frozen=True)
class Section:
    """One table of a benchmark report."""

    title: str
    """The table's heading."""
    note: str
    """The sentences that say how to read the table."""
    rows: list[list[str]]
    """The cells as text, row by row. The first row is the header."""

    def markdown(self) -> str:
        """Return the heading, the note and the table as Markdown."""
        header, *body = ["| " + " | ".join(row) + " |" for row in self.rows]
        rule = "|---" * len(self.rows[0]) + "|"
        return "\n".join([f"### {self.title}", "", self.note, "", header, rule, *body])


class ResultIndex:
    """Benchmark results, looked up by group and model.

    If a model was run on a group under several budgets, the latest budget counts, averaged over its seeds.

    Attributes:
        results: Every result, in the order in which the runs finished.
        groups: The names of the ten ANES 2008 groups.
    """

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        self.groups = group_names()

    def runs(self, group: str, model: str, repeated: bool = False) -> list[Result]:
        """Return the results of one model on one group under its latest budget, one for each seed.

        Args:
            group: The group's name, such as `party`.
            model: The model's name in the benchmark, such as `auto`.
            repeated: Take the runs of repeated cross-validation, and not those on the fixed test rows.
        """
        matching = [
            result
            for result in self.results
            if (result.cell.group, result.cell.model, result.cell.cross_validation) == (group, model, repeated)
        ]
        return [run for run in matching if replace(run.cell, seed=0) == replace(matching[-1].cell, seed=0)]

    def ours(self, group: str, model: str, metric: str = "sample_f1", repeated: bool = False) -> float | None:
        """Return our score, averaged over the seeds, or None if the model was not run or has no such score.

        The poster's models are scored on `issues` with its constant column, as on the poster.

        Args:
            group: The group's name, such as `party`.
            model: The model's name in the benchmark, such as `auto`.
            metric: The measure, such as `sample_f1` or `macro_f1`.
            repeated: Take the score of repeated cross-validation, and not that on the fixed test rows.
        """
        values = []
        for run in self.runs(group, model, repeated):
            as_on_poster = COLUMNS[model].poster and metric in run.poster_scores
            scores = run.poster_scores if as_on_poster else run.scores
            if metric not in scores:
                return None
            values.append(scores[metric])
        return fmean(values) if values else None


def groups_with_runs(index: ResultIndex, *models: str) -> list[str]:
    """Return the ANES groups and the `global_concerns` surveys on which all these models or studies were run."""
    groups = (*index.groups, *global_concerns.NAMES)
    return [group for group in groups if all(index.runs(group, model) for model in models)]


def format_score(score: float | None) -> str:
    """Return a score with three decimals, or an empty cell for None."""
    return "" if score is None else f"{score:.3f}"


def format_mean_and_range(values: Sequence[float], number_format: str) -> str:
    """Return the mean of one value for each seed, followed by their range if there are several."""
    if not values:
        return ""
    mean = format(fmean(values), number_format)
    if len(values) == 1:
        return mean
    return f"{mean} ({min(values):{number_format}} to {max(values):{number_format}}, {len(values)} seeds)"
