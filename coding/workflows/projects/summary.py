"""Counting how far the coding of a project has got."""

from dataclasses import dataclass

from coding.domain.decisions import Status
from coding.domain.groups import Group
from coding.store import groups
from coding.store.counts import responses as response_counts
from coding.store.database import Connection, Database
from coding.store.responses import WITH_TEXT


@dataclass(frozen=True)
class ResponseCounts:
    """How many of a group's responses are coded."""

    coded: int
    total: int
    """The responses that have any text."""


def count_coded_by_group(database: Database) -> list[ResponseCounts]:
    """Count the coded responses of each of a project's groups, with the oldest group first."""
    with database.read() as db:
        return [_count_coded(db, group_id) for group_id in groups.ids(db)]


def count_coded_by_question(database: Database, group: Group) -> dict[str, ResponseCounts]:
    """Count the coded responses of each of a group's questions, by the question's name."""
    with database.read() as db:
        counts = response_counts.count_by_question(db, group.id)
    return {question.name: ResponseCounts(*counts.get(question.name, (0, 0))) for question in group.questions}


def _count_coded(db: Connection, group_id: int) -> ResponseCounts:
    counts = response_counts.status_counts(db, group_id)
    return ResponseCounts(coded=counts[Status.CODED], total=sum(counts[status] for status in WITH_TEXT))
