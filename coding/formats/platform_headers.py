"""Recognising the further header rows that Qualtrics and SurveyMonkey write below the column names."""

from typing import NamedTuple

from coding.domain.tokens import normalize_text
from coding.formats.table import Grid, is_our_export

MAX_EXTRA_HEADER_ROWS = 2  # Qualtrics writes the wordings, and then a row of import ids

_QUALTRICS_NAMES_AND_WORDINGS = {("V1", "ResponseID"), ("ResponseId", "Response ID"), ("StartDate", "Start Date")}
_SURVEYMONKEY_ID_COLUMNS = ("respondent id", "respondentid")
_SURVEYMONKEY_NO_OPTION = ("", "Response", "Open-Ended Response")  # under a question with one answer


class Header(NamedTuple):
    """The column names and wordings that a table's header rows give."""

    names: list[str]
    wordings: list[str]
    """One for each column. It is an empty string where the file gives none."""
    extra_rows: int
    """How many rows below the column names belong to the header, and hold no responses."""


def read_header(names: list[str], rows_below: Grid) -> Header:
    """Return the whole header, given the column names and up to `MAX_EXTRA_HEADER_ROWS` rows below them."""
    if rows_below and not is_our_export(names):
        second_row = [" ".join(cell.split()) for cell in rows_below[0]]
        if len(rows_below) == MAX_EXTRA_HEADER_ROWS and any(cell.startswith('{"ImportId"') for cell in rows_below[-1]):
            return Header(names, second_row, extra_rows=2)
        if _has_qualtrics_wordings(names, rows_below):
            return Header(names, second_row, extra_rows=1)
        lacks_first_id = normalize_text(names[0]) in _SURVEYMONKEY_ID_COLUMNS and not second_row[0]
        if is_surveymonkey_option_row(second_row) or lacks_first_id:
            return _read_surveymonkey_header(names, second_row)
    return Header(names, [""] * len(names), extra_rows=0)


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
    return Header(names, wordings, extra_rows=1)
