"""Reading a column for each code, whose cells hold a yes, a no or nothing."""

import re
from collections.abc import Mapping, Sequence
from operator import itemgetter
from os.path import commonprefix

from coding.domain import limits
from coding.domain.codebook import Code, Codebook, code_key, plain_key
from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text
from coding.formats.cells import NO_CODE
from coding.formats.marks import BLANK_CELLS, CROSSES, NO_CELLS, TICKS, YES_CELLS, is_mark
from coding.formats.table import Table, starts_with_our_columns
from coding.workflows.importing.codes.codings import Coding, ExistingCodes

_CELL_EXCERPT_CHARACTERS = 40  # quoted in a message
_NUMBER_BEFORE_LABEL = re.compile(r"\(?-?\d+[ .:=)-]+")  # as in "1. Yes"

# How a question's name ends, where it stands before each option: in platforms' exports, in labels and by hand.
_QUESTION_END = re.compile(r"\(choice=|\[|[/:_.?]+ ?| - ")
_SURE_QUESTION_END = {"heading": re.compile(r".*\(choice="), "label": re.compile(r".*(: | - |\? )")}


def read_indicator_columns(
    table: Table, headings: Sequence[str], codebook: Codebook, recode: Mapping[str, str], notes: list[str]
) -> ExistingCodes:
    """Return the code of each of these columns and each row's coding, and add to `notes` whatever was guessed."""
    limits.check_codes(len(headings), "Check the first and last code column.")
    names = _name_codes(table, headings, codebook, notes)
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


def _name_codes(table: Table, headings: Sequence[str], codebook: Codebook, notes: list[str]) -> list[str]:
    """Return the name of each column's code. In SPSS and Stata, it comes from the variable's label."""
    names = list(headings)
    labels = [table.wordings.get(name, "") for name in names]
    if starts_with_our_columns(table.columns):  # our own files mark a code that is named like another column
        names = [name.removesuffix(" (code)") for name in names]
    if table.labelled_variables and all(labels) and len(set(map(normalize_text, labels))) == len(labels):
        labels = _remove_shared_question(labels, codebook, "label", notes)
        names = [name if codebook.find(name) else label for name, label in zip(names, labels, strict=True)]
    elif not starts_with_our_columns(table.columns):
        names = _remove_shared_question(names, codebook, "heading", notes)
    return [(codebook.find(name) or codebook.numbered(name) or Code(name)).name for name in names]


def _remove_shared_question(names: list[str], codebook: Codebook, kind: str, notes: list[str]) -> list[str]:
    """Remove the question that all the names start with, as in "Themes/Taxes" and "Themes/Jobs".

    Unless it ends as only a question does in this `kind` of name, the codebook must know half of what remains.
    """

    def count_known(names: list[str]) -> int:
        return sum(bool(codebook.find(name) or codebook.numbered(name)) for name in names)

    def without(question: str) -> list[str]:
        closing = "]" if question.endswith("[") else ")" if question.endswith("=") else ""
        return [name.removeprefix(question).removesuffix(closing).strip() or name for name in names]

    shared = commonprefix(names)  # noqa: RUF071 (these are no paths)
    questions = [shared[: end.end()] for end in _QUESTION_END.finditer(shared)]
    question = max(reversed(questions), key=lambda each: count_known(without(each)), default="")
    if 2 * count_known(without(question)) < len(names):
        sure = _SURE_QUESTION_END[kind].match(shared) if len(names) > 1 else None
        question = sure[0] if sure else ""
    if not question or count_known(names):
        return names
    notes.append(f"“{question.strip()}” was taken for the question's name, and left out of the codes' names.")
    return without(question)


class _MarkReader:
    """Reads the cells of indicator columns."""

    def __init__(self, table: Table, cells: set[str], recode: Mapping[str, str], notes: list[str]) -> None:
        self._table = table
        self._recode = {normalize_text(value): replacement for value, replacement in recode.items()}
        marks = set(map(normalize_text, cells))
        # Beside another mark for yes, a cross says no. The letter x does so only beside ticks, with no cell empty.
        self._crosses = marks & CROSSES if marks & (YES_CELLS - CROSSES - {"x"}) else set()
        if marks & TICKS and "" not in marks:
            self._crosses |= marks & {"x"}
        if self._crosses - self._recode.keys():
            notes.append(f"{format_names(sorted(self._crosses))} was read as no, since another mark says yes.")

    def read(self, row_index: int, column: str, code: str, cell: str) -> bool | None:
        """Return whether a cell says yes, or None if it is blank.

        A value's label, such as Yes or No, counts before its number, which is often 1 or 2.
        """
        labels = self._table.value_labels.get(column, {})
        label = _plain_label(cell, labels.get(cell, ""))
        value = normalize_text(cell)
        if value in self._crosses and value not in self._recode:
            return False
        # "No, never" is a no where another label says yes. By itself, "No parking" is just the option's name.
        has_yes = any(_first_word(_plain_label(*each)) in YES_CELLS for each in labels.items())
        readings = [label, _first_word(label) if has_yes or not is_mark(value) else "", value]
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
            f"“{column}”, where 1, 0, x or nothing belongs. Check the first and last code column, and the last row "
            "of the data, or recode that value as yes or no.",
            argument="recode",
        )


def _plain_label(cell: str, label: str) -> str:
    label = label.removesuffix(f" ({cell})")
    return normalize_text(label[number.end() :] if (number := _NUMBER_BEFORE_LABEL.match(label)) else label)


def _first_word(label: str) -> str:
    return re.split(r"[ ,]", label)[0]
