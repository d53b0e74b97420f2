"""Accepting held-out predictions unread, under a bound on their kappa with a person or on their error."""

import math
import uuid
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from coding.domain.decisions import Action, Decision, Source
from coding.domain.errors import InvalidInputError, NotReadyError, ProjectBusyError
from coding.domain.groups import Group
from coding.domain.labels import CodeSets
from coding.domain.phrases import format_count, format_names
from coding.domain.progress import Progress, no_progress
from coding.stats.sampling.acceptance import Choice, Step, choose_by_error, choose_by_kappa, kappa_merit
from coding.stats.sampling.drawing import BANDS_TO_FINISH
from coding.stats.sampling.intervals import Rows
from coding.store import audits, decisions, groups, responses
from coding.store.database import Connection, Database
from coding.store.responses import Filter
from coding.workflows.audit.predictions import HeldOutPredictions, predictions_for_results
from coding.workflows.audit.sampling import describe_missing_work
from coding.workflows.audit.state import AuditState

USUAL_KAPPA = 0.8
"""What journals commonly ask of a second coder."""


class CodeQuality(NamedTuple):
    """How well the model agrees with a person on one code, among the responses that are sure enough to accept."""

    given: int
    """The number of those responses that the model gives the code to."""
    expected: float
    """The estimated number that a person would give it to."""
    kappa: float | None
    """The estimated kappa, or None for a code that neither would give. It is rough where the numbers are small."""
    weak: bool
    """Whether the kappa is so low that the code is left to people."""
    sent_to_review: int
    """For a weak code, the number of responses that are not accepted because they are likely to have it."""


@dataclass(frozen=True)
class Acceptance:
    """How many predictions the audit allows to be accepted unread. `str()` puts it into words."""

    max_error: float | None
    """The largest share of accepted responses that may have a wrong set of codes, if that was the standard."""
    tested: list[Step]
    """The thresholds, in the order in which they are tested."""
    chosen: Step | None
    """The last threshold that passed, or None if nothing qualifies."""
    threshold: float | None
    """The lowest confidence of an accepted prediction, or None if nothing qualifies."""
    unread: int
    """The number of unread responses that the audit covers, before any is accepted."""
    min_kappa: float | None = None
    """The least kappa between the accepted codes and a person's, if that was the standard."""
    codes: dict[str, CodeQuality] = field(default_factory=dict)
    """Each code's agreement, by its name."""

    @property
    def accepted(self) -> int:
        """The number of responses that qualify."""
        return self.chosen.unread if self.chosen else 0

    def to_json(self) -> dict[str, Any]:
        """Return the numbers accepted and left, the bounds, the threshold and each code's agreement as plain data."""
        return {
            "accepted": self.accepted,
            "error_bound": self.chosen.bound if self.chosen else None,
            "threshold": self.threshold,
            "left": self.unread - self.accepted,
            "kappa": self.chosen.kappa if self.chosen else None,
            "kappa_bound": self.chosen.kappa_bound if self.chosen else None,
            "codes": {name: quality._asdict() for name, quality in self.codes.items()},
        }

    def __str__(self) -> str:
        if self.chosen is None:
            return self._describe_failure()
        qualifying = f"{self.accepted:,} of {format_count(self.unread, 'unread response')} qualify."
        sentences = [qualifying, f"With 95% confidence, {describe_bound(self.to_json(), 'them')}."]
        weak = [name for name, quality in self.codes.items() if quality.weak]
        if weak:
            sentences.append(f"The model is weak on {format_names(weak)}, and leaves likely responses to people.")
        return " ".join(sentences)

    def _describe_failure(self) -> str:
        """Say what the sample does support, and whether more rounds or a better model would change that."""
        first = next((step for step in self.tested if step.unread), None)
        if first is None:
            return "Nothing qualifies: no unread response is left that the model is sure enough of."
        scope = f"{'the surest' if first.unread < self.unread else 'all'} {format_count(first.unread, 'response')}"
        if self.min_kappa is not None:
            standard = f"a kappa of {self.min_kappa:.2f}"
            supported = f"a kappa of {_round_down(first.kappa_bound or 0):.2f}"
            is_close = (first.kappa or 0) >= self.min_kappa
        else:
            standard = f"{self.max_error:.1%}"
            supported = f"an error of {first.bound:.1%}, with {first.errors:,} of {first.audited:,} sampled wrong"
            is_close = first.errors <= (self.max_error or 0) * first.audited
        if is_close:
            remedy = "The model may well be good enough: another round would show it."
        else:
            remedy = "More rounds would teach the model, and so would fine-tuning."
        return f"Nothing qualifies at {standard}. For {scope}, the sample supports {supported}. {remedy}"


