"""Joining variables to respondents, leaving some out of results, and erasing those who withdraw."""

from functools import partial

import pandas as pd
import streamlit as st

from coding.domain.phrases import format_count
from coding.store import groups
from coding.store.respondents import Scope, excluded, variable, variable_names, waves
from coding.ui.common import uploads
from coding.ui.common.safe_text import show_after_rerun, show_errors, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.importing.columns import guess_columns
from coding.workflows.respondents import erasing, exclusion
from coding.workflows.respondents.variables import join_variables

_MOST_SHOWN = 1000


def choose_scope(space: Workspace) -> Scope:
    with space.database.read() as db:
        found, several, shared = waves(db), len(groups.ids(db)) > 1, groups.groups_share_ids(db)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        why = None if shared else "These groups number the rows of different files, so an id is not one person in all."
        everywhere = not several or st.toggle("In all question groups", shared, disabled=not shared, help=why)
        wave = None
        if len(found) > 1:
            wave = st.selectbox("Wave", found, None, lambda name: name or "(unnamed)", placeholder="All", width=260)
    return Scope(None if everywhere else space.group.id, wave)


def join_form(space: Workspace, scope: Scope) -> None:
    st.caption("Weights and other variables that came later are matched to respondents by id.")
    file = uploads.file_uploader(f"A file with a row for each respondent: {uploads.KINDS}", f"variables {space.scope}")
    if file is None or (table := uploads.preview_table(file)) is None:
        return
    guess, worded, columns = guess_columns(table), partial(uploads.column_with_wording, table), table.columns
    left, middle, right = st.columns(3)
    key = left.selectbox("Respondent id", columns, columns.index(guess.id or columns[0]), worded)
    guessed = columns.index(guess.weight) if guess.weight else None
    weight = middle.selectbox("Survey weight", columns, guessed, worded, placeholder="None")
    keep = right.multiselect("Other variables", columns, format_func=worded, placeholder="None")
    if st.button("Join them", type="primary"):
        with show_errors():
            summary = join_variables(space.database, table, key, weight, keep, scope)
            show_after_rerun(summary, "warning" if summary.missing else "success")
            st.rerun()


def exclusion_form(space: Workspace, scope: Scope) -> None:
    st.caption("For test runs, failed attention checks and the like. Their responses and codes stay in the project.")
    with space.database.read() as db:
        names, out = variable_names(db), excluded(db, scope.group_id)
    typed, by_name, by_value = st.columns(3)
    ids = _ids(typed.text_area("Ids, one a line", height=100))
    name = by_name.selectbox("Or everybody whose", names, None, placeholder="Variable" if names else "None is kept")
    with space.database.read() as db:
        values = sorted(set(variable(db, name, scope).values()))[:_MOST_SHOWN] if name else []
    value = by_value.selectbox("is", values, None, lambda value: value or "(empty)", placeholder="Value")
    where = {name: value} if name and value is not None else {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reason = st.text_input("Reason (optional)", width=360)
        leave_out, bring_back = (
            st.button("Exclude them", type="primary"),
            st.button("Bring them back", disabled=not out),
        )
    with show_errors():
        if leave_out:
            show_after_rerun(exclusion.exclude(space.database, ids, where, scope, reason))
        if bring_back:
            show_after_rerun(exclusion.include(space.database, ids, where, scope))
        if leave_out or bring_back:
            st.rerun()
    show_muted(f"{format_count(len(out), 'respondent')} excluded." if out else "Nobody is excluded.")
    if out:
        rows = [(*who, why) for who, why in list(out.items())[:_MOST_SHOWN]]
        st.dataframe(pd.DataFrame(rows, columns=["Id", "Wave", "Reason"]), hide_index=True)


def purge_form(space: Workspace, scope: Scope) -> None:
    st.write(
        "For a respondent who withdraws consent. Their responses, codes and variables are erased from the project, its "
        "caches and all its backups. Models that may have read them are retired, and have to be trained again."
    )
    with st.form("purge", clear_on_submit=True, border=False):
        ids = _ids(st.text_area("Ids to erase, one a line", height=100, width=360))
        sure = st.checkbox("I understand that this cannot be undone")
        if st.form_submit_button("Erase them for good"):
            with show_errors(), st.spinner("Erasing"):
                said = erasing.purge(space.database, ids, scope) if sure else "Nothing was erased: tick the box too."
                show_after_rerun(said, "success" if sure else "warning")
                uploads.forget_uploads()
                st.rerun()


def _ids(typed: str) -> list[str]:
    return list(filter(None, map(str.strip, typed.splitlines())))
