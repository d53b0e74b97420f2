"""The ways of looking at results: a chart, a table whose cells open their answers, the waves, and co-occurrence."""

from dataclasses import replace
from functools import partial

import altair as alt
import pandas as pd
import streamlit as st

from coding.domain.phrases import format_count
from coding.formats.word_chart import BLUE
from coding.ui.common.charts import theme_colours
from coding.ui.common.downloads import download_button
from coding.ui.common.safe_text import progress_bar, show_heading, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.subgroups import rows_behind
from coding.workflows.results.tally import Tally
from coding.workflows.tables import records
from coding.workflows.tables.banner import Study, split_crossing, tables_of_group
from coding.workflows.tables.co_occurrence import count_co_occurrence
from coding.workflows.tables.figures import table_figure
from coding.workflows.tables.new_themes import find_new_themes
from coding.workflows.tables.records import BannerTable, Cell, Row
from coding.workflows.tables.settings import TableSettings
from coding.workflows.tables.writing import write_tables

_MAX_ANSWERS_LISTED = 200  # behind one cell
_PLOT_PIXELS = 640
_TABLE_ROW_PIXELS = 33
_MAX_ROWS_UNSCROLLED = 12
_MATRIX_CELL_PIXELS = 24
_MAX_CODES_DRAWN = 40  # in the matrix; with more it is a table


def _offer_files(workspace: Workspace, study: Study, suffixes: dict[str, str]) -> None:
    with st.container(horizontal=True):
        for label, suffix in suffixes.items():
            write = partial(write_tables, workspace.database, study, suffix=suffix)
            download_button(label, write, f"{workspace.name}-{study.tables[0].by or 'shares'}{suffix}")


def show_chart(workspace: Workspace, source: CodedTable, settings: TableSettings, table: BannerTable) -> None:
    """Show a table as a figure, and offer that figure for a paper."""
    noun = "respondent" if settings.per_respondent else "response"
    bases = "; ".join(f"{column.level}: {column.n:,}{column.stars}" for column in table.columns) if table.by else ""
    has_lines = any(cell.low != cell.high for row in table.rows for cell in table.all_cells(row))
    lines = "Lines are 95% intervals. " if has_lines else ""
    show_muted(f"Of {format_count(table.total.n, noun)} with text. {lines}{bases}")
    with alt.data_transformers.disable_max_rows():
        spec = table_figure(table, theme_colours(), for_paper=False, plot_pixels=_PLOT_PIXELS).to_dict(validate=False)
    st.vega_lite_chart(spec=spec | {"autosize": "pad"}, theme=None, width="content")
    _offer_files(
        workspace, Study(settings, [source], [table], []), {"Download as PNG": ".png", "Download as SVG": ".svg"}
    )


def _cell_text(cell: Cell, *, with_interval: bool) -> str:
    if cell.estimate is None:
        return "Not asked"
    interval = f" ({records.format_interval(cell)})" if with_interval else ""
    return f"{cell.estimate:.1%}{interval} {records.format_letters(cell)}".strip()


def _label(row: Row) -> str:
    return "\N{EM SPACE}" * row.depth + row.label


def _show_frame(frame: pd.DataFrame, key: str | None = None) -> list[tuple[int, str]]:
    """Show a table. With a key its cells can be clicked, and the clicked one's row and heading are returned."""
    height = _TABLE_ROW_PIXELS * (min(len(frame), _MAX_ROWS_UNSCROLLED) + 1) + 3
    config = {"Code": st.column_config.TextColumn(width=330, pinned=True)}
    if key is None:
        st.dataframe(frame, hide_index=True, height=height, column_config=config)
        return []
    shown = st.dataframe(
        frame,
        hide_index=True,
        height=height,
        column_config=config,
        on_select="rerun",
        selection_mode="single-cell",
        key=key,
    )
    return list(shown["selection"].get("cells", []))


