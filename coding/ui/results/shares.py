"""Showing the shares with their intervals and the answers behind them, and offering the methods report."""

import io
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from coding.domain.phrases import format_count
from coding.formats.word_chart import BLUE
from coding.formats.writing import write_csv
from coding.ui.common import session
from coding.ui.common.charts import theme_colours
from coding.ui.common.downloads import download_button
from coding.ui.common.safe_text import progress_bar, show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.results.coded_table import CodedTable, load_complete_table
from coding.workflows.results.methods_report import render_methods_report
from coding.workflows.results.precision import chosen_margin, outlook_of
from coding.workflows.results.shares import (
    Results,
    Shares,
    estimate_shares,
    has_intervals,
    list_frequent_pairs,
    rows_behind_share,
)
from coding.workflows.results.tally import Breakdown

_SUBGROUP_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8f7fd6", "#7f7f7f"]
_MAX_ANSWERS_LISTED = 200  # behind one bar
_CHART_MARGIN_PIXELS = 50
_CODE_GAP_PIXELS = 12
_BAR_PIXELS = 15


def show_results_page(workspace: Workspace) -> None:
    """Show the group's shares as a chart and a table, with the answers behind them and the codes that go together."""
    with progress_bar() as progress:
        table = load_complete_table(workspace.database, workspace.group, progress)
    breakdown = _ask_for_breakdown(workspace, table)
    results = estimate_shares(table, breakdown)
    corrected = has_intervals(results)
    show_message(" ".join(results.notes), "info" if corrected else "warning")
    if not corrected:
        session.show_page_link("audit", "Go to the audit")
    elif not table.state.is_read.all():
        _show_margin(workspace, table)
    chart_tab, table_tab, answers_tab, pairs_tab = st.tabs(
        ["Chart", "Table", "The answers behind a bar", "Codes that go together"], on_change="rerun"
    )
    with chart_tab:
        caption = f"Of {format_count(results.count, breakdown.row_noun)} with text. One can have several codes."
        st.caption(f"{caption} Lines are 95% intervals." if corrected else caption)
        st.altair_chart(_shares_chart(results), width="stretch", height="content")
    with table_tab:
        _show_shares_table(results)
    if answers_tab.open:  # only then, since whoever sees the answers has seen their suggestions
        with answers_tab:
            _show_answers(workspace, table, breakdown, results)
    if pairs_tab.open:
        with pairs_tab:
            _show_frequent_pairs(table)


def _show_margin(workspace: Workspace, table: CodedTable) -> None:
    plan = outlook_of(table).plan(chosen_margin(workspace.database, workspace.group))
    with st.container(horizontal=True, vertical_alignment="center"):
        show_muted(plan.describe_progress())
        session.show_page_link("audit", "Draw another round" if plan.needed else "Final codes for every response")


def _ask_for_breakdown(workspace: Workspace, table: CodedTable) -> Breakdown:
    def with_wording(name: str) -> str:
        return f"{name}: {table.wordings[name]}" if name in table.wordings else name

    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = st.selectbox(
            "Compare by", table.variables, index=None, format_func=with_wording, placeholder="Nothing", width=240
        )
        weighted = bool(table.group.weight) and st.toggle("Weighted", value=True)
        categories = any(code.parent for code in table.group.codebook) and st.toggle("Categories")
        per_respondent = len(table.group.questions) > 1 and st.toggle("Per respondent")
        sampling_error = st.toggle(
            "Add sampling error", help="To speak of the population, and not only of these responses."
        )
        strata = None
        clusters = None
        if sampling_error and table.kept_variables:
            strata = st.selectbox("Strata", table.kept_variables, index=None, placeholder="None", width=150)
            clusters = st.selectbox("Clusters", table.kept_variables, index=None, placeholder="None", width=150)
        _offer_report(workspace)
    return Breakdown(
        by=by,
        categories=categories,
        per_respondent=per_respondent,
        weighted=weighted,
        sampling_error=sampling_error,
        strata=strata,
        clusters=clusters,
    )


def _offer_report(workspace: Workspace) -> None:
    download_button(
        "Download the methods report",
        lambda out: out.write(render_methods_report(workspace.database, workspace.group).encode()),
        f"{workspace.name}-methods.html",
        help="One file with the codebook, who coded what, agreement, audit, shares and a paragraph for your paper.",
    )


def _to_data_frame(shares: Shares) -> pd.DataFrame:
    rows = [(name, *share) for name, share in shares.items()]
    frame = pd.DataFrame(rows, columns=["Code", "Share", "Low", "High", "Uncorrected"])
    return frame.astype({"Low": float, "High": float})


