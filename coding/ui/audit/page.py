"""Drawing an audit, following its progress, and accepting the rest on its strength."""

import secrets

import altair as alt
import pandas as pd
import streamlit as st

from coding.domain.phrases import format_count
from coding.formats.word_chart import BLUE, GREY, ORANGE
from coding.store.audits import Audit
from coding.store.responses import UNDECIDED, Filter
from coding.ui.common import session
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.ui.reliability.coders import show_blind_work
from coding.ui.reliability.sheets import show_sheet_exchange
from coding.workflows.audit import auto_accept, sampling
from coding.workflows.audit.auto_accept import Acceptance
from coding.workflows.audit.frames import audits_in_use
from coding.workflows.projects.next_step import advised_audit_size
from coding.workflows.review.blind_view import count_seen_undecided
from coding.workflows.review.browsing import count_responses
from coding.workflows.review.queues import Order, Queue

_SMALL_AUDIT = 50  # the proposed size is capped at half of the undecided responses, or at this if that is more
_SEED_LIMIT = 10**6  # the seed is printed in the methods report
_FEWEST_STEPS_TO_CHART = 2  # a line needs two points


def show_audit_page(workspace: Workspace) -> None:
    """Show the step that the group's audit has reached: to be drawn, under way, or complete."""
    audits = sampling.list_audits(workspace.database, workspace.group)
    if not audits:
        st.write(
            "You need not read every response. Code a random sample blind, and the model's errors on it correct the "
            "shares of all the rest. Do it when the codebook is settled and the model is as good as you will make it."
        )
        _show_draw_form(workspace)
        return
    latest = audits[-1]
    if not latest.complete:
        _show_open_audit(workspace, latest)
        return
    show_muted(
        f"The audit of {format_count(len(latest.sample), 'response')} is complete. It holds the predictions of: "
        f"{latest.model}."
    )
    session.show_page_link("results", "See the corrected shares")
    st.header("Accept the rest unread", anchor=False)
    _show_past_acceptances(workspace, audits)
    if all(audit.acceptance for audit in audits_in_use(audits)):
        session.show_page_link("review", "Review what is left")
    else:
        _show_acceptance_form(workspace)
    with st.expander("Draw another audit: for added responses, or for a better model"):
        _show_draw_form(workspace)