def show_table(workspace: Workspace, source: CodedTable, settings: TableSettings, table: BannerTable) -> None:
    """Show a table with its bases and its legend, and the answers behind the cell that was clicked."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Click a cell to read its answers.", width="content")
        with_interval = st.toggle("Show the intervals", value=len(table.columns) < 4)
    headings = [column.heading for column in table.all_columns]
    rows = [
        ["Base", *(f"{column.n:,}" for column in table.all_columns), ""],
        ["Effective base", *(f"{column.effective_n:,.0f}" for column in table.all_columns), ""],
    ]
    base_rows = len(rows)
    for row in table.rows:
        cells = [_cell_text(cell, with_interval=with_interval) for cell in table.all_cells(row)]
        rows.append([_label(row), *cells, records.format_p(row.p)])
    frame = pd.DataFrame(rows, columns=["Code", *headings, "p"])
    clicked = _show_frame(frame if table.by else frame.drop(columns="p"), key=f"table {workspace.scope} {table.title}")
    show_muted(" ".join(table.legend))
    for position, heading in clicked:
        if base_rows <= position < len(rows):
            column = table.all_columns[headings.index(heading)] if heading in headings else table.total
            with st.container(key=f"opened-{position}-{table.all_columns.index(column)}"):
                _show_answers(workspace, source, settings, table, table.rows[position - base_rows], column)
    _offer_files(workspace, Study(settings, [source], [table], []), {"Download this table": ".csv"})


def _show_answers(
    workspace: Workspace,
    source: CodedTable,
    settings: TableSettings,
    table: BannerTable,
    row: Row,
    column: records.Column,
) -> None:
    """List the responses behind one cell, and record that the coder has seen their suggestions."""
    where = {**settings.where, **({"question": [table.question]} if table.question else {})}
    tally = Tally(source, settings.breakdown(where))
    position = next(
        index for index, each in enumerate(tally.columns) if (each.node.name, each.is_net) == (row.code, row.net)
    )
    variables = split_crossing(source, table.by) if table.by and column.letter else []
    rows = rows_behind(tally, position, variables, column.level)
    entries = workspace.blind_view.visible(source.entries[each] for each in rows)[:_MAX_ANSWERS_LISTED]
    workspace.record_shown(entries)
    show_heading(f"{row.title}: {column.level}")
    first = f" These are the first {_MAX_ANSWERS_LISTED}." if len(rows) > _MAX_ANSWERS_LISTED else ""
    show_muted(f"{format_count(len(rows), 'response')} with it, decided or suggested.{first}")
    listed = [(entry.response.id, entry.response.text, str(entry.standing.source or "suggested")) for entry in entries]
    config = {"Response": st.column_config.TextColumn(width=720)}
    st.dataframe(
        pd.DataFrame(listed, columns=["Id", "Response", "Source"]), height=250, hide_index=True, column_config=config
    )


def show_waves(workspace: Workspace, source: CodedTable, settings: TableSettings, question: str | None) -> None:
    """Show the trend of each code, its change on the wave before, and the themes that are new."""
    settings = replace(settings, census=settings.census and bool(settings.by))
    [table] = (each for each in tables_of_group(source, settings, ["wave"]) if each.question == question)
    show_chart(workspace, source, settings, table)
    st.header("Change on the wave before", anchor=False)
    rows = []
    for row in table.rows:
        changes = [
            (
                "Not asked"
                if cell.estimate is None
                else "{} ({})".format(*records.format_change(cell.change))
                if cell.change
                else ""
            )
            for cell in row.cells[1:]
        ]
        rows.append([_label(row), *changes])
    _show_frame(pd.DataFrame(rows, columns=["Code", *(column.heading for column in table.columns[1:])]))
    st.caption("In percentage points, with 95% intervals. One that holds 0 may be no change.")
    st.header("New in this wave", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        waves = source.levels("wave").names[:0:-1]
        wave = st.selectbox("Wave", waves, width=240)
        is_wanted = st.button("Find new themes", help="The first time, this may download a language model.")
    if is_wanted:
        _show_new_themes(workspace, source, wave)


def _show_new_themes(workspace: Workspace, source: CodedTable, wave: str) -> None:
    with progress_bar() as progress:
        themes = find_new_themes(workspace.database, source, wave, progress)
    if not themes:
        show_muted("No theme has grown by more than chance would give.")
    for theme in themes:
        show_heading(", ".join(theme.words))
        show_muted(f"{theme.share:.1%} of this wave's responses, and {theme.earlier_share:.1%} of the earlier ones.")
        for example in theme.examples:
            show_quote(example)


def show_co_occurrence(source: CodedTable, settings: TableSettings) -> None:
    """Show the full matrix of codes that are given together."""
    matrix = count_co_occurrence(source, source.counted & source.passes(settings.where))
    st.caption(
        "The responses that have both codes, as the codes stand: unweighted and uncorrected. The darker a cell, the "
        "more of its row's responses have its column's code too."
    )
    names = [f"{number}. {name}" for number, name in enumerate(matrix.codes, start=1)]
    if len(names) > _MAX_CODES_DRAWN:
        frame = pd.DataFrame(matrix.counts, columns=[str(number) for number in range(1, len(names) + 1)])
        _show_frame(pd.concat([pd.Series(names, name="Code"), frame], axis=1))
        return
    cells = [
        (names[row], column + 1, names[column], count, 0 if row == column else count / max(counts[row], 1))
        for row, counts in enumerate(matrix.counts)
        for column, count in enumerate(counts)
    ]
    frame = pd.DataFrame(cells, columns=["Code", "number", "With", "Responses", "Share"])
    base = alt.Chart(frame).encode(
        alt.X("number:O", title=None, axis=alt.Axis(orient="top", labelAngle=0)),
        alt.Y("Code:N", title=None, sort=None, axis=alt.Axis(labelLimit=280)),
        tooltip=["Code:N", "With:N", "Responses:Q", alt.Tooltip("Share:Q", format=".0%")],
    )
    shades = base.mark_rect(color=BLUE).encode(alt.Opacity("Share:Q", scale=alt.Scale(range=[0, 0.6]), legend=None))
    numbers = base.transform_filter(alt.datum.Responses > 0).mark_text(
        fontSize=10, color=theme_colours().ink, aria=False
    )
    chart = alt.LayerChart(
        layer=[shades, numbers.encode(text="Responses:Q")], height=_MATRIX_CELL_PIXELS * (len(names) + 2)
    )
    st.altair_chart(chart, width="stretch", height="content")
