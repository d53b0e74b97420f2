"""Downloading the tables as Word and Excel files, and the methods report, and saving a set of tables."""

from dataclasses import replace
from functools import partial
from typing import IO

import streamlit as st

from coding.ui.common.actions import action_button
from coding.ui.common.downloads import download_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_muted
from coding.ui.common.session import Workspace
from coding.workflows.projects.question_groups import list_groups
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.methods_report import render_methods_report
from coding.workflows.tables.banner import build_tables
from coding.workflows.tables.settings import TableSettings, save_table_set
from coding.workflows.tables.writing import write_tables

_FORMATS = {"Download for Word": ".docx", "Download for Excel": ".xlsx", "Download as a web page": ".html"}


def show_report_button(workspace: Workspace) -> None:
    """Show the button that downloads the methods report."""
    download_button(
        "Download the methods report",
        lambda out: out.write(render_methods_report(workspace.database, workspace.group).encode()),
        f"{workspace.name}-methods.html",
        help="One file with the codebook, who coded what, agreement, audit, shares and a paragraph for your paper.",
    )


def show_files_to_hand_in(workspace: Workspace, source: CodedTable, settings: TableSettings, draft: Draft) -> None:
    """Show the downloads of every table that the controls above ask for, and the form that saves those choices."""
    st.write(
        "The Word file has the methods paragraph, a table and a figure for each variable under “Compare by”, your "
        "quotations, the coders' agreement and the codebook. The Excel file has the same tables as real numbers."
    )
    groups = list_groups(workspace.database)
    if len(groups) < 2 or not st.toggle("For all question groups", value=True, **draft.field("all groups")):
        groups = [workspace.group]
    for blind in [group for group in groups if Workspace(workspace.database, group).blind_view.waiting]:
        show_muted(f"“{blind.name}” is left out until your blind coding there is done.")
        groups.remove(blind)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        known = [name for name in settings.quote_with if name in source.variables]
        quote_with = st.multiselect(
            "Beside each quotation",
            source.variables,
            known,
            placeholder="The respondent's id",
            width=320,
            **draft.field("quote"),
        )
        mask = st.checkbox("Mask e-mail addresses and phone numbers in them", settings.mask, **draft.field("mask"))
    settings = replace(settings, quote_with=quote_with, mask=mask)

    def write(suffix: str, out: IO[bytes]) -> None:
        study = build_tables(workspace.database, groups, settings)
        hidden = {key for group in groups for key in Workspace(workspace.database, group).blind_view.hidden}
        write_tables(workspace.database, replace(study, hidden=hidden), out, suffix)

    with st.container(horizontal=True):
        for label, suffix in _FORMATS.items():
            name = f"{workspace.database.folder.name}-tables{suffix}"
            download_button(label, partial(write, suffix), name, type="primary" if suffix == ".docx" else "secondary")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("To run these tables again on the next wave, name them", width=420, **draft.field("name"))
        action_button("Save the set", lambda _: save_table_set(workspace.database, name, settings), then="report here")
