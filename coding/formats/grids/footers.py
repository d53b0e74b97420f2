"""Telling the notes and totals below a table from its responses."""

import math
import re

from coding.domain.tokens import normalize_text
from coding.formats.cells import count_filled
from coding.formats.grids.headers import MAX_EXTRA_HEADER_ROWS
from coding.formats.marks import YES_CELLS, is_mark
from coding.formats.numbers import read_numbers
from coding.formats.table import Grid, NumberedRows

_MAX_FOOTER_ROWS = 10
_MAX_TOTALS_ROWS = 3  # a row of sums, and rows such as percentages below it
_MIN_BODY_ROWS = 2  # a footer has at least this many rows of data above it
_BODY_SAMPLE_ROWS = 200  # how many rows above a possible footer it is compared with
_FOOTER_EXCERPT_CHARACTERS = 60  # quoted in the note
_SUM_TOLERANCE = 0.001  # as a share of the sum, which may be shown rounded

_FOOTER_OPENING = re.compile(
    r"(?i)\W*((grand )?totals?|sum|sources?|notes?|base|exported|generated|printed|n ?=)(\W|$)"
)
_TOTAL = re.compile(
    r"(?i)\W*((grand |sub)?totals?|totale?|totaal|sum|summe|suma|somme|soma|gesamt|insgesamt|razem|count|итого|合計)\W*"
)
_ID = re.compile(r"\S*\d\S*")


def count_footer_rows(rows: NumberedRows) -> int:
    """Return how many of the last rows are notes or totals.

    In doubt none are, because a respondent may have left most cells empty.
    """
    for count in range(min(_MAX_FOOTER_ROWS, len(rows) - _MIN_BODY_ROWS), 0, -1):
        body = [cells for _, cells in rows[-count - _BODY_SAMPLE_ROWS : -count]]
        tail = [cells for _, cells in rows[-count:]]
        follows_empty_row = rows[-count][0] > rows[-count - 1][0] + 1
        if _is_footer(tail, body, follows_empty_row=follows_empty_row):
            return count + _ends_in_sums(rows[:-count])
        if count <= _MAX_TOTALS_ROWS and _are_figures(tail[1:]) and _ends_in_sums(rows[: len(rows) - count + 1]):
            return count
    return 0


def _ends_in_sums(rows: NumberedRows) -> bool:
    return len(rows) > _MIN_BODY_ROWS and holds_sums(rows[-1][1], rows[:-1])


def _are_figures(tail: Grid) -> bool:
    """Return whether each row has a number that is no mark, as the percentages below a row of totals do."""
    return all(
        not _starts_with_id(cells) and any(_read_total(cell) is not None and not is_mark(cell) for cell in cells)
        for cells in tail
    )


def _is_footer(tail: Grid, body: Grid, *, follows_empty_row: bool) -> bool:
    """Return whether the last rows of a table, `tail`, are notes or totals below the rows of `body`."""
    body_has_ids = all(map(_starts_with_id, body[MAX_EXTRA_HEADER_ROWS:] or body))
    if body_has_ids and any(_starts_with_id(cells) for cells in tail if not _FOOTER_OPENING.match(cells[0])):
        return False
    opening = tail[0][0].strip()
    is_block_of_notes = follows_empty_row and all(_FOOTER_OPENING.match(cells[0]) for cells in tail)
    is_announced = bool(_FOOTER_OPENING.match(opening)) and (body_has_ids or is_block_of_notes)
    is_sentence = body_has_ids and " " in opening and count_filled(tail[0]) == 1
    return is_announced or is_sentence or _is_scattered(tail, body)


def _starts_with_id(cells: list[str]) -> bool:
    return _ID.fullmatch(cells[0].strip()) is not None


def _is_scattered(tail: Grid, body: Grid) -> bool:
    """Return whether the last rows fill differing columns, not always the first, and under half as many as the body."""
    layouts = set()
    for cells in tail:
        layouts.add(tuple(index for index, cell in enumerate(cells) if cell.strip()))
    return (
        len(layouts) > 1
        and not all(cells[0].strip() for cells in tail)
        and all(cells[0].strip() for cells in body)
        and max(map(len, layouts)) < min(map(count_filled, body)) / 2
    )


def describe_footer(first_row: int, cells: list[str]) -> str:
    """Return the note that says where the data were taken to end."""
    excerpt = " ".join(" ".join(cells).split())[:_FOOTER_EXCERPT_CHARACTERS]
    return (
        f"From row {first_row} on (“{excerpt}”), the file was taken to hold notes or totals. If those are responses, "
        "name its last row."
    )


def holds_sums(cells: list[str], rows: NumberedRows, *, needs_name: bool = False) -> bool:
    """Return whether a row holds the totals of the other `rows`, whatever it is called.

    A response can happen to equal the sums of a few rows. So the row must also be unlike a response: it lacks the id
    that they have, is called a total or, unless it `needs_name`, has numbers that cannot be marks.
    """
    sample = [row for _, row in rows[:_BODY_SAMPLE_ROWS]]
    have_ids = all(map(_starts_with_id, sample))
    if have_ids and _starts_with_id(cells):
        return False
    numbers = {position: number for position, cell in enumerate(cells) if (number := _read_total(cell)) is not None}
    of_marks = [position for position in numbers if all(is_mark(_cell_at(row, position)) for row in sample)]
    is_called_total = _TOTAL.fullmatch(next(cell for cell in cells if cell.strip())) is not None
    has_counts = any(numbers[position] > 1 for position in of_marks)
    if is_called_total and has_counts:  # though rows may have been added since they were counted
        return True
    marks = {_cell_at(row, position) for row in sample for position in of_marks}
    are_crosses = any(marks) and not any(mark[:1].isdigit() for mark in marks)
    has_no_marks = are_crosses or (has_counts and len(of_marks) > 1)
    if of_marks and (have_ids or is_called_total or (has_no_marks and not needs_name)):
        return any(numbers[position] for position in of_marks) and all(
            numbers[position] == sum(normalize_text(_cell_at(row, position)) in YES_CELLS for _, row in rows)
            for position in of_marks
        )
    if not (is_called_total or (have_ids and not cells[0].strip())):
        return False
    columns = {position: [_cell_at(row, position) for _, row in rows] for position in numbers}
    return any(
        _is_sum(number, columns[position]) or (is_called_total and number == count_filled(columns[position]))
        for position, number in numbers.items()
    )


def _read_total(cell: str) -> float | None:
    numbers = read_numbers([cell.strip()])
    return numbers.values.get(cell.strip()) if numbers else None


def _cell_at(cells: list[str], position: int) -> str:
    return cells[position].strip() if position < len(cells) else ""


def _is_sum(total: float, cells: list[str]) -> bool:
    numbers = read_numbers(cells)
    terms = [numbers.values[cell] for cell in cells if cell in numbers.values] if numbers else []
    return len(terms) > 1 and total > max(terms) and math.isclose(total, sum(terms), rel_tol=_SUM_TOLERANCE)
