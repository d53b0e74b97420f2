"""Build the benchmark's tables and its chart on a coder's effort."""

from statistics import fmean

import altair as alt
import numpy as np

from coding.benchmark.effort import PLANTED_MISTAKES
from coding.benchmark.tables import ResultIndex, Section, format_score, groups_with_runs

_QUEUE_TITLES = {"replay-teach": "Default queue", "replay-random": "Random order"}
_QUEUE_COLOURS = ["#1f6fd0", "#b35c00"]
_DECISIONS, _SAMPLE_F1, _MACRO_F1 = range(3)  # the columns of a replay's curve
_EARLY_STOP = 350  # the table also shows the default queue after this many decisions; one of the replay's stops


def effort_sections(index: ResultIndex) -> list[Section]:
    """Return the tables on the queues, the second look and the themes."""
    return [_replay_section(index), _second_look_section(index), _themes_section(index)]


def _mean_curve(index: ResultIndex, group: str, study: str) -> np.ndarray:
    """Return a replay's curve, averaged over the seeds, with shape (stops, 3)."""
    return np.asarray(np.mean([run.curve for run in index.runs(group, study)], axis=0))


def _decisions_to_reach(curve: np.ndarray, macro_f1: float) -> str:
    """Return the number of decisions at which a curve first reaches a macro F1, interpolated between two stops."""
    reached = np.flatnonzero(curve[:, _MACRO_F1] >= macro_f1)
    if not reached.size:
        return f"over {curve[-1, _DECISIONS]:.0f}"
    stops = curve[max(reached[0] - 1, 0) : reached[0] + 1]
    return f"{np.interp(macro_f1, stops[:, _MACRO_F1], stops[:, _DECISIONS]):.0f}"


def _replay_cells(default: np.ndarray, random: np.ndarray) -> list[str]:
    early = default[default[:, _DECISIONS] == _EARLY_STOP][0]
    scores = [f"{stop[_MACRO_F1]:.3f} ({stop[_SAMPLE_F1]:.3f})" for stop in (random[-1], early, default[-1])]
    return [*scores, _decisions_to_reach(default, random[-1, _MACRO_F1])]


def _replay_section(index: ResultIndex) -> Section:
    rows = [["Group", "Seeds", "Random, 500", f"Default, {_EARLY_STOP}", "Default, 500", "Decisions to match random"]]
    all_curves = []
    for group in groups_with_runs(index, *_QUEUE_TITLES):
        curves = [_mean_curve(index, group, study) for study in _QUEUE_TITLES]
        all_curves.append(curves)
        rows.append([group, str(len(index.runs(group, "replay-teach"))), *_replay_cells(*curves)])
    if all_curves:
        rows.append(["Mean", "", *_replay_cells(*np.mean(all_curves, axis=0))])
    note = (
        "The survey's own codes play the coder, who starts from code names alone and follows either the default queue "
        "or a random order. Both decide identical answers once. Each cell is the quick model's macro F1 on the test "
        "rows after that many decisions, with its sample F1 in brackets. The last column is the number of decisions "
        "that the default queue needs to reach the macro F1 of 500 random ones."
    )
    return Section("Queues, replayed", note, rows)


def _second_look_section(index: ResultIndex) -> Section:
    rows = [["Group", "Alteration", "Seeds", "Altered", "Caught"]]
    for study, alteration in PLANTED_MISTAKES.items():
        for group in groups_with_runs(index, study):
            runs = index.runs(group, study)
            caught = fmean(run.scores["caught"] for run in runs)
            rows.append([group, alteration, str(len(runs)), f"{runs[0].scores['altered']:.0f}", f"{caught:.0%}"])
    note = (
        "We altered 5% of the decisions at random, to imitate a coder's slips. A slip counts as caught if the "
        "second-look queue puts it among the first 5% of all decisions."
    )
    return Section("Second look", note, rows)


def _themes_section(index: ResultIndex) -> Section:
    rows = [["Group", "Themes", "Responses", "Survey Coder", "TF-IDF with k-means"]]
    for group in groups_with_runs(index, "themes"):
        scores = index.runs(group, "themes")[0].scores
        counts = [f"{scores[name]:,.0f}" for name in ("themes", "responses")]
        rows.append([group, *counts, format_score(scores["ours"]), format_score(scores["peer"])])
    note = (
        "The scores say how well the themes match the survey's own codes, on the responses that have one code. The "
        "measure is adjusted mutual information: 0 is no better than random, and 1 is a perfect match."
    )
    return Section("Themes", note, rows)


def _replay_points(index: ResultIndex, group: str) -> list[dict[str, str | float]]:
    points: list[dict[str, str | float]] = []
    for study, queue in _QUEUE_TITLES.items():
        for run in index.runs(group, study):
            for decisions, sample_f1, macro_f1 in run.curve:
                stop: dict[str, str | float] = {"group": group, "queue": queue, "decisions": decisions}
                points.append(stop | {"measure": "Sample F1", "f1": sample_f1})
                points.append(stop | {"measure": "Macro F1", "f1": macro_f1})
    return points


def replay_chart(index: ResultIndex) -> alt.FacetChart | None:
    """Return a chart of F1 against decisions made, or None if no queue was replayed.

    Each line is the mean over the seeds, in a band from the lowest seed to the highest.
    """
    points = []
    for group in groups_with_runs(index, *_QUEUE_TITLES):
        points += _replay_points(index, group)
    if not points:
        return None
    colour = alt.Color("queue:N", title=None).scale(range=_QUEUE_COLOURS)
    base = alt.Chart(width=220, height=150).encode(alt.X("decisions:Q", title="Decisions"), colour)
    line = base.mark_line().encode(
        alt.Y("mean(f1):Q", title=None).scale(zero=False), alt.StrokeDash("queue:N", title=None)
    )
    band = base.mark_area(opacity=0.2).encode(alt.Y("min(f1):Q", title=None).scale(zero=False), alt.Y2("max(f1):Q"))
    layers = alt.LayerChart(data=alt.InlineData(values=points), layer=[band, line])
    chart: alt.FacetChart = layers.facet(
        column=alt.Column("group:N", title=None), row=alt.Row("measure:N", title=None)
    ).resolve_scale(y="independent")
    return chart
