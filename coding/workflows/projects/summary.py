"""Counting how far the coding of a project has got."""

from dataclasses import dataclass

from coding.domain.decisions import Status
from coding.domain.groups import Group
from coding.store import groups, responses
from coding.store.database import Connection, Database
from coding.store.responses import UNDECIDED, WITH_TEXT, Filter


@dataclass(frozen=True)
class ResponseCounts:
    """How many of a group's responses are coded."""

    coded: int
    total: int
    """The responses that have any text."""


def count_coded(database: Database, group: Group) -> ResponseCounts:
    """Count the coded responses of one group."""
    with database.read() as db:
        return _count_coded(db, group.id)


def count_coded_by_group(database: Database) -> list[ResponseCounts]:
    """Count the coded responses of each of a project's groups, with the oldest group first."""
    with database.read() as db:
        return [_count_coded(db, group_id) for group_id in groups.ids(db)]


def list_other_unfinished_groups(database: Database, current: Group) -> list[tuple[Group, int]]:
    """Return the groups other than `current` that have undecided responses, oldest first, each with their number."""
    with database.read() as db:
        others = [group for group in groups.all_groups(db) if group.id != current.id]
        counts = [responses.count(db, group.id, Filter(statuses=UNDECIDED)) for group in others]
    return [(group, undecided) for group, undecided in zip(others, counts, strict=True) if undecided]


def _count_coded(db: Connection, group_id: int) -> ResponseCounts:
    counts = responses.status_counts(db, group_id)
    return ResponseCounts(coded=counts[Status.CODED], total=sum(counts[status] for status in WITH_TEXT))
