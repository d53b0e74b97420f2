"""Storing one batch of responses, variables and codes in its group."""

from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial

from coding.domain import limits
from coding.domain.changes import descendants_of
from coding.domain.codebook import Codebook, code_key
from coding.domain.decisions import Action, CodeIds, Decision, Source, Standing, Status, decisions_in_force
from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_count
from coding.domain.progress import Progress
from coding.domain.resolution import resolve_standing
from coding.domain.responses import Question, Respondent, Response
from coding.domain.tokens import normalize_text
from coding.formats.cells import NO_CODE
from coding.store import codes, decisions, groups, responses
from coding.store.database import Connection
from coding.store.respondents import records, source_types, variables
from coding.store.responses import StoredResponse
from coding.workflows.audit.copies import copy_sampled_codes
from coding.workflows.codebook.editing import add_or_update_codes
from coding.workflows.importing.codes.codings import Coding
from coding.workflows.importing.own_exports import keep_only_news
from coding.workflows.importing.parsing import ImportBatch, ImportRow, count_codes
from coding.workflows.importing.summary import ImportSummary
from coding.workflows.respondents.variables import (
    VariableWriter,
    find_weightless,
    is_same_text,
    refuse_weight_as_variable,
)

_ROWS_PER_PROGRESS_REPORT = 1000
_UNDECIDED = Standing()

# A changed text is unrelated to the old one if their beginnings are less similar than this, from 0 to 1.
_MIN_CORRECTION_SIMILARITY = 0.5
_COMPARED_CHARACTERS = 200
# A file is taken for another wave if more than this share of the known texts, and more than one, are unrelated.
_MAX_UNRELATED_SHARE = 1 / 3


