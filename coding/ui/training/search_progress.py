"""A search's progress, as in Card and Smith's Figures 1 and 2, and the table of its trials."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from coding.formats.word_chart import BLUE, GREY
from coding.models.kinds.registry import require_stored_kind
from coding.models.search.plan import Trial, best_trial
from coding.ui.common.safe_text import show_muted

ScoresBySearch = Mapping[str, Sequence[float | None]]
"""Each search's validation scores, in the order of its trials. None stands for a trial without a score."""


def show_search(trials: Sequence[Trial], key: str) -> None:
    """Show one search's chart, its best trial, and the table of all its trials."""
    best = best_trial(trials)
    if best is None:
        st.caption("The chart appears when the first trial has a score.")
        return
    scores = {trial.number: trial.validation for trial in trials}
    chart = progress_chart({"this search": [scores.get(number) for number in range(1, max(scores) + 1)]})
    st.altair_chart(chart, width="stretch", key=f"search-{key}")
    st.caption("Each dot is a trial, and the line is the best so far. The held-out fifth plays no part in the search.")
    show_muted(f"Best: trial {best.number}, {require_stored_kind(best.kind).title}. {_describe_settings(best)}.")
    rows = [
        {
            "Trial": trial.number,
            "Model": require_stored_kind(trial.kind).title,
            "Validation F1": trial.validation,
            "Training F1": trial.training,
            "Optimiser saw": trial.seen,
            "Seconds": round(trial.seconds, 1),
            "Failed": trial.failure,
            "Settings": _describe_settings(trial),
        }
        for trial in trials
    ]
    score_format = st.column_config.NumberColumn(format="%.3f")
    formats = dict.fromkeys(["Validation F1", "Training F1", "Optimiser saw"], score_format)
    st.dataframe(pd.DataFrame(rows), hide_index=True, height=220, column_config=formats, placeholder="")


def progress_chart(searches: ScoresBySearch) -> alt.LayerChart:
    """Draw a line for each search, of its best validation score so far, and grey rules where searches improved.

    A single search also gets a dot for each trial. Several searches get a legend, in the order of their final scores.
    """
    points, improvements = _trace_best_scores(searches)
    trial_axis = alt.X("trial:Q", title="Trial", axis=alt.Axis(tickMinStep=1, grid=False))
    f1_axis: dict[str, Any] = {"title": "Validation sample F1", "scale": alt.Scale(zero=False)}
    base = alt.Chart(alt.InlineData(values=points)).encode(trial_axis)
    improved = [{"trial": number, "searches improved": count} for number, count in improvements.items() if count]
    rules = alt.Chart(alt.InlineData(values=improved)).mark_rule(color=GREY, opacity=0.4)
    rules = rules.encode(
        trial_axis, strokeWidth=alt.StrokeWidth("searches improved:Q", legend=None), tooltip="searches improved:Q"
    )
    lines = base.mark_line(color=BLUE, interpolate="step-after").encode(
        alt.Y("best:Q", **f1_axis), tooltip=["search:N", "trial:Q", alt.Tooltip("best:Q", format=".3f")]
    )
    if len(searches) == 1:
        tooltip = ["trial:Q", alt.Tooltip("score:Q", format=".3f")]
        layers = [rules, lines, base.mark_point(color=BLUE).encode(alt.Y("score:Q", **f1_axis), tooltip=tooltip)]
    else:
        best_first = sorted(searches, key=lambda name: -max(filter(None, searches[name]), default=0))
        colours = alt.Color("search:N", title=None, scale=alt.Scale(domain=best_first, scheme="tableau10"))
        layers = [rules, lines.encode(colours)]
    return alt.LayerChart(layer=layers, height=260 if len(searches) == 1 else 480)


def _trace_best_scores(searches: ScoresBySearch) -> tuple[list[dict[str, Any]], Counter[int]]:
    """Return a point for each trial and, for each trial number, how many searches beat their best score there."""
    points = []
    improvements: Counter[int] = Counter()
    for name, scores in searches.items():
        best = None
        for number, score in enumerate(scores, 1):
            if score is not None and (best is None or score > best):
                improvements[number] += 0 if best is None else 1
                best = score
            points.append({"search": name, "trial": number, "score": score, "best": best})
    return points, improvements


def _describe_settings(trial: Trial) -> str:
    described = require_stored_kind(trial.kind).defaults.changed(**trial.settings).describe()
    return "; ".join(f"{title}: {value}" for title, value in described.items())
