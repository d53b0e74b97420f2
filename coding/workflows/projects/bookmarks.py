"""Remembering where each user stopped in a project: the page, the question group and the coder's name."""

import json
from contextlib import suppress
from dataclasses import dataclass

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.store import groups
from coding.store.database import Database


@dataclass(frozen=True)
class Bookmark:
    """Where a user stopped. A field is empty if nothing is known of it."""

    group: str = ""
    """The question group's name."""
    coder: str = ""
    page: str = ""


def load_bookmark(database: Database, account: str) -> Bookmark:
    """Return where the account stopped in the project. Without accounts, `account` is empty."""
    with database.read() as db:
        fields = json.loads(db.fact(_fact_name(account)) or "{}")
    return Bookmark(group=fields.get("group", ""), coder=fields.get("coder", ""), page=fields.get("page", ""))


def save_bookmark(database: Database, account: str, bookmark: Bookmark) -> None:
    """Store where the account is in the project. A bookmark without a page keeps the page stored earlier.

    Nothing is stored if the project is read-only or busy with a long import, since it can still be looked at.
    """
    fields = {"group": bookmark.group, "coder": bookmark.coder}
    if bookmark.page:
        fields["page"] = bookmark.page
    with suppress(SurveyCoderError), database.write(wait=False) as db:
        stored = json.loads(db.fact(_fact_name(account)) or "{}")
        db.set_fact(_fact_name(account), json.dumps(stored | fields))


def resume_group(database: Database, group_id: int | None) -> Group | None:
    """Return the group with this id, or the first group if a restore took it away, or None if there is no group."""
    with database.read() as db:
        ids = groups.ids(db)
        if not ids:
            return None
        return groups.get(db, group_id if group_id is not None and group_id in ids else next(iter(ids)))


def _fact_name(account: str) -> str:
    """Return the name under which the table `facts` holds the account's bookmark."""
    return f"place of {account}"
