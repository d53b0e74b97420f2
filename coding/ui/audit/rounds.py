"""Drawing the next round, and the line beside the review card that says what reading has bought."""

import secrets
from typing import NoReturn

import streamlit as st

from coding.stats.sampling.planning import MIN_ROUND
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import progress_bar, show_errors, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.audit import sampling
from coding.workflows.projects.next_step import WARM_UP, decisions_left_in_warm_up
from coding.workflows.results.latest_outlook import latest_outlook
from coding.workflows.results.precision import chosen_margin
from coding.workflows.review.queues import Order, Queue

_SEED_LIMIT = 10**6  # the seed is printed in the methods report
_POLL_SECONDS = 2


def show_draw_button(workspace: Workspace, size: int) -> None:
    """Show the button that draws a round of this size and opens it in Review."""
    if st.button(f"Draw {size:,} and code them blind", key="draw round", type="primary"):
        draw_and_code(workspace, size)


def draw_and_code(workspace: Workspace, size: int, *, by_respondent: bool = False) -> NoReturn:
    """Draw a round, and open it in Review."""
    size = max(size, sampling.MIN_AUDIT_SIZE)
    with progress_bar() as progress:
        seed = secrets.randbelow(_SEED_LIMIT)
        sampling.draw_audit(
            workspace.database, workspace.group, size, seed, by_respondent=by_respondent, progress=progress
        )
    choose_queue(workspace, Queue(Order.BLIND))
    session.go_to_page("review")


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
