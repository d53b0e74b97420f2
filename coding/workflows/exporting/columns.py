"""What all exports share: their options, and the columns that describe a response or a respondent."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from coding.domain.codebook import Codebook
from coding.domain.decisions import CodeIds, Source, Status
from coding.domain.groups import Group
from coding.domain.masking import mask_contacts
from coding.domain.responses import Described
from coding.domain.tokens import normalize_text
from coding.formats.cells import join_names
from coding.formats.marks import BLANK_CELLS
from coding.formats.numbers import read_numbers
from coding.formats.writers.variables import Variable
from coding.store.database import Database
from coding.store.respondents import source_types
from coding.store.respondents.variables import variable_wordings
from coding.store.responses import Entry
from coding.workflows.respondents.columns import parse_weight

# A number with no leading zero, and with at most 12 digits on either side of the point.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,11})(\.[0-9]{1,12})?")
_RESERVED_HEADINGS = ("id", "question", "text", "wave", "numbered in", "excluded")

_ORIGINS: dict[str, Described] = {"id": ("id", ""), "wave": ("wave", "")}

COLUMN_LABELS = {
    "id": "Respondent's id",
    "text": "Response",
    "status": "open, skipped, coded, disputed or blank",
    "source": "Where the codes come from",
    "unsure": "A coder marked it as unsure",
    "excluded": "The respondent is left out of results",
    "confidence": "Chance that the model's whole suggested set is right",
}
"""The variable labels that SPSS and Stata files give to the standard columns."""


@dataclass(frozen=True)
class ExportOptions:
    """The user's choices for an export."""

    suggestions: bool = False
    """Give the active model's codes to the responses that nobody has decided."""
    names: bool = False
    """Write one column of code names, instead of a column for each code."""
    mask: bool = False
    """Replace likely e-mail addresses and phone numbers."""


class FinalCodes(NamedTuple):
    """The codes that an export gives a response."""

    codes: CodeIds | None
    """None while the response is undecided or disputed."""
    judged: CodeIds
    """The codes that have a yes or a no."""
    source: Source | None


UNDECIDED_CODES = FinalCodes(codes=None, judged=frozenset(), source=None)


def final_codes(entry: Entry, model_codes: CodeIds | None) -> FinalCodes:
    """Return the codes to export for a response.

    `model_codes` are the codes that the active model knows. If they are given, the model's suggestion stands in where
    nobody has decided.
    """
    standing = entry.standing
    if standing.decided:
        return FinalCodes(standing.codes, standing.judged, standing.source)
    if model_codes is not None and entry.suggestion and standing.status is not Status.DISPUTED:
        return FinalCodes(entry.suggestion.codes, model_codes, Source.SUGGESTED)
    return UNDECIDED_CODES


def unjudged_names(codebook: Codebook, codes: CodeIds | None, judged: CodeIds) -> list[str]:
    """Return the names of the codes for which a decided response has neither a yes nor a no."""
    return [] if codes is None else [code.name for code in codebook if code.id not in judged]


def code_name_cells(codebook: Codebook, codes: CodeIds | None, judged: CodeIds) -> list[str]:
    """Return the cells `codes` and `unknown` of an export by names."""
    unjudged = unjudged_names(codebook, codes, judged)
    return ["" if codes is None else join_names(codebook.names_of(codes)), join_names(unjudged) if unjudged else ""]


def without_contacts(entry: Entry, group: Group) -> Entry:
    """Return the entry with likely e-mail addresses and phone numbers masked in its text, reason and kept columns.

    The weight stays as it is. So does the id, since that is what an export is joined by.
    """
    return entry._replace(
        response=replace(entry.response, text=mask_contacts(entry.response.text)),
        standing=replace(entry.standing, reason=mask_contacts(entry.standing.reason)),
        kept={name: value if name == group.weight else mask_contacts(value) for name, value in entry.kept.items()},
    )


def masked_entries(entries: Iterable[Entry], group: Group, *, mask: bool) -> list[Entry]:
    """Return the entries as a list, without contact details if `mask` is set."""
    return [without_contacts(entry, group) if mask else entry for entry in entries]


def text_variable(name: str, cells: Sequence[str]) -> Variable:
    """Return a column of text, with its label if it is a standard column."""
    return Variable(name, cells, COLUMN_LABELS.get(name, ""), origin=_ORIGINS.get(name))


def identifying_variables(entries: Sequence[Entry], *, with_text: bool = True) -> list[Variable]:
    """Return the columns that identify each row: the id, the question and text if asked for, and any wave."""
    variables = [text_variable("id", [entry.response.id for entry in entries])]
    if with_text:
        variables.append(text_variable("question", [entry.response.question.name for entry in entries]))
        variables.append(text_variable("text", [entry.response.text for entry in entries]))
    waves = [entry.response.wave for entry in entries]
    if any(waves):
        variables.append(text_variable("wave", waves))
    return variables


def kept_variable(heading: str, name: str, cells: Sequence[str], wording: str, *, is_weight: bool) -> Variable:
    """Return a kept column, as numbers if that changes no cell: `007` stays text. A weight is always a number."""
    if is_weight:
        weights = [None if normalize_text(cell) in BLANK_CELLS else parse_weight(cell) for cell in cells]
        return Variable(heading, weights, wording)
    values: Sequence[str | float | None] = cells
    numbers = read_numbers(cells) if all(_PLAIN_NUMBER.fullmatch(cell) for cell in set(cells) if cell) else None
    if (
        any(cells)
        and numbers
        and (numbers.doubtful or all(number == float(cell) for cell, number in numbers.values.items()))
    ):
        values = [_parse_number(cell) if cell else None for cell in cells]
    return Variable(heading, values, wording, origin=("variable", name))


def _parse_number(cell: str) -> float:
    return float(cell) if "." in cell else int(cell)


def kept_variables(database: Database, rows: Sequence[dict[str, str]], weight_column: str) -> list[Variable]:
    """Return a column for each kept variable that occurs in `rows`, in order of first appearance."""
    with database.read() as db:
        wordings = variable_wordings(db)
    variables = []
    for name in dict.fromkeys(name for row in rows for name in row):
        heading = f"{name} (kept)" if name in _RESERVED_HEADINGS else name
        cells = [row.get(name, "") for row in rows]
        variables.append(kept_variable(heading, name, cells, wordings.get(name, ""), is_weight=name == weight_column))
    return variables


def with_source_types(database: Database, variables: Sequence[Variable]) -> list[Variable]:
    """Give the ids, the waves and the kept columns the types that they had in the user's SPSS or Stata file."""
    with database.read() as db:
        types = source_types.of_project(db)
    return [replace(each, source_type=types.get(each.origin)) if each.origin else each for each in variables]
