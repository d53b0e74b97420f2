"""Telling whether a file holds the same people as an earlier file that had no ids.

A row number identifies somebody only within its own file, and a file's name says nothing about that. So a file is taken
for one that was imported before if any of its columns repeats, row for row, the texts that were imported then.
"""

from collections.abc import Mapping, Sequence

from coding.formats.table import Table
from coding.store.database import Connection
from coding.store.respondents import records
from coding.workflows.respondents.variables import is_same_text

_TEXTS_COMPARED = 200  # of each stored question
_MIN_TEXTS_COMPARED = 5  # unless the stored question has fewer
_MIN_SHARE_REPEATED = 0.9  # the rest may have been corrected or masked since


def find_numbering(db: Connection, table: Table, ids: Sequence[str]) -> str:
    """Return the name of the numbering that the table's ids belong to, or an empty string if it is none of ours."""
    samples = records.sample_numbered_texts(db, _TEXTS_COMPARED)
    sampled_ids = {row_number for sample in samples.values() for row_number in sample}
    if not sampled_ids:
        return ""
    rows = [(row_id, cells) for row_id, (_, cells) in zip(ids, table.rows, strict=True) if row_id in sampled_ids]
    for position, name in enumerate(table.columns):
        labels = table.value_labels.get(name, {})
        column: dict[str, list[str]] = {}
        for row_id, cells in rows:
            column.setdefault(row_id, []).append(labels.get(cells[position], cells[position]))
        for (numbering, _), sample in samples.items():
            if _repeats(column, sample):
                return numbering
    return ""


def _repeats(column: Mapping[str, list[str]], sample: Mapping[str, str]) -> bool:
    """Return whether a column has the sample's texts under the same ids, and not just a common one like "no"."""
    compared = {row_id: text for row_id, text in sample.items() if row_id in column}
    if len(compared) < min(len(sample), _MIN_TEXTS_COMPARED):
        return False
    repeated = [text for row_id, text in compared.items() if any(is_same_text(text, cell) for cell in column[row_id])]
    shares = (len(repeated) / len(compared), len(set(repeated)) / len(set(compared.values())))
    return min(shares) >= _MIN_SHARE_REPEATED
