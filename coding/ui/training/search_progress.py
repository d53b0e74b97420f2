"""A search's progress (Figures 1 and 2) and its trials."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from coding.formats.word_chart import BLUE, GREY
from coding.models.kinds.registry import KINDS
from coding.models.search.plan import Trial, best_trial
from coding.ui.common.charts import colours
from coding.ui.common.safe_text import show_muted


def progress_chart(searches: Mapping[str, Sequence[float | None]]) -> alt.LayerChart:
    """A line for each search, of its best validation score so far; grey rules where searches improved."""
    points = []
    gains: Counter[int] = Counter()
    for name, scores in searches.items():
        best = None
        for number, score in enumerate(scores, 1):
            if score is not None and (best is None or score > best):
                gains[number] += best is not None
                best = score
            points.append({"search": name, "trial": number, "score": score, "best": best})
    trial = alt.X("trial:Q", title="Trial", axis=alt.Axis(tickMinStep=1, grid=False))
    f1: dict[str, Any] = {"title": "Validation sample F1", "scale": alt.Scale(zero=False)}
    base = alt.Chart(alt.InlineData(values=points)).encode(trial)
    improved = [{"trial": number, "searches improved": count} for number, count in gains.items() if count]
    layers = [
        alt.Chart(alt.InlineData(values=improved))
        .mark_rule(color=GREY, opacity=0.4)
        .encode(trial, strokeWidth=alt.StrokeWidth("searches improved:Q", legend=None), tooltip="searches improved:Q"),
        base.mark_line(color=BLUE, interpolate="step-after").encode(
            alt.Y("best:Q", **f1),
            detail="search:N",
            tooltip=["search:N", "trial:Q", alt.Tooltip("best:Q", format=".3f")],
        ),
    ]
    if len(searches) == 1:
        tooltip = ["trial:Q", alt.Tooltip("score:Q", format=".3f")]
        layers.append(base.mark_point(color=BLUE).encode(alt.Y("score:Q", **f1), tooltip=tooltip))
    else:
        ends = alt.Chart(alt.InlineData(values=list({point["search"]: point for point in points}.values())))
        named = ends.mark_text(align="left", dx=4, fontSize=10, color=colours().ink)
        layers.append(named.encode(trial, alt.Y("best:Q", **f1), text="search:N"))
    return alt.LayerChart(layer=layers, height=260 if len(searches) == 1 else 480)


def search_progress(trials: Sequence[Trial], key: str) -> None:
    if (best := best_trial(trials)) is None:
        st.caption("The chart appears when the first trial has a score.")
        return
    scores = {trial.number: trial.validation for trial in trials}
    chart = progress_chart({"this search": [scores.get(number) for number in range(1, max(scores) + 1)]})
    st.altair_chart(chart, width="stretch", key=f"search-{key}")
    st.caption("Each dot is a trial, and the line is the best so far. The held-out fifth plays no part in the search.")
    show_muted(f"Best: trial {best.number}, {KINDS[best.kind].title}. {_in_words(best)}.")
    rows = [
        {
            "Trial": trial.number,
            "Model": KINDS[trial.kind].title,
            "Validation F1": trial.validation,
            "Training F1": trial.training,
            "Optimiser saw": trial.seen,
            "Seconds": round(trial.seconds, 1),
            "Failed": trial.failure,
            "Settings": _in_words(trial),
        }
        for trial in trials
    ]
    figure = st.column_config.NumberColumn(format="%.3f")
    formats = dict.fromkeys(["Validation F1", "Training F1", "Optimiser saw"], figure)
    st.dataframe(pd.DataFrame(rows), hide_index=True, height=220, column_config=formats, placeholder="")


def _in_words(trial: Trial) -> str:
    described = KINDS[trial.kind].defaults.changed(**trial.settings).describe()
    return "; ".join(f"{title}: {value}" for title, value in described.items())
