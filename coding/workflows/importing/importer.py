"""Bringing responses and their codes into a project: all of them or none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from coding.domain import limits
from coding.domain.codebook import Codebook, code_key
from coding.domain.decisions import Action, Decision, Source, Status, decisions_in_force
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import DEFAULT_GROUP
from coding.domain.masking import mask_contacts
from coding.domain.phrases import format_count, format_names
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.resolution import resolve_standing
from coding.domain.responses import Question
from coding.domain.tokens import normalize_text
from coding.formats.cells import escape_formula
from coding.formats.table import Table
from coding.store import codes, decisions, groups, respondents, responses
from coding.store.database import Connection, Database
from coding.workflows.codebook.editing import add_or_update_codes
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.existing_codes import Coding
from coding.workflows.importing.parsing import ImportBatch, ImportRow, parse_table
from coding.workflows.respondents.variables import refuse_weight_as_variable


@dataclass
class ImportSummary:
    """What came into one group."""

    group: str
    added: int = 0
    blank: int = 0
    """Of those added."""
    known: int = 0
    coded: int = 0
    """Responses, new or known, that got a decision."""
    disputed: int = 0
    """Of those."""
    new_codes: list[str] = field(default_factory=list)
    changed: list[tuple[str, str, str]] = field(default_factory=list)
    """Id, old text and new text."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        blank = f" ({self.blank:,} without text)" if self.blank else ""
        known = f", {self.known:,} there already" if self.known else ""
        where = f"“{self.group}”: " * (self.group != DEFAULT_GROUP)
        lines = [f"{where}{format_count(self.added, 'response')} added{blank}{known}, {self.coded:,} coded."]
        if self.new_codes:
            lines.append(f"{format_count(len(self.new_codes), 'new code')}: {format_names(self.new_codes)}.")
        if self.disputed:
            lines.append(f"{self.disputed:,} differ from another coder's codes, and wait in Review to be settled.")
        if self.changed:
            lines.append(
                f"The text of {format_count(len(self.changed), 'response')} changed; earlier codes no longer count:"
            )
            lines += [f"  {key}: “{old[:80]}” is now “{new[:80]}”" for key, old, new in self.changed[:10]]
        return "\n".join(lines + self.notes)


def import_table(
    database: Database,
    table: Table,
    columns: Columns,
    coder: str = "",
    wave: str = "",
    progress: Progress = no_progress,
) -> list[ImportSummary]:
    with database.read() as db:
        target = groups.find(db, columns.groups.get(columns.text[0])) if columns.text else None
        ever = Codebook((*codes.former_codes(db, target.id), *target.codebook) if target else ())
    progress(0, "Checking the file")
    deliveries = parse_table(table, columns, wave, ever)
    return import_batches(database, deliveries, coder, progress)


def import_batches(
    database: Database, deliveries: Sequence[ImportBatch], coder: str = "", progress: Progress = no_progress
) -> list[ImportSummary]:
    """Codes that come with a coder's name are that coder's blind coding."""
    steps = len(deliveries)
    with database.write(backup="import") as db:
        return [
            _Importer(db, delivery, coder.strip()).run(sub_progress(progress, i / steps, (i + 1) / steps))
            for i, delivery in enumerate(deliveries)
        ]


