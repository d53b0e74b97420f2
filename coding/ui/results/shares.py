"""Shares with their intervals, the answers behind them, and the methods report."""

import io
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

from coding.domain.phrases import format_count
from coding.formats.word_chart import BLUE
from coding.formats.writing import write_csv
from coding.store import respondents
from coding.ui.common import session
from coding.ui.common.charts import colours
from coding.ui.common.downloads import download_button
from coding.ui.common.safe_text import progress_bar, show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.methods_report import methods_report
from coding.workflows.results.shares import MOST_LEVELS, Breakdown, Results, Shares, co_occurrence, estimate_shares
from coding.workflows.suggestions.predicting import complete_suggestions

_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8f7fd6", "#7f7f7f"]
_MOST_ANSWERS = 200


def results_page(space: Workspace) -> None:
    with progress_bar() as progress:
        complete_suggestions(space.database, space.group, progress)
    table = CodedTable.of(space.database, space.group)
    wanted = _breakdown(space, table)
    found = estimate_shares(table, wanted)
    corrected = any(share.low is not None for share in found.codes.values())
    show_message(" ".join(found.notes), "info" if corrected else "warning")
    if not corrected:
        session.show_page_link("audit", "Go to the audit")
    tabs = st.tabs(["Chart", "Table", "The answers behind a bar", "Codes that go together"], on_change="rerun")
    with tabs[0]:
        what = "respondent" if wanted.per_respondent else "response"
        st.caption(
            f"Of {format_count(found.count, what)} with text. One can have several codes."
            + " Lines are 95% intervals." * corrected
        )
        st.altair_chart(_chart(found), width="stretch", height="content")
    with tabs[1]:
        _tables(found)
    if tabs[2].open:  # only then, since whoever sees the answers has seen their suggestions
        with tabs[2]:
            _answers(space, table, wanted, found)
    if tabs[3].open:
        with tabs[3]:
            columns = ["One code", "The other", "Responses with both", "Times what chance gives"]
            st.dataframe(pd.DataFrame(co_occurrence(table), columns=columns).round(1), hide_index=True)
            st.caption("Counted as the codes stand, with suggestions where nobody has decided. These are uncorrected.")


def _report_button(space: Workspace) -> None:
    download_button(
        "Download the methods report",
        lambda out: out.write(methods_report(space.database, space.group).encode()),
        f"{space.name}-methods.html",
        help="One file with the codebook, who coded what, agreement, audit, shares and a paragraph for your paper.",
    )


def _breakdown(space: Workspace, table: CodedTable) -> Breakdown:
    with space.database.read() as db:
        kept, wordings = table.variables[2:], respondents.wordings(db)

    def worded(name: str) -> str:
        return f"{name}: {wordings[name]}" if name in wordings else name

    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = st.selectbox("Compare by", table.variables, None, worded, placeholder="Nothing", width=240)
        weighted = bool(table.group.weight) and st.toggle("Weighted", True)
        categories = any(code.parent for code in table.group.codebook) and st.toggle("Categories")
        per_respondent = len(table.group.questions) > 1 and st.toggle("Per respondent")
        sampling = st.toggle("Add sampling error", help="To speak of the population, and not only of these responses.")
        strata, clusters = (
            st.selectbox(label, kept, None, placeholder="None", width=150) if sampling and kept else None
            for label in ("Strata", "Clusters")
        )
        _report_button(space)
    return Breakdown(by, categories, per_respondent, weighted, sampling, strata, clusters)


def _frame(shares: Shares) -> pd.DataFrame:
    return pd.DataFrame(
        [(name, *share) for name, share in shares.items()], columns=["Code", "Share", "Low", "High", "Uncorrected"]
    ).astype({"Low": float, "High": float})


def _chart(found: Results) -> alt.LayerChart:
    levels = found.levels or {"All": found.codes}
    frame = pd.concat([_frame(shares).assign(Group=level) for level, shares in levels.items()])
    order = sorted(found.codes, key=lambda name: -found.codes[name].estimate)
    frame["rank"] = frame["Code"].map(order.index)
    tips: list[Any] = [
        "Code:N",
        "Group:N",
        *(alt.Tooltip(f"{name}:Q", format=".1%") for name in ("Share", "Low", "High")),
    ]
    rows = alt.Y("Code:N", title=None, sort=alt.EncodingSortField("rank", "min"), axis=alt.Axis(labelLimit=260))
    base = alt.Chart(frame).encode(rows, alt.YOffset("Group:N"), tooltip=tips)
    colour = alt.Color("Group:N", title=None).scale(range=_COLOURS) if found.levels else alt.value(BLUE)
    bars = base.mark_bar(opacity=0.6).encode(
        alt.X("Share:Q", title=None, axis=alt.Axis(format="%", orient="top")), color=colour
    )
    layers = [bars, base.mark_rule(color=colours().ink, strokeWidth=1.5, aria=False).encode(x="Low:Q", x2="High:Q")]
    ends = base.transform_calculate(  # each bar is named, so that colour is not the only sign
        end="max(datum.Share, datum.High || 0)",
        label="format(datum.Share, '.1%')" + " + ' ' + datum.Group" * bool(found.levels),
    )
    layers.append(
        ends.mark_text(align="left", dx=4, fontSize=11, color=colours().ink).encode(x="end:Q", text="label:N")
    )
    return alt.LayerChart(layer=layers, height=50 + len(order) * (12 + 15 * len(levels)))


def _tables(found: Results) -> None:
    shown = (
        {"All": found.codes} | found.levels | {f"{a} less {b}": shares for (a, b), shares in found.differences.items()}
    )
    title = st.selectbox("Group, or difference between two", shown, width=360) if found.levels else "All"
    frame = _frame(shown[title])
    percent = dict.fromkeys(frame.columns[1:], st.column_config.NumberColumn(format="%.1f%%"))
    st.dataframe(
        frame.assign(**{name: 100 * frame[name] for name in percent}),
        hide_index=True,
        column_config=percent,
        placeholder="",
    )
    rows = (["" if cell is None else str(cell) for cell in (code, *share)] for code, share in shown[title].items())
    write_csv(out := io.BytesIO(), list(frame.columns), rows)
    st.download_button("Download this table", out.getvalue(), "shares.csv", on_click="ignore")
    st.caption(
        "Low and high are the ends of the 95% interval. A difference whose interval holds 0 may be no difference."
    )


def _answers(space: Workspace, table: CodedTable, wanted: Breakdown, found: Results) -> None:
    with st.container(horizontal=True), show_errors():
        name = st.selectbox("Code", found.codes, None, width=360)
        level = st.selectbox("Group", found.levels, None, placeholder="All", width=220) if wanted.by else None
    if name is None:
        return
    columns = [
        name == ((code.parent or code.name) if wanted.categories else code.name) for code in table.group.codebook
    ]
    rows = (
        table.current_codes[:, columns].any(axis=1)
        & table.counted
        & (table.levels(wanted.by, MOST_LEVELS) == level if wanted.by and level else True)
    )
    entries = space.blind_view.visible(table.entries[row] for row in np.flatnonzero(rows))[:_MOST_ANSWERS]
    space.record_shown(entries)
    show_muted(
        f"{int(rows.sum()):,} responses have it, decided or suggested."
        + f" These are the first {_MOST_ANSWERS}." * bool(rows.sum() > _MOST_ANSWERS)
    )
    listed = [(e.response.id, e.response.text, str(e.standing.source or "suggested")) for e in entries]
    st.dataframe(pd.DataFrame(listed, columns=["Id", "Response", "Source"]), hide_index=True)
