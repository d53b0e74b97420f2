"""Showing how the parts of an import are understood, before anything is written."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from coding.store.database import Database
from coding.workflows.importing.importer import ImportPart, check_parts
from coding.workflows.importing.parsing import count_codes

_MAX_ROWS_PREVIEWED = 20_000  # so that the form answers within a second


class FoundCode(NamedTuple):
    """A code that a file names."""

    name: str
    rows: int
    is_new: bool


class PartPreview(NamedTuple):
    """How one part is understood."""

    text: str
    """The part's first text column."""
    responses: int
    coded: int
    codes: list[FoundCode]
    notes: list[str]
    """What was guessed or passed over, beyond the table's own notes."""


def preview_parts(database: Database | None, parts: Sequence[ImportPart]) -> list[PartPreview]:
    """Return how each part would be read into the project, or into a new one. Raise what the import would raise."""
    shortened = [part._replace(table=replace(part.table, rows=part.table.rows[:_MAX_ROWS_PREVIEWED])) for part in parts]
    previews = []
    for part, (_, batches, new_codes) in zip(parts, check_parts(database, shortened), strict=True):
        notes = [note for note in batches[0].notes if note not in part.table.notes]
        if len(part.table.rows) > _MAX_ROWS_PREVIEWED:
            notes.append(f"These counts are of the first {_MAX_ROWS_PREVIEWED:,} rows.")
        previews.append(
            PartPreview(
                text=part.columns.text[0],
                responses=sum(len(batch.rows) for batch in batches),
                coded=sum(row.coding is not None for row in batches[0].rows),
                codes=[FoundCode(name, rows, name in new_codes) for name, rows in count_codes(batches[0]).items()],
                notes=notes,
            )
        )
    return previews
