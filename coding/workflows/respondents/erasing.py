"""Erasing respondents who withdraw their consent, from the project, its caches and its backups."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from coding.domain.errors import InvalidInputError, SurveyCoderError
from coding.domain.phrases import format_count, format_names
from coding.domain.responses import Respondent
from coding.runtime.drafts import DRAFT_PATTERN
from coding.store import model_files, models, purging
from coding.store.copies import backups, strays
from coding.store.database import Database, explain_storage_errors
from coding.store.jobs import LOG_PATTERN
from coding.store.purging import Trace
from coding.store.respondents import records
from coding.store.respondents.records import Scope
from coding.workflows.jobs import control
from coding.workflows.respondents.choosing import match_ids, possible_labels, require_known_ids


@dataclass(frozen=True)
class PurgeSummary:
    """What a purge erased. `str(summary)` says it in words."""

    respondents: int
    responses: int
    retired_models: int
    """The number of models that were retired because they may have read the responses."""
    compacted: bool
    """Whether the database was rewritten. If not, an id may linger in its unused space."""
    left: tuple[Trace, ...] = ()
    """The responses of the same people that lie outside the chosen group or wave, and were not erased."""
    foreign_files: tuple[str, ...] = ()
    """The files in the project's folder that were not looked into, such as a sync tool's copy of the database."""

    def __str__(self) -> str:
        sentences = [
            f"{format_count(self.respondents, 'respondent')} with {format_count(self.responses, 'response')} erased "
            "from the project, its caches and its backups."
        ]
        if self.left:
            places = dict.fromkeys(
                ", wave ".join(filter(None, [each.group, each.respondent.wave])) for each in self.left
            )
            people = dict.fromkeys(
                each.respondent.full_id if each.respondent.numbering else each.respondent.id for each in self.left
            )
            sentences.append(
                f"Not erased: {format_count(len(self.left), 'response')} of theirs in {format_names(places)}. To erase "
                f"the whole person, erase {format_names(people)} without choosing a group or a wave."
            )
        if self.foreign_files:
            sentences.append(
                f"Not erased: whatever is in {format_names(self.foreign_files, most=len(self.foreign_files))}, in the "
                "project's folder. Survey Coder did not put that there. Check it, and delete it yourself."
            )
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
    labels = possible_labels(ids)
    with database.write() as db:  # a mistyped id must not cost a running training
        _find_people(ids, scope, purging.find_traces(db, labels), purging.find_in_backups(database.folder, labels))
    control.cancel_all(database.folder)
    with database.write(foreign_keys=False) as db:
        in_project = purging.find_traces(db, labels)
        in_backups = purging.find_in_backups(database.folder, labels)
        people = _find_people(ids, scope, in_project, in_backups)
        theirs = [trace for trace in in_project if trace.respondent.full_id in people]
        to_erase = [trace for trace in theirs if trace.is_within(scope)]
        numberings_in_use = records.numberings_in_use(db)
        from_backups = {
            path: _traces_in_backup(traces, people, theirs, numberings_in_use, scope)
            for path, traces in in_backups.items()
        }
        everything = [*to_erase, *chain.from_iterable(from_backups.values())]
        purging.erase_from_backups(database.folder, from_backups, everything)
        retired_count = purging.erase(db, to_erase, everything)
        _delete_working_files(database.folder)
        model_files.delete_unused(database.folder, models.folders(db) | backups.model_folders(database.folder))
    return PurgeSummary(
        respondents=len(people),
        responses=len(to_erase),
        retired_models=retired_count,
        compacted=_try_to_compact(database),
        left=tuple(trace for trace in theirs if not trace.is_within(scope)),
        foreign_files=tuple(strays.foreign_files(database.folder)),
    )


def _find_people(
    ids: Sequence[str], scope: Scope, in_project: Sequence[Trace], in_backups: Mapping[Path, Sequence[Trace]]
) -> set[str]:
    """Return the full ids of the people who are meant. Backups are asked only about the ids that the project lacks."""

    def match(wanted: Sequence[str], traces: Iterable[Trace]) -> dict[str, list[Respondent]]:
        return match_ids(wanted, (trace.respondent for trace in traces if trace.is_within(scope)))

    matches = match(ids, in_project)
    matches |= match([given for given in ids if given not in matches], chain.from_iterable(in_backups.values()))
    require_known_ids(ids, matches, scope)
    return {respondents[0].full_id for respondents in matches.values()}


def _traces_in_backup(
    traces: Sequence[Trace], people: set[str], in_project: Sequence[Trace], numberings_in_use: set[str], scope: Scope
) -> list[Trace]:
    """Return the responses of these people that a backup holds.

    A file that was taken back and imported again has a new numbering, so under the old one its rows go by their texts.
    """
    answers = {(trace.respondent.id, trace.text) for trace in in_project if trace.text.strip()}
    earlier_selves = {
        trace.respondent.full_id
        for trace in traces
        if trace.respondent.numbering not in numberings_in_use and (trace.respondent.id, trace.text) in answers
    }
    group_names = {trace.group for trace in in_project if trace.is_within(scope)}
    return [
        trace
        for trace in traces
        if trace.respondent.full_id in people | earlier_selves
        # A group that was imported again has a new id too, and goes by its name.
        and trace.is_within(Scope(None, scope.wave) if trace.group in group_names else scope)
    ]


def _try_to_compact(database: Database) -> bool:
    try:
        with explain_storage_errors(database.folder):
            purging.compact(database.path)
    except SurveyCoderError:
        return False
    return True


def _delete_working_files(project_folder: Path) -> None:
    """Delete the caches, searches, job logs, damaged databases and unfinished files, which may all hold responses."""
    drafts = [f"{folder}{DRAFT_PATTERN}" for folder in ("", "models/", "backups/")]
    drafts_of_release_1 = ["*.part", "models/draft-*", "backups/*.part*"]
    for pattern in ["cache", "searches", LOG_PATTERN, "backups/*.damaged", *drafts, *drafts_of_release_1]:
        for path in list(project_folder.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
