"""Drawing an explanation as in Card and Smith's Figures 3 to 5: words across, codes down, a colour for each pair.

Users' text goes into a chart only as data, never as part of its specification.
"""

import unicodedata
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd

from coding.domain.explanation import Explanation, Unit
from coding.domain.tokens import changed_words

BLUE = "#1f6fd0"
RED = "#d6402f"
GREY = "#7a7f88"
ORANGE = "#b35c00"

# Sizes, in pixels.
LABEL_WIDTH = 215
"""The width of the margin that holds each code's name and probability."""
ROW_HEIGHT = 22
"""The height of a code's row."""
_CHART_WIDTH = 860
_MIN_CHART_HEIGHT = 110
_HEADING_HEIGHT = 22
_LINE_GAP = 16
_CELL_PADDING = 12
_MIN_CELL_WIDTH = 32
_MAX_CELL_WIDTH = 170
_MAX_WORD_WIDTH = 166  # a longer word ends in an ellipsis
_CODE_NAME_RIGHT = LABEL_WIDTH - 56
_MAX_CODE_NAME_WIDTH = LABEL_WIDTH - 58
_PROBABILITY_RIGHT = LABEL_WIDTH - 6
_LEGEND_LENGTH = 90
_FRAME_PADDING = 8
_FONT_SIZE = 12
_VALUE_FONT_SIZE = 10

# The estimated widths of characters at that font size, in pixels.
_EAST_ASIAN_WIDTH = 13
_CAPITAL_WIDTH = 8.6
_CHARACTER_WIDTH = 6.4

_LEAST_PRINTED_VALUE = 0.05  # a cell with less stays empty, so that the others stand out
_CELL_OPACITY = 0.6  # so that a value can be read on the fullest colour

UNIT_TITLES = {
    Unit.LOG_ODDS: "Weight (log-odds)",
    Unit.PROBABILITY: "Probability here",
    Unit.ATTRIBUTION: "Attribution",
}

_Records = list[dict[str, Any]]


class Colours(NamedTuple):
    """The colours of a chart in one theme."""

    ground: str
    """The background."""
    ink: str
    """Ordinary text."""
    faint: str
    """The headings of columns that are not words, such as the bias."""
    changed: str
    """Words that were edited."""
    lines: str
    """The grid."""


LIGHT = Colours(ground="white", ink="#1c1f26", faint=GREY, changed=ORANGE, lines="#dfe3ea")
DARK = Colours(ground="#171614", ink="#fafafa", faint="#a3a7ae", changed="#f0a04b", lines="#45433f")


class _Column(NamedTuple):
    label: str
    values: np.ndarray  # of shape (codes shown,)
    style: str


class _Layout(NamedTuple):
    cells: _Records
    headings: _Records
    line_tops: list[int]
    height: int


def colour_limit(explanations: Sequence[Explanation], codes: Sequence[str]) -> float:
    """Return the value that gets the full colour, so that charts that are to be compared can share it."""
    limit = 1.0
    if explanations[0].unit.signed:
        for explanation in explanations:
            for code in codes:
                limit = max(limit, float(np.abs(explanation.values_for(code)).max(initial=0)))
    return limit


def word_chart(
    explanation: Explanation,
    codes: Sequence[str],
    limit: float | None = None,
    marked: Collection[int] = (),
    colours: Colours = LIGHT,
) -> alt.LayerChart:
    """Draw an explanation with words across and codes down, wrapped into as many lines as the text needs.

    `limit` is the value that gets the full colour. `marked` holds the indices of the words to show as edited.
    """
    layout = _lay_out(_list_columns(explanation, codes, marked), codes)
    limit = limit or colour_limit([explanation], codes)
    layers = [
        *_draw_cells(layout.cells, explanation.unit, limit, colours),
        *_draw_headings(layout.headings, colours),
        *_draw_code_labels(explanation, codes, layout.line_tops, colours),
    ]
    return alt.LayerChart(layer=layers, width=_CHART_WIDTH, height=max(layout.height, _MIN_CHART_HEIGHT))


