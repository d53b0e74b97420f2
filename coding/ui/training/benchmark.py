"""The benchmark's results: those that come with the app, or the user's own run."""

from pathlib import Path

import pandas as pd
import streamlit as st

from coding.benchmark.columns import COLUMNS
from coding.benchmark.effort_report import replay_chart
from coding.benchmark.report import Report
from coding.benchmark.results import RESULTS_FILE, read_results
from coding.runtime.environment import on_server
from coding.runtime.paths import ASSETS
from coding.ui.common.safe_text import show_message, show_muted
from coding.ui.training.search_progress import progress_chart

_PAPER_FIGURES = {"linear": 1, "rnn": 2, "lstm": 2}  # Card and Smith's figure of the search for each kind


def show_benchmark_results() -> None:
    """Show the Benchmark page."""
    st.write(
        "The models of Card and Smith (2015) and of Meidinger and Aßenmacher (2021), rerun on the ANES 2008 responses. "
        "Card and Smith used other test rows, so the comparison with them is approximate. “Basic RNN” and “LSTM” "
        "are this app's own defaults; “LSTM search” and “Table 6 settings” are the paper's networks. "
        "general-election and primary-election have about 30 test rows, so one score there is mostly noise."
    )
    with st.expander("Run it yourself"):
        st.code("survey-coder benchmark --groups cheney --models unigram,linear,lstm", language=None)
        label = "It prints where its tables are. Give that folder's whole path to see them here"
        folder = "" if on_server() else st.text_input(label).strip().strip('"')
    results = read_results(Path(folder).expanduser() / RESULTS_FILE if folder else ASSETS / "benchmark" / RESULTS_FILE)
    if not results:
        show_message(
            f"The folder “{Path(folder).resolve()}” holds no results. Name the one with {RESULTS_FILE} in it.", "error"
        )
        return
    report = Report(results)
    _show_tables(report)
    if st.toggle("Show the charts: learning by queue, and the paper's Figures 1 and 2"):
        _show_charts(report)


def _show_charts(report: Report) -> None:
    if chart := replay_chart(report):
        st.subheader("F1 against decisions made", anchor=False)
        st.altair_chart(chart, width="content")
    for model in report.models:
        if COLUMNS[model].search:
            _show_searches(report, model)


def _show_tables(report: Report) -> None:
    """Show the table that the user chooses, and then the summary."""
    summary, *others = report.sections()
    paper_tables_first = sorted(others, key=lambda section: "Table" not in section.title)
    by_title = {section.title: section for section in paper_tables_first}
    chosen = by_title[st.selectbox("Table", by_title)]
    for section in (chosen, summary):
        st.subheader(section.title, anchor=False)
        show_muted(section.note.replace("`", ""))
        header, *body = section.rows
        rows = [[cell.strip("`") for cell in row] for row in body]
        st.dataframe(pd.DataFrame(rows, columns=header), hide_index=True, height="content")


def _show_searches(report: Report, model: str) -> None:
    """Chart the progress of each group's latest search with this model."""
    searches = {}
    for group in report.groups:
        if runs := report.runs(group, model):
            searches[group] = runs[-1].trial_scores
    column = COLUMNS[model]
    st.subheader(f"{column.title} (Figure {_PAPER_FIGURES[column.kind]})", anchor=False)
    st.caption("Each line is one group's best score so far. The thicker a grey rule, the more groups improved there.")
    st.altair_chart(progress_chart(searches), width="stretch")
