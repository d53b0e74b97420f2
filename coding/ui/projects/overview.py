"""Where the open project stands, and what to do next."""

import streamlit as st

from coding.domain.decisions import Status
from coding.domain.groups import DEFAULT_GROUP
from coding.domain.phrases import format_count
from coding.store import audits, groups, responses
from coding.store.responses import UNDECIDED, Filter
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.safe_text import show_heading, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.projects.next_step import NextStep, choose_next_step
from coding.workflows.suggestions.stored_models import active_model


def where_it_stands(space: Workspace) -> None:
    group = space.group
    with space.database.read() as db:
        counts, found = responses.status_counts(db, group.id), audits.of_group(db, group.id)
    coded, total = counts[Status.CODED], sum(counts.values()) - counts[Status.BLANK]
    model = active_model(space.database, group)
    facts = {
        "Data": f"{format_count(total, 'response')} to {format_count(len(group.questions), 'question')}",
        "Codebook": format_count(len(group.codebook), "code") if group.codebook else "None yet",
        "Model": model.title if model else "None yet",
        "Audit": "None yet" if not found else "Complete" if found[-1].complete else "Under way",
    }
    with st.container(border=True):
        show_heading(f"{space.database.folder.name}: {group.name}".removesuffix(f": {DEFAULT_GROUP}"))
        show_muted(group.about or "\n".join(question.label for question in group.questions[:3]))
        for column, (title, fact) in zip(st.columns(len(facts)), facts.items(), strict=True):
            column.markdown(f"**{title}**  \n{fact}")
        st.progress(coded / max(total, 1), f"{coded:,} of {format_count(total, 'response')} coded")
        next_step(space)
        _other_groups(space)


def _other_groups(space: Workspace) -> None:
    with space.database.read() as db:
        others = [group for group in groups.all_groups(db) if group.id != space.group.id]
        left = {group: responses.count(db, group.id, Filter(statuses=UNDECIDED)) for group in others}
    for group in [group for group in others if left[group]][:3]:
        with st.container(horizontal=True, vertical_alignment="center"):
            show_muted(f"The question group “{group.name}” has {format_count(left[group], 'response')} to code.")
            if st.button("Switch to it", key=f"switch {group.id}", type="tertiary"):
                st.session_state.group = group.id
                st.rerun()


def next_step(space: Workspace) -> None:
    advice = choose_next_step(space.database, space.group, session.current_coder())
    page, step, why = advice if roles.may_visit(advice.page) else NextStep("review", "code some responses")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(f"Next: {step}", type="primary"):
            session.go_to_page(page)
        if page == "themes":
            session.show_page_link("codebook", "Or write or upload a codebook")
            session.show_page_link("models", "Or load last year's model, with its codes")
    show_muted(why)
