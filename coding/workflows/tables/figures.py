"""A table as a figure: shares with their intervals, or their course over the waves.

Subgroups differ in shape as well as in colour, so a figure can be printed in grey. Users' text enters only as data.
"""

import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from coding.domain.phrases import unused_name
from coding.formats.markup import xml_safe
from coding.formats.word_chart import LIGHT, Colours
from coding.workflows.tables.records import BannerTable, Row

_PAGE_PIXELS = 720  # the height of the rows that fit on a page
_MAX_TRENDS_ON_PAPER = 12
_COLOURS = [
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#8f7fd6",
    "#7f7f7f",
]  # after Okabe and Ito
_SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right", "triangle-left"]
_LINES = "isValid(datum.value) ? split(datum.value, '\\n') : ''"  # the line above the first row has no value
_LABEL_CHARACTERS = 40  # on each line
_PANEL_CHARACTERS = 30
_PLOT_PIXELS = 400
_MIN_ROW_PIXELS = 30
_SUBGROUP_PIXELS = 9
_PANEL_PIXELS = (175, 95)
_PNG_SCALE = 3  # about 300 dots an inch across a page


def _largest_rows(table: BannerTable, most: int | None) -> list[Row]:
    """Return the rows that have a share, or the `most` largest of them, in the table's order."""
    rows = [row for row in table.rows if row.total.estimate is not None]
    largest = sorted(range(len(rows)), key=lambda position: -(rows[position].total.estimate or 0))[:most]
    return [rows[position] for position in sorted(largest)]


def _shows_subgroups(table: BannerTable) -> bool:
    return table.by is not None and (table.is_over_time or len(table.columns) <= len(_COLOURS))


def _records(table: BannerTable, rows: Sequence[Row], line_characters: int) -> pd.DataFrame:
    records = []
    labels: list[str] = []
    for rank, row in enumerate(rows):
        wrapped = textwrap.fill(xml_safe(row.title), line_characters, max_lines=2, placeholder="…")
        labels.append(unused_name(wrapped, labels))
        pairs = zip(table.columns, row.cells, strict=True) if _shows_subgroups(table) else [(table.total, row.total)]
        for order, (column, cell) in enumerate(pairs):
            records.append((rank, labels[-1], order, xml_safe(column.level), *cell[:3]))
    frame = pd.DataFrame(records, columns=["rank", "Code", "order", "Group", "Share", "Low", "High"])
    return frame.astype(dict.fromkeys(["Share", "Low", "High"], float))


def _tooltips() -> list[Any]:
    return ["Code:N", "Group:N", *(alt.Tooltip(f"{name}:Q", format=".1%") for name in ("Share", "Low", "High"))]


def table_figure(
    table: BannerTable, colours: Colours = LIGHT, *, for_paper: bool = True, plot_pixels: int = _PLOT_PIXELS
) -> alt.TopLevelMixin:
    """Return a table's figure. For paper, it has only as many of the largest rows as fit on a page."""
    chart: Any
    if table.is_over_time and len(table.columns) > 1:
        chart = _trend_chart(
            table, _largest_rows(table, _MAX_TRENDS_ON_PAPER if for_paper else None), 3 + (not for_paper)
        )
    else:
        chart = _dot_chart(
            table, _largest_rows(table, _rows_on_paper(table) if for_paper else None), colours, plot_pixels
        )
    text = {"labelColor": colours.ink, "titleColor": colours.ink, "labelFontSize": 12, "titleFontSize": 12}
    styled: alt.TopLevelMixin = (
        chart.configure(background=colours.ground)
        .configure_view(stroke=None)
        .configure_axis(gridColor=colours.lines, titleFontWeight="normal", **text)
        .configure_legend(**text)
        .configure_header(**text)
    )
    return styled


def _row_pixels(table: BannerTable) -> int:
    return max(_MIN_ROW_PIXELS, _SUBGROUP_PIXELS * (len(table.columns) + 1) if _shows_subgroups(table) else 0)


def _rows_on_paper(table: BannerTable) -> int:
    if table.is_over_time and len(table.columns) > 1:
        return _MAX_TRENDS_ON_PAPER
    return _PAGE_PIXELS // _row_pixels(table)


def describe_figure(table: BannerTable) -> str:
    """Return the note under a table's figure on paper."""
    shown = len(_largest_rows(table, _rows_on_paper(table)))
    has_intervals = any(cell.low is not None for row in table.rows for cell in row.cells)
    sentences = ["Percent, with 95% intervals." if has_intervals else "Percent, uncorrected."]
    if shown < len(_largest_rows(table, None)):
        sentences.append(f"The {shown} largest of the table's {len(table.rows)} rows are shown.")
    if table.by and not _shows_subgroups(table):
        sentences.append("The subgroups are too many to draw, so this is their total.")
    if table.is_over_time and len(table.columns) > 1:
        sentences.append("A wave in which a code was not asked has no point.")
    return " ".join(sentences)


