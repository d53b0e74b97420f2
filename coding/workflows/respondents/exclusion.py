"""Leaving respondents out of results, bringing them back, and erasing those who withdraw their consent."""

from collections.abc import Mapping, Sequence

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.store import groups, respondents
from coding.store.database import Connection, Database
from coding.store.respondents import RespondentKey, Scope


def resolve_scope(database: Database, group: str | None, wave: str | None) -> Scope:
    """Every group and wave, unless one is named."""
    with database.read() as db:
        if group is None and not groups.groups_share_ids(db):
            names = format_names(known.name for known in groups.all_groups(db))
            raise SurveyCoderError(
                f"Some groups number the rows of different files, so an id is not one person in all of them. Choose "
                f"one group (--group): {names}."
            )
        return Scope(None if group is None else groups.require(db, group).id, wave)


def exclude(database: Database, ids: Sequence[str], where: Mapping[str, str], scope: Scope, reason: str = "") -> str:
    """Those with these ids, and those whose variables have all these values. Their codes and responses stay."""
    with database.write() as db:
        respondents.exclude(db, scope.group_id, chosen := _chosen(db, ids, where, scope), reason.strip())
        total = len(respondents.excluded(db, scope.group_id))
    return f"{format_count(len(chosen), 'respondent')} excluded from results; {total:,} in all."


def include(database: Database, ids: Sequence[str], where: Mapping[str, str], scope: Scope) -> str:
    with database.write() as db:
        out = respondents.excluded(db, scope.group_id).keys()
        respondents.include(db, scope.group_id, back := _chosen(db, ids, where, scope) & out)
    return f"{format_count(len(back), 'respondent')} brought back; {len(out) - len(back):,} still excluded."


def _chosen(db: Connection, ids: Sequence[str], where: Mapping[str, str], scope: Scope) -> set[RespondentKey]:
    if not ids and not where:
        raise SurveyCoderError("No respondent was chosen. Give their ids, or a variable and its value.")
    chosen = respondents.find_by_ids(db, ids, scope)
    require_known_ids(ids, {key for key, _ in chosen}, scope)
    names, matches = respondents.variable_names(db) if where else [], []
    for variable, wanted in where.items():
        if (name := next((name for name in names if normalize_text(name) == normalize_text(variable)), None)) is None:
            has = f"It has {format_names(names, 30)}." if names else "Keep or join it first."
            raise SurveyCoderError(f"The project has no variable “{variable}”. {has}")
        values = respondents.variable(db, name, scope)
        matches.append({who for who, value in values.items() if normalize_text(value) == normalize_text(wanted)})
        if not matches[-1]:
            known = format_names(dict.fromkeys(values.values())) or "none"
            raise SurveyCoderError(f"Nobody has “{wanted}” under “{name}”. Its values are {known}.")
    return chosen | (set.intersection(*matches) if matches else set())


def require_known_ids(ids: Sequence[str], found: set[str], scope: Scope) -> None:
    if unknown := [key for key in ids if key not in found]:
        place = f"The wave “{scope.wave}”" if scope.wave else "The group" if scope.group_id else "The project"
        raise SurveyCoderError(
            f"{place} has no respondent {format_names(unknown)}. Give each id as it was imported. Nothing was changed."
        )
