"""The search and the filters of Browse."""

from dataclasses import replace

import streamlit as st

from coding.domain.decisions import Source, Status
from coding.store.respondents.records import Scope
from coding.store.responses import WITH_TEXT, Filter
from coding.ui.auth import roles
from coding.ui.common.drafts import Draft
from coding.ui.common.session import Workspace
from coding.workflows.respondents.lookup import list_variable_names, list_variable_values, list_waves
from coding.workflows.review.browsing import list_coders

_STATUS_FILTERS = {
    "Not coded yet": Filter(statuses=(Status.OPEN, Status.SKIPPED)),
    "Coded": Filter(statuses=(Status.CODED,)),
    "Coded blind": Filter(source=Source.BLIND),
    "Accepted": Filter(source=Source.ACCEPTED),
    "Corrected": Filter(source=Source.CORRECTED),
    "Settled": Filter(source=Source.ADJUDICATED),
    "Copied from an identical answer": Filter(source=Source.PROPAGATED),
    "Accepted unread": Filter(source=Source.AUTOMATIC),
    "Imported": Filter(source=Source.IMPORTED),
    "Skipped": Filter(statuses=(Status.SKIPPED,)),
    "Unsure": Filter(unsure=True),
    "Disputed": Filter(statuses=(Status.DISPUTED,)),
    "Without text": Filter(statuses=(Status.BLANK,)),
}
_MAX_VALUES_LISTED = 1000


def choose_filter(workspace: Workspace) -> Filter:
    """Show the filters, and return what they ask for. Responses without text are left out unless they are asked for."""
    group = workspace.group
    draft = Draft("browse", workspace.scope)

    def choose(label: str, options: list[str]) -> str | None:
        if not options:
            return None
        return st.selectbox(label, options, index=None, placeholder="Any", **draft.field(label))

    waves = list_waves(workspace.database)
    with st.container(horizontal=True, vertical_alignment="bottom", key="filters"):
        words = st.text_input("Search", placeholder="Words or an id", **draft.field("words"))
        code = choose("Code", list(group.codebook.names))
        status = choose("Status or source", list(_STATUS_FILTERS))
        question = choose("Question", [each.name for each in group.questions] if len(group.questions) > 1 else [])
        coder = choose("Coder", list_coders(workspace.database))
        wave = choose("Wave", list(filter(None, waves)) if len(waves) > 1 else [])
        # On a server, a coder is not shown what else is known of the respondents.
        name = choose("Variable", list_variable_names(workspace.database) if roles.is_lead() else [])
        values = list_variable_values(workspace.database, name, Scope(group.id)) if name else []
        value = choose("Value", values[:_MAX_VALUES_LISTED])

    only = _STATUS_FILTERS[status] if status else Filter()
    only = replace(only, statuses=only.statuses or WITH_TEXT, words=words, question=question, coder=coder, wave=wave)
    only = replace(only, code=group.code_id(code) if code else None)
    if code or status or coder:  # being listed would give a hidden response's codes away
        only = replace(only, without=tuple(workspace.blind_view.hidden))
    return replace(only, variable=(name, value)) if name and value is not None else only
