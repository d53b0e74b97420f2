"""Finding what is new in one of our own exports, when it is imported into the group that it came from.

An export says how things stood when it was written. A row that says no more than that is no news, however much has been
decided, merged or renamed since. Only what somebody has changed in the file counts.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from coding.domain.changes import Change, past_histories
from coding.domain.codebook import code_key
from coding.domain.decisions import Action, CodeIds, Decision, Standing
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.domain.resolution import resolve_standing
from coding.domain.tokens import normalize_text
from coding.formats.table import Table
from coding.store import codes, decisions, groups, responses
from coding.store.database import Connection
from coding.workflows.importing.codes.codings import Coding
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.parsing import ImportBatch, ImportRow
from coding.workflows.respondents.variables import is_same_text

_CodeNames = Mapping[int, set[str]]
"""The `code_key` of each name that a code may have in a file, by the code's id."""


def identify_rows(table: Table, columns: Columns, group: Group | None) -> Columns:
    """Return the columns with an export's ids and questions filled in, if the export is of this group."""
    is_of_group = group and table.is_our_export and any(map(group.find_question, set(table.values("question"))))
    if not is_of_group or [table.column_name(column) for column in columns.text] != ["text"]:
        return columns
    return replace(columns, id=columns.id or "id", question=columns.question or "question")


def keep_only_news(db: Connection, group: Group, batch: ImportBatch, coder: str) -> ImportBatch:
    """Return a batch from one of our exports without the texts, codings and codes that the group has, or once had."""
    comparison = _Comparison(db, group, coder)
    rows = [comparison.news_in(row) for row in batch.rows]
    names_ever_used = set().union(*comparison.past_names.values())
    given = set().union(*(row.coding.given for row in rows if row.coding))
    new_codes = [code for code in batch.codes if code_key(code.name) not in names_ever_used - given]
    notes = list(batch.notes)
    if comparison.outdated_rows:
        notes.append(
            f"The project has changed since this export was written. {format_count(comparison.outdated_rows, 'row')} "
            "with nothing but earlier texts or codes left the present ones as they are."
        )
    return replace(batch, rows=rows, codes=new_codes, notes=notes)


class _Comparison:
    """Compares the rows of an export with the present and the past of a group."""

    def __init__(self, db: Connection, group: Group, coder: str) -> None:
        self.db = db
        self.group = group
        self.coder = coder
        self.question_ids = groups.question_ids(db, group.id)
        self.present_names = {code.id: {code_key(code.name)} for code in group.codebook}
        self.past_names = {code: set(map(code_key, names)) for code, names in codes.all_names(db, group.id).items()}
        self.outdated_rows = 0

    def news_in(self, row: ImportRow) -> ImportRow:
        """Return the row without its coding if that is no news, and with the present text if it has an earlier one."""
        question = self.group.find_question(row.response.question.name)
        stored = question and responses.find(
            self.db, self.question_ids[question.name], row.response.wave, row.response.id
        )
        if not stored:
            return row
        log = decisions.log(self.db, stored.key)
        if not is_same_text(stored.text, row.response.text):
            earlier_texts = [decision.reason for decision in log if decision.action is Action.REOPEN]
            if not any(is_same_text(text, row.response.text) for text in earlier_texts):
                return row
            self.outdated_rows += 1
            return row._replace(response=replace(row.response, text=stored.text), coding=None)
        return row._replace(coding=None) if row.coding and self._is_known(row, row.coding, log) else row

    def _is_known(self, row: ImportRow, coding: Coding, log: Sequence[Decision]) -> bool:
        source, coder = map(normalize_text, row.exported_as or ("", ""))
        if self.coder and normalize_text(self.coder) != coder:
            return False  # the user says that these are another coder's codes
        if _says_the_same(coding, resolve_standing(log, blank=False, changes=self.group.changes), self.present_names):
            return True
        for standing in self._past_standings(log):
            is_same_origin = (standing.source, normalize_text(standing.coder)) == (source, coder)
            if is_same_origin and _says_the_same(coding, standing, self.past_names):
                self.outdated_rows += 1
                return True
        return False

    def _past_standings(self, log: Sequence[Decision]) -> Iterator[Standing]:
        """Yield whatever an export can have shown, including an export by a coder who saw only their own codes."""
        coders = {decision.coder for decision in log}
        own_logs = [[each for each in log if each.coder == coder or each.action is Action.REOPEN] for coder in coders]
        for visible in (log, *(own_logs if len(coders) > 1 else ())):
            for length in range(len(visible), 0, -1):
                for history in self._histories:
                    yield resolve_standing(visible[:length], blank=False, changes=history)

    @cached_property
    def _histories(self) -> list[tuple[Change, ...]]:
        return past_histories(self.group.changes)


def _says_the_same(coding: Coding, standing: Standing, names: _CodeNames) -> bool:
    """Return whether a row gives exactly a standing's codes, and says no only to codes that the standing has judged."""

    def keys_of(code_ids: CodeIds) -> set[str]:
        return set().union(*(names.get(code, ()) for code in code_ids))

    return (
        standing.decided
        and len(coding.given) == len(standing.codes)
        and coding.given <= keys_of(standing.codes)
        and (coding.judged is None or coding.judged <= keys_of(standing.judged))
    )
