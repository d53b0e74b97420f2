"""Turning a table into responses with their codes. Whatever is wrong with a file is found here, before any write."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from coding.domain import limits
from coding.domain.codebook import Code, Codebook, code_key
from coding.domain.decisions import Source
from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_names, format_rows
from coding.domain.responses import Described, Question, Response, SourceType
from coding.domain.tokens import normalize_text
from coding.formats.cells import unescape_formula
from coding.formats.table import Table, has_our_wave_column, starts_with_our_columns
from coding.workflows.importing.codes.codings import Coding
from coding.workflows.importing.codes.existing_codes import read_existing_codes
from coding.workflows.importing.columns import Columns, find_wave_column, read_waves
from coding.workflows.importing.repeated_ids import resolve_repeated_ids
from coding.workflows.respondents.columns import find_source_types, read_ids, read_kept_columns

_QUALTRICS_TEST_STATUSES = ("Survey Preview", "Survey Test")
_CONVERTED = re.compile(r"-?\d[\d.: -]*")


class ImportRow(NamedTuple):
    """One response to import, with what the file says about it."""

    response: Response
    coding: Coding | None
    """None if the file does not code the response."""
    kept: dict[str, str]
    """The respondent's weight and other variables, by name."""
    exported_as: tuple[str, str] | None = None
    """The cells `source` and `coder`, if the row comes from one of our own exports."""
    lacks_codes: bool = False
    """Whether the file has columns of codes, and leaves them empty in this row."""


@dataclass
class ImportBatch:
    """The responses and codes that one group is to receive."""

    group: str | None
    """The group's name, or None for the project's only group."""
    rows: list[ImportRow]
    codes: Sequence[Code] = ()
    about: str = ""
    """A description of the group, such as the source of its data."""
    numbered_from: str = ""
    """The file's name, if its ids are row numbers."""
    per_response: frozenset[str] = frozenset()
    """The kept variables that describe a response, and not its respondent."""
    weight: str = ""
    """The name of the kept variable that is the survey weight."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the user on what had to be guessed or passed over."""
    wordings: Mapping[str, str] = field(default_factory=dict)
    """The wording of each kept variable that has one."""
    note_arguments: list[str] = field(default_factory=list)
    """The arguments of `Reading` that the notes tell the user to give if a guess is wrong."""
    source_types: Mapping[Described, SourceType] = field(default_factory=dict)
    """The types that the ids, the waves and the kept variables had in an SPSS or Stata file."""


def parse_table(table: Table, columns: Columns, wave: str, codebook: Codebook) -> tuple[Table, list[ImportBatch]]:
    """Check a table. Return the rows that are imported, and a batch for each group. The first batch has the notes.

    `codebook` holds the codes, past and present, of the group that any existing codes go to.
    """
    text_columns = list(dict.fromkeys(columns.text))
    _check_choices(columns, text_columns, wave)
    limits.check_shape(table.name, len(table.rows) * len(text_columns))
    notes = list(table.notes)
    table = _prepare_table(table, columns, wave, notes)

    texts = {column: _read_texts(table, column, notes) for column in text_columns}
    codes, codings = read_existing_codes(table, columns, codebook, notes)
    ids = read_ids(table, columns.id)
    kept = read_kept_columns(table, columns.weight, columns.keep)
    if columns.constants:
        constants = _check_constants(columns.constants, kept[0])
        kept = [values | constants for values in kept]
        notes += [f"Every respondent of this file has “{value}” for “{name}”." for name, value in constants.items()]
    waves = [wave.strip()] * len(ids) if wave else read_waves(table, columns.wave or find_wave_column(table))
    _note_test_runs(table, ids, notes)
    questions = {
        column: _read_questions(table, columns.question, column, has_several_texts=len(text_columns) > 1)
        for column in text_columns
    }

    per_response = _find_per_response_columns(ids, waves, kept) if columns.question else frozenset()
    exported_as: Sequence[tuple[str, str] | None] = [None] * len(ids)
    if table.is_our_export:
        exported_as = list(zip(table.values("source"), table.values("coder"), strict=True))

    has_codes = bool(columns.codes or columns.code_columns)
    lacks_codes = [has_codes and coding is None for coding in codings]
    if table.is_our_export:  # where an empty row is news only if it says that a person coded it
        by_people = {source for source in Source if source.by_person}
        lacks_codes = [
            lacks and source in by_people for lacks, source in zip(lacks_codes, table.values("source"), strict=True)
        ]

    batches: dict[str | None, ImportBatch] = {}
    for group in dict.fromkeys(columns.groups.get(column) for column in text_columns):
        is_first = not batches
        batches[group] = ImportBatch(
            group=group,
            rows=[],
            codes=codes,
            numbered_from=table.name if columns.id is None else "",
            per_response=per_response,
            weight=table.column_name(columns.weight) if columns.weight else "",
            notes=notes if is_first else [],
            wordings={name: table.wordings[name] for name in kept[0] if name in table.wordings},
            note_arguments=list(table.note_arguments) if is_first else [],
            source_types=find_source_types(table, kept[0], id_column=columns.id, wave_column=columns.wave),
        )
    for index, respondent_id in enumerate(ids):
        for column in text_columns:
            response = Response(texts[column][index], questions[column][index], respondent_id, waves[index])
            row = ImportRow(response, codings[index], kept[index], exported_as[index], lacks_codes[index])
            batches[columns.groups.get(column)].rows.append(row)
    return table, list(batches.values())


def _check_constants(constants: Mapping[str, str], kept: Container[str]) -> dict[str, str]:
    tidied = {name.strip(): value.strip() for name, value in constants.items()}
    for name, value in tidied.items():
        if not name or not value or name in kept:
            raise InvalidInputError(
                f"A variable for the whole file needs a value, and a name that no kept column has, unlike “{name}”."
            )
    return tidied


