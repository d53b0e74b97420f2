"""Settling many disputes at once: for a primary coder, or from a file of agreed codes.

A settlement is no blind decision, so it leaves the coders' agreement as it was. It is on record like an import, and is
taken back in the same way.
"""

from dataclasses import dataclass, replace

from coding.domain.changes import descendants_of
from coding.domain.codebook import Codebook, code_key
from coding.domain.decisions import CodeIds, Decision, Source, Standing, Status
from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.groups import Group
from coding.domain.phrases import DRY_RUN_NOTICE, format_count, format_names
from coding.domain.resolution import opinions_by_coder
from coding.formats.table import Table
from coding.store import coders, codes, decisions, groups, responses
from coding.store.database import Connection, Database
from coding.store.history import imports
from coding.store.responses import Entry, Filter
from coding.workflows.audit.copies import copy_sampled_codes
from coding.workflows.codebook.editing import add_or_update_codes
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.guessing import guess_columns
from coding.workflows.importing.parsing import ImportRow, parse_table
from coding.workflows.respondents.variables import is_same_text

_DISPUTED = Filter(statuses=(Status.DISPUTED,))


@dataclass(frozen=True)
class Settlement:
    """What settling at once did. `str(settlement)` says it in words."""

    settled: int
    """The number of disputes that were settled."""
    left: int
    """The number of the group's responses that are still in dispute."""
    changed: int = 0
    """The number of responses that were in no dispute, and got other codes from the file."""
    unmatched: tuple[str, ...] = ()
    """The ids of the file's coded rows that fit no response, or whose text is another."""
    new_codes: tuple[str, ...] = ()
    """The names of the codes that the file added to the codebook."""
    dry_run: bool = False
    """Whether this only says what settling would do."""

    @property
    def changes_existing(self) -> bool:
        """Whether anything but disputes is changed."""
        return bool(self.changed or self.new_codes)

    @property
    def counts(self) -> str:
        """Sentences with the numbers of responses."""
        changed = f" The codes of {format_count(self.changed, 'other response')} changed." if self.changed else ""
        return f"{format_count(self.settled, 'dispute')} settled, {self.left:,} left.{changed}"

    def __str__(self) -> str:
        lines = [DRY_RUN_NOTICE, self.counts] if self.dry_run else [self.counts]
        if self.new_codes:
            lines.append(f"{format_count(len(self.new_codes), 'new code')}: {format_names(self.new_codes)}.")
        if self.unmatched:
            lines.append(f"Passed over, since no response has that id and text: {format_names(self.unmatched)}.")
        return "\n".join(lines)


def list_disputing_coders(database: Database, group: Group) -> list[str]:
    """Return the names of the coders who have an opinion on a response that is in dispute."""
    with database.read() as db:
        logs = (decisions.log(db, key) for key in responses.keys(db, group.id, _DISPUTED))
        return sorted({coder for log in logs for coder in opinions_by_coder(log, group.changes) if coder})


def settle_for_primary(database: Database, group: Group, coder: str, *, dry_run: bool = False) -> Settlement:
    """Settle every dispute in which this coder has a say, as this coder decided."""
    disputing = list_disputing_coders(database, group)
    with imports.recording(database, "import", dry_run=dry_run) as db:
        coder = coders.known_as(db, coder)
        if disputing and coder not in disputing:
            raise NotFoundError(f"“{coder}” has no part in any dispute. Choose from {format_names(disputing)}.")
        group = groups.get(db, group.id)
        settled = 0
        for response, standing, *_ in list(responses.entries(db, group.id, _DISPUTED)):
            if opinion := opinions_by_coder(decisions.log(db, response.key), group.changes).get(coder):
                after = _adjudicate(db, group, response.key, standing, opinion, "the primary coder's codes")
                settled += after.status is not Status.DISPUTED
        settlement = Settlement(settled, responses.count(db, group.id, _DISPUTED), dry_run=dry_run)
        _finish(db, group, settlement, f"Primary coder: {coder}")
    return settlement


