"""Accepting an audit's frozen predictions unread, under a bound on their error."""

import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np

from coding.domain.decisions import Action, Decision, Source
from coding.domain.errors import InvalidInputError, NotReadyError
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

# When nothing qualifies, these two choose the advice. The audit's size is blamed, and not the model, if the audit saw
# at most this share of the errors that the limit allows, or if the limit allows fewer errors than this number.
_NEAR_LIMIT_SHARE = 0.7
_FEWEST_ALLOWED_ERRORS = 3


@dataclass(frozen=True)
class Acceptance:
    """How many predictions an audit allows to be accepted unread. `str()` puts it into words."""

    max_error: float
    """The largest share of accepted responses that may have a wrong set of codes."""
    tested: list[Step]
    """The thresholds of confidence, in the order in which they are tested."""
    chosen: Step | None
    """The last threshold that passed, or None if nothing qualifies."""
    threshold: float | None
    """The lowest confidence that is accepted, or None if nothing qualifies."""
    unread: int
    """The number of unread responses in the audit's frame, before any is accepted."""

    @property
    def accepted(self) -> int:
        """The number of responses that qualify."""
        return self.chosen.unread if self.chosen else 0

    def to_json(self) -> dict[str, Any]:
        """Return the number accepted, the bound on their error, the threshold and the number left, as plain data."""
        return {
            "accepted": self.accepted,
            "error_bound": self.chosen.bound if self.chosen else None,
            "threshold": self.threshold,
            "left": self.unread - self.accepted,
        }

    def __str__(self) -> str:
        if self.chosen:
            return (
                f"{self.accepted:,} of {format_count(self.unread, 'unread response')} qualify. With 95% confidence, "
                f"at most {self.chosen.bound:.1%} of them have a wrong set of codes."
            )
        first = next((step for step in self.tested if step.unread), None)
        if first is None:
            return "Nothing qualifies: people have decided every response that the audit covers."
        scope = "the surest" if first.unread < self.unread else "all"
        allowed_errors = self.max_error * first.audited
        if first.errors <= _NEAR_LIMIT_SHARE * allowed_errors or allowed_errors < _FEWEST_ALLOWED_ERRORS:
            remedy = "a larger audit"
        else:
            remedy = "a better model, from more coded responses, and then a new audit"
        return (
            f"Nothing qualifies at {self.max_error:.1%}. Among {scope} responses, {first.errors:,} of "
            f"{first.audited:,} audited were wrong, which bounds their error at {first.bound:.1%}. What would change "
            f"that is {remedy}."
        )


def preview_acceptance(database: Database, group: Group, max_error: float) -> Acceptance:
    """Work out what `accept_automatically` would accept, and change nothing."""
    with database.read() as db:
        acceptance, _ = _test_thresholds(db, group, max_error)
    return acceptance


def accept_automatically(database: Database, group: Group, max_error: float) -> Acceptance:
    """Accept as many frozen predictions as the audit allows, with the source `automatic`.

    If anything qualifies, it takes the place of whatever was accepted before among the same responses.
    """
    with database.write() as db:
        group = groups.get(db, group.id)
        acceptance, frame = _test_thresholds(db, group, max_error)
        if acceptance.chosen:
            for audit in audits.of_group(db, group.id):
                if audit.id == frame.audit.id or (frame.audit.replaces and audit.id < frame.audit.id):
                    _undo_for_audit(db, group, audit)
            batch = _record_predictions(db, group, frame, acceptance.chosen.band)
            audits.set_acceptance(db, frame.audit.id, acceptance.to_json() | {"max_error": max_error, "batch": batch})
    return acceptance


def undo_acceptance(database: Database, group: Group) -> int:
    """Undo the acceptance of the most recent audit that has one, and return the number of responses reopened."""
    with database.write() as db:
        accepted_audits = [audit for audit in audits.of_group(db, group.id) if audit.acceptance]
        if not accepted_audits:
            raise NotReadyError("Nothing has been accepted automatically, so there is nothing to undo.")
        return _undo_for_audit(db, groups.get(db, group.id), accepted_audits[-1])


