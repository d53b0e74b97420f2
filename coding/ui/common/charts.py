"""The charts that pages share."""

import altair as alt
import streamlit as st

from coding.formats.word_chart import (
    BLUE,
    DARK,
    LIGHT,
    RED,
    UNIT_TITLES,
    Colours,
    add_frame,
    chart_from_rows,
)
from coding.workflows.suggestions.code_profile import CodeProfile

_STRENGTH_BAR_HEIGHT = 20  # pixels


def theme_colours() -> Colours:
    """Return the chart colours for the browser's current theme, light or dark."""
    return DARK if st.context.theme.type == "dark" else LIGHT


def show_figure(chart: alt.LayerChart) -> None:
    """Show a chart in the app's frame and colours."""
    spec = add_frame(chart, theme_colours()).to_dict(validate=False)  # validating would take most of the time
    st.vega_lite_chart(spec=spec, theme=None, width="content")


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
