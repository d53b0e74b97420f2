"""Leaving respondents out of results, bringing them back, and erasing those who withdraw their consent."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from coding.domain.errors import SurveyCoderError, counted, listed
from coding.domain.tokens import fold
from coding.store import backups, model_files, models, purging, respondents
from coding.store.database import Connection, Database, explained
from coding.store.respondents import Who
from coding.workflows import jobs


def exclude(
    database: Database, ids: Sequence[str], where: Mapping[str, str], wave: str | None = None, reason: str = ""
) -> str:
    """Those with these ids, and those whose variables have all these values. Their codes and responses stay."""
    with database.write() as db:
        respondents.exclude(db, chosen := _chosen(db, ids, where, wave), reason.strip())
        return f"{counted(len(chosen), 'respondent')} excluded from results; {len(respondents.excluded(db)):,} in all."


def include(database: Database, ids: Sequence[str], where: Mapping[str, str], wave: str | None = None) -> str:
    with database.write() as db:
        respondents.include(db, back := _chosen(db, ids, where, wave) & respondents.excluded(db).keys())
        return f"{counted(len(back), 'respondent')} brought back; {len(respondents.excluded(db)):,} still excluded."


def _chosen(db: Connection, ids: Sequence[str], where: Mapping[str, str], wave: str | None) -> set[Who]:
    if not ids and not where:
        raise SurveyCoderError("No respondent was chosen. Give their ids, or a variable and its value.")
    chosen = respondents.named(db, ids, wave)
    _require(ids, {key for key, _ in chosen}, wave)
    names, matches = respondents.variable_names(db) if where else [], []
    for variable, wanted in where.items():
        if (name := next((name for name in names if fold(name) == fold(variable)), None)) is None:
            has = f"It has {listed(names, 30)}." if names else "Keep or join it first."
            raise SurveyCoderError(f"The project has no variable “{variable}”. {has}")
        values = respondents.variable(db, name)
        matches.append({who for who, value in values.items() if fold(value) == fold(wanted) and wave in (None, who[1])})
        if not matches[-1]:
            known = listed(dict.fromkeys(values.values()))
            raise SurveyCoderError(f"Nobody has “{wanted}” under “{name}”. Its values are {known}.")
    return chosen | (set.intersection(*matches) if matches else set())


def _require(ids: Sequence[str], found: set[str], wave: str | None) -> None:
    if unknown := [key for key in ids if key not in found]:
        place = "The project" if wave is None else f"The wave “{wave}”"
        raise SurveyCoderError(
            f"{place} has no respondent {listed(unknown)}. Give each id as it was imported. Nothing was changed."
        )


def purge(database: Database, ids: Sequence[str], wave: str | None = None) -> str:
    """For good. The project's own database goes last, so that a purge that is cut short can be run again."""
    if not ids:
        raise SurveyCoderError("No respondent was chosen. Give their ids.")
    with database.read() as db:
        present = {key for key, _ in respondents.named(db, ids, wave)}
    with explained(database.folder):
        _require(ids, present | purging.in_backups(database.folder, ids, wave), wave)
    jobs.cancel_all(database.folder)
    with database.write() as db:
        purging.erase_from_backups(database.folder, ids, wave)
        responses, retired = purging.erase(db, ids, wave)
        _clear_traces(database.folder)
        model_files.sweep(database.folder, models.folders(db) | backups.model_folders(database.folder))
    with explained(database.folder):
        purging.compact(database.path)
    return (
        f"{counted(len(set(ids)), 'respondent')} with {counted(responses, 'response')} erased from the project, its "
        "caches and its backups."
        + f" {counted(retired, 'model')} that may have read them retired: train again." * bool(retired)
        + " Exports, archives and model files made earlier still hold them, as does the file that you imported."
    )


def _clear_traces(project: Path) -> None:
    patterns = ("cache", "searches", jobs.LOG_FILE, "*.part", "models/draft-*", "backups/*.part*", "backups/*.damaged")
    for path in (path for pattern in patterns for path in list(project.glob(pattern))):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