def _choose_audit(db: Connection, group: Group) -> Audit:
    """Return the audit to accept from.

    Where added responses have an audit of their own, each is taken in turn, the one with most left undecided first.
    """
    all_audits = audits.of_group(db, group.id)
    if not all_audits:
        raise NotReadyError("Only an audit can bound the model's error. Draw one, and have it coded blind.")
    if not all_audits[-1].complete:
        raise NotReadyError(f"The audit is not complete. {describe_missing_work(all_audits[-1])}")
    undecided = set(responses.keys(db, group.id, Filter(statuses=UNDECIDED)))

    def priority(audit: Audit) -> tuple[int, int, int]:
        left = len(audits.frame_keys(db, audit.id) & undecided)
        return (0 if audit.acceptance else left), left, audit.id

    return max(audits_in_use(all_audits), key=priority)


def _test_thresholds(db: Connection, group: Group, max_error: float) -> tuple[Acceptance, AuditFrame]:
    if not 0 < max_error < 1:
        raise InvalidInputError(f"The error to bear is a share between 0 and 1, such as 0.05, not {max_error:g}.")
    entries = {entry.response.key: entry for entry in responses.entries(db, group.id)}
    frame = read_frame(db, group, _choose_audit(db, group), entries)
    _check_frame_allows_bound(group, frame)
    wrong = ((frame.labels != UNKNOWN) & ((frame.labels == YES) != frame.predicted)).any(axis=1)
    steps = error_bounds_by_band(frame.bands, frame.sampled, frame.decided, wrong | (frame.blank & frame.sampled))
    tested = steps[first_band_to_test(frame.bands, int(frame.sampled.sum()), max_error) :]
    chosen = last_passing_step(tested, max_error)
    acceptance = Acceptance(
        max_error=max_error,
        tested=tested,
        chosen=chosen,
        threshold=float(frame.confidence[frame.bands <= chosen.band].min()) if chosen else None,
        unread=int((~frame.decided).sum()),
    )
    return acceptance, frame


def _check_frame_allows_bound(group: Group, frame: AuditFrame) -> None:
    if frame.units.max() + 1 < len(frame.units):
        raise NotReadyError(
            "This audit drew whole respondents, but the bound needs single responses. Draw one that does."
        )
    unjudged_codes = (frame.labels[frame.sampled & ~frame.blank] == UNKNOWN).any(axis=0)
    if unjudged_codes.any():
        raise NotReadyError(
            f"“{group.codebook.names[unjudged_codes.argmax()]}” has not been judged on all of the audit. In Review, "
            "choose the queue that asks about a new code: the audit's responses come first."
        )


def _record_predictions(db: Connection, group: Group, frame: AuditFrame, last_band: int) -> str:
    """Record the predictions of the undecided rows down to `last_band` as one batch, and return the batch's id."""
    batch = uuid.uuid4().hex
    code_ids = np.array(group.codebook.ids)
    for row in np.flatnonzero(~frame.decided & (frame.bands <= last_band)):
        decision = Decision(
            response=int(frame.keys[row]),
            action=Action.CODE,
            codes=frozenset(code_ids[frame.predicted[row]].tolist()),
            judged=frozenset(group.codebook.ids),
            source=Source.AUTOMATIC,
            batch=batch,
        )
        decisions.append(db, decision, group.changes)
    return batch


def _undo_for_audit(db: Connection, group: Group, audit: Audit) -> int:
    accepted = decisions.rest_of_batch(db, audit.acceptance["batch"]) if audit.acceptance else []
    for decision in accepted:
        undo = Decision(decision.response, Action.UNDO, source=Source.AUTOMATIC, undoes=decision.request)
        decisions.append(db, undo, group.changes)
    audits.set_acceptance(db, audit.id, {})
    return len(accepted)
