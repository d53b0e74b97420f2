"""Sharing responses out among coders, and their agreement."""

import pandas as pd
import streamlit as st

from coding.domain.decisions import Status
from coding.domain.errors import counted
from coding.store import responses
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.queue_choice import choose_queue
from coding.ui.common.safe_text import errors_shown, muted, say, say_next
from coding.ui.common.session import Workspace
from coding.workflows.projects.accounts import Accounts
from coding.workflows.reliability import agreement as reliability_agreement
from coding.workflows.reliability import assignment
from coding.workflows.results.methods_report import with_interval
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
        with errors_shown():
            say_next(assignment.assign(space.database, space.group, names, overlap, each, seed=len(done)))
            st.rerun()
    for (number, coder), (finished, total) in done.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            muted(f"Round {number}, {coder}: {finished:,} of {total:,} done")
            if finished < total and st.button("Withdraw the rest", key=f"withdraw {number} {coder}", type="tertiary"):
                say_next(assignment.withdraw(space.database, space.group, coder))
                st.rerun()
    blind_work(space)


def blind_work(space: Workspace) -> None:
    waiting = len(space.blindfold.waiting)
    if waiting and st.button(f"Code {counted(waiting, 'response')} blind", type="primary"):
        choose_queue(space, Queue(Order.BLIND))
        session.go("review")
    if spoilt := space.blindfold.spoilt:
        say(
            f"You have seen the suggestions for {counted(spoilt, 'response')} of these, so another coder has to code "
            "them. If there is none, abandon the audit or withdraw the round, decide those, and start again.",
            "warning",
        )
    with space.database.read() as db:
        disputed = responses.status_counts(db, space.group.id)[Status.DISPUTED]
    if disputed and not waiting and st.button(f"Settle {counted(disputed, 'disagreement')}"):
        choose_queue(space, Queue(Order.DISPUTES))
        session.go("review")


def agreement(space: Workspace) -> None:
    st.header("Agreement", anchor=False)
    if space.blindfold.waiting:
        st.caption("It is shown once your own blind coding is done, since it would tell you how the others code.")
        return
    with space.database.read() as db:
        numbers = sorted({number for number, _ in assignment.progress_of_rounds(db, space.group)})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.selectbox("Round", numbers, None, placeholder="All blind coding", width=220)
        with_model = st.toggle("Count the model as a coder", help="Only on responses that it was not trained on.")
    with errors_shown():
        found = reliability_agreement.agreement(space.database, space.group, number, with_model)
        if not found.responses:
            st.caption("No response has been coded blind by two coders yet.")
            return
        say(f"Over all codes, alpha is {with_interval(found.overall[0])} and kappa {with_interval(found.overall[1])}.")
        muted(
            f"On {counted(found.responses, 'response')}, before any disagreement was settled. Coders: "
            f"{', '.join(found.coders)}."
        )
        weakest_first = sorted(
            found.codes.items(), key=lambda item: 2 if item[1][0].value is None else item[1][0].value
        )
        rows = [(name, found.given[name], *map(with_interval, pair)) for name, pair in weakest_first]
        columns = ["Code", "Responses given it", "Krippendorff's alpha", "Cohen's kappa"]
        st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True)
        st.caption(
            "1 is perfect agreement and 0 is what chance gives; 95% intervals are in brackets. Krippendorff asks "
            "for 0.80, or 0.67 for tentative conclusions. A code that nobody gave is undefined."
        )
