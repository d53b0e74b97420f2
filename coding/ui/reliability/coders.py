"""Sharing responses out among coders, and their agreement."""

import pandas as pd
import streamlit as st

from coding.domain.decisions import Status
from coding.domain.phrases import format_count
from coding.store import responses
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import show_after_rerun, show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.projects.accounts import Accounts
from coding.workflows.reliability import agreement as reliability_agreement
from coding.workflows.reliability import assignment
from coding.workflows.results.methods_report import format_coefficient
from coding.workflows.review.queues import Order, Queue


def rounds(space: Workspace) -> None:
    st.write(
        "A journal will ask whether another coder would give the same codes. Give two people or more the same random "
        "responses. Each codes them blind, under their own name: they see no suggestion, and nobody else's codes."
    )
    with st.form("assign", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        if roles.account():
            about = "Type a name for somebody who has no account, and will get a sheet."
            known = [account.name for account in Accounts().all()]
            names = st.multiselect("Coders", known, accept_new_options=True, help=about)
        else:
            about = "Each types exactly this under “Your name”."
            names = st.text_input("Coders, separated by commas", placeholder="kim, lee", help=about).split(",")
        overlap = st.number_input("Responses for all of them", 0, None, 100, width=190)
        each = st.number_input("More for each alone", 0, None, 0, width=190)
        assigned = st.form_submit_button("Assign", type="primary")
    with space.database.read() as db:
        done = assignment.progress_of_rounds(db, space.group)
    if assigned:
        with show_errors():
            show_after_rerun(assignment.assign_round(space.database, space.group, names, overlap, each, seed=len(done)))
            st.rerun()
    for (number, coder), (finished, total) in done.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            show_muted(f"Round {number}, {coder}: {finished:,} of {total:,} done")
            if finished < total and st.button("Withdraw the rest", key=f"withdraw {number} {coder}", type="tertiary"):
                show_after_rerun(assignment.withdraw_assignments(space.database, space.group, coder))
                st.rerun()
    blind_work(space)


def blind_work(space: Workspace) -> None:
    waiting = len(space.blind_view.waiting)
    if waiting and st.button(f"Code {format_count(waiting, 'response')} blind", type="primary"):
        choose_queue(space, Queue(Order.BLIND))
        session.go_to_page("review")
    if spoilt := space.blind_view.already_seen:
        show_message(
            f"You have seen the suggestions for {format_count(spoilt, 'response')} of these, so another coder has to code "
            "them. If there is none, abandon the audit or withdraw the round, decide those, and start again.",
            "warning",
        )
    with space.database.read() as db:
        disputed = responses.status_counts(db, space.group.id)[Status.DISPUTED]
    if disputed and not waiting and st.button(f"Settle {format_count(disputed, 'disagreement')}"):
        choose_queue(space, Queue(Order.DISPUTES))
        session.go_to_page("review")


def agreement(space: Workspace) -> None:
    st.header("Agreement", anchor=False)
    if space.blind_view.waiting:
        st.caption("It is shown once your own blind coding is done, since it would tell you how the others code.")
        return
    with space.database.read() as db:
        numbers = sorted({number for number, _ in assignment.progress_of_rounds(db, space.group)})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.selectbox("Round", numbers, None, placeholder="All blind coding", width=220)
        with_model = st.toggle("Count the model as a coder", help="Only on responses that it was not trained on.")
    with show_errors():
        found = reliability_agreement.measure_agreement(space.database, space.group, number, with_model)
        if not found.responses:
            st.caption("No response has been coded blind by two coders yet.")
            return
        show_message(
            f"Over all codes, alpha is {format_coefficient(found.overall[0])} and kappa {format_coefficient(found.overall[1])}."
        )
        show_muted(
            f"On {format_count(found.responses, 'response')}, before any disagreement was settled. Coders: "
            f"{', '.join(found.coders)}."
        )
        weakest_first = sorted(
            found.codes.items(), key=lambda item: 2 if item[1][0].value is None else item[1][0].value
        )
        rows = [(name, found.given[name], *map(format_coefficient, pair)) for name, pair in weakest_first]
        columns = ["Code", "Responses given it", "Krippendorff's alpha", "Cohen's kappa"]
        st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True)
        st.caption(
            "1 is perfect agreement and 0 is what chance gives; 95% intervals are in brackets. Krippendorff asks "
            "for 0.80, or 0.67 for tentative conclusions. A code that nobody gave is undefined."
        )
