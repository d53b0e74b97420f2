"""The tables and the chart on a coder's effort."""

from statistics import fmean

import altair as alt
import numpy as np

from coding.benchmark.effort import SLIPS
from coding.benchmark.tables import ResultIndex, Section, figure
from coding.samples import global_concerns

_QUEUES = {"replay-teach": "Default queue", "replay-random": "Random order"}


def effort_sections(figures: ResultIndex) -> list[Section]:
    return [_replays(figures), _second_look(figures), _themes(figures)]


def _groups(figures: ResultIndex, *studies: str) -> list[str]:
    return [
        group for group in (*figures.groups, *global_concerns.NAMES) if all(figures.runs(group, s) for s in studies)
    ]


def _curve(figures: ResultIndex, group: str, study: str) -> np.ndarray:
    return np.asarray(np.mean([run.curve for run in figures.runs(group, study)], axis=0))


def _reached(curve: np.ndarray, goal: float) -> str:
    """Decisions at which the macro F1 first reaches the goal, by a straight line between two stops."""
    above = np.flatnonzero(curve[:, 2] >= goal)
    if not above.size:
        return f"over {curve[-1, 0]:.0f}"
    stretch = curve[max(above[0] - 1, 0) : above[0] + 1]
    return f"{np.interp(goal, stretch[:, 2], stretch[:, 0]):.0f}"


def _replays(figures: ResultIndex) -> Section:
    curves = {group: [_curve(figures, group, study) for study in _QUEUES] for group in _groups(figures, *_QUEUES)}
    seeds = {group: str(len(figures.runs(group, "replay-teach"))) for group in curves}
    if curves:
        curves["Mean"] = list(np.mean(list(curves.values()), axis=0))
    rows = [["Group", "Seeds", "Random, 500", "Default, 350", "Default, 500", "Decisions to match random"]]
    for group, (teach, random) in curves.items():
        scores = [random[-1], teach[teach[:, 0] == 350][0], teach[-1]]
        cells = [f"{macro:.3f} ({sample:.3f})" for _, sample, macro in scores]
        rows.append([group, seeds.get(group, ""), *cells, _reached(teach, random[-1, 2])])
    note = (
        "The quick model's macro F1 (and sample F1) on the test rows after so many decisions, from code names alone, "
        "with the survey's own codes as the coder. Both queues decide identical answers once."
    )
    return Section("Queues, replayed", note, rows)


def _second_look(figures: ResultIndex) -> Section:
    rows = [["Group", "Alteration", "Seeds", "Altered", "Caught"]]
    for study, slip in SLIPS.items():
        for group in _groups(figures, study):
            runs = [run.scores for run in figures.runs(group, study)]
            rows.append(
                [group, slip, str(len(runs)), f"{runs[0]['altered']:.0f}", f"{fmean(r['caught'] for r in runs):.0%}"]
            )
    note = (
        "5% of the decisions are altered at random. Caught is the share of those that the queue puts in its first 5%."
    )
    return Section("Second look", note, rows)


def _themes(figures: ResultIndex) -> Section:
    rows = [["Group", "Themes", "Responses", "Survey Coder", "TF-IDF with k-means"]]
    for group in _groups(figures, "themes"):
        scores = figures.runs(group, "themes")[0].scores
        counts = [f"{scores[key]:,.0f}" for key in ("themes", "responses")]
        rows.append([group, *counts, figure(scores["ours"]), figure(scores["peer"])])
    note = "Adjusted mutual information between themes and the survey's own codes, on responses with one code."
    return Section("Themes", note, rows)


def replay_chart(figures: ResultIndex) -> alt.FacetChart | None:
    """F1 against decisions made: the mean over seeds, in a band from the lowest to the highest."""
    points = [
        {"group": group, "queue": title, "decisions": stop, "measure": measure, "f1": score}
        for group in _groups(figures, *_QUEUES)
        for study, title in _QUEUES.items()
        for run in figures.runs(group, study)
        for stop, *scores in run.curve
        for measure, score in zip(("Sample F1", "Macro F1"), scores, strict=True)
    ]
    if not points:
        return None
    colour = alt.Color("queue:N", title=None).scale(range=["#1f6fd0", "#b35c00"])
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
