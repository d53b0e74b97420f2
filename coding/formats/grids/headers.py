"""Reading a header of several rows: as Qualtrics and SurveyMonkey write it, or with headings that span columns."""

from collections import Counter
from typing import NamedTuple

from coding.domain.tokens import normalize_text
from coding.formats.cells import count_filled, fill_blanks
from coding.formats.marks import is_mark
from coding.formats.table import Grid, is_our_export

MAX_EXTRA_HEADER_ROWS = 2  # Qualtrics writes the wordings, and then a row of import ids

_QUALTRICS_NAMES_AND_WORDINGS = {("V1", "ResponseID"), ("ResponseId", "Response ID"), ("StartDate", "Start Date")}
_SURVEYMONKEY_ID_COLUMNS = ("respondent id", "respondentid", "respondent_id")
_SURVEYMONKEY_NO_OPTION = ("", "Response", "Open-Ended Response")  # under a question with one answer


class Header(NamedTuple):
    """The column names and wordings that a table's header rows give."""

    names: list[str]
    wordings: list[str]
    """One for each column. It is an empty string where the file gives none."""
    extra_rows: int
    """How many rows below the column names belong to the header, and hold no responses."""
    headings: list[str]
    """For each column, the heading that it stands under, which it may share with its neighbours."""
    open_ended: frozenset[int] = frozenset()
    """The positions of the columns that the platform marks as open-ended."""


def read_header(names: list[str], row_above: list[str], rows_below: Grid) -> Header:
    """Return the whole header, given the column names and the rows round them. A missing name may stand above."""
    names = [" ".join(cell.split()) for cell in names]
    if count_filled(row_above) > 1:
        above = [*row_above, *[""] * len(names)]
        names = [name or " ".join(above[position].split()) for position, name in enumerate(names)]
    headings = fill_blanks(names)
    if rows_below and not is_our_export(names):
        second_row = [" ".join(cell.split()) for cell in rows_below[0]]
        if len(rows_below) > 1 and any(cell.startswith('{"ImportId"') for cell in rows_below[1]):
            return Header(names, second_row, MAX_EXTRA_HEADER_ROWS, headings)
        if _has_qualtrics_wordings(names, rows_below[:MAX_EXTRA_HEADER_ROWS]):
            return Header(names, second_row, 1, headings)
        lacks_first_id = normalize_text(names[0]) in _SURVEYMONKEY_ID_COLUMNS and not second_row[0]
        if is_surveymonkey_option_row(second_row) or lacks_first_id:
            return _read_surveymonkey_header(names, second_row)
        if _has_subheadings(names, rows_below):
            return _join_subheadings(names, second_row)
    return Header(names, [""] * len(names), 0, headings)


def is_surveymonkey_option_row(cells: list[str]) -> bool:
    """Return whether a row is SurveyMonkey's second header row, which names each column's option."""
    return "Open-Ended Response" in cells and cells[0] in _SURVEYMONKEY_NO_OPTION


def _has_qualtrics_wordings(names: list[str], rows_below: Grid) -> bool:
    """Return whether the second row is Qualtrics's. It is in the account's language, but ids always start with R_."""
    if set(zip(names, rows_below[0], strict=True)) & _QUALTRICS_NAMES_AND_WORDINGS:
        return True
    if "ResponseId" not in names:
        return False
    id_position = names.index("ResponseId")
    return [cells[id_position].startswith("R_") for cells in rows_below] == [False, True]


def _read_surveymonkey_header(first_row: list[str], options: list[str]) -> Header:
    """Join the two header rows. A question stands once, over all its columns, and each column has its own option."""
    names = []
    wordings = []
    question = ""
    for heading, option in zip(first_row, options, strict=True):
        question = heading or question
        wording = "" if option in _SURVEYMONKEY_NO_OPTION else f"{question}: {option}"
        wordings.append(wording)
        names.append(heading or wording)
    open_ended = frozenset(position for position, option in enumerate(options) if option == "Open-Ended Response")
    return Header(names, wordings, 1, fill_blanks(first_row), open_ended)


def _has_subheadings(names: list[str], rows_below: Grid) -> bool:
    """Return whether the second row names columns, and is no response."""
    second_row, *body = (list(map(str.strip, cells)) for cells in rows_below)
    headings = fill_blanks(names)
    cells_below = [set(cells) - {""} for cells in zip(*body, strict=True)] or [set()] * len(names)
    named = [
        position for position, cell in enumerate(second_row) if not is_mark(cell) and cell not in cells_below[position]
    ]
    if len({(headings[position], second_row[position]) for position in named}) < len(named):
        return False
    leaves_first_alone = bool(names[0]) and second_row[0] in ("", names[0])
    above_marks = [position for position in named if cells_below[position] and all(map(is_mark, cells_below[position]))]
    if len(above_marks) > 1:
        are_totals = all(second_row[position].isdigit() for position in above_marks)
        return "" in names or (leaves_first_alone and not are_totals)

    ids_begin_below = bool(body) and not second_row[0][-1:].isdigit() and all(cells[0].isdigit() for cells in body)
    if "" in names[1:] and len(named) == len(names) and ids_begin_below:
        return True

    # Above other cells it is a header only if it leaves the ids and the responses alone, and divides a wider heading.
    widths = Counter(headings)
    divided = [position for position in named if headings[position] and widths[headings[position]] > 1]
    has_names_below = len(names) > 1 and not names[0] and not names[1] and 0 in named and 1 in named
    leaves_two_alone = leaves_first_alone and second_row[1:2] in ([""], names[1:2])
    return len(divided) > 1 and (leaves_two_alone or has_names_below or second_row[0] == names[0] != "")


def _join_subheadings(first_row: list[str], second_row: list[str]) -> Header:
    """Name each column by its lower heading. One that occurs several times gets the upper heading in front."""
    headings = fill_blanks(first_row)
    names = [
        f"{heading}: {name}" if name and heading and second_row.count(name) > 1 else name or upper
        for upper, heading, name in zip(first_row, headings, second_row, strict=True)
    ]
    return Header(names, [""] * len(names), 1, headings)
