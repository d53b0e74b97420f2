"""SQL conditions that several modules share. Those on a source are built from `Source`, which says who is a person."""

from collections.abc import Iterable

from coding.domain.decisions import Source


def _source_is_none_of(sources: Iterable[Source]) -> str:
    names = ", ".join(f"'{source}'" for source in sources)
    return f"coalesce(source, '') NOT IN ({names})"


NOT_COPIED_OR_AUTOMATIC = _source_is_none_of(source for source in Source if not source.by_person)
"""The condition `Source.by_person`. It also holds where there is no source: for a dispute, a skip or an undo."""

NOT_READ = _source_is_none_of(source for source in Source if source.read)
"""The opposite of `Standing.read`: no person has decided the response, here or on an identical answer."""


NOT_DELETED = "group_id NOT IN (SELECT group_id FROM deletions)"
"""The row belongs to neither a deleted group nor a deleted question."""

IN_JSON_LIST = "IN (SELECT value FROM json_each(?))"
"""Follows a column's name. Its parameter is a JSON list, which may be of any length."""


NOT_UNDONE = "NOT EXISTS (SELECT 1 FROM decisions u WHERE u.response_id = d.response_id AND u.undoes = d.request)"
"""The decision `d` has not been undone or, if it is an undo, redone."""