def _shares_chart(results: Results) -> alt.LayerChart:
    """Chart a bar with its interval for each code and subgroup, with the most frequent code on top."""
    levels = results.levels or {"All": results.codes}
    frame = pd.concat([_to_data_frame(shares).assign(Group=level) for level, shares in levels.items()])
    code_order = sorted(results.codes, key=lambda name: -results.codes[name].estimate)
    frame["rank"] = frame["Code"].map(code_order.index)
    tooltips: list[Any] = [
        "Code:N",
        "Group:N",
        *(alt.Tooltip(f"{name}:Q", format=".1%") for name in ("Share", "Low", "High")),
    ]
    code_axis = alt.Y("Code:N", title=None, sort=alt.EncodingSortField("rank", "min"), axis=alt.Axis(labelLimit=260))
    base = alt.Chart(frame).encode(code_axis, alt.YOffset("Group:N"), tooltip=tooltips)

    colour = alt.Color("Group:N", title=None).scale(range=_SUBGROUP_COLOURS) if results.levels else alt.value(BLUE)
    bars = base.mark_bar(opacity=0.6).encode(
        alt.X("Share:Q", title=None, axis=alt.Axis(format="%", orient="top")), color=colour
    )
    intervals = base.mark_rule(color=theme_colours().ink, strokeWidth=1.5, aria=False).encode(x="Low:Q", x2="High:Q")
    label = "format(datum.Share, '.1%')"
    if results.levels:  # each bar is named, so that colour is not the only sign of its subgroup
        label += " + ' ' + datum.Group"
    bar_ends = base.transform_calculate(end="max(datum.Share, datum.High || 0)", label=label)
    labels = bar_ends.mark_text(align="left", dx=4, fontSize=11, color=theme_colours().ink).encode(
        x="end:Q", text="label:N"
    )
    height = _CHART_MARGIN_PIXELS + len(code_order) * (_CODE_GAP_PIXELS + _BAR_PIXELS * len(levels))
    return alt.LayerChart(layer=[bars, intervals, labels], height=height)


def _show_shares_table(results: Results) -> None:
    differences = {f"{first} less {second}": shares for (first, second), shares in results.differences.items()}
    by_title = {"All": results.codes} | results.levels | differences
    title = st.selectbox("Group, or difference between two", by_title, width=360) if results.levels else "All"
    shares = by_title[title]
    frame = _to_data_frame(shares)
    percent_columns = dict.fromkeys(frame.columns[1:], st.column_config.NumberColumn(format="%.1f%%"))
    st.dataframe(
        frame.assign(**{name: 100 * frame[name] for name in percent_columns}),
        hide_index=True,
        column_config=percent_columns,
        placeholder="",
    )
    rows = []
    for name, share in shares.items():
        rows.append([name, *("" if value is None else str(value) for value in share)])
    out = io.BytesIO()
    write_csv(out, list(frame.columns), rows)
    st.download_button("Download this table", out.getvalue(), "shares.csv", on_click="ignore")
    st.caption(
        "Low and high are the ends of the 95% interval. A difference whose interval holds 0 may be no difference."
    )


def _show_answers(workspace: Workspace, table: CodedTable, breakdown: Breakdown, results: Results) -> None:
    """List the responses behind one bar, and record that the coder has seen their suggestions."""
    with st.container(horizontal=True), show_errors():
        name = st.selectbox("Code", results.codes, index=None, width=360)
        level = None
        if breakdown.by:
            level = st.selectbox("Group", results.levels, index=None, placeholder="All", width=220)
    if name is None:
        return
    rows = rows_behind_share(table, breakdown, name, level)
    entries = workspace.blind_view.visible(table.entries[row] for row in rows)[:_MAX_ANSWERS_LISTED]
    workspace.record_shown(entries)
    summary = f"{len(rows):,} responses have it, decided or suggested."
    if len(rows) > _MAX_ANSWERS_LISTED:
        summary += f" These are the first {_MAX_ANSWERS_LISTED}."
    show_muted(summary)
    listed = [(entry.response.id, entry.response.text, str(entry.standing.source or "suggested")) for entry in entries]
    st.dataframe(pd.DataFrame(listed, columns=["Id", "Response", "Source"]), hide_index=True)


def _show_frequent_pairs(table: CodedTable) -> None:
    columns = ["One code", "The other", "Responses with both", "Times what chance gives"]
    st.dataframe(pd.DataFrame(list_frequent_pairs(table), columns=columns).round(1), hide_index=True)
    st.caption("Counted as the codes stand, with suggestions where nobody has decided. These are uncorrected.")
