"""Reading the codes that a file comes with: names or numbers in one column or several, or indicator columns."""

from collections.abc import Sequence

from coding.domain.codebook import Code, Codebook, code_key
from coding.domain.decisions import Source
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.formats.cells import NO_CODE, split_names
from coding.formats.marks import BLANK_CELLS, NO_CELLS, TICKS, is_mark
from coding.formats.table import Table, starts_with_our_columns
from coding.workflows.importing.codes.codings import Coding, ExistingCodes
from coding.workflows.importing.codes.indicator_columns import read_indicator_columns
from coding.workflows.importing.codes.name_columns import NameColumnReader
from coding.workflows.importing.columns import Columns


def read_existing_codes(table: Table, columns: Columns, codebook: Codebook, notes: list[str]) -> ExistingCodes:
    """Return the codes that the file names and each row's coding, and add to `notes` what the user should know."""
    headings = find_code_columns(table, columns)
    if not headings:
        return ExistingCodes([], [None] * len(table.rows))
    has_marks = bool(columns.code_columns) or _hold_marks(table, headings, codebook)
    if not columns.code_columns:
        _note_columns_read(table, columns, headings, notes, has_marks=has_marks)
    if has_marks:
        existing = read_indicator_columns(table, headings, codebook, columns.recode, notes)
    else:
        existing = NameColumnReader(table, headings, codebook, columns.recode).read(notes)
    existing = _read_blank_rows(table, columns, existing, notes, has_marks=has_marks)
    if not table.is_our_export:
        return existing
    if columns.codes and "unknown" in table.columns:
        existing = _apply_unknown_column(table, existing)
    return ExistingCodes(existing.codes, _keep_codings_by_people(table, existing.codings, notes))


def find_code_columns(table: Table, columns: Columns) -> list[str]:
    """Return the names of all the columns that hold existing codes. A heading stands for every column under it."""
    if columns.code_columns:
        ends = [table.position(name) for end in columns.code_columns for name in _columns_named(table, end)]
        return table.columns[min(ends) : max(ends) + 1]
    return list(dict.fromkeys(name for heading in columns.codes for name in _code_columns_under(table, heading)))


def _code_columns_under(table: Table, heading: str) -> list[str]:
    """Return the columns under a heading. An unnamed one may hold remarks, so it must share a code with the first."""
    first, *others = table.columns_under(heading)
    codes = set(map(normalize_text, table.values(first))) - {""} if others else set()
    return [
        first,
        *(
            name
            for name in others
            if name not in table.unnamed or codes.intersection(map(normalize_text, table.values(name)))
        ),
    ]


def _columns_named(table: Table, name: str) -> list[str]:
    return [name] if name in table.columns else table.columns_under(name)


def _hold_marks(table: Table, headings: Sequence[str], codebook: Codebook) -> bool:
    """Return whether columns that were chosen for their names of codes hold only marks, as indicator columns do."""
    cells = {normalize_text(cell) for heading in headings for cell in set(table.values(heading))} - BLANK_CELLS
    if (
        not cells
        or not all(map(is_mark, cells))
        or any(codebook.find(cell) or codebook.numbered(cell) for cell in cells)
    ):
        return False
    has_noes = not NO_CELLS.isdisjoint(cells)  # without any, a 1 may be the number of a code
    return cells <= TICKS | {"x"} or (len(headings) > 1 and has_noes and not any(map(table.value_labels.get, headings)))


def _note_columns_read(
    table: Table, columns: Columns, headings: Sequence[str], notes: list[str], *, has_marks: bool
) -> None:
    if has_marks:
        notes.append(f"Each of the columns {format_names(headings)} holds only marks, so it was read as one code.")
    elif len(headings) > len(set(columns.codes)):
        notes.append(f"Codes were read from all the columns under that heading: {format_names(headings)}.")
    chosen = {table.headings.get(name) for name in headings} - {None}
    if unread := [name for name in table.columns if table.headings.get(name) in chosen and name not in headings]:
        notes.append(
            f"These columns were not read: {format_names(unread)}. If they hold codes too, choose them as well."
        )


def _read_blank_rows(
    table: Table, columns: Columns, existing: ExistingCodes, notes: list[str], *, has_marks: bool
) -> ExistingCodes:
    """Give the responses without any code a no for every code, if the user says that they were read."""
    texts = table.values(columns.text[0])
    is_blank = [coding is None and bool(text.strip()) for coding, text in zip(existing.codings, texts, strict=True)]
    if columns.blank_means_no_code:
        judged = frozenset(code_key(code.name) for code in existing.codes) if has_marks else None
        codings = [
            Coding(frozenset(), judged) if blank else each
            for blank, each in zip(is_blank, existing.codings, strict=True)
        ]
        return existing._replace(codings=codings)
    if has_marks and any(is_blank) and not starts_with_our_columns(table.columns):
        notes.append(
            f"{format_count(sum(is_blank), 'response')} without any mark will count as not coded yet. If they were "
            "read and no code applies, import with the choice that a blank means no code."
        )
    return existing


def _apply_unknown_column(table: Table, existing: ExistingCodes) -> ExistingCodes:
    """Read the column in which our own export lists the codes that a response has neither a yes nor a no for."""
    cells = table.values("unknown")
    codes: dict[str, Code] = {}
    unknown_keys: dict[str, set[str]] = {}  # by cell
    for cell in dict.fromkeys(cells):
        for name in split_names(cell):
            if name != NO_CODE:
                codes[code_key(name)] = Code(name)
                unknown_keys.setdefault(cell, set()).add(code_key(name))
    codes |= {code_key(code.name): code for code in existing.codes}
    codings = [
        None if coding is None else Coding(coding.given, unknown=frozenset(unknown_keys.get(cell, ())))
        for coding, cell in zip(existing.codings, cells, strict=True)
    ]
    return ExistingCodes(list(codes.values()), codings)


def _keep_codings_by_people(table: Table, codings: list[Coding | None], notes: list[str]) -> list[Coding | None]:
    """Drop the codings that no person made. Otherwise a model would learn from, and be tested on, its own guesses."""
    automatic_sources = {source for source in Source if not source.by_person}
    by_people = [
        None if source in automatic_sources else coding
        for source, coding in zip(table.values("source"), codings, strict=True)
    ]
    dropped_count = by_people.count(None) - codings.count(None)
    if dropped_count:
        notes.append(
            f"The codes of {format_count(dropped_count, 'row')} were only suggested or copied, so they were left out. "
            "Where a person has checked a row, clear its cell under “source” and import again."
        )
    return by_people
