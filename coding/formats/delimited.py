"""Reading CSV and its relatives: finding the separator, without losing a character."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import StringIO
from itertools import chain, islice

from coding.domain import limits
from coding.domain.errors import InvalidInputError
from coding.formats.table import Grid

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"  # for a file of one column; `encodings.decode` lets no null character through
_EXCEL_SEPARATOR_LINE = re.compile(r'(?i)"?sep=([^"\r\n])"?\r?\n')

_MAX_CELL_CHARACTERS = 10_000_000  # far above a response's limit, since other columns may hold a picture
_PIECE_CHARACTERS = 1_000_000  # how much text is split into lines at a time

# How much of a file is looked at to choose its separator, and to see whether it is one column of sentences.
_SEPARATOR_SAMPLE_CHARACTERS = 2_000_000
_SEPARATOR_SAMPLE_ROWS = 500
_SENTENCE_SAMPLE_CHARACTERS = 100_000
_SENTENCE_SAMPLE_LINES = 50

# A separator that the first row lacks counts only if a short title is followed by rows of one width.
_MAX_TITLE_ROWS = 10
_MIN_EVEN_ROWS = 2
_MIN_EVEN_SHARE = 0.9

_FIELD_LIMIT_LOCK = threading.Lock()


@contextmanager
def _allow_long_cells() -> Iterator[None]:
    """Raise the limit of Python's `csv` for a while. It holds for the whole process, which may be the user's own."""
    with _FIELD_LIMIT_LOCK:
        earlier = csv.field_size_limit(_MAX_CELL_CHARACTERS)
        try:
            yield
        finally:
            csv.field_size_limit(earlier)


@_allow_long_cells()
def split_cells(name: str, text: str, notes: list[str], expected_columns: Sequence[str] = ()) -> Grid:
    """Split the text into rows and cells, and add to `notes` whatever the user should check.

    If the whole first line is one of the `expected_columns`, the file has one column, whatever separators it holds.
    """
    if declaration := _EXCEL_SEPARATOR_LINE.match(text):
        # The empty row stands for the declaration, so that the other rows keep their numbers.
        return [[], *_parse_rows(name, text[declaration.end() :], declaration[1])]
    if next(_split_lines(text), "").strip() in expected_columns:
        separator = _NO_SEPARATOR
    else:
        separator = _detect_separator(text[:_SEPARATOR_SAMPLE_CHARACTERS])
    rows = _parse_rows(name, text, separator)
    if separator == "\t" and '"' in text:
        _note_swallowed_rows(rows, notes)
    return rows


def _note_swallowed_rows(rows: Grid, notes: list[str]) -> None:
    """Add a note on the first cell that has as many tabs as further whole rows would have.

    Many programs that write tabs never quote, so two stray quotation marks would swallow the rows between them.
    """
    for number, row in enumerate(rows, 1):
        if any(cell.count("\t") == (len(row) - 1) * cell.count("\n") > 0 for cell in row):
            notes.append(f"A cell in row {number} seems to hold further rows. Check its quotation marks.")
            return


def _split_lines(text: str, piece_length: int = _PIECE_CHARACTERS) -> Iterator[str]:
    """Yield the lines of the text, with their line ends.

    The text is split a piece at a time, because a `StringIO` copies its text at four bytes a character. A regular
    expression would be slow.
    """
    start = 0
    while start < len(text):
        end = max(text.rfind(line_end, start, start + piece_length) for line_end in "\r\n")
        is_one_long_line = end < 0
        if is_one_long_line:
            positions = [text.find(line_end, start) for line_end in "\r\n"]
            end = min((position for position in positions if position >= 0), default=len(text))
        end += 2 if text.startswith("\r\n", end) else 1
        if is_one_long_line:
            yield text[start:end]
        else:
            yield from StringIO(text[start:end], newline="")
        start = end


def _detect_separator(text: str) -> str:
    """Return the separator that cuts the rows most evenly, or `_NO_SEPARATOR` for a file of one column."""
    scores = {separator: _score_separator(text, separator) for separator in SEPARATORS}
    best = max(SEPARATORS, key=scores.__getitem__)
    evenness, _ = scores[best]
    return best if evenness else _NO_SEPARATOR


def _score_separator(text: str, separator: str) -> tuple[float, int]:
    """Return how evenly the separator cuts the rows, from 0 to 1, and the number of columns, which breaks ties."""
    reader = csv.reader(_split_lines(text), delimiter=separator)
    widths = [len(row) for row in islice(reader, _SEPARATOR_SAMPLE_ROWS) if "".join(row).strip()]
    width_counts = Counter(width for width in widths if width > 1)
    if not width_counts:
        return 0, 0
    usual_width, even_rows = width_counts.most_common(1)[0]
    title_rows = next(index for index, width in enumerate(widths) if width > 1)
    if title_rows == 0:
        header_width = widths[0]
        # Short rows are common, and rows longer than the header are not.
        fitting_rows = sum(1 < width <= header_width for width in widths)
        return (fitting_rows + even_rows) / (2 * len(widths)), header_width
    # Below a title the rows must be even. Otherwise these are the commas of a single column of sentences.
    is_even = even_rows >= _MIN_EVEN_ROWS and even_rows >= _MIN_EVEN_SHARE * (len(widths) - title_rows)
    if not is_even or title_rows > _MAX_TITLE_ROWS or (separator == "," and _is_column_of_sentences(text)):
        return 0, 0
    return even_rows / len(widths), usual_width


def _is_column_of_sentences(text: str) -> bool:
    """Return whether the header is one word, and every comma below it has a space after it."""
    header, *lines = text[:_SENTENCE_SAMPLE_CHARACTERS].lstrip().splitlines()[:_SENTENCE_SAMPLE_LINES] or [""]
    return header.isidentifier() and any(lines[:1]) and not any(re.search(r",\S", line) for line in lines)


def _parse_rows(name: str, text: str, separator: str) -> Grid:
    _check_size(name, text, separator)
    first_line = next(_split_lines(text), "")
    is_spaced = 0 < first_line.count(separator) == first_line.count(separator + " ")  # typed by hand, as in "id, text"
    rows: Grid = []
    try:
        # After an error, `rows` holds the rows that came before it.
        rows.extend(csv.reader(_split_lines(text), delimiter=separator, skipinitialspace=is_spaced, strict=True))
    except csv.Error as error:
        if "field limit" in str(error):
            raise InvalidInputError(
                f"Row {len(rows) + 1} of “{name}” has a cell of over {_MAX_CELL_CHARACTERS:,} characters, and the "
                f"limit for a response is {limits.CHARACTERS:,}. Check that its quotation marks are closed."
            ) from None
        unquoted_rows = _parse_without_quoting(text, separator, rows)
        if unquoted_rows is None:
            raise InvalidInputError(
                f"Row {len(rows) + 1} of “{name}” has a quotation mark that is not closed properly. The file may be "
                "cut short: export it again, or open it in a spreadsheet and save it."
            ) from None
        return unquoted_rows
    return rows


def _parse_without_quoting(text: str, separator: str, rows_so_far: Grid) -> Grid | None:
    """Split the text as if a quotation mark were any other character, since some programs never quote.

    Return None if this file does quote: a quotation spans lines, the rows differ in width, or the result disagrees
    with the `rows_so_far` that were parsed with quoting.
    """
    lines = (line.rstrip("\r\n") for line in _split_lines(text))
    rows = [line.split(separator) if line else [] for line in lines]
    spans_lines = any(cell.startswith('"') and cell.count('"') % 2 for cell in chain.from_iterable(rows))
    is_even = len({len(row) for row in rows if row}) == 1
    return rows if is_even and not spans_lines and rows[: len(rows_so_far)] == rows_so_far else None


def _check_size(name: str, text: str, separator: str) -> None:
    """Refuse a text with too many rows or cells, before it is parsed into memory."""
    # Counting characters is quick, and tells whether it is worth counting rows and cells.
    if text.count(separator) <= limits.CELLS / 2 and max(text.count("\n"), text.count("\r")) <= limits.RESPONSES:
        return
    lines = _split_lines(text)
    with suppress(csv.Error):  # reported when the rows are parsed
        for row_count, line in enumerate(line for line in lines if line[0] not in "\r\n"):
            may_exceed = row_count > limits.RESPONSES or row_count * (line.count(separator) + 1) > limits.CELLS
            if may_exceed or line.count('"') % 2:  # an open quotation takes further lines with it
                row = next(csv.reader(chain([line], lines), delimiter=separator))
                limits.check_shape(name, row_count, len(row))
