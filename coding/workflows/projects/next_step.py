"""Advice on what to do next in a group, so that people read as little as valid results allow."""

from dataclasses import dataclass
from typing import NamedTuple

from coding.domain.decisions import Status
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.store import audits, blinding, responses
from coding.store.audits import Audit
from coding.store.counts import responses as response_counts
from coding.store.database import Database
from coding.store.responses import UNDECIDED, Filter
from coding.workflows.review.blind_view import BlindView
from coding.workflows.review.queues import Order
from coding.workflows.suggestions.stored_models import StoredModel, read_active_model

WARM_UP = 30
"""The decisions that try out the codebook before the first round. The benchmark follows this advice."""
_MIN_ANSWERS_WORTH_AUDITING = 300  # below this many distinct undecided answers, reading all is as fast as an audit
_MIN_CODED_IN_SMALL_GROUP = 10  # a group that is not worth auditing is told to train after this many decisions


class NextStep(NamedTuple):
    """One piece of advice."""

    page: str
    """The app's page on which the step is taken."""
    step: str
    """What to do, in words that can follow "Next:"."""
    why: str = ""
    """Any explanation, in whole sentences."""
    order: Order | None = None
    """The queue that the step needs, if it is taken in Review."""


@dataclass(frozen=True)
class _GroupState:
    """Everything about a group that the advice depends on."""

    undecided: int
    coded: int
    disputed: int
    coded_by_people: int
    distinct_undecided: int
    """The number of distinct undecided answers. Counting stops once there are enough for an audit."""
    blind_for_this_coder: int
    unfinished_assignments: int
    latest_audit: Audit | None
    has_accepted: bool
    model: StoredModel | None

    @property
    def worth_auditing(self) -> bool:
        return self.distinct_undecided >= _MIN_ANSWERS_WORTH_AUDITING


def decisions_left_in_warm_up(database: Database, group: Group) -> int | None:
    """Return how many more decisions the warm-up takes, or None if the group is too small to be worth an audit."""
    state = _read_state(database, group, coder="")
    return max(WARM_UP - state.coded_by_people, 0) if state.worth_auditing else None


def choose_next_step(database: Database, group: Group, coder: str, *, margin_reached: bool = False) -> NextStep:
    """Return what this coder had best do next in a group. Work that has been begun comes before anything new."""
    state = _read_state(database, group, coder)
    if not (state.undecided or state.coded or state.disputed):
        return NextStep("data", "load responses")
    if not group.codebook:
        return NextStep("themes", "find themes, for a first codebook")
    unfinished_step = _step_for_unfinished_work(state)
    if unfinished_step is not None:
        return unfinished_step
    if not state.undecided:
        return NextStep("results", "see the results")
    if state.latest_audit is not None:
        return _step_after_a_round(state, margin_reached=margin_reached)
    return _step_before_audit(state)


def _read_state(database: Database, group: Group, coder: str) -> _GroupState:
    with database.read() as db:
        counts = response_counts.status_counts(db, group.id)
        answers = responses.distinct_answers(db, group.id, Filter(statuses=UNDECIDED), _MIN_ANSWERS_WORTH_AUDITING)
        group_audits = audits.of_group(db, group.id)
        return _GroupState(
            undecided=sum(counts[status] for status in UNDECIDED),
            coded=counts[Status.CODED],
            disputed=counts[Status.DISPUTED],
            coded_by_people=responses.count(db, group.id, Filter(statuses=(Status.CODED,), by_people=True)),
            distinct_undecided=len(answers),
            blind_for_this_coder=len(BlindView.of(db, group, coder).waiting),
            unfinished_assignments=sum(not assignment.done for assignment in blinding.assignments(db, group.id)),
            has_accepted=any(audit.acceptance for audit in group_audits),
            latest_audit=group_audits[-1] if group_audits else None,
            model=read_active_model(database, db, group),
        )


def _step_for_unfinished_work(state: _GroupState) -> NextStep | None:
    if state.blind_for_this_coder:
        step = f"code {format_count(state.blind_for_this_coder, 'response')} blind"
        return NextStep("review", step, order=Order.BLIND)
    if state.unfinished_assignments:
        why = f"Assigned and not yet done: {state.unfinished_assignments:,}."
        return NextStep("coders", "follow the blind coding", why)
    if state.disputed:
        return NextStep("coders", f"settle {format_count(state.disputed, 'disagreement')}")
    if state.latest_audit is not None and not state.latest_audit.complete:
        return NextStep("audit", "have the round finished")
    return None


def _step_after_a_round(state: _GroupState, *, margin_reached: bool) -> NextStep:
    left = format_count(state.undecided, "response")
    if not margin_reached:
        return NextStep("audit", "check the margin, and draw another round")
    if state.has_accepted:
        why = "The shares are valid already. Halfway through, accept again under Audit: more will qualify."
        return NextStep("review", f"review the {left} left", why, Order.LEAST_SURE)
    why = f"They meet your margin. If you need final codes for the {left} left, accept the surest under Audit."
    return NextStep("results", "see the corrected shares", why)


def _step_before_audit(state: _GroupState) -> NextStep:
    """Advise a warm-up and then a random sample or, in a small group, reviewing everything."""
    if state.worth_auditing and state.coded_by_people < WARM_UP:
        why = (
            f"Warm up on about {WARM_UP}, and add or change codes until the codebook fits. After that, you code a "
            "random sample until the shares are as precise as you need."
        )
        return NextStep("review", "code some responses", why)
    if state.worth_auditing:
        why = "Coding it blind both teaches the model and corrects it, which is the least reading for valid shares."
        return NextStep("audit", "draw a random sample", why)
    if state.coded_by_people < _MIN_CODED_IN_SMALL_GROUP:
        return NextStep("review", "code some responses")
    if state.model is None:
        return NextStep("models", "train a model")
    why = (
        "So few are left that reading them all is quickest. The methods paragraph will say that you saw suggestions; "
        "to code them without, draw them under Reliability, Audit."
    )
    return NextStep("review", f"review the {format_count(state.undecided, 'response')} left", why)
