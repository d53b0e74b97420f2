"""Drawing an audit: the predictions and the frame are frozen, and a simple random sample is to be coded blind."""

from dataclasses import dataclass

import numpy as np

from coding.domain.decisions import Status
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.domain.progress import Progress, no_progress
from coding.stats.acceptance import confidence_bands
from coding.stats.shares import expected_reach
from coding.store import audits, responses
from coding.store.audits import Audit, FrameRow
from coding.store.database import Connection, Database
from coding.store.responses import WITH_TEXT, Filter
from coding.workflows.audit.frames import audits_in_use
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.stored_models import StoredModel, find_model, read_active_model


def _frame(db: Connection, group: Group) -> tuple[list[int], bool]:
    """The responses that no person has decided and no audit covers. If there are none such, a new audit takes all
    that no person has decided, and replaces the earlier ones."""
    unread = responses.keys(db, group.id, Filter(unread=True))
    covered = set[int]().union(
        *(audits.frame_keys(db, audit.id) for audit in audits_in_use(audits.of_group(db, group.id)))
    )
    added = [key for key in unread if key not in covered]
    return added or unread, not added


@dataclass(frozen=True)
class AuditPlan:
    frame: int
    size: int
    replaces: bool
    typical: float
    """How far the interval of a typical code should reach on either side, and that of the least certain one."""
    widest: float

    def __str__(self) -> str:
        if self.size == self.frame:
            return (
                f"That is all {format_count(self.frame, 'unread response')}. Once they are coded, the shares are exact."
            )
        return (
            f"Coding {self.size:,} of the {format_count(self.frame, 'unread response')} blind should give a typical code's "
            f"share to about ±{100 * self.typical:.1f} percentage points, and the least certain one's to "
            f"±{100 * self.widest:.1f}."
        ) + " It will replace the earlier audits." * self.replaces


def plan_audit(database: Database, group: Group, size: int) -> AuditPlan:
    """What precision a size will buy, by the model's own probabilities of being wrong."""
    find_model(database, group)
    with database.read() as db:
        (frame, replaces), model = _frame(db, group), read_active_model(database, db, group)
        everything = responses.count(db, group.id, Filter(statuses=WITH_TEXT))
        some = responses.entries(db, group.id, Filter(keys=tuple(frame[:: 1 + len(frame) // 3000])))
        suggestions = [entry.suggestion for entry in some if entry.suggestion]
    if not suggestions or not model:
        raise SurveyCoderError(
            "No response is left with a suggestion that nobody has read, so there is nothing to audit."
        )
    chances = np.array([suggestion.probabilities for suggestion in suggestions])
    chosen = np.array([[code in suggestion.codes for code in model.code_ids] for suggestion in suggestions])
    wrong = np.where(chosen, 1 - chances, chances).mean(axis=0)
    reach = [expected_reach(float(rate), size, len(frame), everything) for rate in (np.median(wrong), wrong.max())]
    return AuditPlan(len(frame), min(size, len(frame)), replaces, *reach)


def draw_audit(
    database: Database,
    group: Group,
    size: int,
    seed: int = 0,
    by_respondent: bool = False,
    progress: Progress = no_progress,
) -> Audit:
    """`size` counts responses, or with `by_respondent` respondents. An audit that nobody has begun is replaced."""
    if size < 2 or seed < 0:
        raise SurveyCoderError("An audit needs a size of 2 or more, and a seed of 0 or more. 300 to 500 is usual.")
    find_model(database, group)
    complete_suggestions(database, group, progress)
    with database.write() as db:
        for audit in (audit for audit in audits.of_group(db, group.id) if not audit.complete):
            if len(audit.unread) < len(audit.sample):
                raise SurveyCoderError(
                    f"An audit is under way. {describe_missing_work(audit)} Finish or abandon it first."
                )
            audits.remove(db, audit.id)
        if disputes := responses.count(db, group.id, Filter(statuses=(Status.DISPUTED,))):
            raise SurveyCoderError(
                f"Coders disagree on {format_count(disputes, 'response')}. Settle that in Review first."
            )
        (keys, replaces), model = _frame(db, group), read_active_model(database, db, group)
        if not (frame := list(responses.entries(db, group.id, Filter(keys=tuple(keys))))):
            raise SurveyCoderError("People have decided every response, so the shares are exact and need no audit.")
        suggestions = [entry.suggestion for entry in frame if entry.suggestion]
        if len(suggestions) < len(frame) or model is None:
            raise SurveyCoderError("Responses were added a moment ago, and have no suggestions yet. Draw again.")
        numbers: dict[object, int] = {}
        owners = [(r.wave, r.id) if by_respondent else r.key for r, *_ in frame]
        units = [numbers.setdefault(owner, len(numbers)) for owner in owners]
        drawn = set(np.random.default_rng(seed).permutation(len(numbers))[:size].tolist())
        bands = confidence_bands(np.array([suggestion.confidence for suggestion in suggestions])).tolist()
        rows = (
            FrameRow(entry.response.key, suggestion.codes, suggestion.confidence, band, unit, unit in drawn)
            for entry, suggestion, band, unit in zip(frame, suggestions, bands, units, strict=True)
        )
        audits.add(db, group.id, describe_model(model), seed, by_respondent, replaces, rows)
        return audits.of_group(db, group.id)[-1]


def abandon_audit(database: Database, group: Group) -> None:
    """The one under way. What has been coded for it stays."""
    with database.write() as db:
        unfinished = [audit for audit in audits.of_group(db, group.id) if not audit.complete]
        if not unfinished or unfinished[-1].acceptance:
            raise SurveyCoderError("No audit is under way, and one that has been used cannot be abandoned.")
        audits.remove(db, unfinished[-1].id)


def describe_missing_work(audit: Audit) -> str:
    """What keeps it from being complete."""
    if audit.unread:
        return f"{len(audit.unread):,} of its {format_count(len(audit.sample), 'response')} have yet to be coded blind."
    return f"Coders disagree on {len(audit.disputed):,} of its responses."


def describe_model(model: StoredModel) -> str:
    settings = model.about.settings
    encoder = f" ({settings['encoder']})" if settings.get("encoder") and settings.get("embeddings", True) else ""
    size, origin = format_count(model.about.trained_on, "response"), " of another project" * bool(model.loaded_from)
    return f"{model.title}{encoder}, trained on {size}{origin} on {model.about.trained:%d %B %Y}"


def list_audits(database: Database, group: Group) -> list[Audit]:
    """Return the group's audits, oldest first."""
    with database.read() as db:
        return audits.of_group(db, group.id)