def describe_bound(acceptance: dict[str, Any], accepted: str) -> str:
    """Return a stored acceptance's guarantee as a clause. `accepted` is the words for the accepted responses."""
    if acceptance.get("kappa_bound") is None:
        return f"at most {acceptance['error_bound']:.1%} of {accepted} have a wrong set of codes"
    bound = _round_down(acceptance["kappa_bound"])
    return f"the kappa between the model and a person on {accepted} is at least {bound:.2f}"


def _round_down(kappa: float) -> float:
    return math.floor(100 * kappa + 1e-9) / 100


class _Proposal(NamedTuple):
    acceptance: Acceptance
    state: AuditState
    region: Rows
    predictions: HeldOutPredictions | None


def preview_acceptance(
    database: Database,
    group: Group,
    *,
    max_error: float | None = None,
    min_kappa: float | None = None,
    progress: Progress = no_progress,
) -> Acceptance:
    """Work out what `accept_automatically` would accept, and change nothing."""
    return _propose(database, group, max_error, min_kappa, progress).acceptance


def accept_automatically(
    database: Database,
    group: Group,
    *,
    max_error: float | None = None,
    min_kappa: float | None = None,
    progress: Progress = no_progress,
) -> Acceptance:
    """Accept as many predictions as the audit allows at one of the two standards, with the source `automatic`.

    If anything qualifies, it takes the place of whatever was accepted before.
    """
    acceptance, state, region, predictions = _propose(database, group, max_error, min_kappa, progress)
    if acceptance.chosen is None or predictions is None:
        return acceptance
    with database.write() as db:
        group = groups.get(db, group.id)
        is_same_data = np.array_equal(responses.answer_hashes(db, group.id), state.answer_hashes)
        if not is_same_data or group.codebook != state.group.codebook or audits.of_group(db, group.id) != state.audits:
            raise ProjectBusyError("The project changed a moment ago, so nothing was accepted. Try again.")
        undo_acceptances(db, group)
        batch = _record_predictions(db, state, region & ~state.is_read, predictions.sets)
        standard = {"max_error": max_error, "min_kappa": min_kappa, "batch": batch, "model": predictions.description}
        audits.set_acceptance(db, state.in_use[-1].id, acceptance.to_json() | standard)
        _set_rest_apart(db, state, region)
    return acceptance


def undo_acceptance(database: Database, group: Group) -> int:
    """Undo the most recent acceptance, and return the number of responses that are open again."""
    with database.write() as db:
        accepted = [audit for audit in audits.of_group(db, group.id) if audit.acceptance]
        if not accepted:
            raise NotReadyError("Nothing has been accepted automatically, so there is nothing to undo.")
        automatic = Filter(source=Source.AUTOMATIC)
        before = responses.count(db, group.id, automatic)
        _undo_for_audit(db, groups.get(db, group.id), accepted[-1])
        return before - responses.count(db, group.id, automatic)


def _propose(
    database: Database, group: Group, max_error: float | None, min_kappa: float | None, progress: Progress
) -> _Proposal:
    _check_standard(max_error, min_kappa)
    with database.read() as db:
        state = AuditState.read(db, group.id)
    _check_audit(state)
    covered = state.with_text & ~state.design.uncovered
    unread = covered & ~state.is_read
    region = np.zeros_like(covered)
    if not unread.any():
        return _Proposal(Acceptance(max_error, [], None, None, 0, min_kappa), state, region, None)

    predictions = predictions_for_results(database, state, progress)
    sample = state.sample(predictions.probabilities).take(covered)
    sets = predictions.sets[covered]
    confidence = predictions.confidence[covered]
    if min_kappa is None:
        choice = choose_by_error(sample, sets, confidence, max_error or 0)
    else:
        merit = confidence if state.is_frozen else kappa_merit(sample.predictions, sets)
        choice = choose_by_kappa(sample, sets, merit, min_kappa)
    region[covered] = choice.region
    acceptance = Acceptance(
        max_error=max_error,
        tested=choice.steps,
        chosen=choice.chosen,
        threshold=float(predictions.confidence[region & unread].min()) if choice.chosen else None,
        unread=int(unread.sum()),
        min_kappa=min_kappa,
        codes=_code_qualities(state.group, choice) if choice.chosen else {},
    )
    return _Proposal(acceptance, state, region, predictions)