class _Importer:
    def __init__(self, db: Connection, delivery: ImportBatch, coder: str) -> None:
        self.db, self.delivery, self.coder = db, delivery, coder
        self.group = groups.ensure(db, delivery.group, delivery.about)
        former = Codebook(tuple(codes.former_codes(db, self.group.id)))
        present = [code for code in delivery.codes if self.group.codebook.find(code.name) or not former.find(code.name)]
        codebook = add_or_update_codes(db, self.group, present, coder)
        self.code_ids = {code_key(code.name): code.id for code in (*former, *codebook)}
        self.whole_codebook = frozenset(codebook.ids)
        self.question_ids = {
            normalize_text(asked.name): key for key, asked in groups.questions(db, self.group.id).items()
        }
        new_codes = list(codebook.names[len(self.group.codebook) :])
        self.summary = ImportSummary(self.group.name, new_codes=new_codes, notes=list(delivery.notes))

    def _refuse_too_many(self) -> None:
        rows, present = self.delivery.rows, responses.count(self.db, self.group.id)
        if present + len(rows) > limits.RESPONSES:
            known = responses.identities(self.db, self.group.id)
            new = sum((r.question.name, r.wave, r.id) not in known for r, _, _ in rows)
            if present + new > limits.RESPONSES:
                raise SurveyCoderError(
                    f"“{self.group.name}” would have {present + new:,} responses, and the limit for a group is "
                    f"{limits.RESPONSES:,}. Import this file into another group."
                )

    def run(self, progress: Progress) -> ImportSummary:
        self._refuse_too_many()
        if (weight := self.group.weight or self.delivery.weight) != self.group.weight:
            groups.set_weight(self.db, self.group.id, weight)
        respondents.add_wordings(self.db, self.delivery.wordings)
        if self.delivery.numbered_from:
            groups.record_numbering_file(self.db, self.group.id, self.delivery.numbered_from)
        if weight and not self.delivery.weight:
            refuse_weight_as_variable(self.group, self.delivery.rows[0].kept)
        for done, row in enumerate(self.delivery.rows):
            if done % 1000 == 0:
                progress(done / len(self.delivery.rows), "Importing responses")
            if self.delivery.weight:  # a later wave may call its weight something else
                row = row._replace(kept=row.kept | {weight: row.kept[self.delivery.weight]})
            key = self._store(row)
            if row.coding:
                self._decide(key, row.coding)
        self._refuse_another_wave()
        return self.summary

    def _question_id(self, question: Question) -> int:
        if (name := normalize_text(question.name)) not in self.question_ids:
            self.question_ids[name] = groups.add_question(self.db, self.group.id, question)
        return self.question_ids[name]

    def _store(self, row: ImportRow) -> int:
        response, question_id = row.response, self._question_id(row.response.question)
        found = responses.find(self.db, question_id, response.wave, response.id)
        if found is None:
            self.summary.added += 1
            self.summary.blank += not response.text.strip()
            return responses.add(self.db, self.group.id, question_id, response, row.kept)
        key, text, kept = found
        self.summary.known += 1
        if kept != kept | row.kept:
            responses.replace_kept(self.db, key, kept | row.kept)
        # A spreadsheet may change line ends and trim spaces, and our own files guard formulas and may be masked.
        if not any(response.text.split() == form(text).split() for form in (str, escape_formula, mask_contacts)):
            if self.delivery.numbered_from:
                raise SurveyCoderError(
                    f"The group “{self.group.name}” already has a response number {response.id} with another text, and "
                    "this file has no id column to tell them apart. Name its id column, or import it as a new wave "
                    "or into another group. Nothing was imported."
                )
            responses.replace_text(self.db, key, response)
            decisions.append(self.db, Decision(key, Action.REOPEN, reason=text, imported=True), self.group.changes)
            self.summary.changed.append((response.id, text, response.text))
        return key

    def _decide(self, key: int, coding: Coding) -> None:
        given = frozenset(self.code_ids[code] for code in coding.given)
        judged = self.whole_codebook if coding.judged is None else frozenset(self.code_ids[c] for c in coding.judged)
        log = decisions.log(self.db, key)
        source, changes = Source.BLIND if self.coder else Source.IMPORTED, self.group.changes
        decision = Decision(key, Action.CODE, given, judged | given, self.coder, source, imported=True)
        if log:
            new, own = (
                resolve_standing([decision], False, changes),
                [d for d in decisions_in_force(log) if d.imported and d.coder == self.coder],
            )
            earlier = [resolve_standing([last], False, changes) for last in own[-1:]]
            if not self.coder and (standing := resolve_standing(log, False, changes)).decided:
                earlier.append(standing)  # our own export, come back
            # A list of names says nothing new about codes that were added since it was first imported.
            if any(old.codes == new.codes and (coding.judged is None or old.judged >= new.judged) for old in earlier):
                return
        now = decisions.append(self.db, decision, changes)
        self.summary.coded += 1
        self.summary.disputed += now.status is Status.DISPUTED

    def _refuse_another_wave(self) -> None:
        """Corrections resemble the old text. Mostly new texts under old ids would wipe out the coding of those."""
        unrelated = sum(
            bool(old.strip())
            and SequenceMatcher(None, normalize_text(old)[:200], normalize_text(new)[:200]).ratio() < 0.5
            for _, old, new in self.summary.changed
        )
        if unrelated > max(self.summary.known / 3, 1):
            raise SurveyCoderError(
                f"{unrelated:,} responses in this file have the ids of responses in “{self.group.name}”, but quite "
                "different texts. If it is a later wave, name the wave (--wave); if it is another question, choose "
                "another group. Nothing was imported."
            )
