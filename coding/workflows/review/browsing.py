"""Listing and counting a group's responses."""

from collections.abc import Iterable

from coding.domain.decisions import Status
from coding.domain.groups import Group
from coding.domain.responses import Respondent
from coding.store import coders, responses
from coding.store.counts import responses as response_counts
from coding.store.database import Database
from coding.store.respondents import exclusions
from coding.store.responses import EVERYTHING, Entry, Filter


def list_entries(
    database: Database, group: Group, only: Filter = EVERYTHING, limit: int = -1, offset: int = 0
) -> list[Entry]:
    """Return the responses that pass the filter, in import order, each with its standing and its suggestion."""
    with database.read() as db:
        return list(responses.entries(db, group.id, only, limit, offset))


def list_entries_by_keys(database: Database, group: Group, keys: Iterable[int]) -> list[Entry]:
    """Return the responses with these keys, in the order of the keys. A key that is not in the group is left out."""
    keys = tuple(keys)
    by_key = {entry.response.key: entry for entry in list_entries(database, group, Filter(keys=keys))}
    return [by_key[key] for key in keys if key in by_key]


def list_response_keys(database: Database, group: Group, only: Filter = EVERYTHING) -> list[int]:
    """Return the keys of the responses that pass the filter, in import order."""
    with database.read() as db:
        return responses.keys(db, group.id, only)


def count_responses(database: Database, group: Group, only: Filter = EVERYTHING) -> int:
    """Return the number of responses that pass the filter."""
    with database.read() as db:
        return responses.count(db, group.id, only)


def count_by_status(database: Database, group: Group) -> dict[Status, int]:
    """Return the number of responses with each status, including the statuses that none has."""
    with database.read() as db:
        return response_counts.status_counts(db, group.id)


def count_identical_answers(database: Database, keys: Iterable[int], *, coded: bool) -> dict[int, int]:
    """Return, for each key, how many identical answers are undecided or copies or, with `coded`, are coded."""
    with database.read() as db:
        return {key: response_counts.count_identical(db, key, coded=coded) for key in keys}


def list_coders(database: Database) -> list[str]:
    """Return the names of the project's coders, sorted."""
    with database.read() as db:
        return coders.names(db)


def list_excluded_respondents(database: Database, group: Group) -> dict[Respondent, str]:
    """Return the respondents who are left out of the group's results, each with the reason."""
    with database.read() as db:
        return exclusions.of_group(db, group.id)
