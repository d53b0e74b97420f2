"""Finding the table in a grid of cells: below any title, above any notes, under a survey platform's header rows."""

import re

from coding.domain.errors import InvalidInputError
from coding.domain.limits import check_shape
from coding.domain.phrases import format_count
from coding.formats.cells import unescape_formula
from coding.formats.platform_headers import MAX_EXTRA_HEADER_ROWS, Header, is_surveymonkey_option_row, read_header
from coding.formats.table import Grid, NumberedRows, Reading, Table, is_our_export, unique_names

_HEADER_SEARCH_ROWS = 20  # how far down the column names are looked for
_MIN_HEADER_FILL = 0.8  # a row with this share of the next row's filled cells belongs to the table, not to its title
_MAX_FOOTER_ROWS = 10
_MIN_BODY_ROWS = 2  # a footer has at least this many rows of data above it
_BODY_SAMPLE_ROWS = 200  # how many rows above a possible footer it is compared with
_FOOTER_EXCERPT_CHARACTERS = 60  # quoted in the note

_FOOTER_OPENING = re.compile(
    r"(?i)\W*((grand )?totals?|sum|sources?|notes?|base|exported|generated|printed|n ?=)(\W|$)"
)
_ID = re.compile(r"\S*\d\S*")


def find_table(name: str, grid: Grid, reading: Reading, *, is_csv: bool = False) -> Table:
    """Find the column names and the rows of data in a grid, and note whatever was passed over.

    In CSV, our own exports put an apostrophe before what looks like a formula. With `is_csv`, it is removed again.
    """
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
    elif not reading.last_row and (footer_length := _count_footer_rows(rows)):
        notes.append(_describe_footer(*rows[-footer_length]))
        note_arguments.append("last_row")
        rows = rows[:-footer_length]

    check_shape(name, len(rows), len(names))
    _fit_rows_to_width(name, rows, len(names), header_row)
    if is_csv and is_our_export(names):
        names = list(map(unescape_formula, names))
        rows = [(number, list(map(unescape_formula, cells))) for number, cells in rows]

    names = [" ".join(cell.split()) for cell in names]
    header = read_header(names, [cells for _, cells in rows[:MAX_EXTRA_HEADER_ROWS]])
    if header.extra_rows:
        notes.append(
            f"{format_count(header.extra_rows, 'further header row')}, as survey platforms write them, held no "
            "responses."
        )
        rows = rows[header.extra_rows :]
    if not rows:
        raise InvalidInputError(f"“{name}” has column names but no rows below them. Choose a file with responses.")

    columns, rows, wordings = _drop_unused_columns(header, rows)
    gaps = _find_gaps(grid, rows, first_row=header_row + header.extra_rows + 1)
    return Table(name, columns, rows, wordings=wordings, notes=notes, gaps=gaps, note_arguments=note_arguments)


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


def _count_filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _fit_rows_to_width(name: str, rows: NumberedRows, width: int, header_row: int) -> None:
    """Pad or trim each row in place. Refuse a row that has anything beyond the last column."""
    for number, cells in rows:
        if len(cells) == width:
            continue
        if _count_filled(cells[width:]):
            raise InvalidInputError(
                f"Row {number} of “{name}” has more cells than the {format_count(width, 'column name')} in row "
                f"{header_row}. Put quotation marks round text that holds the separator, name every column, or "
                "say which row holds the column names.",
                argument="header_row",
            )
        cells[:] = cells[:width] + [""] * (width - len(cells))


def _drop_unused_columns(header: Header, rows: NumberedRows) -> tuple[list[str], NumberedRows, dict[str, str]]:
    """Leave out the columns with no name and no content. Return distinct column names, the rows and the wordings."""
    used = [index for index, name in enumerate(header.names) if name or any(cells[index].strip() for _, cells in rows)]
    if len(used) < len(header.names):
        rows = [(number, [cells[index] for index in used]) for number, cells in rows]
    columns = unique_names([header.names[index] or f"Column {index + 1}" for index in used])
    wordings = {
        column: header.wordings[index] for column, index in zip(columns, used, strict=True) if header.wordings[index]
    }
    return columns, rows, wordings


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
    fullest = max(range(len(top)), key=lambda index: _count_filled(top[index][1:]))
    width = _count_filled(top[fullest])

    starts_at_left = bool(top[0][0].strip())
    is_lone_cell = _count_filled(top[0]) == 1 and (starts_at_left or width > 2)
    has_empty_row_between = numbers[fullest] - numbers[0] > fullest
    is_set_apart = has_empty_row_between and _count_filled(top[0]) < width and starts_at_left
    if width == 1 or not (is_lone_cell or is_set_apart):
        return 0

    # Under a title, a platform's second header row, or a row of data, may be fuller than the names are.
    index = fullest
    while index > 1 and numbers[index - 1] == numbers[index] - 1 and _belongs_to_table(top[index - 1], top[index:]):
        index -= 1
    return index


def _belongs_to_table(cells: list[str], rows_below: Grid) -> bool:
    """Return whether the row just above a full one is part of the table, and not the last line of its title."""
    filled = _count_filled(cells)
    if filled <= 1:
        return False
    return any(map(is_surveymonkey_option_row, rows_below)) or filled >= _MIN_HEADER_FILL * _count_filled(rows_below[0])


def _count_footer_rows(rows: NumberedRows) -> int:
    """Return how many of the last rows are notes or totals.

    In doubt none are, because a respondent may have left most cells empty.
    """
    for count in range(min(_MAX_FOOTER_ROWS, len(rows) - _MIN_BODY_ROWS), 0, -1):
        body = [cells for _, cells in rows[-count - _BODY_SAMPLE_ROWS : -count]]
        tail = [cells for _, cells in rows[-count:]]
        follows_empty_row = rows[-count][0] > rows[-count - 1][0] + 1
        if _is_footer(tail, body, follows_empty_row=follows_empty_row):
            return count
    return 0


def _is_footer(tail: Grid, body: Grid, *, follows_empty_row: bool) -> bool:
    """Return whether the last rows of a table, `tail`, are notes or totals below the rows of `body`."""
    body_has_ids = all(map(_starts_with_id, body[MAX_EXTRA_HEADER_ROWS:] or body))
    if body_has_ids and any(_starts_with_id(cells) for cells in tail if not _FOOTER_OPENING.match(cells[0])):
        return False
    opening = tail[0][0].strip()
    is_block_of_notes = follows_empty_row and all(_FOOTER_OPENING.match(cells[0]) for cells in tail)
    is_announced = bool(_FOOTER_OPENING.match(opening)) and (body_has_ids or is_block_of_notes)
    is_sentence = body_has_ids and " " in opening and _count_filled(tail[0]) == 1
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
        and max(map(len, layouts)) < min(map(_count_filled, body)) / 2
    )


def _describe_footer(first_row: int, cells: list[str]) -> str:
    excerpt = " ".join(" ".join(cells).split())[:_FOOTER_EXCERPT_CHARACTERS]
    return (
        f"From row {first_row} on (“{excerpt}”), the file was taken to hold notes or totals. If those are responses, "
        "name its last row."
    )
