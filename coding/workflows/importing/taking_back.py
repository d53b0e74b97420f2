"""Taking back an import, a join or an imported codebook, and keeping the unrelated work that was done since."""

from dataclasses import dataclass, field

from coding.domain.decisions import Source
from coding.domain.errors import NotFoundError, NotReadyError
from coding.domain.phrases import DRY_RUN_NOTICE, format_count, format_names
from coding.store import codes, decisions, groups, models, responses, schema
from coding.store.database import Connection, Database
from coding.store.history import imports, removal
from coding.store.history.imports import Import
from coding.store.respondents import variables
from coding.store.responses import Filter
from coding.workflows.audit.auto_accept import undo_acceptances
from coding.workflows.audit.copies import copy_sampled_codes
from coding.workflows.codebook.editing import follow_codebook
from coding.workflows.codebook.imported_changes import take_back_changes
from coding.workflows.jobs import control


@dataclass
class ImportRemoval:
    """What taking back an import removed. `str(removal)` says it in words."""

    file: str
    """The name of the file that was imported."""
    responses: int = 0
    """The number of responses that were removed."""
    codings: int = 0
    """The number of codings that had come with the file."""
    texts: int = 0
    """The number of replaced texts that were put back, each with the decisions that had been made on it."""
    respondents: int = 0
    """The number of remaining respondents whose variables and weights are as they would be without the file."""
    later_decisions: int = 0
    """The number of decisions that people had made since on the removed responses and texts. They went too."""
    annotations: int = 0
    """The number of quotations and memos on the removed responses. They went too."""
    accepted_unread: int = 0
    """The number of responses that are open again, because the audit that they were accepted on has changed."""
    removed_codes: list[str] = field(default_factory=list)
    """The names of the codes that had come with the file, and were removed."""
    restored_codes: list[str] = field(default_factory=list)
    """The names of the codes whose earlier descriptions were put back."""
    kept_codes: list[str] = field(default_factory=list)
    """The names of the codes that stay as they are, because people have given or edited them since."""
    removed_groups: list[str] = field(default_factory=list)
    """The names of the groups that had come with the file, and were left empty."""
    outdates_models: bool = False
    """Whether a model that stays may have learnt from what was removed."""
    dry_run: bool = False
    """Whether this only says what taking the import back would do."""

    def __str__(self) -> str:
        sentences = {
            DRY_RUN_NOTICE: self.dry_run,
            f"The import of “{self.file}” is taken back.": True,
            f"{format_count(self.responses, 'response')} removed.": self.responses,
            f"{format_count(self.codings, 'imported coding')} removed.": self.codings,
            f"{format_count(self.texts, 'replaced text')} put back, with the earlier codes.": self.texts,
            f"The variables of {format_count(self.respondents, 'respondent')} put back.": self.respondents,
            f"{format_count(self.later_decisions, 'later decision')} removed too, made on the texts that go.": (
                self.later_decisions
            ),
            f"Quotations and memos removed with them: {self.annotations:,}.": self.annotations,
            f"{format_count(self.accepted_unread, 'response')} accepted unread open again, as the audit changes.": (
                self.accepted_unread
            ),
            f"Codes removed: {format_names(self.removed_codes)}.": self.removed_codes,
            f"Codes described as before: {format_names(self.restored_codes)}.": self.restored_codes,
            f"Codes kept, since they have been used or edited: {format_names(self.kept_codes)}.": self.kept_codes,
            f"Groups removed: {format_names(self.removed_groups)}.": self.removed_groups,
            "A model may have learnt from what is removed: train again.": self.outdates_models,
        }
        return "\n".join(sentence for sentence, applies in sentences.items() if applies)


def list_imports(database: Database) -> list[Import]:
    """Return the project's imports, joins and imported codebooks, newest first."""
    with database.read() as db:
        return imports.all_imports(db)