def _check_standard(max_error: float | None, min_kappa: float | None) -> None:
    if (max_error is None) == (min_kappa is None):
        raise InvalidInputError(
            f"Choose one standard for accepting: a least kappa such as {USUAL_KAPPA}, or a largest error such as 0.05.",
            argument="min_kappa",
        )
    if max_error is not None and not 0 < max_error < 1:
        raise InvalidInputError(f"The error to bear is a share between 0 and 1, such as 0.05, not {max_error:g}.")
    if min_kappa is not None and not 0 < min_kappa < 1:
        raise InvalidInputError(f"A kappa lies between 0 and 1, such as {USUAL_KAPPA}, and not {min_kappa:g}.")


def _check_audit(state: AuditState) -> None:
    if not state.audits:
        raise NotReadyError("Only an audit can bound the model's error. Draw one, and have it coded blind.")
    if state.open_audit:
        raise NotReadyError(f"The audit is not complete. {describe_missing_work(state.open_audit)}")
    unjudged_codes = (state.labels[state.sampled & state.with_text] < 0).any(axis=0)
    if unjudged_codes.any():
        raise NotReadyError(
            f"“{state.group.codebook.names[unjudged_codes.argmax()]}” has not been judged on all of the audit. In "
            "Review, choose the queue that asks about a new code: the audit's responses come first."
        )


def _code_qualities(group: Group, choice: Choice) -> dict[str, CodeQuality]:
    agreement = choice.agreement
    return {
        name: CodeQuality(
            given=round(agreement.given[column]),
            expected=float(agreement.expected[column]),
            kappa=None if np.isnan(agreement.kappa[column]) else float(agreement.kappa[column]),
            weak=bool(choice.weak[column]),
            sent_to_review=int(choice.set_aside[column]),
        )
        for column, name in enumerate(group.codebook.names)
    }


def _record_predictions(db: Connection, state: AuditState, rows: Rows, sets: CodeSets) -> str:
    """Record the predictions of these rows as one batch, and return the batch's id."""
    batch = uuid.uuid4().hex
    code_ids = np.array(state.group.codebook.ids)
    for row in np.flatnonzero(rows):
        decision = Decision(
            response=int(state.keys[row]),
            action=Action.CODE,
            codes=frozenset(code_ids[sets[row]].tolist()),
            judged=frozenset(state.group.codebook.ids),
            source=Source.AUTOMATIC,
            batch=batch,
        )
        decisions.append(db, decision, state.group.changes)
    return batch


def _set_rest_apart(db: Connection, state: AuditState, region: Rows) -> None:
    """Give what was not accepted bands of its own, so that it counts exactly once people have reviewed it."""
    latest = state.in_use[-1].id
    stored = state.designs[latest]
    if stored is not None:
        stored = stored.copy()
        is_rest = np.isin(stored["key"], state.keys[~region])
        stored["band"] = stored["band"] % BANDS_TO_FINISH + BANDS_TO_FINISH * is_rest
        audits.set_design(db, latest, stored)


def undo_acceptances(db: Connection, group: Group) -> None:
    """Undo everything that was accepted unread in a group, within the caller's transaction."""
    for audit in audits.of_group(db, group.id):
        if audit.acceptance:
            _undo_for_audit(db, group, audit)


def _undo_for_audit(db: Connection, group: Group, audit: audits.Audit) -> None:
    for decision in decisions.rest_of_batch(db, audit.acceptance["batch"]):
        undo = Decision(decision.response, Action.UNDO, source=Source.AUTOMATIC, undoes=decision.request)
        decisions.append(db, undo, group.changes)
    audits.set_acceptance(db, audit.id, {})
