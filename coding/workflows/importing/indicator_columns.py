"""Reading a column for each code, whose cells hold a yes, a no or nothing."""

import re
from collections.abc import Mapping, Sequence
from operator import itemgetter

from coding.domain import limits
from coding.domain.codebook import Code, Codebook, code_key, plain_key
from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANK_CELLS, CROSSES, NO_CELLS, NO_CODE, TICKS, YES_CELLS
from coding.formats.table import Table, starts_with_our_columns
from coding.workflows.importing.codings import Coding, ExistingCodes

_CELL_EXCERPT_CHARACTERS = 40  # quoted in a message
_NUMBER_BEFORE_LABEL = re.compile(r"\(?-?\d+[ .:=)-]+")  # as in "1. Yes"

# How a question's name is put before each option: by survey platforms, in variable labels, and by hand.
_PLATFORM_PREFIXES = (r"(.+)/(.+)", r"(.+?)/(.+)", r"(.+?) ?\[(.+)\]", r"(.+) \(choice=(.+)\)")
_LABEL_PREFIXES = (r"(.+(?:: | - |\? ))(.+)", r"(.+?(?:: | - |\? ))(.+)")
_OTHER_PREFIXES = (r"(.+)___(.+)", r"(.+)[_.](.+)", r"(.+?)[_. ](.+)")


def read_indicator_columns(
    table: Table, headings: Sequence[str], codebook: Codebook, recode: Mapping[str, str], notes: list[str]
) -> ExistingCodes:
    """Return the code of each of these columns and each row's coding, and add to `notes` whatever was guessed."""
    limits.check_codes(len(headings), "Check the first and last code column.")
    names = _name_codes(table, headings, codebook)
    keys = [code_key(name) for name in names]
    plain_keys = [key if codebook.find(name) else plain_key(name) for name, key in zip(names, keys, strict=True)]
    if duplicates := [heading for heading, key in zip(headings, plain_keys, strict=True) if plain_keys.count(key) > 1]:
        raise InvalidInputError(
            f"The columns {format_names(duplicates)} name the same code. Rename or remove one of them."
        )

    # Many rows have the same pattern of cells, so each pattern is read once.
    positions = [table.position(heading) for heading in headings]
    cells_of = itemgetter(*positions, positions[0])  # with one position, it would give no tuple
    patterns = [cells_of(cells) for _, cells in table.rows]
    reader = _MarkReader(table, set().union(*set(patterns)), recode, notes)
    literal_codings: dict[tuple[str, ...], Coding] = {}
    for index, pattern in enumerate(patterns):
        if pattern not in literal_codings:
            marks = [reader.read(index, *each) for each in zip(headings, names, pattern, strict=False)]
            literal_codings[pattern] = Coding(
                given=frozenset(key for key, mark in zip(keys, marks, strict=True) if mark),
                judged=frozenset(key for key, mark in zip(keys, marks, strict=True) if mark is not None),
            )

    # If any cell says no, a blank is unknown. If cells only ever say yes, a blank in a row with a yes is a no.
    blank_is_unknown = table.is_our_export or any(each.given != each.judged for each in literal_codings.values())
    is_blind_sheet = NO_CODE in keys  # which has a column to mark when no code applies
    all_keys = frozenset(keys) - {NO_CODE}
    codings: dict[tuple[str, ...], Coding | None] = {}
    for pattern, (given, judged, _) in literal_codings.items():
        if not is_blind_sheet:
            codings[pattern] = Coding(given, judged if blank_is_unknown else all_keys) if judged else None
        elif NO_CODE in given and len(given) > 1:
            raise InvalidInputError(
                f"{table.describe_row(patterns.index(pattern))} has both a code and “{NO_CODE}”. Clear one."
            )
        else:
            codings[pattern] = Coding(given & all_keys, all_keys) if given else None
    codes = [Code(name) for name, key in zip(names, keys, strict=True) if key != NO_CODE]
    return ExistingCodes(codes, [codings[pattern] for pattern in patterns])


