"""From a table to responses with their codes. Whatever is wrong with a file comes to light here, before any write."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from coding.domain.codebook import Code, Codebook, code_key
from coding.domain.decisions import Source
from coding.domain.errors import SurveyCoderError, counted, listed
from coding.domain.responses import Question, Response
from coding.domain.tokens import fold
from coding.formats.cells import NO_CODE, split_names, unguard
from coding.formats.tables import Table
from coding.workflows.columns import BLANKS, MARKS, ZEROS, Columns


class Coding(NamedTuple):
    """Codes by their `code_key`."""

    given: frozenset[str]
    judged: frozenset[str] | None = None
    """None is the whole codebook."""


class Incoming(NamedTuple):
    response: Response
    coding: Coding | None
    kept: dict[str, str]


@dataclass
class Delivery:
    """What one group is to receive."""

    group: str | None
    rows: list[Incoming]
    codes: Sequence[Code] = ()
    about: str = ""
    ids_are_row_numbers: bool = False
    weight: str = ""
    notes: list[str] = field(default_factory=list)


def parse(table: Table, columns: Columns, wave: str, codebook: Codebook) -> list[Delivery]:
    """`codebook` is that of the group that any existing codes go to."""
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
    notes = list(table.notes)
    table = _with_gaps(_names_unguarded(table), columns, notes)
    if columns.code_columns:
        codes, codings = _indicators(table, *columns.code_columns)
    else:
        codes, codings = _names(table, columns.codes, codebook, notes)
    if table.is_our_export:
        codings = _without_suggestions(table, codings, notes)
    ids, kept = _ids(table, columns.id), _kept(table, columns)
    ours = table.columns[:4] == ["id", "question", "text", "wave"] and not wave  # an export or a sheet, come back
    waves = [value.strip() for value in table.values("wave")] if ours else [wave.strip()] * len(ids)
    asked = {text: _questions(table, columns.question, text, len(texts) > 1) for text in texts}
    _refuse_repeats(table, ids, waves, asked[texts[0]], columns.question)

    weight = table.columns[table.position(columns.weight)] if columns.weight else ""
    deliveries = {
        group: Delivery(group, [], codes, "", columns.id is None, weight, notes)
        for group in dict.fromkeys(columns.groups.get(text) for text in texts)
    }
    positions = {text: table.position(text) for text in texts}
    for i, (_, cells) in enumerate(table.rows):
        for text, position in positions.items():
            response = Response(cells[position], asked[text][i], ids[i], waves[i])
            deliveries[columns.groups.get(text)].rows.append(Incoming(response, codings[i], kept[i]))
    return list(deliveries.values())


def _names_unguarded(table: Table) -> Table:
    """An audit's list or a sheet, come back: we put an apostrophe before an id such as -4x."""
    if table.columns[:3] != ["id", "question", "text"] or table.is_our_export:
        return table
    names = {0, 1, *[3] * (table.columns[3:4] == ["wave"])}
    rows = [(n, [unguard(cell) if i in names else cell for i, cell in enumerate(cells)]) for n, cells in table.rows]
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


def _without_suggestions(table: Table, codings: list[Coding | None], notes: list[str]) -> list[Coding | None]:
    """Or a model would learn from, and be tested on, its own guesses."""
    guessed = [source in (Source.SUGGESTED, Source.AUTOMATIC, Source.PROPAGATED) for source in table.values("source")]
    if count := sum(guess and coding is not None for guess, coding in zip(guessed, codings, strict=True)):
        notes.append(
            f"The codes of {counted(count, 'row')} were only suggested or copied, so they were left out. Where a "
            "person has checked a row, clear its cell under “source” and import again."
        )
    return [None if guess else coding for guess, coding in zip(guessed, codings, strict=True)]


def _ids(table: Table, column: str | None) -> list[str]:
    if column is None:
        return [str(number) for number in range(1, len(table.rows) + 1)]
    ids = [value.strip() for value in table.values(column)]
    if "" in ids:
        raise SurveyCoderError(
            f"Row {table.rows[ids.index('')][0]} of “{table.name}” has no id in “{column}”. Fill it in, or import "
            "without an id column to number the rows."
        )
    return ids


def _questions(table: Table, column: str | None, text: str, several_texts: bool) -> list[Question]:
    text = table.columns[table.position(text)]
    if column is None:
        return [Question(text, table.wordings.get(text, ""))] * len(table.rows)
    known: dict[str, Question] = {}
    asked = []
    for (number, _), value in zip(table.rows, table.values(column), strict=True):
        if not value.strip():
            raise SurveyCoderError(f"Row {number} of “{table.name}” names no question in “{column}”. Fill it in.")
        name = " ".join(value.split()) + f": {text}" * several_texts
        asked.append(known.setdefault(fold(name), Question(name)))
    return asked


