"""The controls above the results: what to compare by, whom to count, and how."""

from dataclasses import replace

import streamlit as st

from coding.stats.sampling.comparisons import Correction
from coding.store.respondents.arrangements import Arrangement
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_muted
from coding.ui.common.session import Workspace
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.levels import format_number
from coding.workflows.results.subgroups import MAX_LEVELS
from coding.workflows.tables.banner import split_crossing
from coding.workflows.tables.settings import TableSettings, arrange_variable, list_table_sets, parse_bands

_CORRECTIONS: dict[Correction, str] = {"none": "None", "holm": "Holm's", "fdr": "False discovery rate"}
_MAX_FILTER_VALUES = 500  # that are sent to the browser


def ask_for_settings(workspace: Workspace, table: CodedTable) -> tuple[TableSettings, Draft]:
    """Show the controls. Return what they say, and the draft in which further controls can keep their values."""

    def with_wording(name: str) -> str:
        return f"{name}: {table.wordings[name]}" if name in table.wordings else name

    saved_sets = list_table_sets(workspace.database)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        saved = None
        if saved_sets:
            field = Draft("saved set", workspace.scope).field("name")
            saved = st.selectbox("Saved set", saved_sets, index=None, placeholder="None", width=170, **field)
        start = saved_sets[saved] if saved else TableSettings()
        draft = Draft(f"tables from {start}", workspace.scope)
        known = [name for name in start.by if all(map(table.find_variable, split_crossing(table, name)))]
        options = list(dict.fromkeys([*table.variables, *known]))
        by = st.multiselect(
            "Compare by",
            options,
            known,
            format_func=with_wording,
            placeholder="Nothing",
            width=320,
            **draft.field("by"),
        )
        with st.popover("Filter"):
            where = _ask_for_filter(table, start, draft)
        with st.popover("Options"):
            settings = _ask_for_options(table, replace(start, by=by, where=where), draft)
        with st.popover("Order and bands"):
            _show_arranging_form(workspace, table, first=by[:1])
        # A comparison is nearly always meant to speak of the population. The shares of everybody may not be.
        adds_error = st.toggle(
            "Add sampling error",
            value=not start.census if saved else bool(by),
            help="To speak of the population. Switch it off if your respondents are everybody of interest.",
            **draft.field(f"sampling error {bool(by)}"),
        )
    return (
        replace(settings, census=False) if adds_error else replace(settings, census=True, strata=None, clusters=None)
    ), draft


def _ask_for_filter(table: CodedTable, start: TableSettings, draft: Draft) -> dict[str, list[str]]:
    saved = {name: values for variable, values in start.where.items() if (name := table.find_variable(variable))}
    where = {}
    names = st.multiselect(
        "Count only by", table.variables, list(saved), placeholder="Variable", width=320, **draft.field("filter")
    )
    for name in names:
        options = list(dict.fromkeys([*saved.get(name, ()), *table.levels(name).names[:_MAX_FILTER_VALUES]]))
        show_muted(f"“{name}” is")
        values = st.multiselect(
            "Values",
            options,
            saved.get(name),
            label_visibility="collapsed",
            placeholder="Any",
            **draft.field(f"values of {name}"),
        )
        if values:
            where[name] = values
    return where


def _ask_for_options(table: CodedTable, start: TableSettings, draft: Draft) -> TableSettings:
    def switch(label: str, name: str, *, applies: bool = True) -> bool:
        initial: bool = getattr(start, name)
        return st.toggle(label, initial, **draft.field(name)) if applies else initial

    def choose_variable(label: str, initial: str | None) -> str | None:
        index = table.kept_variables.index(initial) if initial in table.kept_variables else None
        return st.selectbox(label, table.kept_variables, index, placeholder="None", **draft.field(label))

    has_several_questions = len(table.group.questions) > 1
    return replace(
        start,
        weighted=switch("Weighted", "weighted", applies=bool(table.group.weight)),
        each_question=switch("Each question by itself", "each_question", applies=has_several_questions),
        per_respondent=switch("Count respondents, not responses", "per_respondent", applies=has_several_questions),
        codebook_order=switch("Rows in the codebook's order", "codebook_order"),
        correction=st.selectbox(
            "Correction for many comparisons",
            _CORRECTIONS,
            list(_CORRECTIONS).index(start.correction),
            format_func=_CORRECTIONS.__getitem__,
            **draft.field("correction"),
        ),
        strata=choose_variable("Strata", start.strata),
        clusters=choose_variable("Clusters", start.clusters),
    )


def _show_arranging_form(workspace: Workspace, table: CodedTable, first: list[str]) -> None:
    options = list(dict.fromkeys([*filter(table.find_variable, first), *table.variables]))
    name = st.selectbox("Variable", options, width=320)
    stored = table.arrangements.get(name, Arrangement())
    values = table.values(name).names
    key = f"{workspace.scope} {name} {stored}"
    order: list[str] = []
    if len(values) <= MAX_LEVELS:
        chosen = [level for level in stored.levels if level in values]
        order = st.multiselect("Its values, in your order", values, chosen, placeholder="Automatic", key=f"order {key}")
    cuts = ", ".join(map(format_number, stored.cuts))
    bands = st.text_input("Or, for a number, where bands begin", cuts, placeholder="30, 50, 65", key=f"bands {key}")
    action_button("Arrange it so", lambda _: arrange_variable(workspace.database, name, order, parse_bands(bands)))
