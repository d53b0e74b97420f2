"""Erasing respondents who withdraw their consent, from the project, its caches and its backups."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from coding.domain.errors import InvalidInputError, SurveyCoderError
from coding.domain.phrases import format_count
from coding.runtime.drafts import DRAFT_PATTERN
from coding.store import model_files, models, purging, respondents
from coding.store.copies import backups
from coding.store.database import Database, explain_storage_errors
from coding.store.respondents import Scope
from coding.workflows.jobs import control
from coding.workflows.respondents.exclusion import require_known_ids


@dataclass(frozen=True)
class PurgeSummary:
    """What a purge erased. `str(summary)` says it in words."""

    respondents: int
    responses: int
    retired_models: int
    """The number of models that were retired because they may have read the responses."""
    compacted: bool
    """Whether the database was rewritten. If not, an id may linger in its unused space."""

    def __str__(self) -> str:
        sentences = [
            f"{format_count(self.respondents, 'respondent')} with {format_count(self.responses, 'response')} erased "
            "from the project, its caches and its backups."
        ]
        if self.retired_models:
            sentences.append(
                f"{format_count(self.retired_models, 'model')} that may have read them retired: train again."
            )
        sentences.append(
            "Exports, archives and model files made earlier still hold them, as does the file that you imported."
        )
        if not self.compacted:
            sentences.append("The database could not be rewritten just now, so an id may linger in its unused space.")
        return " ".join(sentences)


def purge(database: Database, ids: Sequence[str], scope: Scope) -> PurgeSummary:
    """Erase respondents for good, and retire the models that may have read their responses.

    The project's own database is changed last, so that a purge that is cut short can be run again.
    """
    if not ids:
        raise InvalidInputError("No respondent was chosen. Give their ids.")
    with database.read() as db:
        ids_in_project = {respondent_id for respondent_id, _ in respondents.find_by_ids(db, ids, scope)}
    require_known_ids(ids, ids_in_project | purging.find_in_backups(database.folder, ids, scope), scope)
    control.cancel_all(database.folder)
    with database.write() as db:
        purging.erase_from_backups(database.folder, ids, scope)
        response_count, retired_count = purging.erase(db, ids, scope)
        _delete_working_files(database.folder)
        model_files.delete_unused(database.folder, models.folders(db) | backups.model_folders(database.folder))
    compacted = _try_to_compact(database)
    return PurgeSummary(
        respondents=len(set(ids)), responses=response_count, retired_models=retired_count, compacted=compacted
    )


def _try_to_compact(database: Database) -> bool:
    try:
        with explain_storage_errors(database.folder):
            purging.compact(database.path)
    except SurveyCoderError:
        return False
    return True


def _delete_working_files(project_folder: Path) -> None:
    """Delete the caches, searches, job log, damaged databases and unfinished files, which may all hold responses."""
    drafts = [f"{folder}{DRAFT_PATTERN}" for folder in ("", "models/", "backups/")]
    drafts_of_release_1 = ["*.part", "models/draft-*", "backups/*.part*"]
    for pattern in ["cache", "searches", control.LOG_FILE, "backups/*.damaged", *drafts, *drafts_of_release_1]:
        for path in list(project_folder.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
