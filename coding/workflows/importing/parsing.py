"""From a table to responses with their codes. Whatever is wrong with a file comes to light here, before any write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from coding.domain import limits
from coding.domain.codebook import Code, Codebook
from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_names
from coding.domain.responses import Question, Response
from coding.domain.tokens import normalize_text
from coding.formats.cells import unescape_formula
from coding.formats.table import Table
from coding.workflows.importing.columns import Columns, find_wave_column, read_waves
from coding.workflows.importing.existing_codes import Coding, existing_codes
from coding.workflows.respondents.variables import read_ids, read_kept_columns

_TEST_RUNS = ("Survey Preview", "Survey Test")


class ImportRow(NamedTuple):
    response: Response
    coding: Coding | None
    kept: dict[str, str]


@dataclass
class ImportBatch:
    """What one group is to receive."""

    group: str | None
    rows: list[ImportRow]
    codes: Sequence[Code] = ()
    about: str = ""
    numbered_from: str = ""
    """The file's name, if its ids are row numbers."""
    weight: str = ""
    notes: list[str] = field(default_factory=list)
    wordings: Mapping[str, str] = field(default_factory=dict)
    """Of the kept columns."""


def parse_table(table: Table, columns: Columns, wave: str, codebook: Codebook) -> list[ImportBatch]:
    """`codebook` has the codes, past and present, of the group that any existing codes go to."""
    texts = list(dict.fromkeys(columns.text))
    if not texts:
        raise SurveyCoderError("No column of responses was chosen. Choose at least one.")
    if columns.codes and columns.code_columns:
        raise SurveyCoderError("Existing codes are either columns of names or 0/1 columns. Choose one of the two.")
    if len(texts) > 1 and (columns.codes or columns.code_columns):
        raise SurveyCoderError(
            "With several text columns it is unclear which one the existing codes belong to. Import the file once "
            "for each text column, with that column's codes."
        )
    if wave and columns.wave:
        raise SurveyCoderError("The wave is either named, or taken from a column. Choose one of the two.")
    limits.check_shape(table.name, len(table.rows) * len(texts))
    notes = list(table.notes)
    table = _with_gaps(_names_unguarded(table), columns, notes)
    answers = {text: _texts(table, text) for text in texts}
    codes, codings = existing_codes(table, columns, codebook, notes)
    ids, kept = read_ids(table, columns.id), read_kept_columns(table, columns.weight, columns.keep)
    waves = [wave.strip()] * len(ids) if wave else read_waves(table, columns.wave or find_wave_column(table))
    if "Status" in table.columns:  # Qualtrics's
        tests = [key for key, status in zip(ids, table.labelled("Status"), strict=True) if status in _TEST_RUNS]
        said = (
            f"Qualtrics marks these ids as previews or tests: {format_names(tests)}. You can exclude them from results."
        )
        notes += [said] * bool(tests)
    asked = {text: _questions(table, columns.question, text, len(texts) > 1) for text in texts}
    _refuse_repeats(table, ids, waves, asked[texts[0]], columns.question)

    weight = table.named(columns.weight) if columns.weight else ""
    wordings = {name: table.wordings[name] for name in kept[0] if name in table.wordings}
    deliveries = {
        group: ImportBatch(group, [], codes, "", table.name * (columns.id is None), weight, notes * (i == 0), wordings)
        for i, group in enumerate(dict.fromkeys(columns.groups.get(text) for text in texts))
    }
    for i, respondent in enumerate(ids):
        for text in texts:
            response = Response(answers[text][i], asked[text][i], respondent, waves[i])
            deliveries[columns.groups.get(text)].rows.append(ImportRow(response, codings[i], kept[i]))
    return list(deliveries.values())


def _texts(table: Table, column: str) -> list[str]:
    texts = table.labelled(column)
    if len(longest := max(texts, key=len)) > limits.CHARACTERS:
        raise SurveyCoderError(
            f"{table.row_named(texts.index(longest))} has a response of {len(longest):,} characters, and the limit is "
            f"{limits.CHARACTERS:,}. Shorten it, or split it over several rows."
        )
    return texts


def _names_unguarded(table: Table) -> Table:
    """An audit's list or a sheet, come back: we put an apostrophe before an id such as -4x."""
    if table.columns[:3] != ["id", "question", "text"] or table.is_our_export:
        return table
    names = {0, 1, *[3] * (table.columns[3:4] == ["wave"])}
    rows = [
        (n, [unescape_formula(cell) if i in names else cell for i, cell in enumerate(cells)]) for n, cells in table.rows
    ]
    return replace(table, rows=rows)


def _with_gaps(table: Table, columns: Columns, notes: list[str]) -> Table:
    """In a file of nothing but answers and codes, an empty row is a respondent who gave none."""
    if not table.gaps or columns.id:
        return table
    answers = {table.position(column) for column in (*columns.text, *columns.codes)}
    if columns.code_columns:
        first, last = sorted(map(table.position, columns.code_columns))
        answers.update(range(first, last + 1))
    if len(answers) < len(table.columns):
        notes.append(f"Empty rows, such as row {table.gaps[0]}, were passed over and not numbered.")
        return table
    return replace(table, rows=sorted([*table.rows, *((number, [""] * len(answers)) for number in table.gaps)]))


def _questions(table: Table, column: str | None, text: str, several_texts: bool) -> list[Question]:
    text = table.named(text)
    if column is None:
        return [Question(text, table.wordings.get(text, ""))] * len(table.rows)
    known: dict[str, Question] = {}
    spelt: dict[str, Question] = {}
    asked = []
    for (number, _), value in zip(table.rows, table.labelled(column), strict=True):
        if not value.strip():
            raise SurveyCoderError(f"Row {number} of “{table.name}” names no question in “{column}”. Fill it in.")
        if value not in spelt:
            name = " ".join(value.split()) + f": {text}" * several_texts
            spelt[value] = known.setdefault(normalize_text(name), Question(name))
        asked.append(spelt[value])
    return asked


def _refuse_repeats(
    table: Table, ids: list[str], waves: list[str], asked: list[Question], question_column: str | None
) -> None:
    first: dict[tuple[str, str, str], int] = {}
    for (number, _), respondent, wave, question in zip(table.rows, ids, waves, asked, strict=True):
        if (earlier := first.setdefault((respondent, wave, question.name), number)) != number:
            other = "" if question_column else ", or name the column that tells their questions or waves apart"
            raise SurveyCoderError(
                f"The id “{respondent}” occurs twice for the question “{question.name}”, in rows {earlier} and "
                f"{number} of “{table.name}”. Give each its own id{other}. Nothing was imported."
            )