def _find_per_response_columns(ids: list[str], waves: list[str], kept: list[dict[str, str]]) -> frozenset[str]:
    """Return the kept columns in which the rows of some respondent differ, such as the time taken to answer."""
    first_rows: dict[tuple[str, str], dict[str, str]] = {}
    differing: set[str] = set()
    for respondent_id, wave, values in zip(ids, waves, kept, strict=True):
        first = first_rows.setdefault((respondent_id, wave), values)
        if first != values:
            differing.update(name for name, value in values.items() if first[name] != value)
    return frozenset(differing)


def _check_choices(columns: Columns, text_columns: list[str], wave: str) -> None:
    if not text_columns:
        raise InvalidInputError("No column of responses was chosen. Choose at least one.")
    if columns.codes and columns.code_columns:
        raise InvalidInputError("Existing codes are either columns of names or 0/1 columns. Choose one of the two.")
    if len(text_columns) > 1 and (columns.codes or columns.code_columns):
        raise InvalidInputError(
            "With several text columns it is unclear which one the existing codes belong to. Import them as a "
            "study, with a part for each text column and its codes."
        )
    if wave and columns.wave:
        raise InvalidInputError("The wave is either named, or taken from a column. Choose one of the two.")


def _prepare_table(table: Table, columns: Columns, wave: str, notes: list[str]) -> Table:
    """Return the table with the rows that are to be imported, and the ids as they are to be stored."""
    table = _restore_empty_rows(_unescape_identifiers(table), columns, notes)
    return resolve_repeated_ids(table, columns, wave, notes)


def _unescape_identifiers(table: Table) -> Table:
    """Remove the apostrophe that our audit lists and blind sheets put before an id, question or wave such as -4x."""
    if not starts_with_our_columns(table.columns) or table.is_our_export:
        return table
    names = ["id", "question", "wave"] if has_our_wave_column(table.columns) else ["id", "question"]
    positions = [table.position(name) for name in names]
    rows = []
    for number, cells in table.rows:
        unescaped = list(cells)
        for position in positions:
            unescaped[position] = unescape_formula(cells[position])
        rows.append((number, unescaped))
    return replace(table, rows=rows)


def _restore_empty_rows(table: Table, columns: Columns, notes: list[str]) -> Table:
    """Put back the empty rows of a file of nothing but answers and codes, where each is a respondent who gave none."""
    if not table.gaps or columns.id:
        return table
    answer_positions = {table.position(column) for column in (*columns.text, *columns.codes)}
    if columns.code_columns:
        first, last = sorted(map(table.position, columns.code_columns))
        answer_positions.update(range(first, last + 1))
    if len(answer_positions) < len(table.columns):
        notes.append(f"Empty rows, such as row {table.gaps[0]}, were passed over and not numbered.")
        return table
    empty_rows = [(number, [""] * len(table.columns)) for number in table.gaps]
    return replace(table, rows=sorted(table.rows + empty_rows))


def _read_texts(table: Table, column: str, notes: list[str]) -> list[str]:
    texts = table.labelled_values(column)
    longest = max(texts, key=len)
    if len(longest) > limits.CHARACTERS:
        raise InvalidInputError(
            f"{table.describe_row(texts.index(longest))} has a response of {len(longest):,} characters, and the limit "
            f"is {limits.CHARACTERS:,}. Shorten it, or split it over several rows."
        )
    if table.sheet and (
        rows := [row for (row, _), text in zip(table.rows, texts, strict=True) if _CONVERTED.fullmatch(text)]
    ):
        notes.append(
            f"In {format_rows(rows)}, the response is a number or a date. A spreadsheet turns text such as 9/11 or $5 "
            "into one, so check what was typed."
        )
    return texts


def _note_test_runs(table: Table, ids: list[str], notes: list[str]) -> None:
    if "Status" not in table.columns:
        return
    statuses = zip(ids, table.labelled_values("Status"), strict=True)
    test_ids = [respondent_id for respondent_id, status in statuses if status in _QUALTRICS_TEST_STATUSES]
    if test_ids:
        notes.append(
            f"Qualtrics marks these ids as previews or tests: {format_names(test_ids)}. You can exclude them from "
            "results."
        )


def _read_questions(
    table: Table, question_column: str | None, text_column: str, *, has_several_texts: bool
) -> list[Question]:
    """Return the question that each row's text answers. Names that differ only in case or spacing are one question."""
    text_column = table.column_name(text_column)
    if question_column is None:
        return [Question(text_column, table.wordings.get(text_column, ""))] * len(table.rows)
    by_normalized_name: dict[str, Question] = {}
    by_cell: dict[str, Question] = {}
    questions = []
    for index, cell in enumerate(table.labelled_values(question_column)):
        if not cell.strip():
            raise InvalidInputError(
                f"{table.describe_row(index)} names no question in “{question_column}”. Fill it in."
            )
        if cell not in by_cell:
            name = " ".join(cell.split())
            if has_several_texts:
                name += f": {text_column}"
            by_cell[cell] = by_normalized_name.setdefault(normalize_text(name), Question(name))
        questions.append(by_cell[cell])
    return questions


def count_codes(batch: ImportBatch) -> dict[str, int]:
    """Return how many of the batch's rows have each of its codes, by the code's name."""
    counts: Counter[str] = Counter()
    for given, rows in Counter(row.coding.given for row in batch.rows if row.coding).items():
        counts.update(dict.fromkeys(given, rows))
    return {code.name: counts[code_key(code.name)] for code in batch.codes}
