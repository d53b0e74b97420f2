"""Finding the table in a grid of cells: below any title, above any notes, under a survey platform's header rows."""

import re

from coding.domain.errors import SurveyCoderError
from coding.domain.limits import check_shape
from coding.domain.phrases import format_count
from coding.domain.tokens import normalize_text
from coding.formats.cells import unescape_formula
from coding.formats.table import Grid, Numbered, Reading, Table, is_our_export, unique_names

_MOST_NOTES = 10  # rows
_NOTE = re.compile(r"(?i)\W*((grand )?totals?|sum|sources?|notes?|base|exported|generated|printed|n ?=)(\W|$)")
_ID = re.compile(r"\S*\d\S*")
_NO_WORDING = ("", "Response", "Open-Ended Response")  # SurveyMonkey's, under a question with one answer


def find_table(name: str, grid: Grid, reading: Reading, guarded: bool = False) -> Table:
    """`guarded` is for CSV, where our own exports put an apostrophe before what looks like a formula."""
    first, last = reading.header_row or 1, reading.last_row or len(grid)
    filled = [(number, cells) for number, cells in enumerate(grid[first - 1 : last], first) if "".join(cells).strip()]
    if reading.header_row and (not filled or filled[0][0] != first):
        raise SurveyCoderError(f"Row {first} of “{name}” holds no column names. Name another row, or none.")
    if not filled:
        raise SurveyCoderError(f"“{name}” is empty. Choose a file with a row of column names, and rows below it.")
    start, notes = 0 if reading.header_row else _header_index(filled), []
    (header_row, header), rows = filled[start], filled[start + 1 :]
    if start:
        notes.append(f"The column names were taken from row {header_row}; what stands above was passed over.")
    if len(header) == 1:  # here an empty row is a respondent who gave no answer
        last = max(number for number, cells in enumerate(grid[:last], 1) if cells)
        rows = list(enumerate(grid[header_row:last], header_row + 1))
    elif not reading.last_row and (footer := _footer_rows(rows)):
        shown = " ".join(" ".join(rows[-footer][1]).split())[:60]
        notes.append(
            f"From row {rows[-footer][0]} on (“{shown}”), the file was taken to hold notes or totals. If those are "
            "responses, name its last row (--last-row)."
        )
        rows = rows[:-footer]
    check_shape(name, len(rows), len(header))
    _square(name, rows, len(header), header_row)
    if guarded and is_our_export(header):
        header, rows = (
            list(map(unescape_formula, header)),
            [(number, list(map(unescape_formula, cells))) for number, cells in rows],
        )
    header = [" ".join(cell.split()) for cell in header]
    extra, header, wordings = _platform_header(header, [cells for _, cells in rows[:2]])
    if extra:
        notes.append(f"{format_count(extra, 'further header row')}, as survey platforms write them, held no responses.")
    if not (rows := rows[extra:]):
        raise SurveyCoderError(f"“{name}” has column names but no rows below them. Choose a file with responses.")
    used = [i for i in range(len(header)) if header[i] or any(cells[i].strip() for _, cells in rows)]
    if len(used) < len(header):
        rows = [(number, [cells[i] for i in used]) for number, cells in rows]
    columns = unique_names([header[i] or f"Column {i + 1}" for i in used])
    worded = {column: wordings[i] for column, i in zip(columns, used, strict=True) if wordings and wordings[i]}
    between = set(range(header_row + extra + 1, rows[-1][0])) - {number for number, _ in rows}
    gaps = sorted(number for number in between if grid[number - 1])  # a bare line break is no row
    return Table(name, columns, rows, worded, notes=notes, gaps=gaps)


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _square(name: str, rows: Numbered, width: int, header_row: int) -> None:
    for number, cells in rows:
        if len(cells) != width:
            if _filled(cells[width:]):
                raise SurveyCoderError(
                    f"Row {number} of “{name}” has more cells than the {format_count(width, 'column name')} in row "
                    f"{header_row}. Put quotation marks round text that holds the separator, name every column, or "
                    "say which row holds the column names (--header-row)."
                )
            cells[:] = cells[:width] + [""] * (width - len(cells))


