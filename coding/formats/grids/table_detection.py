"""Finding the table in a grid of cells: below any title, above any notes, under a survey platform's header rows."""

from dataclasses import replace
from itertools import zip_longest
from statistics import fmean

from coding.domain.errors import InvalidInputError
from coding.domain.limits import check_shape
from coding.domain.phrases import format_count, format_rows
from coding.domain.tokens import normalize_text
from coding.formats.cells import MergedBlank, count_filled, unescape_formula
from coding.formats.grids.footers import count_footer_rows, describe_footer, holds_sums
from coding.formats.grids.headers import Header, is_surveymonkey_option_row, read_header
from coding.formats.marks import is_mark
from coding.formats.table import Grid, NumberedRows, Reading, Table, is_our_export, unique_names

_HEADER_SEARCH_ROWS = 20  # how far down the column names are looked for
_MIN_HEADER_FILL = 0.8  # a row with this share of the next row's filled cells belongs to the table, not to its title
_SAMPLE_ROWS = 200  # how many rows are looked at to tell headings from data
_NAMES_OF_RESPONSES = {"text", "answer", "response", "verbatim", "comment"}


def find_table(name: str, grid: Grid, reading: Reading, *, is_csv: bool = False) -> Table:
    """Find the column names and the rows of data in a grid, and note whatever was passed over.

    In CSV, our own exports put an apostrophe before what looks like a formula. With `is_csv`, it is removed again.
    """
    if reading.transposed:
        check_shape(name, max(map(len, grid), default=0), len(grid))
        grid = list(map(list, zip_longest(*grid, fillvalue="")))
    notes = []
    note_arguments = []
    filled_rows = _filled_rows(name, grid, reading)
    header_index = 0 if reading.header_row else _find_header_index(filled_rows)
    header_row, names = filled_rows[header_index]
    rows = filled_rows[header_index + 1 :]
    if header_index:
        notes.append(f"The column names were taken from row {header_row}; what stands above was passed over.")

    if len(names) == 1:
        rows = _single_column_rows(grid, header_row, reading)
    elif not reading.last_row and (footer_length := count_footer_rows(rows)):
        notes.append(describe_footer(*rows[-footer_length]))
        note_arguments.append("last_row")
        rows = rows[:-footer_length]

    check_shape(name, len(rows), len(names))
    _fit_rows_to_width(name, rows, len(names), header_row)
    if is_csv and is_our_export(names):
        names = list(map(unescape_formula, names))
        rows = [(number, list(map(unescape_formula, cells))) for number, cells in rows]

    merged = {position for position, cell in enumerate(names) if isinstance(cell, MergedBlank)}
    row_above = grid[header_row - 2] if header_row > 1 else []
    header = read_header(names, row_above, [cells for _, cells in rows[:_SAMPLE_ROWS]])
    header_rows = [names, *(cells for _, cells in rows[: header.extra_rows])]
    if header.extra_rows:
        notes.append(f"{format_count(header.extra_rows, 'further header row')} held no responses.")
        rows = rows[header.extra_rows :]
    gaps = _find_gaps(grid, rows, first_row=header_row + header.extra_rows + 1) if rows else []
    if len(names) > 1:
        rows = _drop_rows_that_are_no_data(rows, header_rows, notes)
    if not rows:
        raise InvalidInputError(f"“{name}” has column names but no rows below them. Choose a file with responses.")
    if not reading.transposed and _seems_transposed(header.names, [cells for _, cells in rows[:_SAMPLE_ROWS]]):
        notes.append("The file seems to have one response in each column. If so, have it read turned round.")
        note_arguments.append("transposed")
    return replace(_build_table(name, header, rows, merged), notes=notes, gaps=gaps, note_arguments=note_arguments)


def _drop_rows_that_are_no_data(rows: NumberedRows, header_rows: Grid, notes: list[str]) -> NumberedRows:
    """Leave out the repeats of the header, as in files that were pasted together, and totals just below the header."""
    last_cells = {cells[-1] for cells in header_rows}  # a quick first test
    headers = [_comparable(cells) for cells in header_rows]
    repeats = {number for number, cells in rows if cells[-1] in last_cells and _comparable(cells) in headers}
    if repeats:
        notes.append(f"The column names are repeated in {format_rows(sorted(repeats))}, which held no response.")
        rows = [row for row in rows if row[0] not in repeats]
    if len(rows) > 2 and holds_sums(rows[0][1], rows[1:], needs_name=True):
        notes.append(f"Row {rows[0][0]} holds the totals of the rows below it, and was passed over.")
        return rows[1:]
    return rows


def _comparable(cells: list[str]) -> list[str]:
    return [normalize_text(cell.strip('\ufeff"')) for cell in cells]


