"""Accepting the surest predictions unread, with a chart of how many qualify and a table of each code's agreement."""

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

from coding.domain.decisions import Source
from coding.domain.phrases import format_count
from coding.formats.word_chart import BLUE, GREY, ORANGE
from coding.store.audits import Audit
from coding.store.responses import UNDECIDED, Filter
from coding.ui.common import session
from coding.ui.common.actions import action_button, say_nothing
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.audit import auto_accept
from coding.workflows.audit.auto_accept import Acceptance
from coding.workflows.reliability.model_comparison import compare_model_with_coders
from coding.workflows.review.browsing import count_responses
from coding.workflows.review.queues import Order, Queue

_BY_KAPPA = "Agreement with a person"
_BY_ERROR = "Share of wrong responses"


def show_acceptance(workspace: Workspace, audits: list[Audit]) -> None:
    """Show what has been accepted unread, and what could be."""
    st.header("Final codes for every response", anchor=False)
    st.caption(
        "Shares do not need this. If you want codes for each response too, accept the surest predictions unread and "
        "review the rest. Fine-tuning under Models first lets you accept more."
    )
    _show_accepted(workspace, audits)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        standard = st.selectbox("Standard", [_BY_KAPPA, _BY_ERROR], width=260)
        min_kappa = None
        max_error = None
        if standard == _BY_KAPPA:
            min_kappa = st.number_input("Least kappa", 0.4, 0.99, auto_accept.USUAL_KAPPA, 0.05, width=160)
        else:
            label = "Most % with any wrong code"
            max_error = st.number_input(label, 0.5, 50.0, 5.0, 0.5, format="%.1f", width=220) / 100
    with show_errors():
        with progress_bar() as progress:
            preview = auto_accept.preview_acceptance(
                workspace.database, workspace.group, max_error=max_error, min_kappa=min_kappa, progress=progress
            )
        show_message(preview, "info" if preview.chosen else "warning")
        action_button(
            "Accept them",
            lambda progress: auto_accept.accept_automatically(
                workspace.database, workspace.group, max_error=max_error, min_kappa=min_kappa, progress=progress
            ),
            then=say_nothing,
            type="primary",
            disabled=not preview.chosen,
        )
        show_muted(str(compare_model_with_coders(workspace.database, workspace.group) or ""))
        chart_column, table_column = st.columns(2, gap="large")
        with chart_column:
            _show_chart(preview)
        with table_column:
            _show_codes(preview)


def _show_accepted(workspace: Workspace, audits: list[Audit]) -> None:
    accepted = count_responses(workspace.database, workspace.group, Filter(source=Source.AUTOMATIC))
    left = count_responses(workspace.database, workspace.group, Filter(statuses=UNDECIDED))
    acceptances = [audit.acceptance for audit in audits if audit.acceptance]
    if acceptances:
        bound = auto_accept.describe_bound(acceptances[-1], "those accepted")
        show_message(f"Accepted unread: {format_count(accepted, 'response')}. With 95% confidence, {bound}.", "success")
    with st.container(horizontal=True, vertical_alignment="center"):
        if left and st.button("Review what is left", type="primary" if acceptances else "secondary"):
            choose_queue(workspace, Queue(Order.LEAST_SURE))
            session.go_to_page("review")
        if acceptances:
            action_button(
                "Undo",
                lambda _: auto_accept.undo_acceptance(workspace.database, workspace.group),
                then=lambda reopened: show_after_rerun(
                    f"Undone: the acceptance. Back in the queue: {format_count(reopened, 'response')}. “Accept them” "
                    "redoes it."
                ),
            )
        if acceptances and left:
            st.caption("Halfway through, accept again: the model will have learnt from what you reviewed.")


def _show_chart(acceptance: Acceptance) -> None:
    steps = [step for step in acceptance.tested if step.unread]
    if not steps:
        return
    frame = pd.DataFrame({"accepted": [step.unread for step in steps]})
    # A failed step ends the search, so a later one is worth no more than the worst before it.
    if acceptance.min_kappa is None:
        frame["bound"] = np.maximum.accumulate([step.bound for step in steps])
        frame["estimate"] = [step.errors / max(step.audited, 1) for step in steps]
        title, number_format, limit = "Wrong sets", ".0%", acceptance.max_error
    else:
        frame["bound"] = np.minimum.accumulate([step.kappa_bound or 0 for step in steps])
        frame["estimate"] = [step.kappa for step in steps]
        title, number_format, limit = "Kappa with a person", ".2f", acceptance.min_kappa
    base = alt.Chart(frame).encode(alt.X("accepted:Q", title="Responses accepted"))
    bound_line = base.mark_line(point=True, color=BLUE).encode(
        alt.Y("bound:Q", title=title, scale=alt.Scale(zero=False), axis=alt.Axis(format=number_format)),
        tooltip=["accepted:Q", *(alt.Tooltip(f"{name}:Q", format=number_format) for name in ("bound", "estimate"))],
    )
    estimate_line = base.mark_line(color=GREY, strokeDash=[2, 2]).encode(y="estimate:Q")
    limit_line = alt.Chart(pd.DataFrame({"bound": [limit]})).mark_rule(color=ORANGE, strokeDash=[8, 4])
    st.altair_chart(alt.layer(bound_line, estimate_line, limit_line.encode(y="bound:Q")), height=280)
    st.caption(
        "From left to right, ever less sure predictions are taken in. The solid line is what the sample guarantees, "
        "the dotted one what it saw, and the dashed one your standard."
    )


def _show_codes(acceptance: Acceptance) -> None:
    if not acceptance.codes:
        return
    rows = [
        (name, quality.kappa, quality.given, f"Weak: {quality.sent_to_review:,} to review" if quality.weak else "")
        for name, quality in sorted(acceptance.codes.items(), key=lambda item: (not item[1].weak, -item[1].given))
    ]
    st.dataframe(
        pd.DataFrame(rows, columns=["Code", "Kappa", "Given", "Remark"]),
        hide_index=True,
        height=280,
        placeholder="",
        column_config={"Kappa": st.column_config.NumberColumn(format="%.2f")},
    )
    st.caption("Each code's agreement among the responses sure enough to accept. It is rough for a rare code.")
