"""Importing a table into a project: all of it or none, and as one record that can be taken back."""

from collections.abc import Sequence

from coding.domain.codebook import Codebook
from coding.domain.phrases import format_count
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.formats.table import Table
from coding.store import coders, codes, groups
from coding.store.database import Connection, Database
from coding.store.history import imports
from coding.store.respondents import records
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.numbering import find_numbering
from coding.workflows.importing.own_exports import identify_rows
from coding.workflows.importing.parsing import ImportBatch, parse_table, prepare_table
from coding.workflows.importing.separate_samples import prefix_ids_of_other_people
from coding.workflows.importing.storing import BatchImporter
from coding.workflows.importing.summary import ImportSummary
from coding.workflows.respondents.columns import read_ids
from coding.workflows.respondents.variables import share_weights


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
    with database.read() as db:
        group = groups.find(db, columns.groups.get(columns.text[0])) if columns.text else None
        past_and_present_codes = Codebook((*codes.former_codes(db, group.id), *group.codebook) if group else ())
    columns = identify_rows(table, columns, group)
    progress(0, "Checking the file")
    batches = parse_table(table, columns, wave, past_and_present_codes)
    prepared = prepare_table(table, columns, notes=[])
    with database.read() as db:
        prefix = prefix_ids_of_other_people(db, batches, columns.constants)
        numbering = find_numbering(db, prepared, [prefix + each for each in read_ids(prepared, columns.id)])
    return import_batches(database, table.name, batches, coder, progress, numbering=numbering, dry_run=dry_run)


def import_batches(
    database: Database,
    file: str,
    batches: Sequence[ImportBatch],
    coder: str = "",
    progress: Progress = no_progress,
    *,
    numbering: str = "",
    dry_run: bool = False,
) -> list[ImportSummary]:
    """Store the batches in one transaction. Codes that come with a coder's name are that coder's blind coding.

    `numbering` names the earlier file whose row numbers the batches' ids are, if there is one.
    """
    summaries = []
    with imports.recording(database, "import", dry_run=dry_run) as db:
        coder = coders.register(db, coder)
        if not numbering and any(batch.numbered_from for batch in batches):
            numbering = records.add_numbering(db, file)
        has_changed = False
        for index, batch in enumerate(batches):
            importer = BatchImporter(db, batch, coder, numbering)
            summaries.append(importer.run(sub_progress(progress, index / len(batches), (index + 1) / len(batches))))
            has_changed |= importer.has_changed
        if has_changed:
            summaries[0].notes += _share_weights(db, summaries, any(batch.weight for batch in batches))
            imports.finish(db, "responses", file, _describe(summaries, coder))
    for summary in summaries[:1]:
        summary.dry_run = dry_run
    return summaries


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
