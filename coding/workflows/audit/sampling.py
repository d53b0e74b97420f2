"""Drawing an audit: the predictions and the frame are frozen, and a simple random sample is to be coded blind."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coding.domain.decisions import Status
from coding.domain.errors import InvalidInputError, NotReadyError, ProjectBusyError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.domain.progress import Progress, no_progress
from coding.stats.acceptance import confidence_bands
from coding.stats.shares import expected_reach
from coding.store import audits, responses
from coding.store.audits import Audit, FrameRow
from coding.store.database import Connection, Database
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.workflows.audit.frames import audits_in_use
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.stored_models import StoredModel, find_model, read_active_model

MIN_AUDIT_SIZE = 2
"""The smallest sample that has a variance."""
_MAX_ROWS_FOR_PLAN = 3000  # a plan reads at most this many of the frame's suggestions, evenly spaced


@dataclass(frozen=True)
class AuditPlan:
    """The precision that an audit of some size is expected to give. `str()` puts it into words."""

    frame: int
    """The number of unread responses that the sample would be drawn from."""
    size: int
    """The size of the sample, which is at most that of the frame."""
    replaces: bool
    """Whether the audit would replace the earlier ones."""
    typical: float
    """How far the 95% interval of a typical code's share should reach on either side."""
    widest: float
    """How far the interval of the least certain code's share should reach on either side."""

    def __str__(self) -> str:
        unread = format_count(self.frame, "unread response")
        if self.size == self.frame:
            return f"That is all {unread}. Once they are coded, the shares are exact."
        precision = (
            f"Coding {self.size:,} of the {unread} blind should give a typical code's share to about "
            f"±{100 * self.typical:.1f} percentage points, and the least certain one's to ±{100 * self.widest:.1f}."
        )
        return f"{precision} It will replace the earlier audits." if self.replaces else precision


def list_audits(database: Database, group: Group) -> list[Audit]:
    """Return the group's audits, oldest first."""
    with database.read() as db:
        return audits.of_group(db, group.id)


def plan_audit(database: Database, group: Group, size: int) -> AuditPlan:
    """Estimate the precision that an audit of this size would give, by the model's own probabilities of being wrong."""
    find_model(database, group)  # raises an error if the group has no model
    with database.read() as db:
        frame_keys, replaces = _choose_frame(db, group)
        model = read_active_model(database, db, group)
        total = responses.count(db, group.id, Filter(statuses=WITH_TEXT))
        step = 1 + len(frame_keys) // _MAX_ROWS_FOR_PLAN
        entries = responses.entries(db, group.id, Filter(keys=tuple(frame_keys[::step])))
        suggestions = [entry.suggestion for entry in entries if entry.suggestion]
    if not suggestions or not model:
        raise NotReadyError("No response is left with a suggestion that nobody has read, so there is nothing to audit.")
    probabilities = np.array([suggestion.probabilities for suggestion in suggestions])
    suggested = np.array([[code in suggestion.codes for code in model.code_ids] for suggestion in suggestions])
    error_rates = np.where(suggested, 1 - probabilities, probabilities).mean(axis=0)
    return AuditPlan(
        frame=len(frame_keys),
        size=min(size, len(frame_keys)),
        replaces=replaces,
        typical=expected_reach(float(np.median(error_rates)), size, len(frame_keys), total),
        widest=expected_reach(float(error_rates.max()), size, len(frame_keys), total),
    )


def draw_audit(
    database: Database,
    group: Group,
    size: int,
    seed: int = 0,
    *,
    by_respondent: bool = False,
    progress: Progress = no_progress,
) -> Audit:
    """Freeze the predictions, draw a sample, and return the new audit.

    `size` counts responses, or respondents with `by_respondent`. An audit that nobody has begun is replaced.
    """
    if size < MIN_AUDIT_SIZE or seed < 0:
        raise InvalidInputError(
            f"An audit needs a size of {MIN_AUDIT_SIZE} or more, and a seed of 0 or more. 300 to 500 is usual."
        )
    find_model(database, group)  # raises an error if the group has no model
    complete_suggestions(database, group, progress)
    with database.write() as db:
        _remove_unstarted_audit(db, group)
        disputes = responses.count(db, group.id, Filter(statuses=(Status.DISPUTED,)))
        if disputes:
            raise NotReadyError(
                f"Coders disagree on {format_count(disputes, 'response')}. Settle that in Review first."
            )
        frame_keys, replaces = _choose_frame(db, group)
        model = read_active_model(database, db, group)
        entries = list(responses.entries(db, group.id, Filter(keys=tuple(frame_keys))))
        if not entries:
            raise NotReadyError("People have decided every response, so the shares are exact and need no audit.")
        if model is None or not all(entry.suggestion for entry in entries):
            raise ProjectBusyError("Responses were added a moment ago, and have no suggestions yet. Draw again.")
        rows = _draw_rows(entries, size, seed, by_respondent=by_respondent)
        audits.add(db, group.id, describe_model(model), seed, by_respondent, replaces, rows)
        return audits.of_group(db, group.id)[-1]


