"""Undoing a coder's latest decision, and redoing it. Each says what it did."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from coding.domain.decisions import Action, Decision, Source
from coding.domain.errors import NotReadyError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.store import coders, decisions
from coding.store.database import Database
from coding.workflows.review.browsing import list_entries_by_keys
from coding.workflows.review.recording import DecisionRequest, record_decisions


@dataclass(frozen=True)
class UndoSummary:
    """The decisions that were just undone or redone. `str(summary)` says it in words."""

    step: Literal["Undone", "Redone"]
    first_id: str
    """The respondent's id on the first of the decisions."""
    decisions: int
    copies: int
    """The number of identical answers that the decisions were copied to."""
    is_skip: bool

    def __str__(self) -> str:
        what = f"the {'skip of' if self.is_skip else 'decision on'} response {self.first_id}"
        if self.decisions > 1:
            what = f"{self.decisions:,} decisions that were made at once"
        copies = f", with {format_count(self.copies, 'identical answer')}" if self.copies else ""
        return f"{self.step}: {what}{copies}."


def undo_last(database: Database, group: Group, coder: str) -> UndoSummary:
    """Undo the coder's latest decision in the group, with the rest of its batch and its copies."""
    with database.read() as db:
        latest = decisions.latest_undoable(db, group.id, coders.known_as(db, coder), 1)
    if not latest:
        raise NotReadyError(f"“{coder}” has no decision to undo in this group.")
    undo = Decision(latest[0].response, Action.UNDO, coder=coder, undoes=latest[0].request, request=uuid.uuid4().hex)
    record_decisions(database, group, [DecisionRequest(undo)])
    return summarize_undo(database, group, undo.request, "Undone")


def find_redoable(database: Database, group: Group, coder: str) -> Decision | None:
    """Return the coder's undo that a redo would take back, or None if they have decided anything since."""
    with database.read() as db:
        return decisions.latest_redoable(db, group.id, coders.known_as(db, coder))


def redo_last(database: Database, group: Group, coder: str) -> UndoSummary:
    """Put back what the coder's latest undo took back."""
    undo = find_redoable(database, group, coder)
    if undo is None:
        raise NotReadyError(f"“{coder}” has nothing to redo in this group: no undo since their last decision.")
    record_decisions(database, group, [DecisionRequest(Decision(undo.response, coder=coder, undoes=undo.request))])
    return summarize_undo(database, group, undo.request, "Redone")


def summarize_undo(
    database: Database, group: Group, undo_request: str, step: Literal["Undone", "Redone"]
) -> UndoSummary:
    """Return what the stored undo with that request took back."""
    with database.read() as db:
        taken_back: Sequence[Decision] = decisions.taken_back_by(db, undo_request)
    [first] = list_entries_by_keys(database, group, [taken_back[0].response])
    copies = sum(decision.source is Source.PROPAGATED for decision in taken_back)
    return UndoSummary(step, first.response.id, len(taken_back) - copies, copies, taken_back[0].action is Action.SKIP)
