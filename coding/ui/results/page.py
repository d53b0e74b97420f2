"""The Results page: the tables of the open group, with a tab for each way of looking at them or handing them in."""

from collections.abc import Callable

import streamlit as st

from coding.ui.common import session
from coding.ui.common.safe_text import progress_bar, show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.ui.quotations.panels import show_quotations_by_code
from coding.ui.results import views
from coding.ui.results.choices import ask_for_settings
from coding.ui.results.hand_in import show_files_to_hand_in, show_report_button
from coding.workflows.results.coded_table import CodedTable, load_complete_table
from coding.workflows.results.precision import chosen_margin, outlook_of
from coding.workflows.tables.banner import tables_of_group
from coding.workflows.tables.records import BannerTable


def show_results_page(workspace: Workspace) -> None:
    """Show the controls and the tabs. With no choice made, the first tab charts everybody's shares."""
    with progress_bar() as progress:
        source = load_complete_table(workspace.database, workspace.group, progress)
    settings, draft = ask_for_settings(workspace, source)
    tables = list(tables_of_group(source, settings, settings.by))
    table = tables[0]
    if len(tables) > 1:
        table = tables[st.selectbox("Show", range(len(tables)), format_func=lambda number: tables[number].title)]
    _show_standing(workspace, source, table)
    views_by_title: dict[str, Callable[[], None]] = {
        "Chart": lambda: views.show_chart(workspace, source, settings, table),
        "Table": lambda: views.show_table(workspace, source, settings, table),
        "Over time": lambda: views.show_waves(workspace, source, settings, table.question),
        "Codes that go together": lambda: views.show_co_occurrence(source, settings),
        "Quotations and memos": lambda: show_quotations_by_code(workspace),
        "Word and Excel": lambda: show_files_to_hand_in(workspace, source, settings, draft),
    }
    if len(source.waves.names) < 2:
        del views_by_title["Over time"]
    tabs = st.tabs(list(views_by_title), on_change="rerun", key="view of results")
    for tab, show in zip(tabs, views_by_title.values(), strict=True):
        if tab.open:  # only then, since whoever sees answers has seen their suggestions
            with tab, show_errors():
                show()


def _show_standing(workspace: Workspace, source: CodedTable, table: BannerTable) -> None:
    """Say what the intervals cover, and what to do for better ones."""
    is_corrected = any(row.total.low is not None for row in table.rows)
    show_message(" ".join(filter(None, [*table.coverage, table.advice])), "info" if is_corrected else "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        if not is_corrected:
            session.show_page_link("audit", "Go to the audit")
        elif not source.state.is_read.all():
            plan = outlook_of(source).plan(chosen_margin(workspace.database, workspace.group))
            show_muted(plan.describe_progress())
            session.show_page_link("audit", "Draw another round" if plan.needed else "Final codes for every response")
        show_report_button(workspace)
