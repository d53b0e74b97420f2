"""Drawing an audit, following it, and accepting the rest on its strength."""

import secrets
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from coding.domain.phrases import format_count
from coding.formats.word_chart import BLUE, GREY, ORANGE
from coding.store import audits, blinding, responses
from coding.store.audits import Audit
from coding.store.responses import UNDECIDED, Filter
from coding.ui.common import session
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.ui.reliability.coders import blind_work
from coding.ui.reliability.sheets import sheet_exchange
from coding.workflows.audit import auto_accept, sampling
from coding.workflows.audit.auto_accept import Acceptance
from coding.workflows.audit.frames import audits_in_use
from coding.workflows.projects.next_step import to_audit
from coding.workflows.review.queues import Order, Queue


def audit_page(space: Workspace) -> None:
    with space.database.read() as db:
        found = audits.of_group(db, space.group.id)
    if not found:
        st.write(
            "You need not read every response. Code a random sample blind, and the model's errors on it correct the "
            "shares of all the rest. Do it when the codebook is settled and the model is as good as you will make it."
        )
        _draw_form(space)
    elif not found[-1].complete:
        _under_way(space, found[-1])
    else:
        show_muted(
            f"The audit of {format_count(len(found[-1].sample), 'response')} is complete. It holds the predictions of: "
            f"{found[-1].model}."
        )
        session.show_page_link("results", "See the corrected shares")
        _accept(space, found)
        with st.expander("Draw another audit: for added responses, or for a better model"):
            _draw_form(space)


def _draw_form(space: Workspace) -> None:
    with space.database.read() as db:
        total, left = (responses.count(db, space.group.id, only) for only in (Filter(), Filter(statuses=UNDECIDED)))
    usual = min(to_audit(total), max(left // 2, 50))
    size = st.number_input(
        "Size of the sample", 2, None, usual, 50, width=200, help="It is fixed now, and cannot grow later."
    )
    several = len(space.group.questions) > 1
    whole = several and st.checkbox(
        "Draw whole respondents", help="For shares of respondents. Nothing can then be accepted unread."
    )
    with show_errors():
        show_message(sampling.plan_audit(space.database, space.group, size))
        if st.button("Freeze the predictions and draw", type="primary", disabled=not _can_be_coded(space)):
            with progress_bar() as progress:
                sampling.draw_audit(space.database, space.group, size, secrets.randbelow(10**6), whole, progress)
            st.session_state.pop("sent blind", None)
            st.rerun()


def _can_be_coded(space: Workspace) -> bool:
    with space.database.read() as db:
        seen = len(blinding.undecided_shown_to(db, space.group.id, session.current_coder()))
    if not seen:
        return True
    show_message(
        f"You have seen the suggestions for {format_count(seen, 'undecided response')}, and could not code them blind if "
        "they were drawn.",
        "warning",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Decide them first"):
            choose_queue(space, Queue(Order.SEEN))
            session.go_to_page("review")
        return st.checkbox("No need: another coder can take those")


def _under_way(space: Workspace, audit: Audit) -> None:
    done = len(audit.sample) - len(audit.unread)
    st.progress(done / len(audit.sample), f"{done:,} of {len(audit.sample):,} coded blind")
    st.write(
        f"{sampling.describe_missing_work(audit)} Every coder finds them under Review. An audit is used only when complete."
    )
    blind_work(space)
    sheet_exchange(space)
    with st.expander("Abandon this audit"):
        st.caption("Its codes stay, as ordinary decisions. Never abandon an audit because of what it has found.")
        if st.button("Abandon it"):
            sampling.abandon_audit(space.database, space.group)
            st.rerun()


def _accept(space: Workspace, found_audits: list[Audit]) -> None:
    st.header("Accept the rest unread", anchor=False)
    for marked in filter(None, (audit.acceptance for audit in found_audits)):
        bound = f"With 95% confidence, at most {marked['error_bound']:.1%} of them are wrong."
        show_message(f"{marked['accepted']:,} were accepted unread. {bound}", "success")
    if any(audit.acceptance for audit in found_audits) and st.button("Undo"):
        show_after_rerun(
            f"{format_count(auto_accept.undo_acceptance(space.database, space.group), 'response')} are back in the queue."
        )
        st.rerun()
    if all(audit.acceptance for audit in audits_in_use(found_audits)):
        session.show_page_link("review", "Review what is left")
        return
    percent = st.number_input(
        "Acceptable error: % of responses with any wrong code", 0.5, 50.0, 5.0, 0.5, format="%.1f", width=380
    )
    with show_errors():
        found = auto_accept.preview_acceptance(space.database, space.group, percent / 100)
        show_message(found, "info" if found.chosen else "warning")
        if st.button("Accept them", type="primary", disabled=not found.chosen):
            auto_accept.accept_automatically(space.database, space.group, percent / 100)
            st.rerun()
        if not found.chosen:
            session.show_page_link("review", f"Or review the {format_count(found.unread, 'response')} left")
        if sum(bool(step.unread) for step in found.tested) < 2:
            return
        st.altair_chart(_coverage(found), width=620, height=280)
        st.caption(
            "From left to right, ever less sure suggestions are taken in. The solid line is the most that their "
            "error can be, the dotted one what the audit saw. Acceptance stops before the solid line first crosses "
            "your limit."
        )


def _coverage(found: Acceptance) -> alt.LayerChart:
    rows = [(s.unread / max(found.unread, 1), s.bound, s.errors / max(s.audited, 1)) for s in found.tested if s.unread]
    percent: dict[str, Any] = {"axis": alt.Axis(format="%")}
    base = alt.Chart(pd.DataFrame(rows, columns=["share", "bound", "seen"]))
    base = base.encode(alt.X("share:Q", title="Share accepted", scale=alt.Scale(domain=[0, 1]), **percent))
    tips = [alt.Tooltip(f"{name}:Q", format=".1%") for name in ("share", "bound", "seen")]
    limit = (
        alt.Chart(pd.DataFrame({"bound": [found.max_error]}))
        .mark_rule(color=ORANGE, strokeDash=[8, 4])
        .encode(y="bound:Q")
    )
    return alt.LayerChart(
        layer=[
            base.mark_line(point=True, color=BLUE).encode(
                alt.Y("bound:Q", title="Wrong sets", **percent), tooltip=tips
            ),
            base.mark_line(color=GREY, strokeDash=[2, 2]).encode(y="seen:Q"),
            limit,
        ]
    )
