"""Advice on what to do next in a group, so that people read as little as valid results allow."""

from dataclasses import dataclass
from typing import NamedTuple

from coding.domain.decisions import Status
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.store import audits, blinding, responses
from coding.store.audits import Audit
from coding.store.database import Database
from coding.store.responses import UNDECIDED, Filter
from coding.workflows.review.blind_view import BlindView
from coding.workflows.suggestions.stored_models import StoredModel, read_active_model

REPEATED_ANSWERS_FIRST = 50
"""How many of the most repeated answers are to be decided first."""

# The benchmark's study of validity follows this advice, so changing these numbers changes what it measures.
_RESPONSES_PER_TRAINING_DECISION = 7
_MIN_TRAINING_DECISIONS = 200
_MAX_TRAINING_DECISIONS = 1200
_RESPONSES_PER_AUDITED_RESPONSE = 14
_MIN_AUDIT_SIZE = 220
_MAX_AUDIT_SIZE = 800

_MIN_ANSWERS_WORTH_AUDITING = 600  # below this many distinct undecided answers, reading all is as fast as an audit
_MIN_RESPONSES_WORTH_AUDITING = 3 * _MIN_ANSWERS_WORTH_AUDITING  # from here on, however many of them are identical
_MIN_CODED_IN_SMALL_GROUP = 10  # a group that is not worth auditing is told to train after this many decisions


def advised_training_size(response_count: int) -> int:
    """Return how many responses people are advised to code before the audit, in a group of that size."""
    advised = round(response_count // _RESPONSES_PER_TRAINING_DECISION, -1)
    return min(max(advised, _MIN_TRAINING_DECISIONS), _MAX_TRAINING_DECISIONS)


def advised_audit_size(response_count: int) -> int:
    """Return how many responses people are advised to audit, in a group of that size."""
    advised = round(response_count // _RESPONSES_PER_AUDITED_RESPONSE, -1)
    return min(max(advised, _MIN_AUDIT_SIZE), _MAX_AUDIT_SIZE)


class NextStep(NamedTuple):
    """One piece of advice."""

    page: str
    """The app's page on which the step is taken."""
    step: str
    """What to do, in words that can follow "Next:"."""
    why: str = ""
    """Any explanation, in whole sentences."""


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
    model: StoredModel | None

    @property
    def worth_auditing(self) -> bool:
        return self.distinct_undecided >= _MIN_ANSWERS_WORTH_AUDITING or self.undecided >= _MIN_RESPONSES_WORTH_AUDITING


def choose_next_step(database: Database, group: Group, coder: str) -> NextStep:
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
        return _step_after_audit(state.latest_audit, state.undecided)
    return _step_before_audit(state)


def _read_state(database: Database, group: Group, coder: str) -> _GroupState:
    with database.read() as db:
        counts = responses.status_counts(db, group.id)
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
            latest_audit=group_audits[-1] if group_audits else None,
            model=read_active_model(database, db, group),
        )


def _step_for_unfinished_work(state: _GroupState) -> NextStep | None:
    if state.blind_for_this_coder:
        return NextStep("review", f"code {format_count(state.blind_for_this_coder, 'response')} blind")
    if state.unfinished_assignments:
        why = f"Assigned and not yet done: {state.unfinished_assignments:,}."
        return NextStep("coders", "follow the blind coding", why)
    if state.disputed:
        return NextStep("coders", f"settle {format_count(state.disputed, 'disagreement')}")
    if state.latest_audit is not None and not state.latest_audit.complete:
        return NextStep("audit", "have the audit finished")
    return None


def _step_after_audit(audit: Audit, undecided: int) -> NextStep:
    advice = "review them" if audit.acceptance else "see under Audit how many can be accepted unread"
    remaining = format_count(undecided, "response")
    why = f"They are valid already. If you need final codes for the {remaining} left, {advice}."
    return NextStep("results", "see the corrected shares", why)


def _step_before_audit(state: _GroupState) -> NextStep:
    """Advise coding, then training, and then an audit or, in a small group, reviewing all the rest."""
    total = state.undecided + state.coded
    enough_coded = advised_training_size(total) if state.worth_auditing else _MIN_CODED_IN_SMALL_GROUP
    if state.coded_by_people < enough_coded:
        return NextStep("review", "code some responses", _describe_least_reading(total) if state.worth_auditing else "")
    if state.model is None or (state.model.replaceable and state.worth_auditing):
        return NextStep("models", "train a model")
    if state.worth_auditing:
        why = f"{advised_audit_size(total)} correct the shares, and may vouch for most of the rest."
        return NextStep("audit", "draw an audit", why)
    return NextStep("review", f"review the {format_count(state.undecided, 'response')} left")


def _describe_least_reading(total: int) -> str:
    return (
        f"For the least reading: code the {REPEATED_ANSWERS_FIRST} most repeated answers, "
        f"then what teaches the model most, "
        f"up to about {advised_training_size(total):,}. "
        f"Train, audit {advised_audit_size(total)}, and accept the rest unread. Until the "
        "audit, switch “Identical answers once” off: easy repeats left undecided let it vouch for harder "
        "responses too."
    )
