"""Drawing a round of the audit, and abandoning one."""

import numpy as np

from coding.domain.errors import InvalidInputError, NotReadyError, ProjectBusyError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.stats.sampling.design import Round
from coding.stats.sampling.drawing import choose_representatives, draw_round
from coding.stats.sampling.intervals import Floats
from coding.store import audits
from coding.store.audits import Audit, FrameRow
from coding.store.database import Connection, Database
from coding.workflows.audit.copies import copy_sampled_codes
from coding.workflows.audit.predictions import HeldOutPredictions, answer_labels, cross_fit, keep_earlier_model
from coding.workflows.audit.state import AuditState
from coding.workflows.respondents.columns import parse_weight
from coding.workflows.suggestions.predicting import complete_suggestions

MIN_AUDIT_SIZE = 2
"""The smallest sample that has a variance."""
_BLANK_SIZE = 1e-6  # blank responses count for nothing, but a draw needs every size to be above 0


def list_audits(database: Database, group: Group) -> list[Audit]:
    """Return the group's rounds, oldest first."""
    with database.read() as db:
        return audits.of_group(db, group.id)


def draw_audit(
    database: Database,
    group: Group,
    size: int,
    seed: int = 0,
    *,
    by_respondent: bool = False,
    progress: Progress = no_progress,
) -> Audit:
    """Draw a round that adds to the earlier ones, and return it. A round that nobody has begun is replaced.

    `size` counts distinct answers, or respondents with `by_respondent`.
    """
    if size < MIN_AUDIT_SIZE or seed < 0:
        raise InvalidInputError(
            f"A round needs a size of {MIN_AUDIT_SIZE} or more, and a seed of 0 or more. 100 to 300 is usual."
        )
    complete_suggestions(database, group, sub_progress(progress, 0, 0.2))
    with database.read() as db:
        before = AuditState.read(db, group.id)
    _check_drawable(before)
    keep_earlier_model(database, before)
    predictions = cross_fit(database, before, sub_progress(progress, 0.2, 1))

    with database.write() as db:  # coders may have gone on meanwhile, so the state is read again
        copy_sampled_codes(db, before.group)
        _remove_unstarted_round(db, before.group)
        state = AuditState.read(db, group.id)
        _check_drawable(state)
        is_same_data = np.array_equal(state.answer_hashes, before.answer_hashes)
        if not is_same_data or state.group.codebook.ids != before.group.codebook.ids:
            raise ProjectBusyError("The responses or the codebook changed a moment ago. Draw again.")
        random = np.random.default_rng([seed, len(state.audits)])
        new_round = _draw(state, predictions, size, random, by_respondent=by_respondent)
        to_read = np.flatnonzero(new_round.drawn) if by_respondent else choose_representatives(new_round, random)
        audits.add(
            db,
            group.id,
            model=predictions.description,
            seed=seed,
            by_respondent=by_respondent,
            sample=[_frame_row(state, predictions, new_round, row) for row in to_read],
            design=_design_rows(state, new_round),
        )
        return audits.of_group(db, group.id)[-1]


def _check_drawable(state: AuditState) -> None:
    if not state.group.codebook:
        raise NotReadyError("A sample is drawn to be coded, and the group has no codes yet. Write a codebook first.")
    if state.is_read.all():
        raise NotReadyError("People have decided every response, so the shares are exact and need no audit.")
    audit = state.open_audit
    if audit and len(audit.unread) < len(audit.sample):
        raise NotReadyError(f"A round is under way. {describe_missing_work(audit)} Finish or abandon it first.")


def _remove_unstarted_round(db: Connection, group: Group) -> None:
    for audit in audits.of_group(db, group.id):
        if len(audit.unread) == len(audit.sample):
            audits.remove(db, audit.id)


def _draw(
    state: AuditState, predictions: HeldOutPredictions, size: int, random: np.random.Generator, *, by_respondent: bool
) -> Round:
    if by_respondent:
        earlier = [each for each, audit in zip(state.rounds, state.in_use, strict=True) if audit.by_respondent]
        return draw_round(earlier, state.respondents, ~state.is_read, _sizes(state), size, None, random)
    first_rows = np.unique(state.answers, return_index=True)[1]
    model = (predictions.probabilities[first_rows], answer_labels(state))
    return draw_round(state.rounds, state.answers, ~state.is_read, _sizes(state), size, model, random)


def _sizes(state: AuditState) -> Floats:
    """Return how much each response counts for: halfway between its survey weight and 1, to serve both tables."""
    sizes = np.ones(len(state.entries))
    if state.group.weight:
        weights = np.array([parse_weight(entry.kept.get(state.group.weight, "")) for entry in state.entries])
        if weights.any():
            sizes = (1 + weights / weights.mean()) / 2
    return np.where(state.with_text, sizes, _BLANK_SIZE)


def _frame_row(state: AuditState, predictions: HeldOutPredictions, new_round: Round, row: int) -> FrameRow:
    return FrameRow(
        key=int(state.keys[row]),
        codes=frozenset(np.array(state.group.codebook.ids)[predictions.sets[row]].tolist()),
        confidence=float(predictions.confidence[row]),
        band=int(new_round.bands[row]),
        unit=int(new_round.units[row]),
        sampled=True,
    )


def _design_rows(state: AuditState, new_round: Round) -> np.ndarray:
    rows = np.zeros(len(state.keys), dtype=audits.DESIGN_ROW)
    rows["key"] = state.keys
    rows["probability"] = new_round.probabilities
    rows["unit"] = new_round.units
    rows["band"] = new_round.bands
    rows["available"] = new_round.available
    return rows


def abandon_audit(database: Database, group: Group) -> None:
    """Remove the round that is under way. The decisions that were made for it stay."""
    with database.write() as db:
        unfinished = [audit for audit in audits.of_group(db, group.id) if not audit.complete]
        if not unfinished or unfinished[-1].acceptance:
            raise NotReadyError("No audit is under way, and one that has been used cannot be abandoned.")
        audits.remove(db, unfinished[-1].id)


def describe_missing_work(audit: Audit) -> str:
    """Return a sentence that says what keeps a round from being complete."""
    if audit.unread:
        verb = "has" if len(audit.unread) == 1 else "have"
        sample = format_count(len(audit.sample), "response")
        return f"{len(audit.unread):,} of its {sample} {verb} yet to be coded blind."
    return f"Coders disagree on {len(audit.disputed):,} of its responses."
