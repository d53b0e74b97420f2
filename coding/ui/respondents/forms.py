"""The forms that join variables to respondents, leave some out of results, and erase those who withdraw."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
import streamlit as st

from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_count
from coding.domain.progress import Progress
from coding.store.respondents.records import Scope
from coding.ui.common import uploads
from coding.ui.common.actions import action_button, import_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_after_rerun, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.importing.guessing import guess_columns
from coding.workflows.projects.question_groups import list_groups
from coding.workflows.respondents import erasing, exclusion, lookup
from coding.workflows.respondents.erasing import PurgeSummary
from coding.workflows.respondents.joining import join_variables

_MAX_LISTED = 1000  # values of a variable, or excluded respondents, that are sent to the browser


def _choose_scope(workspace: Workspace, task: str) -> Scope:
    """Ask which groups and waves a task applies to, where the project has several. No choice passes to another task."""
    waves = lookup.list_waves(workspace.database)
    in_all_groups = True
    wave = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(list_groups(workspace.database)) > 1:
            in_all_groups = st.toggle("In all question groups", value=True, key=f"all groups for {task}")
        if len(waves) > 1:
            wave = st.selectbox(
                "Wave",
                waves,
                index=None,
                format_func=lambda name: name or "(unnamed)",
                placeholder="All",
                width=260,
                key=f"wave for {task}",
            )
    return Scope(None if in_all_groups else workspace.group.id, wave)


def join_form(workspace: Workspace) -> None:
    """Show the form that adds weights and other variables from a file, by id."""
    st.caption("Weights and other variables that came later are matched to respondents by id.")
    scope = _choose_scope(workspace, "join")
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
    import_button(
        "Join them",
        lambda _, dry_run: join_variables(workspace.database, table, id_column, weight, keep, scope, dry_run=dry_run),
        choices=(file.file_id, len(table.rows), id_column, weight, keep, scope),
        then=lambda summary: show_after_rerun(summary, "warning" if summary.missing else "success"),
    )


def exclusion_form(workspace: Workspace) -> None:
    """Show the form that leaves respondents out of results or brings them back, and list who is excluded."""
    st.caption("For test runs, failed attention checks and the like. Their responses and codes stay in the project.")
    database = workspace.database
    scope = _choose_scope(workspace, "exclusion")
    excluded = lookup.list_excluded(database, scope.group_id)
    draft = Draft("exclusion", str(database.folder))
    ids, where = _choose_respondents(workspace, scope, draft)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reason = st.text_input("Reason (optional)", width=360, **draft.field("reason"))
        action_button("Exclude them", lambda _: exclusion.exclude(database, ids, where, scope, reason), type="primary")
        action_button(
            "Bring them back", lambda _: exclusion.include(database, ids, where, scope), disabled=not excluded
        )
    _show_excluded(excluded)


def _choose_respondents(workspace: Workspace, scope: Scope, draft: Draft) -> tuple[list[str], dict[str, str]]:
    """Ask for ids, or for a variable and its value. Return the ids, and the value by the variable's name."""
    names = lookup.list_variable_names(workspace.database)
    left, middle, right = st.columns(3)
    ids = _split_ids(left.text_area("Ids, one a line", height=100, **draft.field("ids")))
    name = middle.selectbox(
        "Or everybody whose", names, index=None, placeholder="Variable" if names else "None is kept"
    )
    values = lookup.list_variable_values(workspace.database, name, scope)[:_MAX_LISTED] if name else []
    value = right.selectbox("is", values, index=None, format_func=lambda value: value or "(empty)", placeholder="Value")
    where = {name: value} if name and value is not None else {}
    return ids, where


def _show_excluded(excluded: Mapping[tuple[str, str], str]) -> None:
    if not excluded:
        show_muted("Nobody is excluded.")
        return
    show_muted(f"{format_count(len(excluded), 'respondent')} excluded.")
    rows = [(respondent_id, wave, reason) for (respondent_id, wave), reason in list(excluded.items())[:_MAX_LISTED]]
    st.dataframe(pd.DataFrame(rows, columns=["Id", "Wave", "Reason"]), hide_index=True)


def purge_form(workspace: Workspace) -> None:
    """Show the form that erases respondents for good."""
    st.write(
        "For a respondent who withdraws consent. Their responses, codes and variables are erased from every group and "
        "wave, from the caches and from all backups. Models that may have read them are retired, and have to be "
        "trained again."
    )
    draft = Draft("purge", str(workspace.database.folder))
    ids = _split_ids(st.text_area("Ids to erase, one a line", height=100, width=360, **draft.field("ids")))
    scope = Scope()
    if st.toggle("Erase only a part of their responses"):
        scope = _choose_scope(workspace, "purge")
    is_confirmed = st.checkbox("I understand that this cannot be undone", key=draft.field("confirmed")["key"])

    def erase(_: Progress) -> PurgeSummary:
        if not is_confirmed:
            raise InvalidInputError("Nothing was erased: tick the box too.")
        return erasing.purge(workspace.database, ids, scope)

    def finish(summary: PurgeSummary) -> None:
        uploads.forget_uploads()
        draft.clear()
        show_after_rerun(summary, "warning" if summary.left or summary.foreign_files else "success")

    action_button("Erase them for good", erase, then=finish)


def _split_ids(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
