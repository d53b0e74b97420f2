"""Erasing respondents who withdraw their consent, from the project, its caches and its backups."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_count
from coding.runtime.drafts import DRAFT_PATTERN
from coding.store import backups, model_files, models, purging, respondents
from coding.store.database import Database, explain_storage_errors
from coding.store.respondents import Scope
from coding.workflows.jobs import control
from coding.workflows.respondents.exclusion import require_known_ids


def purge(database: Database, ids: Sequence[str], scope: Scope) -> str:
    """For good. The project's own database goes last, so that a purge that is cut short can be run again."""
    if not ids:
        raise SurveyCoderError("No respondent was chosen. Give their ids.")
    with database.read() as db:
        present = {key for key, _ in respondents.find_by_ids(db, ids, scope)}
    require_known_ids(ids, present | purging.in_backups(database.folder, ids, scope), scope)
    control.cancel_all(database.folder)
    with database.write() as db:
        purging.erase_from_backups(database.folder, ids, scope)
        responses, retired = purging.erase(db, ids, scope)
        _clear_traces(database.folder)
        model_files.delete_unused(database.folder, models.folders(db) | backups.model_folders(database.folder))
    said = [
        f"{format_count(len(set(ids)), 'respondent')} with {format_count(responses, 'response')} erased from the project, its "
        "caches and its backups.",
        *[f"{format_count(retired, 'model')} that may have read them retired: train again."] * bool(retired),
        "Exports, archives and model files made earlier still hold them, as does the file that you imported.",
    ]
    try:
        with explain_storage_errors(database.folder):
            purging.compact(database.path)
    except SurveyCoderError:
        said.append("The database could not be rewritten just now, so an id may linger in its unused space.")
    return " ".join(said)


def _clear_traces(project: Path) -> None:
    drafts = [f"{folder}{DRAFT_PATTERN}" for folder in ("", "models/", "backups/")]
    drafts_of_release_1 = ["*.part", "models/draft-*", "backups/*.part*"]
    patterns = ["cache", "searches", control.LOG_FILE, "backups/*.damaged", *drafts, *drafts_of_release_1]
    for path in (path for pattern in patterns for path in list(project.glob(pattern))):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