def _choose_frame(db: Connection, group: Group) -> tuple[list[int], bool]:
    """Return the keys of the next audit's frame, and whether that audit replaces the earlier ones.

    The frame is the responses that no person has decided and no audit covers. If there are none, it is all that no
    person has decided, and the new audit replaces the earlier ones.
    """
    unread = responses.keys(db, group.id, Filter(unread=True))
    covered: set[int] = set()
    for audit in audits_in_use(audits.of_group(db, group.id)):
        covered |= audits.frame_keys(db, audit.id)
    uncovered = [key for key in unread if key not in covered]
    return (uncovered, False) if uncovered else (unread, True)


def _remove_unstarted_audit(db: Connection, group: Group) -> None:
    """Remove an incomplete audit that nobody has begun to code. Raise an error if somebody has begun one."""
    for audit in audits.of_group(db, group.id):
        if audit.complete:
            continue
        if len(audit.unread) < len(audit.sample):
            raise NotReadyError(f"An audit is under way. {describe_missing_work(audit)} Finish or abandon it first.")
        audits.remove(db, audit.id)


def _draw_rows(entries: Sequence[Entry], size: int, seed: int, *, by_respondent: bool) -> list[FrameRow]:
    """Return a frame's rows, with `size` units marked as sampled. Every entry must have a suggestion."""
    unit_numbers: dict[object, int] = {}
    units = []
    for response, *_ in entries:
        unit_key = (response.wave, response.id) if by_respondent else response.key
        units.append(unit_numbers.setdefault(unit_key, len(unit_numbers)))
    drawn_units = set(np.random.default_rng(seed).permutation(len(unit_numbers))[:size].tolist())
    suggestions = [entry.suggestion for entry in entries if entry.suggestion]
    bands = confidence_bands(np.array([suggestion.confidence for suggestion in suggestions])).tolist()
    return [
        FrameRow(
            key=entry.response.key,
            codes=suggestion.codes,
            confidence=suggestion.confidence,
            band=band,
            unit=unit,
            sampled=unit in drawn_units,
        )
        for entry, suggestion, band, unit in zip(entries, suggestions, bands, units, strict=True)
    ]


def abandon_audit(database: Database, group: Group) -> None:
    """Remove the audit that is under way. The decisions that were made for it stay."""
    with database.write() as db:
        unfinished = [audit for audit in audits.of_group(db, group.id) if not audit.complete]
        if not unfinished or unfinished[-1].acceptance:
            raise NotReadyError("No audit is under way, and one that has been used cannot be abandoned.")
        audits.remove(db, unfinished[-1].id)


def describe_missing_work(audit: Audit) -> str:
    """Return a sentence that says what keeps an audit from being complete."""
    if audit.unread:
        return f"{len(audit.unread):,} of its {format_count(len(audit.sample), 'response')} have yet to be coded blind."
    return f"Coders disagree on {len(audit.disputed):,} of its responses."


def describe_model(model: StoredModel) -> str:
    """Return the description of a model that is stored with an audit, and quoted in the methods report."""
    settings = model.about.settings
    uses_encoder = settings.get("encoder") and settings.get("embeddings", True)
    encoder = f" ({settings['encoder']})" if uses_encoder else ""
    size = format_count(model.about.trained_on, "response")
    origin = " of another project" if model.loaded_from else ""
    return f"{model.title}{encoder}, trained on {size}{origin} on {model.about.trained:%d %B %Y}"
