"""Looking up a project's question groups."""

from coding.domain.groups import Group
from coding.store import groups
from coding.store.database import Database


def list_groups(database: Database) -> list[Group]:
    """Return every question group of the project, oldest first."""
    with database.read() as db:
        return groups.all_groups(db)


def get_group(database: Database, group_id: int) -> Group:
    """Return the group with that id, as it is now."""
    with database.read() as db:
        return groups.get(db, group_id)


def require_group(database: Database, name: str | None) -> Group:
    """Return the group with that name, or the only group if none is named. Raise an error if there is none."""
    with database.read() as db:
        return groups.require(db, name)
