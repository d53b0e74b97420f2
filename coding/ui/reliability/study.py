"""Settling all disputes at once, and the table of agreement for the whole study."""

import pandas as pd
import streamlit as st

from coding.domain.decisions import Status
from coding.domain.phrases import format_count
from coding.formats.writers.datasets import write_dataset
from coding.ui.common import session, uploads
from coding.ui.common.actions import action_button, import_button
from coding.ui.common.downloads import download_button
from coding.ui.common.session import Workspace
from coding.workflows.importing.columns import Columns
from coding.workflows.projects.question_groups import list_groups
from coding.workflows.reliability import settling
from coding.workflows.reliability.agreement import format_coefficient
from coding.workflows.reliability.study_agreement import agreement_variables, measure_study_agreement
from coding.workflows.respondents.lookup import list_waves
from coding.workflows.review.browsing import count_by_status


def show_settling_forms(workspace: Workspace) -> None:
    """If responses are in dispute, offer to settle them all: for a primary coder, or from a file of agreed codes."""
    database = workspace.database
    group = workspace.group
    disputed = count_by_status(database, group)[Status.DISPUTED]
    if not disputed or workspace.blind_view.waiting:
        return
    with st.expander(f"Settle {format_count(disputed, 'disagreement')} at once"):
        st.caption("Agreement stays as it is. You can take this back under Data, Imports.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            primary = st.selectbox("Primary coder", settling.list_disputing_coders(database, group), width=280)
            action_button(
                "Let their codes win",
                lambda _: settling.settle_for_primary(database, group, primary),
                disabled=not primary,
            )
        _show_consensus_form(workspace)


def _show_consensus_form(workspace: Workspace) -> None:
    file = uploads.file_uploader(
        "Or a file with the codes that the coders agreed on", key=f"consensus {workspace.scope}"
    )
    table = file and uploads.preview_table(file)
    if not file or not table:
        return
    guess = settling.complete_columns(workspace.group, table, Columns(text=[]))
    with st.container(horizontal=True):
        index = table.columns.index(guess.id) if guess.id else None
        id_column = st.selectbox("Respondent id", table.columns, index, placeholder="None: by row and text")
        code_columns = st.multiselect("Columns of codes", table.columns, guess.codes, placeholder="Its 0/1 columns")
        wave = st.selectbox("Wave", list_waves(workspace.database), None, placeholder="As the file says")
    columns = settling.complete_columns(workspace.group, table, Columns(text=[], id=id_column, codes=code_columns))
    coder = session.current_coder()
    import_button(
        "Settle from the file",
        lambda _, dry_run: settling.settle_from_table(
            workspace.database, workspace.group, table, columns, wave or "", coder, dry_run=dry_run
        ),
        choices=(file.file_id, columns, wave),
    )


def show_study_agreement(workspace: Workspace) -> None:
    """On request, show one table of agreement by group, question, code and parent."""
    groups = [
        group
        for group in list_groups(workspace.database)
        if not Workspace(workspace.database, group).blind_view.waiting
    ]
    if workspace.blind_view.waiting or not st.toggle("The whole study, by question, code and parent"):
        return
    rows = measure_study_agreement(workspace.database, groups)
    listed = [
        (*row.titles, row.responses, row.given, format_coefficient(row.alpha), format_coefficient(row.kappa))
        for row in rows
    ]
    columns = ["Group", "Question", "Code", "Coded twice", "Given the code", "Krippendorff's alpha", "Cohen's kappa"]
    st.dataframe(pd.DataFrame(listed, columns=columns), hide_index=True, placeholder="")
    name = f"{workspace.database.folder.name}-agreement.xlsx"
    download_button("Download this table", lambda out: write_dataset(out, ".xlsx", agreement_variables(rows)), name)