def _dot_chart(table: BannerTable, rows: Sequence[Row], colours: Colours, plot_pixels: int) -> alt.LayerChart:
    in_order = alt.EncodingSortField("order", "min")
    code_axis = alt.Axis(
        labelExpr=_LINES,
        labelLimit=400,
        ticks=False,
        domain=False,
        labelPadding=8,
        labelBaseline="middle",
        grid=True,
        tickBand="extent",
        labelOffset=alt.ExprRef("-6 * (length(split(datum.value, '\\n')) - 1)"),
    )
    base = alt.Chart(_records(table, rows, _LABEL_CHARACTERS)).encode(
        alt.Y(
            "Code:N",
            title=None,
            sort=alt.EncodingSortField("rank", "min"),
            axis=code_axis,
            scale=alt.Scale(type="band", paddingInner=0.25, paddingOuter=0.125),
        ),
        alt.YOffset("Group:N", sort=in_order),
        tooltip=_tooltips(),
    )
    legend = alt.Legend(title=None, orient="top", columns=4, labelLimit=180) if _shows_subgroups(table) else None
    colour = alt.Color("Group:N", sort=in_order, scale=alt.Scale(range=_COLOURS))
    share_axis = alt.Axis(format="%", title=None, tickCount=6, orient="top")
    intervals = base.mark_rule(strokeWidth=1.5, aria=False).encode(
        alt.X("Low:Q", axis=share_axis),
        colour.legend(None),
        x2="High:Q",
    )
    points = base.mark_point(filled=True, size=45, opacity=1).encode(
        alt.X("Share:Q", axis=share_axis),
        colour.legend(legend),
        alt.Shape("Group:N", sort=in_order, scale=alt.Scale(range=_SHAPES), legend=legend),
    )
    layers = [intervals, points]
    if not _shows_subgroups(table):
        ends = base.transform_calculate(end="max(datum.Share, datum.High || 0)")
        layers.append(
            ends.mark_text(align="left", dx=8, color=colours.ink, aria=False).encode(
                alt.X("end:Q", axis=share_axis), text=alt.Text("Share:Q", format=".1%")
            )
        )
    # With scales of their own, the points get one legend that shows both colour and shape.
    resolve = alt.Resolve(scale=alt.ScaleResolveMap(color="independent", shape="independent"))
    return alt.LayerChart(layer=layers, width=plot_pixels, height=_row_pixels(table) * len(rows), resolve=resolve)


def _trend_chart(table: BannerTable, rows: Sequence[Row], panels_across: int) -> alt.FacetChart:
    wave_axis = alt.Axis(labelAngle=-40, labelLimit=90, labelOverlap=True)
    base = alt.Chart().encode(
        alt.X("Group:O", title=None, sort=alt.EncodingSortField("order", "min"), axis=wave_axis), tooltip=_tooltips()
    )
    share_axis = alt.Axis(format="%", title=None, tickCount=4)
    intervals = base.mark_rule(color=_COLOURS[0], aria=False).encode(alt.Y("Low:Q", axis=share_axis), y2="High:Q")
    line = base.mark_line(color=_COLOURS[0], point=alt.OverlayMarkDef(color=_COLOURS[0])).encode(
        alt.Y("Share:Q", axis=share_axis)
    )
    width, height = _PANEL_PIXELS
    panel = alt.LayerChart(
        data=_records(table, rows, _PANEL_CHARACTERS), layer=[intervals, line], width=width, height=height
    )
    header = alt.Header(labelExpr=_LINES, labelPadding=16)
    facet = alt.Facet("Code:N", title=None, sort=alt.EncodingSortField("rank", "min"), header=header)
    chart: alt.FacetChart = panel.facet(facet, columns=panels_across).resolve_axis(x="independent")
    return chart


def render_figure(table: BannerTable, suffix: str) -> bytes:
    """Return a table's figure for paper, as `.svg` or `.png`."""
    import vl_convert

    with alt.data_transformers.disable_max_rows():
        spec = table_figure(table).to_dict()
    return (
        vl_convert.vegalite_to_svg(spec).encode()
        if suffix == ".svg"
        else vl_convert.vegalite_to_png(spec, scale=_PNG_SCALE)
    )
