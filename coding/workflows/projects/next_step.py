"""What to do next in a group, so that people read as little as valid results allow."""

from typing import NamedTuple

from coding.domain.decisions import Status
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.store import audits, blinding, responses
from coding.store.database import Database
from coding.store.responses import UNDECIDED, Filter
from coding.workflows.review.blind_view import BlindView
from coding.workflows.suggestions.stored_models import read_active_model

TO_REPEAT = 50
"""Of the most repeated answers, so many are decided first."""
_WORTH_AUDITING = 600  # different undecided answers; fewer are as soon read


def to_teach(responses: int) -> int:
    """Decisions before the audit."""
    return min(max(round(responses // 7, -1), 200), 1200)


def to_audit(responses: int) -> int:
    return min(max(round(responses // 14, -1), 220), 800)


class NextStep(NamedTuple):
    page: str
    step: str
    why: str = ""


def choose_next_step(database: Database, group: Group, coder: str) -> NextStep:
    with database.read() as db:
        counts, model = responses.status_counts(db, group.id), read_active_model(database, db, group)
        taught = responses.count(db, group.id, Filter(statuses=(Status.CODED,), by_people=True))
        different = len(responses.distinct_answers(db, group.id, Filter(statuses=UNDECIDED), _WORTH_AUDITING))
        blind, found = len(BlindView.of(db, group, coder).waiting), audits.of_group(db, group.id)
        assigned = sum(not assignment.done for assignment in blinding.assignments(db, group.id))
    left = sum(counts[status] for status in UNDECIDED)
    if not left + counts[Status.CODED] + counts[Status.DISPUTED]:
        return NextStep("data", "load responses")
    if not group.codebook:
        return NextStep("themes", "find themes, for a first codebook")
    if blind:
        return NextStep("review", f"code {format_count(blind, 'response')} blind")
    if assigned:
        return NextStep("coders", "follow the blind coding", f"Assigned and not yet done: {assigned:,}.")
    if counts[Status.DISPUTED]:
        return NextStep("coders", f"settle {format_count(counts[Status.DISPUTED], 'disagreement')}")
    if found and not found[-1].complete:
        return NextStep("audit", "have the audit finished")
    if not left:
        return NextStep("results", "see the results")
    if found:
        rest = "review them" if found[-1].acceptance else "see under Audit how many can be accepted unread"
        why = f"They are valid already. If you need final codes for the {format_count(left, 'response')} left, {rest}."
        return NextStep("results", "see the corrected shares", why)
    large = different >= _WORTH_AUDITING or left >= 3 * _WORTH_AUDITING
    total = left + counts[Status.CODED]
    if taught < to_teach(total) and (large or taught < 10):
        why = (
            f"For the least reading: code the {TO_REPEAT} most repeated answers, then what teaches the model most, "
            f"up to about {to_teach(total):,}. Train, audit {to_audit(total)}, and accept the rest unread. Until the "
            "audit, switch “Identical answers once” off: easy repeats left undecided let it vouch for harder "
            "responses too."
        )
        return NextStep("review", "code some responses", why * large)
    if model is None or (model.replaceable and large):
        return NextStep("models", "train a model")
    if large:
        return NextStep(
            "audit", "draw an audit", f"{to_audit(total)} correct the shares, and may vouch for most of the rest."
        )
    return NextStep("review", f"review the {format_count(left, 'response')} left")