def _header_index(rows: Numbered) -> int:
    """The first row, unless that is a title; then the first of the fullest rows near the top."""
    top = rows[:20]
    if len(top) > 1 and _is_surveymonkeys(top[1][1]):
        return 0
    fullest = max(range(len(top)), key=lambda i: _filled(top[i][1][1:]))
    first, width = top[0][1], _filled(top[fullest][1])
    alone = _filled(first) == 1 and (bool(first[0].strip()) or width > 2)
    set_apart = top[fullest][0] - top[0][0] > fullest and _filled(first) < width and bool(first[0].strip())
    if width == 1 or not (alone or set_apart):
        return 0
    # Under a title, a platform's second header row, or a row of data, may be fuller than the names are.
    while fullest > 1 and top[fullest - 1][0] == top[fullest][0] - 1 and _starts_table(top, fullest - 1):
        fullest -= 1
    return fullest


def _starts_table(top: Numbered, index: int) -> bool:
    """Is the row just above a full one part of the table, and not the last line of its title?"""
    cells, block = top[index][1], top[index:]
    surveymonkey = _filled(cells) > 1 and any(_is_surveymonkeys(row) for _, row in block[1:])
    return surveymonkey or (_filled(cells) > 1 and _filled(cells) >= 0.8 * _filled(block[1][1]))


def _footer_rows(rows: Numbered) -> int:
    """How many of the last rows are notes or totals. In doubt, none: a respondent may have left most cells empty."""
    for count in range(min(_MOST_NOTES, len(rows) - 2), 0, -1):
        body, tail = [cells for _, cells in rows[-count - 200 : -count]], [cells for _, cells in rows[-count:]]
        numbered = all(_ID.fullmatch(cells[0].strip()) for cells in body[2:] or body)
        if numbered and any(_ID.fullmatch(cells[0].strip()) for cells in tail if not _NOTE.match(cells[0])):
            continue
        opening, set_apart = tail[0][0].strip(), rows[-count][0] > rows[-count - 1][0] + 1
        announced = bool(_NOTE.match(opening)) and (
            numbered or (set_apart and all(_NOTE.match(cells[0]) for cells in tail))
        )
        sentence = numbered and " " in opening and _filled(tail[0]) == 1
        places = {tuple(i for i, cell in enumerate(cells) if cell.strip()) for cells in tail}
        scattered = (
            len(places) > 1
            and not all(cells[0].strip() for cells in tail)
            and all(cells[0].strip() for cells in body)
            and 2 * max(map(len, places)) < min(map(_filled, body))
        )
        if announced or sentence or scattered:
            return count
    return 0


def _platform_header(header: list[str], below: Grid) -> tuple[int, list[str], list[str]]:
    """How many further header rows there are, the column names, and their wordings."""
    if not below:
        return 0, header, []
    second = [" ".join(cell.split()) for cell in below[0]]
    if any(cell.startswith('{"ImportId"') for cell in below[-1]) and len(below) == 2:
        return 2, header, second
    if _is_qualtrics(header, below):
        return 1, header, second
    if _is_surveymonkeys(second) or (normalize_text(header[0]) in ("respondent id", "respondentid") and not second[0]):
        return 1, *_surveymonkey(header, second)
    return 0, header, []


def _is_qualtrics(header: list[str], below: Grid) -> bool:
    """Its second row is in the account's language, but its ids always start with R_."""
    pairs = set(zip(header, below[0], strict=True))
    if pairs & {("V1", "ResponseID"), ("ResponseId", "Response ID"), ("StartDate", "Start Date")}:
        return True
    ids = [cells[header.index("ResponseId")] for cells in below] if "ResponseId" in header else []
    return [cell.startswith("R_") for cell in ids] == [False, True]


def _is_surveymonkeys(second: list[str]) -> bool:
    return "Open-Ended Response" in second and second[0] in _NO_WORDING


def _surveymonkey(header: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """A question stands once, over all its columns; under it stands each column's own option."""
    names, wordings, question = [], [], ""
    for above, option in zip(header, second, strict=True):
        question = above or question
        wordings.append("" if option in _NO_WORDING else f"{question}: {option}")
        names.append(above or wordings[-1])
    return names, wordings
