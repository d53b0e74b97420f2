"""CSV and its relatives: find the encoding and the separator, and lose no character."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain, islice

from coding.domain import limits
from coding.domain.errors import SurveyCoderError
from coding.formats.table import Grid

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"  # for a file of one column; no text that gets this far holds it
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)

_LONGEST_CELL = 10_000_000  # far above a response's limit, since other columns may hold a picture

csv.field_size_limit(_LONGEST_CELL)


def decode(name: str, content: bytes, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding was a guess. Statistical detectors mistake short Western files."""
    notes = []
    encoding = encoding or next((known for mark, known in _MARKS if content.startswith(mark)), None)
    if encoding is None and 0 in content and content.count(0) > len(content) / 4:
        encoding = "utf-16-le" if content[1::2].count(0) > content[::2].count(0) else "utf-16-be"
    try:
        try:
            text = content.decode(encoding or "utf-8")
        except UnicodeDecodeError:
            if encoding:
                raise
            text = content.decode("cp1252")
            notes.append("The file is not UTF-8, so it was read as Western European (Windows-1252). Check its accents.")
    except (ValueError, LookupError):
        text = "\0"
    text = text.removeprefix("\ufeff").rstrip("\x1a")
    if "\0" in text and text.count("\0") < len(text) / 20 and not re.search("[\x01-\x08]", text):
        text, notes = text.replace("\0", ""), [*notes, "Null characters, which some programs pad with, were left out."]
    if "\0" in text:
        raise SurveyCoderError(
            f"“{name}” is not text in an encoding that can be read. Name its encoding (--encoding), or save it as "
            "“CSV UTF-8” or Excel."
        )
    return text, notes


def split_cells(name: str, text: str, notes: list[str], wanted: Sequence[str] = ()) -> Grid:
    """What the user should check is added to `notes`."""
    if hint := re.match(r'(?i)"?sep=([^"\r\n])"?\r?\n', text):  # Excel's own
        return [[], *_parse(name, text[hint.end() :], hint[1])]
    one_column = next(_lines(text), "").strip() in wanted
    rows = _parse(name, text, separator := _NO_SEPARATOR if one_column else _separator(text[:2_000_000]))
    # Many programs that write tabs never quote, so two stray quotation marks would swallow the rows between them.
    for number, row in enumerate(rows if separator == "\t" and '"' in text else (), 1):
        if any(cell.count("\t") == (len(row) - 1) * cell.count("\n") > 0 for cell in row):
            notes.append(f"A cell in row {number} seems to hold further rows. Check its quotation marks.")
            break
    return rows


def _lines(text: str, piece: int = 1_000_000) -> Iterator[str]:
    """A piece at a time, since a StringIO copies its text at four bytes a character. A regular expression is slow."""
    start = 0
    while start < len(text):
        end = max(text.rfind(mark, start, start + piece) for mark in "\r\n")
        if one_line := end < 0:
            end = min((at for mark in "\r\n" if (at := text.find(mark, start)) >= 0), default=len(text))
        end += 2 if text.startswith("\r\n", end) else 1
        yield from [text[start:end]] if one_line else StringIO(text[start:end], newline="")
        start = end


def _separator(text: str) -> str:
    """The one that cuts the rows most evenly."""
    head, *below = text[:100_000].lstrip().splitlines()[:50] or [""]
    # Sentences under a one-word header: each of their commas has a space after it.
    sentences = head.isidentifier() and any(below[:1]) and not any(re.search(r",\S", line) for line in below)

    def evenness(separator: str) -> tuple[float, int]:
        reader = csv.reader(_lines(text), delimiter=separator)
        widths = [len(row) for row in islice(reader, 500) if "".join(row).strip()]
        wide = Counter(width for width in widths if width > 1)
        if not wide:
            return 0, 0
        usual, times = wide.most_common(1)[0]
        titles = next(i for i, width in enumerate(widths) if width > 1)
        if titles == 0:  # short rows are common, rows longer than the header are not
            return (sum(1 < width <= widths[0] for width in widths) + times) / (2 * len(widths)), widths[0]
        # Below a title all must be even; otherwise these are the commas of a single column of sentences.
        even = (
            not (sentences and separator == ",")
            and titles <= 10
            and times >= 2
            and times >= 0.9 * (len(widths) - titles)
        )
        return (times / len(widths), usual) if even else (0, 0)

    scores = {separator: evenness(separator) for separator in SEPARATORS}
    best = max(SEPARATORS, key=scores.__getitem__)
    return best if scores[best][0] else _NO_SEPARATOR


def _parse(name: str, text: str, separator: str) -> Grid:
    _check_size(name, text, separator)
    rows: Grid = []
    first = next(_lines(text), "")
    spaced = 0 < first.count(separator) == first.count(separator + " ")  # typed by hand, as in "id, text"
    try:
        rows.extend(csv.reader(_lines(text), delimiter=separator, skipinitialspace=spaced, strict=True))
    except csv.Error as error:
        if "field limit" in str(error):
            raise SurveyCoderError(
                f"Row {len(rows) + 1} of “{name}” has a cell of over {_LONGEST_CELL:,} characters, and the limit for "
                f"a response is {limits.CHARACTERS:,}. Check that its quotation marks are closed."
            ) from None
        if (plain := _never_quoted(text, separator, rows)) is None:
            raise SurveyCoderError(
                f"Row {len(rows) + 1} of “{name}” has a quotation mark that is not closed properly. The file may be "
                "cut short: export it again, or open it in a spreadsheet and save it."
            ) from None
        return plain
    return rows


def _never_quoted(text: str, separator: str, so_far: Grid) -> Grid | None:
    """Some programs never quote, and then a quotation mark is just a character. None if that cannot be so here."""
    plain = [line.split(separator) if line else [] for line in (line.rstrip("\r\n") for line in _lines(text))]
    spans_lines = any(cell.startswith('"') and cell.count('"') % 2 for row in plain for cell in row)
    even = len({len(row) for row in plain if row}) == 1
    return plain if even and not spans_lines and plain[: len(so_far)] == so_far else None


def _check_size(name: str, text: str, separator: str) -> None:
    """Counting characters is quick, and tells whether it is worth counting rows and cells."""
    if text.count(separator) > limits.CELLS / 2 or max(text.count("\n"), text.count("\r")) > limits.RESPONSES:
        lines = _lines(text)
        with suppress(csv.Error):  # reported when the rows are read
            for rows, line in enumerate(line for line in lines if line[0] not in "\r\n"):
                may_be_past = rows > limits.RESPONSES or rows * (line.count(separator) + 1) > limits.CELLS
                if may_be_past or line.count('"') % 2:  # an open quotation takes further lines with it
                    row = next(csv.reader(chain([line], lines), delimiter=separator))
                    limits.check_shape(name, rows, len(row))