def stacked_charts(charts: Sequence[tuple[str, alt.LayerChart]]) -> alt.VConcatChart:
    """Return titled charts under each other, as one figure. Each keeps its own scale of colours."""
    titled = [chart.properties(title=alt.Title(title, anchor="start")) for title, chart in charts]
    figure: alt.VConcatChart = alt.vconcat(*titled).resolve_scale(color="independent").configure_view(stroke=None)
    return figure


def variants_chart(explanations: Sequence[Explanation], codes: Sequence[str]) -> alt.VConcatChart:
    """Draw a text and its variants on one scale, as in Figure 5, with the words that were edited set off."""
    original, *variants = explanations
    limit = colour_limit(explanations, codes)
    changes = [changed_words(original.text, variant.text) for variant in variants]
    removed_anywhere = frozenset[int]().union(*(removed for removed, _ in changes))
    charts = [("Original", word_chart(original, codes, limit, removed_anywhere))]
    for number, (variant, (_, added)) in enumerate(zip(variants, changes, strict=True), 1):
        charts.append((f"Variant {number}", word_chart(variant, codes, limit, added)))
    return stacked_charts(charts)


def _list_columns(explanation: Explanation, codes: Sequence[str], marked: Collection[int]) -> list[_Column]:
    """Return a column for each word, and one each for the bias, the question and a second opinion."""
    rows = [explanation.codes.index(code) for code in codes]
    columns = [
        _Column(word.text, explanation.values[rows, index], style="changed" if index in marked else "word")
        for index, word in enumerate(explanation.words)
    ]
    if explanation.bias is not None and explanation.question is not None:
        for label, values in (("[bias]", explanation.bias), ("[question]", explanation.question)):
            if values.any():
                columns.append(_Column(label, values[rows], style="constant"))
    if explanation.second_opinion is not None:
        columns.append(_Column("[second opinion]", explanation.second_opinion[rows], style="constant"))
    return columns


def _lay_out(columns: Sequence[_Column], codes: Sequence[str]) -> _Layout:
    """Give each cell and heading its place in pixels, and start a new line where the chart's width is used up."""
    cells: _Records = []
    headings: _Records = []
    line_height = _HEADING_HEIGHT + ROW_HEIGHT * len(codes)
    line_tops = [0]
    left = LABEL_WIDTH
    for column in columns:
        width = min(max(round(_estimate_width(column.label)) + _CELL_PADDING, _MIN_CELL_WIDTH), _MAX_CELL_WIDTH)
        if left + width > _CHART_WIDTH:
            line_tops.append(line_tops[-1] + line_height + _LINE_GAP)
            left = LABEL_WIDTH
        headings.append(
            {
                "x": left + width / 2,
                "y": line_tops[-1] + _HEADING_HEIGHT / 2,
                "word": column.label,
                "style": column.style,
            }
        )
        for row, (code, value) in enumerate(zip(codes, column.values.tolist(), strict=True)):
            top = line_tops[-1] + _HEADING_HEIGHT + row * ROW_HEIGHT
            corners = {"x": left, "x2": left + width, "y": top, "y2": top + ROW_HEIGHT}
            cells.append({**corners, "word": column.label, "code": code, "value": value})
        left += width
    return _Layout(cells, headings, line_tops, height=line_tops[-1] + line_height)


def _estimate_width(text: str) -> float:
    return sum(_character_width(character) for character in text if not unicodedata.combining(character))


def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return _EAST_ASIAN_WIDTH
    return _CAPITAL_WIDTH if character.isupper() else _CHARACTER_WIDTH


def _x_in_pixels() -> alt.X:
    return alt.X("x:Q", scale=None)


def _y_in_pixels() -> alt.Y:
    return alt.Y("y:Q", scale=None)


