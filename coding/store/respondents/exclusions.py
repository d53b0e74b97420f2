"""Who is left out of results: of every group's, or of one group's alone."""

from collections.abc import Iterable

from coding.domain.responses import Respondent
from coding.store.conditions import NOT_DELETED
from coding.store.database import Connection
from coding.store.respondents import records

_EVERY_GROUP = 0
_INSERT = "INSERT OR REPLACE INTO exclusions (respondent_id, group_id, reason) VALUES (?, ?, ?)"


def of_group(db: Connection, group_id: int | None) -> dict[Respondent, str]:
    """Return the respondents who are left out of one group's results, or of any group's, each with the reason."""
    query = f"""SELECT label, wave, numbering, reason FROM exclusions e JOIN respondents p ON p.id = respondent_id
                WHERE EXISTS (SELECT 1 FROM responses r WHERE r.respondent_id = p.id AND r.{NOT_DELETED}
                              AND +r.group_id = coalesce(?, r.group_id) AND e.group_id IN (0, +r.group_id))
                ORDER BY label, wave, e.group_id"""
    return {Respondent(*fields): reason for *fields, reason in db.execute(query, [group_id])}


def exclude(db: Connection, group_id: int | None, respondent_records: Iterable[int], reason: str) -> None:
    """Leave respondents out of one group's results, or out of every group's if `group_id` is None.

    A respondent who answers in that group alone is left out of every group, including those that are imported later.
    """
    for record in respondent_records:
        if group_id is None or records.groups_answered(db, record) == {group_id}:
            db.execute("DELETE FROM exclusions WHERE respondent_id = ?", [record])
            db.execute(_INSERT, [record, _EVERY_GROUP, reason])
        else:
            db.execute(_INSERT, [record, group_id, reason])


def include(db: Connection, group_id: int | None, respondent_records: Iterable[int]) -> None:
    """Take excluded respondents back into one group's results, or into every group's if `group_id` is None."""
    for record in respondent_records:
        reasons = dict(db.execute("SELECT group_id, reason FROM exclusions WHERE respondent_id = ?", [record]))
        db.execute("DELETE FROM exclusions WHERE respondent_id = ?", [record])
        if group_id is None:
            continue
        if _EVERY_GROUP in reasons:
            everywhere = reasons.pop(_EVERY_GROUP)
            reasons = dict.fromkeys(records.groups_answered(db, record), everywhere) | reasons
        db.executemany(_INSERT, [(record, other, reason) for other, reason in reasons.items() if other != group_id])
