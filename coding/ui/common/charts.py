"""The charts that pages share."""

from collections.abc import Collection, Sequence
from typing import Any

import altair as alt
import streamlit as st

from coding.domain.explanation import Explanation, Unit
from coding.formats.word_chart import (
    BLUE,
    DARK,
    GREY,
    LABEL_WIDTH,
    LIGHT,
    RED,
    ROW_HEIGHT,
    UNIT_TITLES,
    Colours,
    add_frame,
    chart_from_rows,
    word_chart,
)
from coding.workflows.suggestions.code_profile import CodeProfile

CHART_CAPTIONS = {
    Unit.LOG_ODDS: "Blue words speak for a code, red ones (−) against. Each row adds up to the code's log-odds: [bias] "
    "is where the code starts, and any [question] what the question adds.",
    Unit.PROBABILITY: "The bluer a word, the likelier the code is at that point of the sentence, read in context.",
    Unit.ATTRIBUTION: "Blue words raise a code's log-odds and red ones lower it, compared with leaving them out.",
}
"""The caption that says how to read a word chart, for each unit of explanation."""

_STRENGTH_BAR_HEIGHT = 20  # pixels


def theme_colours() -> Colours:
    """Return the chart colours for the browser's current theme, light or dark."""
    return DARK if st.context.theme.type == "dark" else LIGHT


def show_words(
    explanation: Explanation, codes: Sequence[str], limit: float | None = None, marked: Collection[int] = ()
) -> None:
    """Show the chart of how much each word counts for each of these codes. The arguments are `word_chart`'s."""
    show_figure(word_chart(explanation, codes, limit, marked, theme_colours()))


def show_figure(chart: alt.LayerChart) -> None:
    """Show a chart in the app's frame and colours."""
    spec = add_frame(chart, theme_colours()).to_dict(validate=False)  # validating would take most of the time
    st.vega_lite_chart(spec=spec, theme=None, width="content")


def change_chart(before: Explanation, after: Explanation, codes: Sequence[str]) -> alt.LayerChart:
    """Return a chart of each code's probability before and after a text was edited."""
    rows = [{"code": code, "before": before.probability(code), "after": after.probability(code)} for code in codes]
    base = chart_from_rows(rows).encode(alt.Y("code:N", sort=None, title=None, axis=alt.Axis(labelLimit=LABEL_WIDTH)))
    tooltip = ["code:N", alt.Tooltip("before:Q", format=".1%"), alt.Tooltip("after:Q", format=".1%")]
    moments = ["before", "after"]
    legend = alt.Legend(title=None, orient="right")
    probability_axis: dict[str, Any] = {
        "scale": alt.Scale(domain=[0, 1]),
        "axis": alt.Axis(format="%"),
        "title": "Probability",
    }
    dots = (
        base.transform_fold([*moments], as_=["moment", "probability"])
        .mark_point(filled=True, size=120, opacity=1)
        .encode(
            alt.X("probability:Q", **probability_axis),
            alt.Color("moment:N", scale=alt.Scale(domain=moments, range=[GREY, BLUE]), legend=legend),
            alt.Shape("moment:N", scale=alt.Scale(domain=moments, range=["square", "circle"]), legend=legend),
            tooltip=tooltip,
        )
    )
    link = base.mark_rule(color=GREY, strokeWidth=2).encode(alt.X("before:Q", **probability_axis), x2="after:Q")
    return alt.LayerChart(layer=[link, dots], width=640, height=ROW_HEIGHT * len(codes))


def strength_chart(profile: CodeProfile) -> alt.LayerChart:
    """Return a bar chart of the words that count most for and against a code."""
    title = f"Mean: {UNIT_TITLES[profile.unit].lower()}"
    bars = chart_from_rows([word._asdict() for word in profile.words]).mark_bar()
    encoded = bars.encode(
        alt.X("value:Q", title=title),
        alt.Y("word:N", sort=None, title=None),
        color=alt.condition(alt.datum.value > 0, alt.value(BLUE), alt.value(RED)),
        tooltip=["word:N", alt.Tooltip("value:Q", title=title, format=".2f"), "occurrences:Q"],
    )
    return alt.LayerChart(layer=[encoded], width=260, height=_STRENGTH_BAR_HEIGHT * len(profile.words))
