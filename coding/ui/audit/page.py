"""The audit's page: naming a margin, drawing rounds, and following the round under way."""

import streamlit as st

from coding.store.audits import Audit
from coding.ui.audit import rounds
from coding.ui.audit.acceptance import show_acceptance
from coding.ui.common import session
from coding.ui.common.actions import action_button, say_nothing
from coding.ui.common.safe_text import show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.ui.reliability.coders import show_blind_work
from coding.ui.reliability.sheets import show_sheet_exchange
from coding.workflows.audit import sampling
from coding.workflows.results import precision
from coding.workflows.results.latest_outlook import latest_outlook


def show_audit_page(workspace: Workspace) -> None:
    """Show where the group's audit stands, and the next thing to do for it."""
    audits = sampling.list_audits(workspace.database, workspace.group)
    open_round = next((audit for audit in audits if not audit.complete), None)
    if not audits:
        st.write(
            "You need not read every response. Code a random sample blind, a round at a time. It teaches a model, and "
            "corrects that model's errors on all the rest. Stop when the shares are as precise as you need."
        )
    margin = _ask_for_margin(workspace)
    if open_round:
        _show_open_round(workspace, open_round, number=audits.index(open_round) + 1)
        return
    with show_errors():
        _show_next_round(workspace, margin)
    if audits:
        show_acceptance(workspace, audits)


def _ask_for_margin(workspace: Workspace) -> float:
    stored = precision.chosen_margin(workspace.database, workspace.group)
    points = st.number_input(
        "The margin that you need, in percentage points",
        min_value=0.1,
        max_value=20.0,
        value=min(max(round(100 * stored, 1), 0.1), 20.0),
        step=0.5,
        format="%.1f",
        width=320,
        key=f"margin {workspace.scope}",
        help="At 2, a share of 30% has a 95% interval of about 28% to 32%, or a narrower one.",
    )
    margin = round(points / 100, 3)
    if margin != stored:
        with show_errors():
            precision.choose_margin(workspace.database, workspace.group, margin)
    return margin


def _show_next_round(workspace: Workspace, margin: float) -> None:
    with st.spinner("Working out the intervals"):
        outlook = latest_outlook(workspace.database, workspace.group, seconds=None)
    if outlook is None:  # the project changed meanwhile
        st.rerun()
    plan = outlook.plan(margin)
    if not plan.frame:
        show_message("People have read every answer, so the shares need no audit.", "success")
        session.show_page_link("results", "See the results")
        return
    smallest = f" A round has at least {plan.size:,}." if 0 < plan.needed < plan.size else ""
    show_message(plan.describe_progress() + smallest, "info" if plan.needed else "success")
    with st.container(horizontal=True, vertical_alignment="center"):
        if plan.needed:
            rounds.show_draw_button(workspace, plan.size)
        if plan.so_far:
            session.show_page_link("results", "See the corrected shares")
    with st.expander("A round of another size, or of whole respondents"):
        size = st.number_input(
            "Size of the round", min_value=sampling.MIN_AUDIT_SIZE, value=max(plan.size, 2), step=50, width=200
        )
        by_respondent = len(workspace.group.questions) > 1 and st.checkbox(
            "Draw whole respondents", help="Shares of respondents need this. Shares of responses gain less from it."
        )
        if not by_respondent:
            show_muted(str(outlook.plan(margin, size)))
        rounds.show_draw_button(workspace, size, label="Draw this round", by_respondent=by_respondent)


def _show_open_round(workspace: Workspace, audit: Audit, number: int) -> None:
    done = len(audit.sample) - len(audit.unread)
    st.progress(done / len(audit.sample), f"Round {number}: {done:,} of {len(audit.sample):,} coded blind")
    missing_work = sampling.describe_missing_work(audit)
    st.write(f"{missing_work} Every coder finds them under Review. A round counts once it is complete.")
    show_blind_work(workspace)
    show_sheet_exchange(workspace)
    with st.expander("Abandon this round"):
        st.caption(
            "Its codes stay, as ordinary decisions, and the earlier rounds stay valid. Never abandon a round because "
            "of what it has found."
        )
        action_button(
            "Abandon it", lambda _: sampling.abandon_audit(workspace.database, workspace.group), then=say_nothing
        )
