"""Storing responses and their codes in a project: all of them or none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import partial

from coding.domain import limits
from coding.domain.codebook import Codebook, code_key
from coding.domain.decisions import Action, Decision, Source, Status, decisions_in_force
from coding.domain.errors import InvalidInputError
from coding.domain.groups import DEFAULT_GROUP
from coding.domain.masking import mask_contacts
from coding.domain.phrases import format_count, format_names
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.resolution import resolve_standing
from coding.domain.responses import Question, Response
from coding.domain.tokens import normalize_text
from coding.formats.cells import escape_formula
from coding.formats.table import Table
from coding.store import codes, decisions, groups, respondents, responses
from coding.store.database import Connection, Database
from coding.workflows.audit.copies import copy_sampled_codes
from coding.workflows.codebook.editing import add_or_update_codes
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.existing_codes import Coding
from coding.workflows.importing.parsing import ImportBatch, ImportRow, parse_table
from coding.workflows.respondents.variables import refuse_weight_as_variable

_MAX_CHANGES_LISTED = 10  # in the summary
_EXCERPT_CHARACTERS = 80  # of each changed text in the summary
_ROWS_PER_PROGRESS_REPORT = 1000

# A changed text is unrelated to the old one if their beginnings are less similar than this, from 0 to 1.
_MIN_CORRECTION_SIMILARITY = 0.5
_COMPARED_CHARACTERS = 200
# A file is taken for another wave if more than this share of the known responses, and more than one, are unrelated.
_MAX_UNRELATED_SHARE = 1 / 3


@dataclass
class ImportSummary:
    """What an import brought into one group. `str(summary)` says it in words."""

    group: str
    """The group's name."""
    added: int = 0
    """The number of new responses."""
    blank: int = 0
    """How many of the new responses have no text."""
    known: int = 0
    """The number of the file's responses that the group had already."""
    coded: int = 0
    """The number of responses, new or known, that got a decision."""
    disputed: int = 0
    """How many of the coded responses now differ from another coder's codes."""
    new_codes: list[str] = field(default_factory=list)
    """The names of the codes that were added to the codebook."""
    changed: list[tuple[str, str, str]] = field(default_factory=list)
    """The id, old text and new text of each response whose text changed. Its earlier codes no longer count."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what had to be guessed or passed over in the file."""
    note_arguments: list[str] = field(default_factory=list)
    """The arguments of `Reading` that the notes tell you to give if a guess is wrong: `sheet` or `last_row`."""

    def __str__(self) -> str:
        blank = f" ({self.blank:,} without text)" if self.blank else ""
        known = f", {self.known:,} there already" if self.known else ""
        group = "" if self.group == DEFAULT_GROUP else f"“{self.group}”: "
        lines = [f"{group}{format_count(self.added, 'response')} added{blank}{known}, {self.coded:,} coded."]
        if self.new_codes:
            lines.append(f"{format_count(len(self.new_codes), 'new code')}: {format_names(self.new_codes)}.")
        if self.disputed:
            lines.append(f"{self.disputed:,} differ from another coder's codes, and wait in Review to be settled.")
        if self.changed:
            lines.append(
                f"The text of {format_count(len(self.changed), 'response')} changed; earlier codes no longer count:"
            )
            for respondent_id, old, new in self.changed[:_MAX_CHANGES_LISTED]:
                lines.append(f"  {respondent_id}: “{old[:_EXCERPT_CHARACTERS]}” is now “{new[:_EXCERPT_CHARACTERS]}”")
        return "\n".join(lines + self.notes)


def import_table(
    database: Database,
    table: Table,
    columns: Columns,
    coder: str = "",
    wave: str = "",
    progress: Progress = no_progress,
) -> list[ImportSummary]:
    """Check a table, import its responses and codes, and return a summary for each group that received any."""
    with database.read() as db:
        group = groups.find(db, columns.groups.get(columns.text[0])) if columns.text else None
        past_and_present_codes = Codebook((*codes.former_codes(db, group.id), *group.codebook) if group else ())
    progress(0, "Checking the file")
    batches = parse_table(table, columns, wave, past_and_present_codes)
    return import_batches(database, batches, coder, progress)


