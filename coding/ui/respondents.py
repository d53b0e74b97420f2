"""Joining variables to respondents, leaving some out of results, and erasing those who withdraw."""

from functools import partial

import pandas as pd
import streamlit as st

from coding.domain.errors import counted
from coding.store.respondents import excluded, variable, variable_names, waves
from coding.ui import uploads
from coding.ui.session import Workspace
from coding.ui.text import errors_shown, muted, say_next
from coding.workflows import respondents
from coding.workflows.columns import guess_columns
from coding.workflows.variables import join_variables

_MOST_SHOWN = 1000


def choose_wave(space: Workspace) -> str | None:
    with space.database.read() as db:
        found = waves(db)
    if len(found) < 2:
        return None
    return st.selectbox("Wave", found, None, lambda wave: wave or "(unnamed)", placeholder="All waves", width=260)


def join_form(space: Workspace, wave: str | None) -> None:
    st.caption("Weights and other variables that came later are matched to respondents by id, in every group.")
    file = uploads.upload(f"A file with a row for each respondent: {uploads.KINDS}", f"variables {space.scope}")
    if file is None or (table := uploads.previewed(file)) is None:
        return
    guess, worded, columns = guess_columns(table), partial(uploads.worded, table), table.columns
    left, middle, right = st.columns(3)
    key = left.selectbox("Respondent id", columns, columns.index(guess.id or columns[0]), worded)
    guessed = columns.index(guess.weight) if guess.weight else None
    weight = middle.selectbox("Survey weight", columns, guessed, worded, placeholder="None")
    keep = right.multiselect("Other variables", columns, format_func=worded, placeholder="None")
    if st.button("Join them", type="primary"):
        with errors_shown():
            summary = join_variables(space.database, table, key, weight, keep, wave)
            say_next(summary, "warning" if summary.missing else "success")
            st.rerun()


def exclusion_form(space: Workspace, wave: str | None) -> None:
    st.caption("For test runs, failed attention checks and the like. Their responses and codes stay in the project.")
    with space.database.read() as db:
        names, out = variable_names(db), excluded(db)
    typed, by_name, by_value = st.columns(3)
    ids = _ids(typed.text_area("Ids, one a line", height=100))
    name = by_name.selectbox("Or everybody whose", names, None, placeholder="Variable" if names else "None is kept")
    with space.database.read() as db:
        values = sorted(set(variable(db, name).values()))[:_MOST_SHOWN] if name else []
    value = by_value.selectbox("is", values, None, lambda value: value or "(empty)", placeholder="Value")
    where = {name: value} if name and value is not None else {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reason = st.text_input("Reason (optional)", width=360)
        leave_out, bring_back = (
            st.button("Exclude them", type="primary"),
            st.button("Bring them back", disabled=not out),
        )
    with errors_shown():
        if leave_out:
            say_next(respondents.exclude(space.database, ids, where, wave, reason))
        if bring_back:
            say_next(respondents.include(space.database, ids, where, wave))
        if leave_out or bring_back:
            st.rerun()
    muted(f"{counted(len(out), 'respondent')} excluded." if out else "Nobody is excluded.")
    if out:
        rows = [(*who, why) for who, why in list(out.items())[:_MOST_SHOWN]]
        st.dataframe(pd.DataFrame(rows, columns=["Id", "Wave", "Reason"]), hide_index=True)


def purge_form(space: Workspace, wave: str | None) -> None:
    st.write(
        "For a respondent who withdraws consent. Their responses, codes and variables are erased from the project, its "
        "caches and all its backups. Models that may have read them are retired, and have to be trained again."
    )
    with st.form("purge", clear_on_submit=True, border=False):
        ids = _ids(st.text_area("Ids to erase, one a line", height=100, width=360))
        sure = st.checkbox("I understand that this cannot be undone")
        if st.form_submit_button("Erase them for good"):
            with errors_shown(), st.spinner("Erasing"):
                said = respondents.purge(space.database, ids, wave) if sure else "Nothing was erased: tick the box too."
                say_next(said, "success" if sure else "warning")
                uploads.forget_uploads()
                st.rerun()


def _ids(typed: str) -> list[str]:
    return list(filter(None, map(str.strip, typed.splitlines())))
