"""Leaving respondents out of results, and bringing them back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coding.domain.phrases import format_count
from coding.store.database import Database
from coding.store.respondents import exclusions
from coding.store.respondents.records import Scope
from coding.workflows.respondents.choosing import choose_respondents


@dataclass(frozen=True)
class ExclusionSummary:
    """How many respondents were excluded just now, and how many are in all. `str(summary)` says it in words."""

    excluded: int
    total: int

    def __str__(self) -> str:
        return f"{format_count(self.excluded, 'respondent')} excluded from results; {self.total:,} in all."


@dataclass(frozen=True)
class InclusionSummary:
    """How many respondents were brought back, and how many stay excluded. `str(summary)` says it in words."""

    included: int
    still_excluded: int

    def __str__(self) -> str:
        return f"{format_count(self.included, 'respondent')} brought back; {self.still_excluded:,} still excluded."


def exclude(
    database: Database, ids: Sequence[str], where: Mapping[str, str], scope: Scope, reason: str = ""
) -> ExclusionSummary:
    """Leave out of results the respondents with these ids, and those whose variables have all the values in `where`.

    Their responses and codes stay in the project.
    """
    with database.write() as db:
        chosen = choose_respondents(db, ids, where, scope)
        exclusions.exclude(db, scope.group_id, chosen.values(), reason.strip())
        total = len(exclusions.of_group(db, scope.group_id))
    return ExclusionSummary(excluded=len(chosen), total=total)


def include(database: Database, ids: Sequence[str], where: Mapping[str, str], scope: Scope) -> InclusionSummary:
    """Bring excluded respondents back into results. They are chosen as for `exclude`."""
    with database.write() as db:
        excluded = exclusions.of_group(db, scope.group_id)
        chosen = choose_respondents(db, ids, where, scope)
        included = [record for respondent, record in chosen.items() if respondent in excluded]
        exclusions.include(db, scope.group_id, included)
    return InclusionSummary(included=len(included), still_excluded=len(excluded) - len(included))
