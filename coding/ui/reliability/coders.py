"""Sharing responses out among coders, and showing their agreement."""

import math

import pandas as pd
import streamlit as st

from coding.domain.decisions import Status
from coding.domain.phrases import format_count
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.drafts import Draft
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.projects.accounts import Accounts
from coding.workflows.reliability import assignment
from coding.workflows.reliability.agreement import Agreement, format_coefficient, measure_agreement
from coding.workflows.reliability.assignment import CoderProgress
from coding.workflows.reliability.model_comparison import compare_model_with_coders
from coding.workflows.review.browsing import count_by_status
from coding.workflows.review.queues import Order, Queue

_DEFAULT_OVERLAP = 100  # the number of shared responses that the form proposes


def show_rounds(workspace: Workspace) -> None:
    """Show the form that assigns a round of blind coding, and each coder's progress."""
    st.write(
        "A journal will ask whether another coder would give the same codes. Give two people or more the same random "
        "responses. Each codes them blind, under their own name: they see no suggestion, and nobody else's codes."
    )
    all_progress = assignment.list_coder_progress(workspace.database, workspace.group)
    draft = Draft("round", workspace.scope)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        coders = _ask_for_coders(draft)
        overlap = st.number_input(
            "Responses for all of them", min_value=0, value=_DEFAULT_OVERLAP, width=190, **draft.field("overlap")
        )
        each = st.number_input("More for each alone", min_value=0, value=0, width=190, **draft.field("each"))
    action_button(
        "Assign",
        lambda _: assignment.assign_round(
            workspace.database, workspace.group, coders, overlap, each, len(all_progress)
        ),
        then=draft.report_and_clear,
        type="primary",
    )
    for progress in all_progress:
        _show_coder_progress(workspace, progress)
    show_blind_work(workspace)


def _ask_for_coders(draft: Draft) -> list[str]:
    if roles.account():
        help_text = "Type a name for somebody who has no account, and will get a sheet."
        account_names = [account.name for account in Accounts().all()]
        return st.multiselect("Coders", account_names, accept_new_options=True, help=help_text, **draft.field("coders"))
    help_text = "Each types their name under “Your name”."
    typed = st.text_input("Coders, separated by commas", placeholder="kim, lee", help=help_text, **draft.field("names"))
    return typed.split(",")


def _show_coder_progress(workspace: Workspace, progress: CoderProgress) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show_muted(f"Round {progress.round_number}, {progress.coder}: {progress.done:,} of {progress.assigned:,} done")
        if progress.done < progress.assigned:
            action_button(
                "Withdraw the rest",
                lambda _: assignment.withdraw_assignments(
                    workspace.database, workspace.group, progress.coder, progress.round_number
                ),
                key=f"withdraw {progress.round_number} {progress.coder}",
                type="tertiary",
            )


def show_blind_work(workspace: Workspace) -> None:
    """Show a button for the coder's next task: coding blind or, once that is done, settling disagreements."""
    waiting = len(workspace.blind_view.waiting)
    if waiting and st.button(f"Code {format_count(waiting, 'response')} blind", type="primary"):
        choose_queue(workspace, Queue(Order.BLIND))
        session.go_to_page("review")
    already_seen = workspace.blind_view.already_seen
    if already_seen:
        show_message(
            f"You have seen the suggestions for {format_count(already_seen, 'response')} assigned to you, so "
            "another coder has to code them, or you can withdraw them from the round.",
            "warning",
        )
    disputed = count_by_status(workspace.database, workspace.group)[Status.DISPUTED]
    if disputed and not waiting and st.button(f"Settle {format_count(disputed, 'disagreement')}"):
        choose_queue(workspace, Queue(Order.DISPUTES))
        session.go_to_page("review")


def show_agreement(workspace: Workspace) -> None:
    """Show the coders' agreement, unless the current coder still has responses to code blind."""
    st.header("Agreement", anchor=False)
    if workspace.blind_view.waiting:
        st.caption("It is shown once your own blind coding is done, since it would tell you how the others code.")
        return
    round_numbers = assignment.list_round_numbers(workspace.database, workspace.group)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        round_number = st.selectbox("Round", round_numbers, index=None, placeholder="All blind coding", width=220)
        with_model = st.toggle("Count the model as a coder", help="Only on responses that it was not trained on.")
    with show_errors():
        measured = measure_agreement(workspace.database, workspace.group, round_number, with_model=with_model)
        if measured.responses:
            _show_coefficients(measured)
            if with_model:
                show_muted(str(compare_model_with_coders(workspace.database, workspace.group) or ""))
        else:
            st.caption("No response has been coded blind by two coders yet.")


def _show_coefficients(measured: Agreement) -> None:
    overall_alpha, overall_kappa = map(format_coefficient, measured.overall)
    show_message(f"Over all codes, alpha is {overall_alpha} and kappa {overall_kappa}.")
    show_muted(
        f"On {format_count(measured.responses, 'response')}, before any disagreement was settled. Coders: "
        f"{', '.join(measured.coders)}."
    )

    def weakest_first(code_name: str) -> float:
        alpha, _ = measured.codes[code_name]
        return math.inf if alpha.value is None else alpha.value

    rows = [
        (name, measured.given[name], *map(format_coefficient, measured.codes[name]))
        for name in sorted(measured.codes, key=weakest_first)
    ]
    columns = ["Code", "Responses given it", "Krippendorff's alpha", "Cohen's kappa"]
    st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True)
    st.caption(
        "1 is perfect agreement and 0 is what chance gives; 95% intervals are in brackets. Krippendorff asks "
        "for 0.80, or 0.67 for tentative conclusions. A code that nobody gave is undefined."
    )