def _refuse_repeats(
    table: Table, ids: list[str], waves: list[str], asked: list[Question], question_column: str | None
) -> None:
    first: dict[tuple[str, str, str], int] = {}
    for (number, _), respondent, wave, question in zip(table.rows, ids, waves, asked, strict=True):
        if (earlier := first.setdefault((respondent, wave, question.name), number)) != number:
            other = "" if question_column else ", or name the column that tells their questions apart"
            raise SurveyCoderError(
                f"The id “{respondent}” occurs twice for the question “{question.name}”, in rows {earlier} and "
                f"{number} of “{table.name}”. Give each its own id{other}. Nothing was imported."
            )


def _kept(table: Table, columns: Columns) -> list[dict[str, str]]:
    if columns.weight:
        for (number, _), value in zip(table.rows, table.values(columns.weight), strict=True):
            if fold(value) not in BLANKS and not _is_weight(value):
                raise SurveyCoderError(
                    f"The weight “{value}” in row {number} of “{table.name}” is not a number of 0 or more. Correct it, "
                    "or choose another weight column."
                )
    positions = [table.position(name) for name in filter(None, [columns.weight, *columns.keep])]
    return [{table.columns[i]: cells[i] for i in positions} for _, cells in table.rows]


def _is_weight(value: str) -> bool:
    try:
        return 0 <= float(value.replace(",", ".")) < math.inf
    except ValueError:
        return False


def _names(
    table: Table, columns: Sequence[str], codebook: Codebook, notes: list[str]
) -> tuple[list[Code], list[Coding | None]]:
    spellings: dict[str, dict[str, None]] = {}
    codings: list[Coding | None] = []
    positions, missing = [table.position(column) for column in columns], 0
    for _, cells in table.rows:
        names = []
        for cell in (cells[position].strip() for position in positions):
            if cell == "NA" and not codebook.find(cell):  # how R writes an empty cell
                missing += 1
            elif cell:
                names += [cell] if codebook.find(cell) else split_names(cell)
        keys = {code_key(name): name for name in names if fold(name) != NO_CODE}
        for key, name in keys.items():
            spellings.setdefault(key, {})[name] = None
        codings.append(Coding(frozenset(keys)) if names else None)
    if missing:
        notes.append(
            f"“NA” in {counted(missing, 'cell')} was read as not coded. If it is a code, add it to the codebook first."
        )
    notes += [f"{listed(forms)} were read as one code." for forms in spellings.values() if len(forms) > 1]
    return [Code(next(iter(forms))) for forms in spellings.values()], codings


def _indicators(table: Table, first: str, last: str) -> tuple[list[Code], list[Coding | None]]:
    start, end = sorted([table.position(first), table.position(last)])
    names = table.columns[start : end + 1]
    keys = [code_key(name) for name in names]
    if twins := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise SurveyCoderError(f"The columns {listed(twins)} name the same code. Rename or remove one of them.")
    read = []
    known: dict[tuple[str, ...], tuple[frozenset[str], frozenset[str]]] = {}
    for number, cells in table.rows:
        run = tuple(cells[start : end + 1])
        if run not in known:
            values = [fold(cell) for cell in run]
            for name, cell, value in zip(names, run, values, strict=True):
                if not (value in ZEROS or value in MARKS or value in BLANKS):
                    raise SurveyCoderError(
                        f"Row {number} of “{table.name}” has “{cell[:40]}” in the code column “{name}”, where 1, 0, x "
                        "or nothing belongs. Correct it, or check the first and last code column."
                    )
            known[run] = (
                frozenset(key for key, value in zip(keys, values, strict=True) if value in MARKS),
                frozenset(key for key, value in zip(keys, values, strict=True) if value not in BLANKS),
            )
        read.append(known[run])
    # Where zeros are written out, a blank is unknown; where only marks are, it is a no beside a mark.
    with_zeros, every = any(given != judged for given, judged in known.values()), frozenset(keys)
    codings = [Coding(given, judged if with_zeros else every) if judged else None for given, judged in read]
    if NO_CODE in keys:  # a column of a blind sheet, not a code
        for (number, _), coding in zip(table.rows, codings, strict=True):
            if coding and NO_CODE in coding.given and len(coding.given) > 1:
                raise SurveyCoderError(f"Row {number} of “{table.name}” has both a code and “{NO_CODE}”. Clear one.")
        every -= {NO_CODE}
        codings = [Coding(c.given - {NO_CODE}, every) if c and c.given else None for c in codings]
    return [Code(name) for name, key in zip(names, keys, strict=True) if key != NO_CODE], codings