def _draw_cells(cells: _Records, unit: Unit, limit: float, colours: Colours) -> list[alt.Chart]:
    if unit.signed:
        scale = alt.Scale(domain=[-limit, 0, limit], range=[RED, colours.ground, BLUE], clamp=True, interpolate="rgb")
    else:
        scale = alt.Scale(domain=[0, 1], range=[colours.ground, BLUE], clamp=True, interpolate="rgb")
    title = UNIT_TITLES[unit]
    tooltip: list[Any] = ["word:N", "code:N", alt.Tooltip("value:Q", title=title, format=".3f")]
    rectangles = chart_from_rows(cells).mark_rect(
        fillOpacity=_CELL_OPACITY, stroke=colours.lines, strokeWidth=0.6, aria=False
    )
    heat_map = rectangles.encode(
        _x_in_pixels(),
        _y_in_pixels(),
        x2="x2:Q",
        y2="y2:Q",
        color=alt.Color("value:Q", scale=scale, title=title, legend=alt.Legend(gradientLength=_LEGEND_LENGTH)),
        tooltip=tooltip,
    )
    numbers = (
        rectangles.transform_filter(abs(alt.datum.value) >= _LEAST_PRINTED_VALUE)
        .transform_calculate(x="(datum.x + datum.x2) / 2", y="(datum.y + datum.y2) / 2")
        .mark_text(fontSize=_VALUE_FONT_SIZE, color=colours.ink, aria=False)
        .encode(_x_in_pixels(), _y_in_pixels(), text=alt.Text("value:Q", format=".2f"), tooltip=tooltip)
    )
    return [heat_map, numbers]


def _draw_headings(headings: _Records, colours: Colours) -> list[alt.Chart]:
    fonts: dict[str, dict[str, Any]] = {
        "word": {"color": colours.ink},
        "changed": {"color": colours.changed, "fontWeight": "bold", "fontStyle": "italic"},
        "constant": {"color": colours.faint},
    }
    words = chart_from_rows(headings).encode(_x_in_pixels(), _y_in_pixels(), text="word:N", tooltip="word:N")
    return [
        words.transform_filter(alt.datum.style == style).mark_text(fontSize=_FONT_SIZE, limit=_MAX_WORD_WIDTH, **font)
        for style, font in fonts.items()
    ]


def _draw_code_labels(
    explanation: Explanation, codes: Sequence[str], line_tops: Sequence[int], colours: Colours
) -> list[alt.Chart]:
    """Draw each code's name and probability at the start of every line, with a tick if the code is suggested."""
    labels: _Records = []
    for top in line_tops:
        for row, code in enumerate(codes):
            tick = "✓ " if code in explanation.suggested else ""
            probability = f"{tick}{explanation.probability(code):.0%}"
            labels.append(
                {"y": top + _HEADING_HEIGHT + (row + 0.5) * ROW_HEIGHT, "code": code, "probability": probability}
            )
    chart = chart_from_rows(labels).encode(_y_in_pixels())
    font: dict[str, Any] = {"align": "right", "fontSize": _FONT_SIZE, "color": colours.ink}
    names = chart.mark_text(x=_CODE_NAME_RIGHT, limit=_MAX_CODE_NAME_WIDTH, **font)
    probabilities = chart.mark_text(x=_PROBABILITY_RIGHT, fontWeight="bold", **font)
    return [names.encode(text="code:N", tooltip="code:N"), probabilities.encode(text="probability:N", tooltip="code:N")]


def chart_from_rows(records: list[dict[str, Any]]) -> alt.Chart:
    """Return a chart that has these records as its data, and no marks yet."""
    return alt.Chart(pd.DataFrame(records))


def add_frame(chart: alt.LayerChart, colours: Colours = LIGHT) -> alt.LayerChart:
    """Give a chart padding and a background of its own, so that it looks the same when saved as an image."""
    padding = dict.fromkeys(["top", "right", "bottom", "left"], _FRAME_PADDING)
    figure = chart.properties(background=colours.ground, autosize="pad", padding=padding).configure_view(stroke=None)
    text_colours: dict[str, Any] = {"labelColor": colours.ink, "titleColor": colours.ink}
    figure = figure.configure_axis(gridColor=colours.lines, **text_colours)
    framed: alt.LayerChart = figure.configure_legend(**text_colours)
    return framed