def take_back_import(
    database: Database, number: int | None = None, *, codes_only: bool = False, dry_run: bool = False
) -> ImportRemoval:
    """Take back the import with that number, or the latest. A backup is made first, and running jobs are cancelled.

    With `codes_only`, its responses, texts and variables stay, and can still be taken back later.
    """
    with database.read() as db:
        number = _require_import(db, number).number
    if not dry_run:
        control.cancel_all(database.folder)
    # Checking the references once at the end is far quicker than checking them for each deleted row.
    with database.rehearse(foreign_keys=False) if dry_run else database.write("undo", foreign_keys=False) as db:
        record = _require_import(db, number)
        groups_before = groups.all_groups(db)
        summary = ImportRemoval(record.file, dry_run=dry_run)
        _remove_rows(db, number, summary, codes_only=codes_only)
        _restore_codebooks(db, number, summary)
        if codes_only:
            imports.add_to_summary(db, number, "Its codes have been taken back.")
        else:
            imports.mark_undone(db, number)
            removal.remove_empty_questions(db)
            summary.removed_groups = removal.remove_empty_groups(db)
        summary.outdates_models &= bool(models.folders(db))
        removal.forget_derived_facts(db)
        schema.check_references(db)
        db.purpose = f"“{record.file}”"
    if not dry_run:
        for group in groups_before:
            follow_codebook(database, group)
    return summary


def _require_import(db: Connection, number: int | None) -> Import:
    in_force = [record for record in imports.all_imports(db) if not record.undone]
    if not in_force:
        raise NotReadyError("The project has no import to take back. Delete a group or a question instead.")
    for record in in_force:
        if number in (None, record.number):
            return record
    numbers = ", ".join(str(record.number) for record in in_force)
    raise NotFoundError(f"There is no import {number}, or it has been taken back already. Choose from {numbers}.")


def _remove_rows(db: Connection, number: int, summary: ImportRemoval, *, codes_only: bool) -> None:
    """Remove the import's responses, texts, variables and codings, and whatever rests on them."""
    keys = [] if codes_only else imports.added_responses(db, number)
    replaced_texts = [] if codes_only else imports.replaced_texts(db, number)
    codings = imports.codings(db, number)
    decision_ids = codings + [each for replaced in replaced_texts for each in imports.decisions_on_text(db, replaced)]
    summary.responses = len(keys)
    summary.codings = imports.count_codings(db, number)
    summary.texts = len(replaced_texts)
    summary.later_decisions = imports.count_later_decisions(db, number, keys, decision_ids)
    summary.annotations = imports.count_annotations(db, keys)
    summary.outdates_models = imports.has_taught_a_model(db, number)

    audited_groups = removal.groups_sampling(db, keys, decision_ids)
    automatic = Filter(source=Source.AUTOMATIC, without=tuple(keys))
    for group_id in audited_groups:
        summary.accepted_unread += responses.count(db, group_id, automatic)
        undo_acceptances(db, groups.get(db, group_id, even_if_deleted=True))
    for replaced in replaced_texts:
        if replaced.next_reopening:
            imports.pass_old_text_on(db, replaced)
        else:
            responses.replace_text(db, replaced.key, replaced.old_text)
    affected = removal.remove_decisions(db, decision_ids)
    removal.remove_responses(db, keys)
    affected |= removal.remove_decisions(db, removal.copies_without_original(db))
    for group_id, group_keys in responses.locate(db, affected).items():
        changes = codes.history(db, group_id)
        for key in group_keys:
            decisions.update_standing(db, key, changes)
    for group_id in audited_groups:
        copy_sampled_codes(db, groups.get(db, group_id, even_if_deleted=True))
    if not codes_only:
        summary.respondents = variables.remove_layers(db, number)
        groups.remove_weightings(db, number)


def _restore_codebooks(db: Connection, number: int, summary: ImportRemoval) -> None:
    in_use = imports.codes_given(db)
    for group_id, change_ids in imports.codebook_changes(db, number).items():
        outcome = take_back_changes(db, groups.get(db, group_id, even_if_deleted=True), change_ids, in_use)
        summary.removed_codes += outcome.removed
        summary.restored_codes += outcome.restored
        summary.kept_codes += outcome.kept
