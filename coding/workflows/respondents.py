"""Leaving respondents out of results, bringing them back, and erasing those who withdraw their consent."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from coding.domain.errors import SurveyCoderError, counted, listed
from coding.domain.tokens import fold
from coding.store import backups, groups, model_files, models, purging, respondents
from coding.store.database import Connection, Database, explained
from coding.store.respondents import Scope, Who
from coding.workflows import jobs


def scope_of(database: Database, group: str | None, wave: str | None) -> Scope:
    """Every group and wave, unless one is named."""
    with database.read() as db:
        if group is None and not groups.share_their_ids(db):
            names = listed(known.name for known in groups.all_groups(db))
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
    return f"{counted(len(chosen), 'respondent')} excluded from results; {total:,} in all."


def include(database: Database, ids: Sequence[str], where: Mapping[str, str], scope: Scope) -> str:
    with database.write() as db:
        out = respondents.excluded(db, scope.group_id).keys()
        respondents.include(db, scope.group_id, back := _chosen(db, ids, where, scope) & out)
    return f"{counted(len(back), 'respondent')} brought back; {len(out) - len(back):,} still excluded."


def _chosen(db: Connection, ids: Sequence[str], where: Mapping[str, str], scope: Scope) -> set[Who]:
    if not ids and not where:
        raise SurveyCoderError("No respondent was chosen. Give their ids, or a variable and its value.")
    chosen = respondents.named(db, ids, scope)
    _require(ids, {key for key, _ in chosen}, scope)
    names, matches = respondents.variable_names(db) if where else [], []
    for variable, wanted in where.items():
        if (name := next((name for name in names if fold(name) == fold(variable)), None)) is None:
            has = f"It has {listed(names, 30)}." if names else "Keep or join it first."
            raise SurveyCoderError(f"The project has no variable “{variable}”. {has}")
        values = respondents.variable(db, name, scope)
        matches.append({who for who, value in values.items() if fold(value) == fold(wanted)})
        if not matches[-1]:
            known = listed(dict.fromkeys(values.values())) or "none"
            raise SurveyCoderError(f"Nobody has “{wanted}” under “{name}”. Its values are {known}.")
    return chosen | (set.intersection(*matches) if matches else set())


def _require(ids: Sequence[str], found: set[str], scope: Scope) -> None:
    if unknown := [key for key in ids if key not in found]:
        place = f"The wave “{scope.wave}”" if scope.wave else "The group" if scope.group_id else "The project"
        raise SurveyCoderError(
            f"{place} has no respondent {listed(unknown)}. Give each id as it was imported. Nothing was changed."
        )


def purge(database: Database, ids: Sequence[str], scope: Scope) -> str:
    """For good. The project's own database goes last, so that a purge that is cut short can be run again."""
    if not ids:
        raise SurveyCoderError("No respondent was chosen. Give their ids.")
    with database.read() as db:
        present = {key for key, _ in respondents.named(db, ids, scope)}
    _require(ids, present | purging.in_backups(database.folder, ids, scope), scope)
    jobs.cancel_all(database.folder)
    with database.write() as db:
        purging.erase_from_backups(database.folder, ids, scope)
        responses, retired = purging.erase(db, ids, scope)
        _clear_traces(database.folder)
        model_files.sweep(database.folder, models.folders(db) | backups.model_folders(database.folder))
    said = [
        f"{counted(len(set(ids)), 'respondent')} with {counted(responses, 'response')} erased from the project, its "
        "caches and its backups.",
        *[f"{counted(retired, 'model')} that may have read them retired: train again."] * bool(retired),
        "Exports, archives and model files made earlier still hold them, as does the file that you imported.",
    ]
    try:
        with explained(database.folder):
            purging.compact(database.path)
    except SurveyCoderError:
        said.append("The database could not be rewritten just now, so an id may linger in its unused space.")
    return " ".join(said)


def _clear_traces(project: Path) -> None:
    patterns = ("cache", "searches", jobs.LOG_FILE, "*.part", "models/draft-*", "backups/*.part*", "backups/*.damaged")
    for path in (path for pattern in patterns for path in list(project.glob(pattern))):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