class BatchImporter:
    """Stores one batch in its group, within the caller's transaction."""

    def __init__(self, db: Connection, batch: ImportBatch, coder: str, numbering: str) -> None:
        """Create the group if need be, and add the batch's codes to its codebook, except merged or retired ones."""
        self._db = db
        self._coder = coder
        self._numbering = numbering
        self._group = groups.ensure(db, batch.group, batch.about)
        if self._group.questions and batch.rows[0].exported_as:
            batch = keep_only_news(db, self._group, batch, coder)
        self._batch = batch
        former_codes = Codebook(tuple(codes.former_codes(db, self._group.id)))
        current_codes = [
            code for code in batch.codes if self._group.codebook.find(code.name) or not former_codes.find(code.name)
        ]
        self._codebook = add_or_update_codes(db, self._group, current_codes, coder)
        self._code_ids = {code_key(code.name): code.id for code in (*former_codes, *self._codebook)}
        for code in batch.codes:  # an earlier part of this import may have spelt it otherwise
            if known := self._codebook.find(code.name):
                self._code_ids.setdefault(code_key(code.name), known.id)
        self._uncoded_keys: list[int] = []
        self._known_question_ids = groups.question_ids(db, self._group.id)
        self._questions: dict[str, tuple[int, Question]] = {}  # by the name in the file
        self._weight = self._group.weight or batch.weight
        self._variables = VariableWriter(db, {self._weight, batch.weight}, batch.per_response)
        self._last_known_record = records.last_record(db)
        self._known_texts = 0
        self._disputed: set[int] = set()
        new_codes = list(self._codebook.names[len(self._group.codebook) :])
        self._summary = ImportSummary(
            group=self._group.name,
            new_codes=new_codes,
            extends_codebook=bool(new_codes and self._group.codebook),
            notes=list(batch.notes),
            note_arguments=list(batch.note_arguments),
        )

    @property
    def has_changed(self) -> bool:
        """Whether the batch has brought anything new."""
        has_new_rules = self._codebook != self._group.codebook or self._weight != self._group.weight
        summary = self._summary
        return bool(summary.added or summary.coded or summary.changed or self._variables.has_changed or has_new_rules)

    def run(self, progress: Progress) -> ImportSummary:
        """Store the batch, and return what it changed."""
        batch = self._batch
        self._refuse_too_many_responses()
        counted_before: set[int] = set()
        if batch.weight:
            respondents = records.within(self._db, records.Scope(self._group.id))
            counted_before = respondents.keys() - find_weightless(self._db, self._group, self._group.weight)
            groups.set_weight(self._db, self._group.id, self._weight)
        elif self._weight:
            refuse_weight_as_variable(self._group, batch.rows[0].kept)
        variables.add_wordings(self._db, batch.wordings)
        source_types.put(self._db, batch.source_types)
        for done, row in enumerate(batch.rows):
            if done % _ROWS_PER_PROGRESS_REPORT == 0:
                progress(done / len(batch.rows), "Importing responses")
            self._store_row(row)
        variables.record_first_layers(self._db, self._last_known_record)
        self._refuse_unnamed_wave()
        self._extend_earlier_lists()
        if self._summary.coded:
            copy_sampled_codes(self._db, groups.get(self._db, self._group.id))
        if counted_before:
            self._summary.lost_weights = len(counted_before & find_weightless(self._db, self._group, self._weight))
        self._summary.replaced = self._variables.replaced
        self._summary.notes += [
            f"For {format_count(count, 'response')}, “{name}” differs from what the project has for the same id. Both "
            "values are kept, each with its own responses. Check that the ids mean the same people."
            for name, count in (+self._variables.kept_apart).items()
        ]
        self._summary.weight = batch.weight
        self._summary.code_counts = count_codes(batch)
        self._note_emptied_cells()
        return self._summary

    def _note_emptied_cells(self) -> None:
        """Say so if the file has no codes for a response that had them in an earlier file, or in our export."""
        emptied = self._uncoded_keys
        if emptied and not self._batch.rows[0].exported_as:
            emptied = decisions.with_imported_codes(self._db, emptied, self._coder)
        if emptied:
            self._summary.notes.append(
                f"The codes of {format_count(len(emptied), 'response')} are now empty in the file. An empty cell means "
                f"“not coded yet”, so the earlier codes stay. To remove them, write {NO_CODE} or 0."
            )

    def _refuse_too_many_responses(self) -> None:
        stored_count = responses.count(self._db, self._group.id)
        if stored_count + len(self._batch.rows) <= limits.RESPONSES:
            return
        total = stored_count + sum(self._find(row.response) is None for row in self._batch.rows)
        if total > limits.RESPONSES:
            raise InvalidInputError(
                f"“{self._group.name}” would have {total:,} responses, and the limit for a group is "
                f"{limits.RESPONSES:,}. Import this file into another group."
            )

    def _stored_question(self, question: Question) -> tuple[int, Question]:
        """Return the id and the stored form of the question with that name or former name. A new one is added."""
        if question.name not in self._questions:
            if known := self._group.find_question(question.name):
                self._questions[question.name] = self._known_question_ids[known.name], known
            else:
                self._questions[question.name] = groups.add_question(self._db, self._group.id, question), question
        return self._questions[question.name]

    def _find(self, response: Response) -> StoredResponse | None:
        """Return the response that the group had already for the same question, wave and id."""
        question_id, question = self._stored_question(response.question)
        if question.name not in self._known_question_ids:
            return None
        return responses.find(self._db, question_id, response.wave, response.id)

    def _store_row(self, row: ImportRow) -> None:
        values = row.kept
        if self._batch.weight and self._batch.weight != self._weight:  # a later wave may call it something else
            values = values | {self._weight: values[self._batch.weight]}
        stored = self._find(row.response)
        if stored is None:
            key = self._add_response(row.response, values)
        else:
            key = stored.key
            self._update_response(stored, row.response, values)
            if row.lacks_codes and is_same_text(stored.text, row.response.text):
                self._uncoded_keys.append(key)
        if row.coding:
            self._store_coding(key, row.coding, is_new=stored is None)

    def _add_response(self, response: Response, values: dict[str, str]) -> int:
        question_id, question = self._stored_question(response.question)
        if question.former_names:
            response = Response(response.text, question, response.id, response.wave)
        shared = values
        own = {}
        if self._batch.per_response:
            own = {name: value for name, value in values.items() if name in self._batch.per_response}
            shared = {name: value for name, value in values.items() if name not in own}
        record = records.ensure(self._db, Respondent(response.id, response.wave, self._numbering), shared)
        key = responses.add(self._db, self._group.id, question_id, record, response)
        if record > self._last_known_record:
            variables.put(self._db, record, key, own)
        elif values:
            self._variables.give_to_new_response(record, key, values)
        self._summary.added += 1
        if not response.text.strip():
            self._summary.blank += 1
        return key

    def _update_response(self, stored: StoredResponse, response: Response, values: dict[str, str]) -> None:
        """Correct a known response. A changed text reopens it, because its codes were for the old text."""
        self._summary.known += 1
        self._known_texts += bool(stored.text.strip())
        if values:
            self._variables.correct([variables.of_response(self._db, stored.key)], values, spare_others=False)
        if is_same_text(stored.text, response.text):
            return
        if self._batch.numbered_from:
            raise InvalidInputError(
                f"The group “{self._group.name}” already has a response number {response.id} with another text, and "
                "this file has no id column to tell them apart. Name its id column, or import it as a new wave "
                "or into another group. Nothing was imported."
            )
        responses.replace_text(self._db, stored.key, response.text)
        reopening = Decision(response=stored.key, action=Action.REOPEN, reason=stored.text, imported=True)
        decisions.append(self._db, reopening, self._group.changes)
        self._summary.changed.append((response.id, stored.text, response.text))

    def _ids_of(self, keys: frozenset[str]) -> CodeIds:
        """Return the ids of the codes with these keys. An old export may also name a code that has been taken back."""
        return frozenset(self._code_ids[key] for key in keys if key in self._code_ids)

    def _store_coding(self, key: int, coding: Coding, *, is_new: bool) -> None:
        given = self._ids_of(coding.given)
        if coding.judged is not None:
            judged = self._ids_of(coding.judged)
        else:
            judged = frozenset(self._codebook.ids)
            if coding.unknown:
                judged -= descendants_of(self._ids_of(coding.unknown), self._group.changes)
        decision = Decision(
            response=key,
            action=Action.CODE,
            codes=given,
            judged=judged | given,
            coder=self._coder,
            source=Source.BLIND if self._coder else Source.IMPORTED,
            imported=True,
            by_names=coding.judged is None and not coding.unknown,
        )
        changes = self._group.changes
        before = _UNDECIDED
        after = None if is_new else decisions.append_for_further_coder(self._db, decision, changes)
        if after is None:
            log = [] if is_new else decisions.log(self._db, key)
            if log:
                before = resolve_standing(log, blank=False, changes=changes)
                if self._adds_nothing(decision, log, before, is_list_of_names=coding.judged is None):
                    return
            after = decisions.append(self._db, decision, changes)
        self._summary.coded += 1
        if after.status is Status.DISPUTED:
            self._disputed.add(key)
            self._summary.disputed += 1
        elif before.decided and after.codes != before.codes:
            self._summary.recoded += 1

    def _adds_nothing(
        self, decision: Decision, log: list[Decision], standing: Standing, *, is_list_of_names: bool
    ) -> bool:
        """Return whether the decision only repeats this coder's last import or, without a coder, the final codes."""
        resolve = partial(resolve_standing, blank=False, changes=self._group.changes)
        new = resolve([decision])
        imported = [entry for entry in decisions_in_force(log) if entry.imported and entry.coder == self._coder]
        earlier = [resolve(imported[-1:])] if imported else []
        if standing.decided and not self._coder:
            earlier.append(standing)
        # A list of names says nothing new about codes that were added since it was first imported.
        return any(old.codes == new.codes and (is_list_of_names or old.judged >= new.judged) for old in earlier)

    def _extend_earlier_lists(self) -> None:
        """Let the other coders' lists of names say no to the codes that this coder's file is the first to name.

        The coders of one wave had one codebook, so their agreement must not depend on whose file came first.
        """
        new_codes = frozenset(self._codebook.ids) - frozenset(self._group.codebook.ids)
        if not new_codes or not self._coder or not self._group.questions:
            return
        waves = {row.response.wave for row in self._batch.rows}
        for earlier in decisions.latest_lists_of_names(self._db, self._group.id, waves):
            if not new_codes <= earlier.judged:
                batch = earlier.batch or earlier.request  # so that it goes if the earlier file is taken back
                extended = replace(earlier, judged=earlier.judged | new_codes, request="", batch=batch)
                if decisions.append(self._db, extended, self._group.changes).status is Status.DISPUTED:
                    self._disputed.add(earlier.response)
        self._summary.disputed = len(self._disputed)

    def _refuse_unnamed_wave(self) -> None:
        """Refuse a file that has many unrelated texts under known ids, since it would wipe out their coding."""
        unrelated_count = sum(_is_unrelated(old, new) for _, old, new in self._summary.changed)
        if unrelated_count > max(self._known_texts * _MAX_UNRELATED_SHARE, 1):
            raise InvalidInputError(
                f"{unrelated_count:,} responses in this file have the ids of responses in “{self._group.name}”, but "
                "quite different texts. If it is a later wave, name the wave; if these are other people, give the file "
                "a constant such as its country; if it is another question, choose another group. Nothing was "
                "imported.",
                argument="wave",
            )


def _is_unrelated(old_text: str, new_text: str) -> bool:
    """Return whether a new text is too unlike the old one to be a correction of it."""
    if not old_text.strip():
        return False
    old_start = normalize_text(old_text)[:_COMPARED_CHARACTERS]
    new_start = normalize_text(new_text)[:_COMPARED_CHARACTERS]
    return SequenceMatcher(None, old_start, new_start).ratio() < _MIN_CORRECTION_SIMILARITY
