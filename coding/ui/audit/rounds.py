"""Drawing the next round, and the line beside the review card that says what reading has bought."""

import secrets

import streamlit as st

from coding.domain.progress import Progress
from coding.stats.sampling.planning import MIN_ROUND
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import show_errors, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.audit import sampling
from coding.workflows.projects.next_step import WARM_UP, decisions_left_in_warm_up
from coding.workflows.results.latest_outlook import latest_outlook
from coding.workflows.results.precision import chosen_margin
from coding.workflows.review.queues import Order, Queue

_SEED_LIMIT = 10**6  # the seed is printed in the methods report
_POLL_SECONDS = 2


def show_draw_button(workspace: Workspace, size: int, *, label: str = "", by_respondent: bool = False) -> None:
    """Show the button that draws a round of this size and opens it in Review. The advised one needs no label."""

    def draw(progress: Progress) -> None:
        seed = secrets.randbelow(_SEED_LIMIT)
        sampling.draw_audit(
            workspace.database,
            workspace.group,
            max(size, sampling.MIN_AUDIT_SIZE),
            seed,
            by_respondent=by_respondent,
            progress=progress,
        )

    def open_in_review(_: None) -> str:
        choose_queue(workspace, Queue(Order.BLIND))
        return "review"

    action_button(
        label or f"Draw {size:,} and code them blind",
        draw,
        then=open_in_review,
        key=label or "advised round",
        type="secondary" if label else "primary",
    )


def show_margin_beside_card(workspace: Workspace) -> None:
    """Follow the warm-up and the margin while a coder works, in a group that has an audit or is worth one."""
    has_audit = bool(sampling.list_audits(workspace.database, workspace.group))
    with st.container(key="margin"):  # always there, so that the card keeps its place and its state
        if has_audit or decisions_left_in_warm_up(workspace.database, workspace.group) is not None:
            _follow_margin()


@st.fragment(run_every=_POLL_SECONDS)
def _follow_margin() -> None:
    with show_errors(), st.container(horizontal=True, vertical_alignment="center"):
        workspace = session.require_workspace()
        audits = sampling.list_audits(workspace.database, workspace.group)
        if not audits:
            _show_warm_up(workspace)
            return
        outlook = latest_outlook(workspace.database, workspace.group)
        plan = outlook and outlook.plan(chosen_margin(workspace.database, workspace.group))
        show_muted(plan.describe_progress() if plan else "Working out the intervals. You can go on coding.")
        if not all(audit.complete for audit in audits) or not roles.may_visit("audit"):
            return
        if plan and not plan.needed:
            session.show_page_link("results", "See the results")
        else:
            show_draw_button(workspace, plan.size if plan else MIN_ROUND)


def _show_warm_up(workspace: Workspace) -> None:
    left = decisions_left_in_warm_up(workspace.database, workspace.group)
    if left:
        show_muted(f"Warm-up: {WARM_UP - left} of {WARM_UP} decided. Add or change codes until the codebook fits.")
    elif left == 0:
        show_muted("Once the codebook fits, a random sample is the least reading for valid shares.")
        session.show_page_link("audit", "Draw a random sample")
