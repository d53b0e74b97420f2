"""Rows that share an id: refusing them, or choosing among them as the user says."""

from dataclasses import replace
from itertools import count
from typing import get_args

from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.formats.table import Table
from coding.workflows.importing.codes.existing_codes import find_code_columns
from coding.workflows.importing.columns import Columns, RepeatedIds, find_wave_column, read_waves
from coding.workflows.respondents.columns import read_ids

_OUTCOMES = {
    "first": "Only the first row of each was read.",
    "last": "Only the last row of each was read.",
    "both": "Each further row became a respondent of its own, with a number after the id.",
    "combine": "The codes of their rows were combined.",
}


def resolve_repeated_ids(table: Table, columns: Columns, wave: str, notes: list[str]) -> Table:
    """Return the table with one row for each id, question and wave, or raise an error if the user has not said how."""
    if columns.repeated_ids not in get_args(RepeatedIds):
        raise InvalidInputError(f"For repeated ids, choose from {format_names(_OUTCOMES)}.")
    if columns.id is None:
        return table
    ids = read_ids(table, columns.id)
    repeats = _find_repeats(table, columns, ids, wave)
    if not repeats:
        return table
    if columns.repeated_ids == "refuse":
        first, second, *_ = repeats[0]
        other_remedy = "" if columns.question else "name the column that tells their questions or waves apart, or "
        raise InvalidInputError(
            f"The id “{ids[first]}” occurs twice, in rows {table.rows[first][0]} and {table.rows[second][0]} of "
            f"“{table.name}”. Nothing was imported. Give each its own id, {other_remedy}say what to do with repeated "
            "ids: keep the first, the last or both, or combine their codes.",
            argument="repeated_ids",
        )
    rows = dict(enumerate(table.rows))
    taken = set(ids)
    for indices in repeats:
        if columns.repeated_ids == "both":
            for index in indices[1:]:
                rows[index] = _with_cells(table, index, {columns.id: _unused_id(ids[index], taken)})
            continue
        if columns.repeated_ids == "combine":
            rows[indices[0]] = _combine_rows(table, columns, indices)
        for index in indices[:-1] if columns.repeated_ids == "last" else indices[1:]:
            del rows[index]
    listed = format_names(dict.fromkeys(ids[indices[0]] for indices in repeats))
    notes.append(f"{format_count(len(repeats), 'id')} occurred again: {listed}. {_OUTCOMES[columns.repeated_ids]}")
    return replace(table, rows=list(rows.values()))


def has_repeated_ids(table: Table, id_column: str | None) -> bool:
    """Return whether any id occurs twice, though perhaps for another question or wave."""
    return id_column is not None and len(set(map(str.strip, table.values(id_column)))) < len(table.rows)


def _find_repeats(table: Table, columns: Columns, ids: list[str], wave: str) -> list[list[int]]:
    """Return the indices of each set of rows that have the same id, question and wave."""
    if len(set(ids)) == len(ids):
        return []
    waves = [wave] * len(ids) if wave else read_waves(table, columns.wave or find_wave_column(table))
    questions = table.labelled_values(columns.question) if columns.question else [""] * len(ids)
    normalized = {question: normalize_text(question) for question in set(questions)}
    first_rows: dict[tuple[str, str, str], int] = {}
    repeats: dict[int, list[int]] = {}
    for index, key in enumerate(zip(ids, waves, map(normalized.__getitem__, questions), strict=True)):
        if (first := first_rows.setdefault(key, index)) != index:
            repeats.setdefault(first, [first]).append(index)
    return list(repeats.values())


def _unused_id(repeated: str, taken: set[str]) -> str:
    """Return the id with the first free number after it, and add that to `taken`."""
    unused = next(each for number in count(2) if (each := f"{repeated} ({number})") not in taken)
    taken.add(unused)
    return unused


def _with_cells(table: Table, index: int, new_cells: dict[str, str]) -> tuple[int, list[str]]:
    number, cells = table.rows[index]
    by_position = {table.position(column): cell for column, cell in new_cells.items()}
    return number, [by_position.get(position, cell) for position, cell in enumerate(cells)]


def _combine_rows(table: Table, columns: Columns, indices: list[int]) -> tuple[int, list[str]]:
    """Return the first of these rows with the codes of all, as for a file that has a row for each code."""

    def cells_in(column: str) -> list[str]:
        position = table.position(column)
        return list(dict.fromkeys(cell for index in indices if (cell := table.rows[index][1][position].strip())))

    if not columns.codes or any(len(cells_in(column)) > 1 for column in columns.text):
        raise InvalidInputError(
            f"{table.describe_row(indices[1])} repeats an id, but only rows with one text and a column of code names "
            "can be combined. Keep the first, the last or both instead.",
            argument="repeated_ids",
        )
    combined = {column: "; ".join(cells_in(column)) for column in (*find_code_columns(table, columns), *columns.text)}
    return _with_cells(table, indices[0], combined)
