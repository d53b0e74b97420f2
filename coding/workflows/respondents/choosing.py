"""Finding the respondents whom a user means, by their ids or by their variables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.phrases import format_names
from coding.domain.responses import Respondent
from coding.domain.tokens import normalize_text
from coding.store import groups
from coding.store.database import Connection, Database
from coding.store.respondents import records, variables
from coding.store.respondents.records import Scope

_MAX_VARIABLES_LISTED = 30  # in a message


def resolve_scope(database: Database, group: str | None, wave: str | None) -> Scope:
    """Return the scope of the named group and wave. None stands for all groups, or all waves."""
    with database.read() as db:
        return Scope(None if group is None else groups.require(db, group).id, wave)


def possible_labels(ids: Iterable[str]) -> set[str]:
    """Return the ids and row numbers that these ids may stand for, since each may be a full id like `data.csv:1`."""
    return {given[start:] for given in ids for start in range(len(given)) if start == 0 or given[start - 1] == ":"}


def match_ids(ids: Collection[str], candidates: Iterable[Respondent]) -> dict[str, list[Respondent]]:
    """Return, for each id that any candidate has, that person in each of their waves.

    An id that several people have, because it numbers the rows of different files, is an `InvalidInputError`.
    """
    wanted = set(ids)
    by_id: dict[str, list[Respondent]] = defaultdict(list)
    by_full_id: dict[str, list[Respondent]] = defaultdict(list)
    for respondent in candidates:
        if respondent.id in wanted:
            by_id[respondent.id].append(respondent)
        if respondent.full_id in wanted:
            by_full_id[respondent.full_id].append(respondent)
    for given, respondents in by_id.items():
        full_ids = dict.fromkeys(respondent.full_id for respondent in respondents)
        if len(full_ids) > 1:
            raise InvalidInputError(
                f"“{given}” is not one person, since a row number counts only within its own file. Nothing was "
                f"changed. Give one of {format_names(full_ids)}, or choose a group or a wave.",
                argument="group",
            )
    return by_full_id | by_id


def require_known_ids(ids: Sequence[str], known_ids: Collection[str], scope: Scope) -> None:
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


def choose_respondents(
    db: Connection, ids: Sequence[str], where: Mapping[str, str], scope: Scope
) -> dict[Respondent, int]:
    """Return the record of each respondent who has one of these ids, or all the values in `where`."""
    if not ids and not where:
        raise InvalidInputError("No respondent was chosen. Give their ids, or a variable and its value.")
    record_of = {respondent: record for record, respondent in records.within(db, scope).items()}
    matches = match_ids(ids, record_of)
    require_known_ids(ids, matches, scope)
    chosen = {record_of[respondent] for respondents in matches.values() for respondent in respondents}
    if where:
        names = variables.names(db)
        by_value = [_find_by_value(db, _resolve_variable(name, names), value, scope) for name, value in where.items()]
        chosen |= set.intersection(*by_value)
    return {respondent: record for respondent, record in record_of.items() if record in chosen}


def _resolve_variable(variable: str, names: Sequence[str]) -> str:
    """Return the variable's name as the project spells it, whatever its case and spacing."""
    for name in names:
        if normalize_text(name) == normalize_text(variable):
            return name
    remedy = f"It has {format_names(names, _MAX_VARIABLES_LISTED)}." if names else "Keep or join it first."
    raise NotFoundError(f"The project has no variable “{variable}”. {remedy}")


def records_by_value(db: Connection, name: str, scope: Scope) -> dict[str, set[int]]:
    """Return each value of a variable, with the records of the respondents who have it on any response."""
    by_value: dict[str, set[int]] = defaultdict(set)
    for response in variables.within(db, scope):
        if (value := response.value(name)) is not None:
            by_value[value].add(response.record)
    return by_value


def _find_by_value(db: Connection, name: str, value: str, scope: Scope) -> set[int]:
    by_value = records_by_value(db, name, scope)
    matches = [found for stored, found in by_value.items() if normalize_text(stored) == normalize_text(value)]
    if not matches:
        raise NotFoundError(f"Nobody has “{value}” under “{name}”. Its values are {format_names(by_value) or 'none'}.")
    return set().union(*matches)
