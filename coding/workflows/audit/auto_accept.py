"""Accepting an audit's frozen predictions unread, under a bound on their error."""

import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np

from coding.domain.decisions import Action, Decision, Source
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES
from coding.domain.phrases import format_count
from coding.stats.acceptance import Step, error_bounds_by_band, first_band_to_test, last_passing_step
from coding.store import audits, decisions, groups, responses
from coding.store.audits import Audit
from coding.store.database import Connection, Database
from coding.store.responses import UNDECIDED, Filter
from coding.workflows.audit.frames import AuditFrame, audits_in_use, read_frame
from coding.workflows.audit.sampling import describe_missing_work


@dataclass(frozen=True)
class Acceptance:
    max_error: float
    tested: list[Step]
    """The thresholds in the order of their tests."""
    chosen: Step | None
    threshold: float | None
    """The lowest confidence accepted."""
    unread: int
    """In the audit's frame, before any is accepted."""

    @property
    def accepted(self) -> int:
        return self.chosen.unread if self.chosen else 0

    def to_json(self) -> dict[str, Any]:
        bound = self.chosen.bound if self.chosen else None
        return {
            "accepted": self.accepted,
            "error_bound": bound,
            "threshold": self.threshold,
            "left": self.unread - self.accepted,
        }

    def __str__(self) -> str:
        if self.chosen:
            return (
                f"{self.accepted:,} of {format_count(self.unread, 'unread response')} qualify. With 95% confidence, at most "
                f"{self.chosen.bound:.1%} of them have a wrong set of codes."
            )
        first = next((step for step in self.tested if step.unread), None)
        if first is None:
            return "Nothing qualifies: people have decided every response that the audit covers."
        which = "the surest" if first.unread < self.unread else "all"
        allowed = self.max_error * first.audited
        by_chance = first.errors <= 0.7 * allowed or allowed < 3
        remedy = "a larger audit" if by_chance else "a better model, from more coded responses, and then a new audit"
        return (
            f"Nothing qualifies at {self.max_error:.1%}. Among {which} responses, {first.errors:,} of "
            f"{first.audited:,} audited were wrong, which bounds their error at {first.bound:.1%}. What would change "
            f"that is {remedy}."
        )


def _next(db: Connection, group: Group) -> Audit:
    """Where added responses have an audit of their own, each is taken in turn, the one with most left first."""
    found = audits.of_group(db, group.id)
    if not found:
        raise SurveyCoderError("Only an audit can bound the model's error. Draw one, and have it coded blind.")
    if not found[-1].complete:
        raise SurveyCoderError(f"The audit is not complete. {describe_missing_work(found[-1])}")
    undecided = set(responses.keys(db, group.id, Filter(statuses=UNDECIDED)))
    left = {audit.id: len(audits.frame_keys(db, audit.id) & undecided) for audit in audits_in_use(found)}
    return max(
        audits_in_use(found), key=lambda audit: (left[audit.id] * (not audit.acceptance), left[audit.id], audit.id)
    )


def _tested(db: Connection, group: Group, max_error: float) -> tuple[Acceptance, AuditFrame]:
    if not 0 < max_error < 1:
        raise SurveyCoderError(f"The error to bear is a share between 0 and 1, such as 0.05, not {max_error:g}.")
    entries = {entry.response.key: entry for entry in responses.entries(db, group.id)}
    frame = read_frame(db, group, _next(db, group), entries)
    if frame.units.max() + 1 < len(frame.units):
        raise SurveyCoderError(
            "This audit drew whole respondents, but the bound needs single responses. Draw one that does."
        )
    if (unknown := (frame.labels[frame.sampled & ~frame.blank] == UNKNOWN).any(axis=0)).any():
        raise SurveyCoderError(
            f"“{group.codebook.names[unknown.argmax()]}” has not been judged on all of the audit. In Review, choose "
            "the queue that asks about a new code: the audit's responses come first."
        )
    wrong = ((frame.labels != UNKNOWN) & ((frame.labels == YES) != frame.predicted)).any(axis=1)
    tested = error_bounds_by_band(frame.bands, frame.sampled, frame.decided, wrong | (frame.blank & frame.sampled))
    tested = tested[first_band_to_test(frame.bands, int(frame.sampled.sum()), max_error) :]
    chosen = last_passing_step(tested, max_error)
    threshold = float(frame.confidence[frame.bands <= chosen.band].min()) if chosen else None
    return Acceptance(max_error, tested, chosen, threshold, int((~frame.decided).sum())), frame


def preview_acceptance(database: Database, group: Group, max_error: float) -> Acceptance:
    with database.read() as db:
        return _tested(db, group, max_error)[0]


def accept_automatically(database: Database, group: Group, max_error: float) -> Acceptance:
    """If anything qualifies, it takes the place of whatever was accepted before among the same responses."""
    with database.write() as db:
        group = groups.get(db, group.id)
        found, frame = _tested(db, group, max_error)
        if found.chosen:
            for audit in audits.of_group(db, group.id):
                if audit.id == frame.audit.id or (frame.audit.replaces and audit.id < frame.audit.id):
                    _take_back(db, group, audit)
            batch, ids = uuid.uuid4().hex, np.array(group.codebook.ids)
            for row in np.flatnonzero(~frame.decided & (frame.bands <= found.chosen.band)):
                codes, judged = frozenset(ids[frame.predicted[row]].tolist()), frozenset(group.codebook.ids)
                marked = Decision(
                    int(frame.keys[row]), Action.CODE, codes, judged, source=Source.AUTOMATIC, batch=batch
                )
                decisions.append(db, marked, group.changes)
            audits.set_acceptance(db, frame.audit.id, found.to_json() | {"max_error": max_error, "batch": batch})
    return found


def undo_acceptance(database: Database, group: Group) -> int:
    """The latest. Returns how many responses it had marked."""
    with database.write() as db:
        audit = next((audit for audit in audits.of_group(db, group.id)[::-1] if audit.acceptance), None)
        if audit is None:
            raise SurveyCoderError("Nothing has been accepted automatically, so there is nothing to undo.")
        return _take_back(db, groups.get(db, group.id), audit)


def _take_back(db: Connection, group: Group, audit: Audit) -> int:
    marked = decisions.rest_of_batch(db, audit.acceptance["batch"]) if audit.acceptance else []
    for decision in marked:
        undo = Decision(decision.response, Action.UNDO, source=Source.AUTOMATIC, undoes=decision.request)
        decisions.append(db, undo, group.changes)
    audits.set_acceptance(db, audit.id, {})
    return len(marked)
