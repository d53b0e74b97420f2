"""Choosing respondents by id or by variable, leaving them out of results, and bringing them back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.store import groups, respondents
from coding.store.database import Connection, Database
from coding.store.respondents import RespondentKey, Scope

_MAX_VARIABLES_LISTED = 30  # in a message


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


def resolve_scope(database: Database, group: str | None, wave: str | None) -> Scope:
    """Return the scope of the named group and wave. None stands for all groups, or all waves."""
    with database.read() as db:
        if group is not None:
            return Scope(groups.require(db, group).id, wave)
        if not groups.groups_share_ids(db):
            names = format_names(candidate.name for candidate in groups.all_groups(db))
            raise InvalidInputError(
                "Some groups number the rows of different files, so an id is not one person in all of them. Choose "
                f"one group: {names}.",
                argument="group",
            )
        return Scope(None, wave)


def exclude(
    database: Database, ids: Sequence[str], where: Mapping[str, str], scope: Scope, reason: str = ""
) -> ExclusionSummary:
    """Leave out of results the respondents with these ids, and those whose variables have all the values in `where`.

    Their responses and codes stay in the project.
    """
    with database.write() as db:
        chosen = _choose_respondents(db, ids, where, scope)
        respondents.exclude(db, scope.group_id, chosen, reason.strip())
        total = len(respondents.excluded(db, scope.group_id))
    return ExclusionSummary(excluded=len(chosen), total=total)


def include(database: Database, ids: Sequence[str], where: Mapping[str, str], scope: Scope) -> InclusionSummary:
    """Bring excluded respondents back into results. They are chosen as for `exclude`."""
    with database.write() as db:
        excluded = respondents.excluded(db, scope.group_id).keys()
        included = _choose_respondents(db, ids, where, scope) & excluded
        respondents.include(db, scope.group_id, included)
    return InclusionSummary(included=len(included), still_excluded=len(excluded) - len(included))


def _choose_respondents(
    db: Connection, ids: Sequence[str], where: Mapping[str, str], scope: Scope
) -> set[RespondentKey]:
    if not ids and not where:
        raise InvalidInputError("No respondent was chosen. Give their ids, or a variable and its value.")
    chosen = respondents.find_by_ids(db, ids, scope)
    require_known_ids(ids, {respondent_id for respondent_id, _ in chosen}, scope)
    if not where:
        return chosen
    names = respondents.variable_names(db)
    matches = [
        _find_by_value(db, _resolve_variable(variable, names), value, scope) for variable, value in where.items()
    ]
    return chosen | set.intersection(*matches)


def _resolve_variable(variable: str, names: Sequence[str]) -> str:
    """Return the variable's name as the project spells it, whatever its case and spacing."""
    for name in names:
        if normalize_text(name) == normalize_text(variable):
            return name
    remedy = f"It has {format_names(names, _MAX_VARIABLES_LISTED)}." if names else "Keep or join it first."
    raise NotFoundError(f"The project has no variable “{variable}”. {remedy}")


def _find_by_value(db: Connection, name: str, value: str, scope: Scope) -> set[RespondentKey]:
    values = respondents.variable(db, name, scope)
    normalized = normalize_text(value)
    matches = {respondent for respondent, stored in values.items() if normalize_text(stored) == normalized}
    if not matches:
        known_values = format_names(dict.fromkeys(values.values())) or "none"
        raise NotFoundError(f"Nobody has “{value}” under “{name}”. Its values are {known_values}.")
    return matches


def require_known_ids(ids: Sequence[str], known_ids: set[str], scope: Scope) -> None:
    """Raise `NotFoundError` if any of the ids is not among the `known_ids` of the scope."""
    unknown_ids = [respondent_id for respondent_id in ids if respondent_id not in known_ids]
    if not unknown_ids:
        return
    if scope.wave:
        place = f"The wave “{scope.wave}”"
    elif scope.group_id:
        place = "The group"
    else:
        place = "The project"
    raise NotFoundError(
        f"{place} has no respondent {format_names(unknown_ids)}. Give each id as it was imported. Nothing was changed."
    )
