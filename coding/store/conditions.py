"""SQL conditions on a `source` column. They are built from `Source`, which alone says who counts as a person."""

from collections.abc import Iterable

from coding.domain.decisions import Source


def _source_is_none_of(sources: Iterable[Source]) -> str:
    names = ", ".join(f"'{source}'" for source in sources)
    return f"coalesce(source, '') NOT IN ({names})"


NOT_COPIED_OR_AUTOMATIC = _source_is_none_of(source for source in Source if not source.by_person)
"""The condition `Source.by_person`. It also holds where there is no source: for a dispute, a skip or an undo."""

NOT_READ = _source_is_none_of(source for source in Source if source.read)
"""The opposite of `Standing.read`: no person has decided the response, here or on an identical answer."""