def settle_from_table(
    database: Database,
    group: Group,
    table: Table,
    columns: Columns,
    wave: str = "",
    coder: str = "",
    *,
    dry_run: bool = False,
) -> Settlement:
    """Make a file's codes the final ones of the responses with the same ids. It adds no response, and changes no text.

    The file needs no column of texts, unless it has no ids.
    """
    if not columns.codes and not columns.code_columns:
        raise InvalidInputError(f"No codes were found in “{table.name}”. Name their column.", argument="codes")
    if not columns.text and not columns.id:
        raise InvalidInputError(f"No ids were found in “{table.name}”. Name their column.", argument="id")
    with imports.recording(database, "import", dry_run=dry_run) as db:
        group = groups.get(db, group.id)
        former_codes = Codebook(tuple(codes.former_codes(db, group.id)))
        known_codes = Codebook((*former_codes, *group.codebook))
        _, [batch] = parse_table(table, replace(columns, text=columns.text or [columns.id or ""]), wave, known_codes)
        matcher = _Matcher(db, group, has_texts=bool(columns.text))
        matches = [(row, matcher.find(row)) for row in batch.rows if row.coding]
        if not any(entry for _, entry in matches):
            raise InvalidInputError(
                f"No coded row of “{table.name}” fits a response of the group. Check its ids, question and wave."
            )
        new_codes = [code for code in batch.codes if not known_codes.find(code.name)]
        codebook = add_or_update_codes(db, group, new_codes, coder)
        id_of = {code_key(code.name): code.id for code in (*former_codes, *codebook)}
        coder = coders.register(db, coder) or "consensus"
        settled = 0
        changed = 0
        for row, entry in matches:
            if entry is None or row.coding is None:
                continue
            given = frozenset(id_of[key] for key in row.coding.given)
            judged = codebook.ids if row.coding.judged is None else [id_of[key] for key in row.coding.judged]
            agreed = Decision(entry.response.key, codes=given, judged=given.union(judged), coder=coder)
            before = entry.standing
            if before.read and _says(before, agreed, group):
                continue
            after = _adjudicate(db, group, entry.response.key, before, agreed, f"agreed in “{table.name}”")
            settled += before.status is Status.DISPUTED and after.status is not Status.DISPUTED
            changed += before.status is not Status.DISPUTED
        settlement = Settlement(
            settled=settled,
            left=responses.count(db, group.id, _DISPUTED),
            changed=changed,
            unmatched=tuple(row.response.id for row, entry in matches if entry is None),
            new_codes=tuple(code.name for code in new_codes),
            dry_run=dry_run,
        )
        _finish(db, group, settlement, table.name)
    return settlement


class _Matcher:
    """Finds the response that a row of a consensus file is about."""

    def __init__(self, db: Connection, group: Group, *, has_texts: bool) -> None:
        self._group = group
        self._has_texts = has_texts
        self._by_id: dict[str, list[Entry]] = {}
        for entry in responses.entries(db, group.id):
            self._by_id.setdefault(entry.response.id, []).append(entry)

    def find(self, row: ImportRow) -> Entry | None:
        """Return the only response with the row's id that agrees with whatever else the row says."""
        wanted = row.response
        question = self._group.find_question(wanted.question.name)
        fitting = [
            entry
            for entry in self._by_id.get(wanted.id, ())
            if question in (None, entry.response.question)
            and wanted.wave in ("", entry.response.wave)
            and (not self._has_texts or is_same_text(entry.response.text, wanted.text))
        ]
        return fitting[0] if len(fitting) == 1 else None


def _says(standing: Standing, agreed: Decision, group: Group) -> bool:
    """Return whether a response's final codes are already those that were agreed."""
    [on_current_codes] = opinions_by_coder([agreed], group.changes).values() or [agreed]
    return standing.codes & on_current_codes.judged == on_current_codes.codes


def _adjudicate(db: Connection, group: Group, key: int, standing: Standing, winner: Decision, reason: str) -> Standing:
    """Make the winner's yeses and noes final, together with whatever is final on the other codes."""
    others: CodeIds = standing.judged - descendants_of(winner.judged, group.changes)
    decision = Decision(
        response=key,
        codes=winner.codes | (standing.codes & others),
        judged=winner.judged | others,
        coder=winner.coder,
        source=Source.ADJUDICATED,
        reason=f"Settled at once: {reason}",
        imported=True,
    )
    return decisions.append(db, decision, group.changes)


def _finish(db: Connection, group: Group, settlement: Settlement, file: str) -> None:
    if imports.count_codings(db, db.import_id):
        copy_sampled_codes(db, groups.get(db, group.id))
        imports.finish(db, "settlement", file, settlement.counts)


def complete_columns(group: Group, table: Table, named: Columns) -> Columns:
    """Return the columns of a consensus file: those that the user has named, and a guess at the others."""
    guess = guess_columns(table)
    names_codes = named.codes or named.code_columns
    completed = Columns(
        text=named.text,
        id=named.id or guess.id,
        question=named.question or guess.question,
        codes=named.codes if names_codes else guess.codes,
        code_columns=named.code_columns if names_codes else guess.code_columns,
        wave=named.wave or guess.wave,
    )
    if completed.text:
        return completed
    # A guessed column of texts may be one of remarks, so one that is named like no question is a last resort.
    questions = [name for name in table.columns if group.find_question(name)]
    return replace(completed, text=questions[:1] or ([] if completed.id else guess.text[:1]))