def import_batches(
    database: Database, batches: Sequence[ImportBatch], coder: str = "", progress: Progress = no_progress
) -> list[ImportSummary]:
    """Store the batches in one transaction. Codes that come with a coder's name are that coder's blind coding."""
    summaries = []
    with database.write(backup="import") as db:
        for index, batch in enumerate(batches):
            batch_progress = sub_progress(progress, index / len(batches), (index + 1) / len(batches))
            summaries.append(_BatchImporter(db, batch, coder.strip()).run(batch_progress))
    return summaries


class _BatchImporter:
    """Stores one batch in its group, within the caller's transaction."""

    def __init__(self, db: Connection, batch: ImportBatch, coder: str) -> None:
        """Create the group if need be, and add the batch's codes to its codebook, except merged or retired ones."""
        self.db = db
        self.batch = batch
        self.coder = coder
        self.group = groups.ensure(db, batch.group, batch.about)
        former_codes = Codebook(tuple(codes.former_codes(db, self.group.id)))
        current_codes = [
            code for code in batch.codes if self.group.codebook.find(code.name) or not former_codes.find(code.name)
        ]
        codebook = add_or_update_codes(db, self.group, current_codes, coder)
        self.code_ids = {code_key(code.name): code.id for code in (*former_codes, *codebook)}
        self.whole_codebook = frozenset(codebook.ids)
        self.question_ids = {
            normalize_text(question.name): question_id
            for question_id, question in groups.questions(db, self.group.id).items()
        }
        self.summary = ImportSummary(
            group=self.group.name,
            new_codes=list(codebook.names[len(self.group.codebook) :]),
            notes=list(batch.notes),
            note_arguments=list(batch.note_arguments),
        )

    def run(self, progress: Progress) -> ImportSummary:
        self._refuse_too_many_responses()
        weight = self.group.weight or self.batch.weight
        if weight != self.group.weight:
            groups.set_weight(self.db, self.group.id, weight)
        respondents.add_wordings(self.db, self.batch.wordings)
        if self.batch.numbered_from:
            groups.record_numbering_file(self.db, self.group.id, self.batch.numbered_from)
        if weight and not self.batch.weight:
            refuse_weight_as_variable(self.group, self.batch.rows[0].kept)
        for done, row in enumerate(self.batch.rows):
            if done % _ROWS_PER_PROGRESS_REPORT == 0:
                progress(done / len(self.batch.rows), "Importing responses")
            if self.batch.weight:  # a later wave may call its weight something else
                row = row._replace(kept=row.kept | {weight: row.kept[self.batch.weight]})
            response_key = self._store_response(row)
            if row.coding:
                self._store_coding(response_key, row.coding)
        self._refuse_unnamed_wave()
        if self.summary.coded:
            copy_sampled_codes(self.db, groups.get(self.db, self.group.id))
        return self.summary

    def _refuse_too_many_responses(self) -> None:
        stored_count = responses.count(self.db, self.group.id)
        if stored_count + len(self.batch.rows) <= limits.RESPONSES:
            return
        stored = responses.identities(self.db, self.group.id)
        new_count = sum(
            (response.question.name, response.wave, response.id) not in stored for response, _, _ in self.batch.rows
        )
        if stored_count + new_count > limits.RESPONSES:
            raise InvalidInputError(
                f"“{self.group.name}” would have {stored_count + new_count:,} responses, and the limit for a group is "
                f"{limits.RESPONSES:,}. Import this file into another group."
            )

    def _ensure_question(self, question: Question) -> int:
        name = normalize_text(question.name)
        if name not in self.question_ids:
            self.question_ids[name] = groups.add_question(self.db, self.group.id, question)
        return self.question_ids[name]

    def _store_response(self, row: ImportRow) -> int:
        """Add the row's response, or update the stored one with the same question, wave and id. Return its key."""
        response = row.response
        question_id = self._ensure_question(response.question)
        stored = responses.find(self.db, question_id, response.wave, response.id)
        if stored is None:
            self.summary.added += 1
            if not response.text.strip():
                self.summary.blank += 1
            return responses.add(self.db, self.group.id, question_id, response, row.kept)
        response_key, stored_text, stored_variables = stored
        self.summary.known += 1
        variables = stored_variables | row.kept
        if variables != stored_variables:
            responses.replace_kept(self.db, response_key, variables)
        if not _is_same_text(stored_text, response.text):
            self._replace_text(response_key, stored_text, response)
        return response_key

    def _replace_text(self, response_key: int, old_text: str, response: Response) -> None:
        """Store a response's changed text, and reopen the response because its codes were for the old text."""
        if self.batch.numbered_from:
            raise InvalidInputError(
                f"The group “{self.group.name}” already has a response number {response.id} with another text, and "
                "this file has no id column to tell them apart. Name its id column, or import it as a new wave "
                "or into another group. Nothing was imported."
            )
        responses.replace_text(self.db, response_key, response)
        reopening = Decision(response=response_key, action=Action.REOPEN, reason=old_text, imported=True)
        decisions.append(self.db, reopening, self.group.changes)
        self.summary.changed.append((response.id, old_text, response.text))

    def _store_coding(self, response_key: int, coding: Coding) -> None:
        given = frozenset(self.code_ids[key] for key in coding.given)
        if coding.judged is None:
            judged = self.whole_codebook
        else:
            judged = frozenset(self.code_ids[key] for key in coding.judged)
        decision = Decision(
            response=response_key,
            action=Action.CODE,
            codes=given,
            judged=judged | given,
            coder=self.coder,
            source=Source.BLIND if self.coder else Source.IMPORTED,
            imported=True,
        )
        if self._adds_nothing(decision, is_list_of_names=coding.judged is None):
            return
        standing = decisions.append(self.db, decision, self.group.changes)
        self.summary.coded += 1
        if standing.status is Status.DISPUTED:
            self.summary.disputed += 1

    def _adds_nothing(self, decision: Decision, *, is_list_of_names: bool) -> bool:
        """Return whether the decision only repeats this coder's last import, or our own export of the response."""
        log = decisions.log(self.db, decision.response)
        if not log:
            return False
        resolve = partial(resolve_standing, blank=False, changes=self.group.changes)
        new = resolve([decision])
        imported = [entry for entry in decisions_in_force(log) if entry.imported and entry.coder == self.coder]
        earlier = [resolve(imported[-1:])] if imported else []
        if not self.coder:
            current = resolve(log)
            if current.decided:
                earlier.append(current)
        # A list of names says nothing new about codes that were added since it was first imported.
        return any(old.codes == new.codes and (is_list_of_names or old.judged >= new.judged) for old in earlier)

    def _refuse_unnamed_wave(self) -> None:
        """Refuse a file that has many unrelated texts under known ids, since it would wipe out their coding."""
        unrelated_count = sum(_is_unrelated(old, new) for _, old, new in self.summary.changed)
        if unrelated_count > max(self.summary.known * _MAX_UNRELATED_SHARE, 1):
            raise InvalidInputError(
                f"{unrelated_count:,} responses in this file have the ids of responses in “{self.group.name}”, but "
                "quite different texts. If it is a later wave, name the wave; if it is another question, choose "
                "another group. Nothing was imported.",
                argument="wave",
            )


def _is_same_text(stored_text: str, imported_text: str) -> bool:
    """Return whether an imported text is the stored one, apart from what a trip through a file does to it.

    A spreadsheet may change line ends and trim spaces. Our own files escape formulas, and may mask contact details.
    """
    words = imported_text.split()
    return (
        words == stored_text.split()
        or words == escape_formula(stored_text).split()
        or words == mask_contacts(stored_text).split()
    )


def _is_unrelated(old_text: str, new_text: str) -> bool:
    """Return whether a new text is too unlike the old one to be a correction of it."""
    if not old_text.strip():
        return False
    old_start = normalize_text(old_text)[:_COMPARED_CHARACTERS]
    new_start = normalize_text(new_text)[:_COMPARED_CHARACTERS]
    return SequenceMatcher(None, old_start, new_start).ratio() < _MIN_CORRECTION_SIMILARITY