def _seems_transposed(names: list[str], rows: Grid) -> bool:
    """Return whether the first column holds headings, while a row holds responses and the rows below it marks."""
    if len(names) <= 2 or len(rows) == _SAMPLE_ROWS or _NAMES_OF_RESPONSES.intersection(map(normalize_text, names[1:])):
        return False
    if any(normalize_text(cells[0]) in _NAMES_OF_RESPONSES for cells in rows):
        return normalize_text(names[0]) not in _NAMES_OF_RESPONSES
    has_only_marks = all(is_mark(cell) for cells in rows for cell in cells[1:])
    words_across = fmean(len(name.split()) for name in names[1:])
    return has_only_marks and words_across > fmean(len(cells[0].split()) for cells in rows)


def _filled_rows(name: str, grid: Grid, reading: Reading) -> NumberedRows:
    """Return the rows that hold anything, between the header row and the last row if the user named them."""
    first = reading.header_row or 1
    last = reading.last_row or len(grid)
    rows = [(number, cells) for number, cells in enumerate(grid[first - 1 : last], first) if "".join(cells).strip()]
    if reading.header_row and (not rows or rows[0][0] != first):
        raise InvalidInputError(f"Row {first} of “{name}” holds no column names. Name another row, or none.")
    if not rows:
        raise InvalidInputError(f"“{name}” is empty. Choose a file with a row of column names, and rows below it.")
    return rows


def _single_column_rows(grid: Grid, header_row: int, reading: Reading) -> NumberedRows:
    """Return the rows of a table with one column, where an empty row is a respondent who gave no answer."""
    last = max(number for number, cells in enumerate(grid[: reading.last_row or len(grid)], 1) if cells)
    return list(enumerate(grid[header_row:last], header_row + 1))


def _fit_rows_to_width(name: str, rows: NumberedRows, width: int, header_row: int) -> None:
    """Pad or trim each row in place. Refuse a row that has anything beyond the last column."""
    for number, cells in rows:
        if len(cells) == width:
            continue
        if count_filled(cells[width:]):
            raise InvalidInputError(
                f"Row {number} of “{name}” has more cells than the {format_count(width, 'column name')} in row "
                f"{header_row}. Put quotation marks round text that holds the separator, name every column, or "
                "say which row holds the column names.",
                argument="header_row",
            )
        cells[:] = cells[:width] + [""] * (width - len(cells))


def _build_table(name: str, header: Header, rows: NumberedRows, merged: set[int]) -> Table:
    """Return the table with distinct column names, and without the columns that have no name and no content."""
    used = [index for index, each in enumerate(header.names) if each or any(cells[index].strip() for _, cells in rows)]
    if len(used) < len(header.names):
        rows = [(number, [cells[index] for index in used]) for number, cells in rows]
    columns = unique_names([header.names[index] or f"Column {index + 1}" for index in used])
    positions = dict(zip(columns, used, strict=True))
    return Table(
        name,
        columns,
        rows,
        wordings={column: header.wordings[index] for column, index in positions.items() if header.wordings[index]},
        headings={column: header.headings[index] for column, index in positions.items() if header.headings[index]},
        unnamed=[column for column, index in positions.items() if not header.names[index] and index not in merged],
        open_ended=[column for column, index in positions.items() if index in header.open_ended],
    )


def _find_gaps(grid: Grid, rows: NumberedRows, first_row: int) -> list[int]:
    """Return the numbers of the rows of empty cells that lie among `rows`. A bare line break is not a row."""
    last_row, _ = rows[-1]
    skipped = set(range(first_row, last_row)) - {number for number, _ in rows}
    return sorted(number for number in skipped if grid[number - 1])


def _find_header_index(rows: NumberedRows) -> int:
    """Return the index of the column names: the first row or, if that is a title, the first full row near the top."""
    numbers = [number for number, _ in rows[:_HEADER_SEARCH_ROWS]]
    top = [cells for _, cells in rows[:_HEADER_SEARCH_ROWS]]
    if len(top) > 1 and is_surveymonkey_option_row(top[1]):
        return 0
    fullest = max(range(len(top)), key=lambda index: count_filled(top[index][1:]))
    width = count_filled(top[fullest])

    starts_at_left = bool(top[0][0].strip())
    is_lone_cell = count_filled(top[0]) == 1 and (starts_at_left or width > 2)
    has_empty_row_between = numbers[fullest] - numbers[0] > fullest
    is_set_apart = has_empty_row_between and count_filled(top[0]) < width and starts_at_left
    if width == 1 or not (is_lone_cell or is_set_apart):
        return 0

    # Under a title, a platform's second header row, or a row of data, may be fuller than the names are.
    index = fullest
    while index > 1 and numbers[index - 1] == numbers[index] - 1 and _belongs_to_table(top[index - 1], top[index:]):
        index -= 1
    return index


def _belongs_to_table(cells: list[str], rows_below: Grid) -> bool:
    """Return whether the row just above a full one is part of the table, and not the last line of its title."""
    filled = count_filled(cells)
    if filled <= 1:
        return False
    return any(map(is_surveymonkey_option_row, rows_below)) or filled >= _MIN_HEADER_FILL * count_filled(rows_below[0])
