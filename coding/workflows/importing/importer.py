"""Importing tables into a project: all of it or none, and as one record that can be taken back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from coding.domain.codebook import Code, Codebook
from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.groups import Group
from coding.domain.phrases import format_count, format_names
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.formats.table import Table
from coding.store import coders, codes, groups
from coding.store.database import Connection, Database
from coding.store.history import imports
from coding.store.respondents import records
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.numbering import find_numbering
from coding.workflows.importing.own_exports import identify_rows
from coding.workflows.importing.parsing import ImportBatch, parse_table
from coding.workflows.importing.separate_samples import prefix_ids_of_other_people
from coding.workflows.importing.storing import BatchImporter
from coding.workflows.importing.summary import ImportSummary
from coding.workflows.respondents.columns import read_ids
from coding.workflows.respondents.variables import share_weights


class ImportPart(NamedTuple):
    """One table of an import, with the user's choices for it."""

    table: Table
    columns: Columns
    coder: str = ""
    """Whose blind coding the table's codes are, if anybody's."""
    wave: str = ""

    @property
    def title(self) -> str:
        """The file, the sheet if it has several, and the text columns."""
        sheet = f", sheet “{self.table.sheet}”" if len(self.table.sheets) > 1 else ""
        return f"“{self.table.name}”{sheet}, {format_names(self.columns.text)}"


def import_table(
    database: Database,
    table: Table,
    columns: Columns,
    coder: str = "",
    wave: str = "",
    progress: Progress = no_progress,
    *,
    dry_run: bool = False,
) -> list[ImportSummary]:
    """Check a table, import its responses and codes, and return a summary for each group that received any."""
    return import_parts(database, [ImportPart(table, columns, coder, wave)], progress, dry_run=dry_run)


def import_parts(
    database: Database, parts: Sequence[ImportPart], progress: Progress = no_progress, *, dry_run: bool = False
) -> list[ImportSummary]:
    """Import several tables or questions as one import, and return a summary for each part and group."""
    progress(0, "Checking the file")
    if len(parts) > 1 and not dry_run and not database.path.exists():
        import_parts(database, parts, dry_run=True)  # so that parts which clash leave no empty project behind
    checked = check_parts(database, parts)
    files = ", ".join(dict.fromkeys(part.table.name for part in parts))
    with _recording(database, files, dry_run=dry_run) as record:
        for index, (part, batches, _) in enumerate(checked):
            with _naming(part, parts):
                prefix = prefix_ids_of_other_people(record.db, batches, part.columns.constants)
                numbering = find_numbering(
                    record.db, part.table, [prefix + each for each in read_ids(part.table, part.columns.id)]
                )
                part_progress = sub_progress(progress, index / len(parts), (index + 1) / len(parts))
                for summary in record.store(part.table.name, batches, part.coder, numbering, part_progress):
                    summary.part = part.title if len(parts) > 1 else ""
    return record.summaries


def import_batches(
    database: Database,
    file: str,
    batches: Sequence[ImportBatch],
    progress: Progress = no_progress,
    *,
    dry_run: bool = False,
) -> list[ImportSummary]:
    """Store batches that come from no table of the user's, as one import."""
    with _recording(database, file, dry_run=dry_run) as record:
        record.store(file, batches, coder="", numbering="", progress=progress)
    return record.summaries


class CheckedPart(NamedTuple):
    """A part as it was understood."""

    part: ImportPart
    """Its table has only the rows that are imported."""
    batches: list[ImportBatch]
    new_codes: list[str]
    """The names of the codes that neither the group nor an earlier part has."""


def check_parts(database: Database | None, parts: Sequence[ImportPart]) -> list[CheckedPart]:
    """Read the parts without writing anything. Each knows the codes of its group and of the parts before it."""
    if not parts:
        raise InvalidInputError("There is nothing to import. Name at least one file.")
    checked = []
    added_codes: dict[str | None, list[Code]] = {}
    for part in parts:
        with _naming(part, parts):
            name = part.columns.groups.get(part.columns.text[0]) if part.columns.text else None
            group, known_codes = _read_group(database, name) if database else (None, [])
            added = added_codes.setdefault(name, [])
            codebook = Codebook((*known_codes, *added))
            part = part._replace(columns=identify_rows(part.table, part.columns, group))
            table, batches = parse_table(part.table, part.columns, part.wave, codebook)
        new_codes = [code for code in batches[0].codes if not codebook.find(code.name)]
        added += new_codes
        checked.append(CheckedPart(part._replace(table=table), batches, [code.name for code in new_codes]))
    return checked


def _read_group(database: Database, name: str | None) -> tuple[Group | None, list[Code]]:
    """Return the group if it exists, and its codes, past and present."""
    with database.read() as db:
        group = groups.find(db, name)
        return group, [*codes.former_codes(db, group.id), *group.codebook] if group else []


@contextmanager
def _naming(part: ImportPart, parts: Sequence[ImportPart]) -> Iterator[None]:
    """Say in an error which part it is about, if there are several."""
    try:
        yield
    except (InvalidInputError, NotFoundError) as error:
        if len(parts) == 1:
            raise
        raise type(error)(f"{part.title}: {error}", argument=error.argument) from None


@dataclass
class _Record:
    """What an import has stored so far, within its transaction."""

    db: Connection
    summaries: list[ImportSummary] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)
    """One for each part that changed anything."""

    def store(
        self, file: str, batches: Sequence[ImportBatch], coder: str, numbering: str, progress: Progress
    ) -> list[ImportSummary]:
        """Store one file's batches. `numbering` names the earlier file whose row numbers their ids are, if any."""
        coder = coders.register(self.db, coder)
        if not numbering and any(batch.numbered_from for batch in batches):
            numbering = records.add_numbering(self.db, file)
        summaries = []
        has_changed = False
        for index, batch in enumerate(batches):
            importer = BatchImporter(self.db, batch, coder, numbering)
            summaries.append(importer.run(sub_progress(progress, index / len(batches), (index + 1) / len(batches))))
            has_changed |= importer.has_changed
        if has_changed:
            summaries[0].notes += _share_weights(self.db, summaries, any(batch.weight for batch in batches))
            self.descriptions.append(_describe(summaries, coder))
        self.summaries += summaries
        return summaries


@contextmanager
def _recording(database: Database, files: str, *, dry_run: bool) -> Iterator[_Record]:
    with imports.recording(database, "import", dry_run=dry_run) as db:
        record = _Record(db)
        yield record
        for summary in record.summaries:
            summary.dry_run = dry_run
        if record.descriptions:
            imports.finish(db, "responses", files, " ".join(record.descriptions))


def _share_weights(db: Connection, summaries: Sequence[ImportSummary], brings_weights: bool) -> list[str]:
    """Let the groups of this import use their respondents' weights, and other groups use the weights that it brings."""
    all_groups = groups.all_groups(db)
    names = {summary.group for summary in summaries}
    only_new = {summary.group for summary in summaries if not summary.known}
    candidates = [
        (group, other.weight)
        for group in all_groups
        for other in all_groups
        if other.weight and (group.name in only_new or (brings_weights and other.name in names))
    ]
    return share_weights(db, candidates)


def _describe(summaries: Sequence[ImportSummary], coder: str) -> str:
    sentences = [summary.counts for summary in summaries]
    if replaced_texts := sum(len(summary.changed) for summary in summaries):
        sentences.append(f"{format_count(replaced_texts, 'text')} replaced.")
    if coder:
        sentences.append(f"The codes are by “{coder}”.")
    return " ".join(sentences)
