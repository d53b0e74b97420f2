"""The forms that join variables to respondents, leave some out of results, and erase those who withdraw."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
import streamlit as st

from coding.domain.phrases import format_count
from coding.store.respondents import RespondentKey, Scope
from coding.ui.common import uploads
from coding.ui.common.safe_text import show_after_rerun, show_errors, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.importing.columns import guess_columns
from coding.workflows.respondents import erasing, exclusion, lookup
from coding.workflows.respondents.variables import join_variables

_MAX_LISTED = 1000  # values of a variable, or excluded respondents, that are sent to the browser
_IDS_NOT_SHARED = "These groups number the rows of different files, so an id is not one person in all."


def choose_scope(workspace: Workspace) -> Scope:
    """Ask which groups and waves a task applies to, where the project has more than one."""
    choices = lookup.read_scope_choices(workspace.database)
    in_all_groups = True
    wave = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if choices.has_several_groups:
            in_all_groups = st.toggle(
                "In all question groups",
                value=choices.groups_share_ids,
                disabled=not choices.groups_share_ids,
                help=None if choices.groups_share_ids else _IDS_NOT_SHARED,
            )
        if len(choices.waves) > 1:
            wave = st.selectbox(
                "Wave",
                choices.waves,
                index=None,
                format_func=lambda name: name or "(unnamed)",
                placeholder="All",
                width=260,
            )
    return Scope(None if in_all_groups else workspace.group.id, wave)


def join_form(workspace: Workspace, scope: Scope) -> None:
    """Show the form that adds weights and other variables from a file, by id."""
    st.caption("Weights and other variables that came later are matched to respondents by id.")
    file = uploads.file_uploader(
        f"A file with a row for each respondent: {uploads.KINDS}", key=f"variables {workspace.scope}"
    )
    if file is None:
        return
    table = uploads.preview_table(file)
    if table is None:
        return
    guess = guess_columns(table)
    id_index = table.columns.index(guess.id) if guess.id else 0
    weight_index = table.columns.index(guess.weight) if guess.weight else None
    format_column = partial(uploads.column_with_wording, table)
    left, middle, right = st.columns(3)
    id_column = left.selectbox("Respondent id", table.columns, index=id_index, format_func=format_column)
    weight = middle.selectbox(
        "Survey weight", table.columns, index=weight_index, format_func=format_column, placeholder="None"
    )
    keep = right.multiselect("Other variables", table.columns, format_func=format_column, placeholder="None")
    if st.button("Join them", type="primary"):
        with show_errors():
            summary = join_variables(workspace.database, table, id_column, weight, keep, scope)
            show_after_rerun(summary, "warning" if summary.missing else "success")
            st.rerun()


def exclusion_form(workspace: Workspace, scope: Scope) -> None:
    """Show the form that leaves respondents out of results or brings them back, and list who is excluded."""
    st.caption("For test runs, failed attention checks and the like. Their responses and codes stay in the project.")
    excluded = lookup.list_excluded(workspace.database, scope.group_id)
    ids, where = _choose_respondents(workspace, scope)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reason = st.text_input("Reason (optional)", width=360)
        exclude_clicked = st.button("Exclude them", type="primary")
        include_clicked = st.button("Bring them back", disabled=not excluded)
    with show_errors():
        if exclude_clicked:
            show_after_rerun(exclusion.exclude(workspace.database, ids, where, scope, reason))
        if include_clicked:
            show_after_rerun(exclusion.include(workspace.database, ids, where, scope))
        if exclude_clicked or include_clicked:
            st.rerun()
    _show_excluded(excluded)


def _choose_respondents(workspace: Workspace, scope: Scope) -> tuple[list[str], dict[str, str]]:
    """Ask for ids, or for a variable and its value. Return the ids, and the value by the variable's name."""
    names = lookup.list_variable_names(workspace.database)
    left, middle, right = st.columns(3)
    ids = _split_ids(left.text_area("Ids, one a line", height=100))
    name = middle.selectbox(
        "Or everybody whose", names, index=None, placeholder="Variable" if names else "None is kept"
    )
    values = lookup.list_variable_values(workspace.database, name, scope)[:_MAX_LISTED] if name else []
    value = right.selectbox("is", values, index=None, format_func=lambda value: value or "(empty)", placeholder="Value")
    where = {name: value} if name and value is not None else {}
    return ids, where


def _show_excluded(excluded: Mapping[RespondentKey, str]) -> None:
    if not excluded:
        show_muted("Nobody is excluded.")
        return
    show_muted(f"{format_count(len(excluded), 'respondent')} excluded.")
    rows = [(respondent_id, wave, reason) for (respondent_id, wave), reason in list(excluded.items())[:_MAX_LISTED]]
    st.dataframe(pd.DataFrame(rows, columns=["Id", "Wave", "Reason"]), hide_index=True)


def purge_form(workspace: Workspace, scope: Scope) -> None:
    """Show the form that erases respondents for good."""
    st.write(
        "For a respondent who withdraws consent. Their responses, codes and variables are erased from the project, its "
        "caches and all its backups. Models that may have read them are retired, and have to be trained again."
    )
    with st.form("purge", clear_on_submit=True, border=False):
        ids = _split_ids(st.text_area("Ids to erase, one a line", height=100, width=360))
        is_confirmed = st.checkbox("I understand that this cannot be undone")
        if st.form_submit_button("Erase them for good"):
            with show_errors(), st.spinner("Erasing"):
                if is_confirmed:
                    show_after_rerun(erasing.purge(workspace.database, ids, scope), "success")
                else:
                    show_after_rerun("Nothing was erased: tick the box too.", "warning")
                uploads.forget_uploads()
                st.rerun()


def _split_ids(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