def _name_codes(table: Table, headings: Sequence[str], codebook: Codebook) -> list[str]:
    """Return the name of each column's code. In SPSS and Stata, it comes from the variable's label."""
    names = list(headings)
    labels = [table.wordings.get(name, "") for name in names]
    if starts_with_our_columns(table.columns):  # our own files mark a code that is named like another column
        names = [name.removesuffix(" (code)") for name in names]
    if table.labelled_variables and all(labels) and len(set(map(normalize_text, labels))) == len(labels):
        labels = _remove_shared_question(labels, codebook, _LABEL_PREFIXES)
        names = [name if codebook.find(name) else label for name, label in zip(names, labels, strict=True)]
    elif not starts_with_our_columns(table.columns):
        names = _remove_shared_question(names, codebook, _PLATFORM_PREFIXES[2:])
    return [(codebook.find(name) or codebook.numbered(name) or Code(name)).name for name in names]


def _remove_shared_question(names: list[str], codebook: Codebook, sure_prefixes: Sequence[str]) -> list[str]:
    """Remove the question that all the names start with, as in "Themes/Taxes" and "Themes/Jobs".

    Unless it is set off in one of the ways of `sure_prefixes`, the codebook must know some of what remains.
    """
    if any(map(codebook.find, names)):
        return names
    sure = []
    for prefix in (*_PLATFORM_PREFIXES, *_LABEL_PREFIXES, *_OTHER_PREFIXES):
        parts = [match.groups() for name in names if (match := re.fullmatch(prefix, name))]
        if len(parts) == len(names) and len({question for question, _ in parts}) == 1:
            options = [option.strip() for _, option in parts]
            if any(codebook.find(option) or codebook.numbered(option) for option in options):
                return options
            if prefix in sure_prefixes and len(names) > 1:
                sure.append(options)
    return sure[0] if sure else names


class _MarkReader:
    """Reads the cells of indicator columns."""

    def __init__(self, table: Table, cells: set[str], recode: Mapping[str, str], notes: list[str]) -> None:
        self._table = table
        self._recode = {normalize_text(value): replacement for value, replacement in recode.items()}
        marks = set(map(normalize_text, cells))
        # Beside ticks, a cross says no. The letter x does so only if no cell is left empty to say it.
        self._crosses = marks & (CROSSES if "" in marks else CROSSES | {"x"}) if marks & TICKS else set()
        if self._crosses - self._recode.keys():
            notes.append(f"Beside ticks, {format_names(sorted(self._crosses))} was read as no.")

    def read(self, row_index: int, column: str, code: str, cell: str) -> bool | None:
        """Return whether a cell says yes, or None if it is blank.

        A value's label, such as Yes or No, counts before its number, which is often 1 or 2.
        """
        label = self._table.value_labels.get(column, {}).get(cell, "").removesuffix(f" ({cell})")
        label = normalize_text(label[number.end() :] if (number := _NUMBER_BEFORE_LABEL.match(label)) else label)
        value = normalize_text(cell)
        if value in self._crosses and value not in self._recode:
            return False
        readings = [label, re.split(r"[ ,]", label)[0], value]
        if recoded := [self._recode[each] for each in (value, label) if each and each in self._recode]:
            readings = [normalize_text(recoded[0])]
        for reading in readings:
            if reading in YES_CELLS or reading in NO_CELLS or reading == "not":
                return reading in YES_CELLS
        if plain_key(cell) == plain_key(code):  # a ticked box repeats its option
            return True
        if readings[-1] in BLANK_CELLS:
            return None
        raise InvalidInputError(
            f"{self._table.describe_row(row_index)} has “{cell[:_CELL_EXCERPT_CHARACTERS]}” in the code column "
            f"“{column}”, where 1, 0, x or nothing belongs. Check the first and last code column, or recode that value "
            "as yes or no.",
            argument="recode",
        )
