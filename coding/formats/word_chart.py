"""An explanation, drawn as in Card and Smith's Figures 3 to 5. Users' text is data, never part of a spec."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd

from coding.domain.explanation import Explanation, Unit

BLUE, RED, GREY, ORANGE = "#1f6fd0", "#d6402f", "#7a7f88", "#b35c00"
_WIDTH, LABELS, ROW, _HEADER, _GAP = 860, 215, 22, 22, 16  # pixels

TITLES = {Unit.LOG_ODDS: "Weight (log-odds)", Unit.PROBABILITY: "Probability here", Unit.ATTRIBUTION: "Attribution"}


class Colours(NamedTuple):
    ground: str
    ink: str
    faint: str
    changed: str
    lines: str


LIGHT = Colours("white", "#1c1f26", GREY, ORANGE, "#dfe3ea")
DARK = Colours("#171614", "#fafafa", "#a3a7ae", "#f0a04b", "#45433f")


class _Column(NamedTuple):
    label: str
    values: np.ndarray  # by code shown
    style: str = "word"


def colour_limit(explanations: Sequence[Explanation], codes: Sequence[str]) -> float:
    """The value that gets the full colour, shared by charts that are to be compared."""
    if not explanations[0].unit.signed:
        return 1.0
    return max([1.0, *(float(np.abs(e.values_for(code)).max(initial=0)) for e in explanations for code in codes)])


def word_chart(
    explanation: Explanation,
    codes: Sequence[str],
    limit: float | None = None,
    marked: Collection[int] = (),
    colours: Colours = LIGHT,
) -> alt.LayerChart:
    """Words across and codes down, wrapped into as many lines as the text needs."""
    rows = [explanation.codes.index(code) for code in codes]
    columns = [
        _Column(word.text, explanation.values[rows, i], "changed" if i in marked else "word")
        for i, word in enumerate(explanation.words)
    ]
    if explanation.bias is not None and explanation.question is not None:
        constants = {"[bias]": explanation.bias, "[question]": explanation.question}
        columns += [_Column(name, values[rows], "constant") for name, values in constants.items() if values.any()]

    cells: list[dict[str, Any]] = []
    heads: list[dict[str, Any]] = []
    line_height, tops, x = _HEADER + ROW * len(codes) + _GAP, [0], LABELS
    for column in columns:
        width = min(round(_pixels(column.label)) + 12, 170)
        if x + width > _WIDTH:
            tops, x = [*tops, tops[-1] + line_height], LABELS
        heads.append({"x": x + width / 2, "y": tops[-1] + _HEADER / 2, "word": column.label, "style": column.style})
        for row, (code, value) in enumerate(zip(codes, column.values.tolist(), strict=True)):
            y = tops[-1] + _HEADER + row * ROW
            cells.append(
                {"x": x, "x2": x + width, "y": y, "y2": y + ROW, "word": column.label, "code": code, "value": value}
            )
        x += width
    labels = [
        {
            "y": top + _HEADER + (row + 0.5) * ROW,
            "code": code,
            "chance": f"{'✓ ' * (code in explanation.suggested)}{explanation.probability(code):.0%}",
        }
        for top in tops
        for row, code in enumerate(codes)
    ]

    limit = limit or colour_limit([explanation], codes)
    signed = explanation.unit.signed
    scale = alt.Scale(
        domain=[-limit, 0, limit] if signed else [0, 1],
        range=[RED, colours.ground, BLUE][not signed :],
        clamp=True,
        interpolate="rgb",
    )
    title, across, down = TITLES[explanation.unit], alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None)
    heat = chart_from_rows(cells).mark_rect(stroke=colours.lines, strokeWidth=0.6, aria=False)
    words = chart_from_rows(heads).encode(across, down, text="word:N")
    names = chart_from_rows(labels).encode(down)
    ink = colours.ink
    looks: dict[str, dict[str, Any]] = {
        "word": {"color": ink},
        "changed": {"color": colours.changed, "fontWeight": "bold", "fontStyle": "italic"},
        "constant": {"color": colours.faint},
    }
    layers = [
        heat.encode(
            across,
            down,
            x2="x2:Q",
            y2="y2:Q",
            color=alt.Color("value:Q", scale=scale, title=title, legend=alt.Legend(gradientLength=90)),
            tooltip=["word:N", "code:N", alt.Tooltip("value:Q", title=title, format=".3f")],
        ),
        # So that colour is not the only sign of which way a word speaks.
        heat.transform_filter(alt.datum.value < -limit / 10)
        .transform_calculate(x="(datum.x + datum.x2) / 2", y="(datum.y + datum.y2) / 2")
        .mark_text(text="−", color=ink, aria=False)
        .encode(across, down),
        *(
            words.transform_filter(alt.datum.style == style).mark_text(fontSize=12, limit=166, **look)
            for style, look in looks.items()
        ),
        names.mark_text(align="right", x=LABELS - 56, limit=LABELS - 58, fontSize=12, color=ink).encode(
            text="code:N", tooltip="code:N"
        ),
        names.mark_text(align="right", x=LABELS - 6, fontSize=12, fontWeight="bold", color=ink).encode(text="chance:N"),
    ]
    return alt.LayerChart(layer=layers, width=_WIDTH, height=max(tops[-1] + line_height - _GAP, 110))


def _pixels(text: str) -> float:
    def width(character: str) -> float:
        return 13 if unicodedata.east_asian_width(character) in "WF" else 8.6 if character.isupper() else 6.4

    return sum(width(character) for character in text if not unicodedata.combining(character))


def chart_from_rows(records: list[dict[str, Any]]) -> alt.Chart:
    return alt.Chart(pd.DataFrame(records))


def add_frame(chart: alt.LayerChart, colours: Colours = LIGHT) -> alt.LayerChart:
    """With a ground of its own, so that it reads the same as an image."""
    padding = dict.fromkeys(["top", "right", "bottom", "left"], 8)
    figure = chart.properties(background=colours.ground, autosize="pad", padding=padding).configure_view(stroke=None)
    inks: dict[str, Any] = {"labelColor": colours.ink, "titleColor": colours.ink}
    styled: alt.LayerChart = figure.configure_axis(gridColor=colours.lines, **inks).configure_legend(**inks)
    return styled