def _show_draw_form(workspace: Workspace) -> None:
    total = count_responses(workspace.database, workspace.group)
    undecided = count_responses(workspace.database, workspace.group, Filter(statuses=UNDECIDED))
    size = st.number_input(
        "Size of the sample",
        min_value=sampling.MIN_AUDIT_SIZE,
        value=min(advised_audit_size(total), max(undecided // 2, _SMALL_AUDIT)),
        step=50,
        width=200,
        help="It is fixed now, and cannot grow later.",
    )
    by_respondent = len(workspace.group.questions) > 1 and st.checkbox(
        "Draw whole respondents", help="For shares of respondents. Nothing can then be accepted unread."
    )
    with show_errors():
        show_message(sampling.plan_audit(workspace.database, workspace.group, size))
        can_be_coded = _confirm_blind_coder(workspace)
        if st.button("Freeze the predictions and draw", type="primary", disabled=not can_be_coded):
            seed = secrets.randbelow(_SEED_LIMIT)
            with progress_bar() as progress:
                sampling.draw_audit(
                    workspace.database, workspace.group, size, seed, by_respondent=by_respondent, progress=progress
                )
            st.session_state.pop("switched_to_blind", None)  # so that Review opens on the new sample
            st.rerun()


def _confirm_blind_coder(workspace: Workspace) -> bool:
    """Return whether somebody can code any sample blind. Ask, if this coder has seen some of the suggestions."""
    seen = count_seen_undecided(workspace.database, workspace.group, session.current_coder())
    if not seen:
        return True
    show_message(
        f"You have seen the suggestions for {format_count(seen, 'undecided response')}, and could not code them blind "
        "if they were drawn.",
        "warning",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Decide them first"):
            choose_queue(workspace, Queue(Order.SEEN))
            session.go_to_page("review")
        return st.checkbox("No need: another coder can take those")


def _show_open_audit(workspace: Workspace, audit: Audit) -> None:
    done = len(audit.sample) - len(audit.unread)
    st.progress(done / len(audit.sample), f"{done:,} of {len(audit.sample):,} coded blind")
    missing_work = sampling.describe_missing_work(audit)
    st.write(f"{missing_work} Every coder finds them under Review. An audit is used only when complete.")
    show_blind_work(workspace)
    show_sheet_exchange(workspace)
    with st.expander("Abandon this audit"):
        st.caption("Its codes stay, as ordinary decisions. Never abandon an audit because of what it has found.")
        if st.button("Abandon it"):
            sampling.abandon_audit(workspace.database, workspace.group)
            st.rerun()


def _show_past_acceptances(workspace: Workspace, audits: list[Audit]) -> None:
    acceptances = [audit.acceptance for audit in audits if audit.acceptance]
    for acceptance in acceptances:
        bound = f"With 95% confidence, at most {acceptance['error_bound']:.1%} of them are wrong."
        show_message(f"{acceptance['accepted']:,} were accepted unread. {bound}", "success")
    if acceptances and st.button("Undo"):
        reopened = auto_accept.undo_acceptance(workspace.database, workspace.group)
        show_after_rerun(f"{format_count(reopened, 'response')} are back in the queue.")
        st.rerun()


def _show_acceptance_form(workspace: Workspace) -> None:
    percent = st.number_input(
        "Acceptable error: % of responses with any wrong code",
        min_value=0.5,
        max_value=50.0,
        value=5.0,
        step=0.5,
        format="%.1f",
        width=380,
    )
    max_error = percent / 100
    with show_errors():
        preview = auto_accept.preview_acceptance(workspace.database, workspace.group, max_error)
        show_message(preview, "info" if preview.chosen else "warning")
        if st.button("Accept them", type="primary", disabled=not preview.chosen):
            auto_accept.accept_automatically(workspace.database, workspace.group, max_error)
            st.rerun()
        if not preview.chosen:
            session.show_page_link("review", f"Or review the {format_count(preview.unread, 'response')} left")
        if sum(1 for step in preview.tested if step.unread) < _FEWEST_STEPS_TO_CHART:
            return
        st.altair_chart(_error_bound_chart(preview), width=620, height=280)
        st.caption(
            "From left to right, ever less sure suggestions are taken in. The solid line is the most that their "
            "error can be, the dotted one what the audit saw. Acceptance stops before the solid line first crosses "
            "your limit."
        )


def _error_bound_chart(acceptance: Acceptance) -> alt.LayerChart:
    """Chart the bound on the error, and the error that the audit saw, against the share of responses accepted."""
    columns = ["share", "bound", "seen"]
    rows = [
        (step.unread / max(acceptance.unread, 1), step.bound, step.errors / max(step.audited, 1))
        for step in acceptance.tested
        if step.unread
    ]
    percent_axis = alt.Axis(format="%")
    base = alt.Chart(pd.DataFrame(rows, columns=columns)).encode(
        alt.X("share:Q", title="Share accepted", scale=alt.Scale(domain=[0, 1]), axis=percent_axis)
    )
    bound_line = base.mark_line(point=True, color=BLUE).encode(
        alt.Y("bound:Q", title="Wrong sets", axis=percent_axis),
        tooltip=[alt.Tooltip(f"{name}:Q", format=".1%") for name in columns],
    )
    seen_line = base.mark_line(color=GREY, strokeDash=[2, 2]).encode(y="seen:Q")
    limit = alt.Chart(pd.DataFrame({"bound": [acceptance.max_error]}))
    limit_line = limit.mark_rule(color=ORANGE, strokeDash=[8, 4]).encode(y="bound:Q")
    return alt.LayerChart(layer=[bound_line, seen_line, limit_line])
