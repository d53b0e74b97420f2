"""Finding the codes in a cell, however somebody has joined them.

A semicolon always separates codes. A comma, a slash, a plus or a line break may also be part of a name, so it separates
only parts that are codes: in the codebook, or standing alone elsewhere in the file. So does a bar, unless it has no
spaces round it and the file has no semicolons.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from coding.domain import limits
from coding.domain.codebook import Codebook, code_key, plain_key
from coding.domain.tokens import normalize_text
from coding.formats.cells import NO_CODE, split_names
from coding.formats.marks import MISSING_CELLS

_LINE_BREAK = "\ue000"  # stands for one while spaces are tidied
_SEPARATOR = re.compile(f"( ?[,，、/+|{_LINE_BREAK}][ ,{_LINE_BREAK}]*)")
_POSSIBLE_SEPARATOR = re.compile(r" ?[,，、/+|&] ?| and ")
_LIST_OF_NUMBERS = re.compile(rf"-?\d+(\.\d+)*([, +{_LINE_BREAK}]+-?\d+(\.\d+)*)*,?")
_NUMBER_WITH_NAME = re.compile(r"(?P<number>\d[\d.]*?)[ .:=)-]+(?P<name>\D.*)")
_LIST = re.compile(r"(?s)\[(.*)\]|\{(.*)\}|c\((.*)\)|\((.*['\"].*)\)")
_EMPTY_LISTS = ("character(0)", "set()", "c()", "()")
_TIGHT_COMMA = re.compile(r"(?<=\S),(?=[^\s\d])")  # no name is written with one
_TIGHT_BAR = re.compile(r"(?<! )\|(?! )")
_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,\s]+)""")
_LABEL_STUDIO_KEYS = ("choices", "labels", "taxonomy")
_MAX_PIECES_OF_A_NAME = 12


class CellSplitter:
    """Splits the cells of one file into the names of codes."""

    def __init__(self, cells: Collection[str], codebook: Codebook, recode: Mapping[str, str], remedy: str) -> None:
        """Learn from all the distinct `cells` which names stand alone. `remedy` is for a file with too many codes."""
        self._codebook = codebook
        self._recode = {plain_key(value): replacement for value, replacement in recode.items()}
        self.recoded: set[str] = set()
        """The `plain_key` of each value of `recode` that the file has."""
        self.missing_marks: set[str] = set()
        self.split_by_guess: list[str] = []
        """The texts that were split although the codebook does not have all their parts."""
        self.like_decimals: list[str] = []
        """The lists of two numbers, such as 1,2, that may also be one code's number with a decimal comma."""
        self._has_semicolons = any(";" in cell for cell in cells)
        self._has_lists = any(_read_list(cell, has_lists=False) for cell in cells)
        self._parts = {cell: list(self._split_surely(cell)) for cell in cells}
        self._alone: set[str] = set()
        self._names: dict[str, list[str]] = {}
        self._separating_commas: set[str] = set()  # with or without a space after them
        parts = sorted(dict.fromkeys(part for parts in self._parts.values() for part in parts), key=len)
        for part in parts:  # the shortest first, since longer ones are made of them
            self._names[part] = self._split_into_codes(part)
            limits.check_codes(len(self._alone) // 2, remedy)
        self._split_at_remaining_commas()
        left_whole = {name for names in self._names.values() for name in names}
        self._pieces = Counter(plain_key(piece) for name in left_whole for piece in name.split(",") if "," in name)

    def names_in(self, cell: str) -> list[str]:
        """Return the names in a cell. A known code has the file's spelling, unless the file gives its number."""
        names = [name for part in self._parts[cell] for name in self._names[part]]
        return [final for name in names for final in self.recode(name)]

    def may_be_several(self, name: str) -> bool:
        """Return whether a name that was left whole has a part that is a code, or only parts that others have too."""
        parts = _POSSIBLE_SEPARATOR.split(name)
        is_settled = self._codebook.find(name) or name in self._recode.values()
        has_common_pieces = "," in name and all(self._pieces[plain_key(piece)] > 1 for piece in name.split(","))
        return len(parts) > 1 and not is_settled and (has_common_pieces or any(map(self._is_code, parts)))

    def recode(self, name: str) -> list[str]:
        """Return the names that the user has put in the place of this one, or else the name itself."""
        key = plain_key(name)
        if key not in self._recode:
            return [self._look_up(name) or name]
        self.recoded.add(key)
        return [self._look_up(each) or each for each in split_names(self._recode[key])]

    def _split_surely(self, cell: str) -> Iterator[str]:
        """Yield the parts of a list, or those between semicolons or bars. Parts that mean missing are left out."""
        if self._is_settled(cell):
            yield " ".join(cell.split())
            return
        parts = _read_list(cell, has_lists=self._has_lists)
        if parts is None:
            parts = split_names(re.sub(r"\s*[\r\n]\s*", _LINE_BREAK, cell).replace("；", ";"))
        for part in parts:
            for piece in [part] if self._has_semicolons or self._is_settled(part) else _TIGHT_BAR.split(part):
                piece = piece.strip(f" {_LINE_BREAK}")
                if self._is_settled(piece) or normalize_text(piece) not in MISSING_CELLS:
                    yield piece
                elif piece:
                    self.missing_marks.add(piece)

    def _is_settled(self, text: str) -> bool:
        return bool(text) and (plain_key(text) in self._recode or self._look_up(text) is not None)

    def _is_code(self, text: str) -> bool:
        return self._is_settled(text) or plain_key(text) in self._alone

    def _look_up(self, text: str) -> str | None:
        """Return a known code's name as the file spells it, or the name of the code with that number, or None."""
        if self._codebook.find(text):
            return " ".join(text.split())
        code = self._codebook.numbered(text)
        if code is None and (both := _NUMBER_WITH_NAME.fullmatch(text)):  # such as "3 - Parks"
            code = self._codebook.numbered(both["number"])
            code = code if code is self._codebook.find(both["name"]) else None
        return code.name if code else None

    def _split_into_codes(self, part: str) -> list[str]:
        whole = part.replace(_LINE_BREAK, " ")
        if self._is_settled(whole):
            return [whole]
        if _LIST_OF_NUMBERS.fullmatch(part) and not code_key(part).isdigit():
            if part.count(",") == 1 and self._codebook.numbered(part.replace(",", ".")):
                self.like_decimals.append(part)
            numbers = re.findall(r"-?[\d.]+", part)
            self._alone.update(map(plain_key, numbers))
            return numbers
        names = self._fewest_codes(part.strip(", "))
        if not names:
            self._alone.add(plain_key(whole.strip(", ") or whole))
            return [whole.strip(", ") or whole]
        if len(names) > 1 and not any("," in name for name in names):
            self._separating_commas.update(re.findall(", ?", part))
        if len(names) > 1 and not all(map(self._is_settled, names)):
            self.split_by_guess.append(whole)
        return names

    def _fewest_codes(self, text: str) -> list[str] | None:
        """Return the fewest codes that make up the text, or None. A code's own name may hold a separator."""
        pieces = _SEPARATOR.split(text.replace(_LINE_BREAK, f" {_LINE_BREAK}"))  # with a separator between any two
        best: dict[int, list[str]] = {0: []}  # by the position of the next piece
        for start in range(0, len(pieces), 2):
            if start not in best:
                continue
            for end in range(start + 1, min(start + 2 * _MAX_PIECES_OF_A_NAME, len(pieces)) + 1, 2):
                name = " ".join("".join(pieces[start:end]).replace(_LINE_BREAK, " ").split())
                if self._is_code(name) and (end + 1 not in best or len(best[start]) + 1 < len(best[end + 1])):
                    best[end + 1] = [*best[start], name]
        return best.get(len(pieces) + 1)

    def _split_at_remaining_commas(self) -> None:
        """Split at commas even where only some parts are codes, if the file is known to separate codes that way."""

        def split(name: str) -> list[str]:
            pieces = [piece.strip() for piece in name.split(",") if piece.strip()]
            if len(pieces) < 2 or self._is_settled(name):
                return [name]
            has_code = any(map(self._is_code, pieces))
            if _TIGHT_COMMA.search(name) and (has_code or self._separating_commas):
                pieces = _TIGHT_COMMA.split(name)
            elif not has_code or ", " not in self._separating_commas or self._has_semicolons or self._codebook:
                return [name]
            self.split_by_guess.append(name)
            return pieces

        splits = {name: split(name) for name in dict.fromkeys(name for names in self._names.values() for name in names)}
        self._names = {part: [piece for name in names for piece in splits[name]] for part, names in self._names.items()}


def _read_list(cell: str, *, has_lists: bool) -> list[str] | None:
    """Return the members of a list as Python, R or JSON write it, or None if the cell is no list."""
    if cell in _EMPTY_LISTS:
        return [NO_CODE]
    match = _LIST.fullmatch(cell)
    if not match:
        return None
    with suppress(ValueError, RecursionError):
        return list(_members(json.loads(cell, parse_int=str, parse_float=str))) or [NO_CODE]
    inside = next(group for group in match.groups() if group is not None).strip()
    if _LIST_OF_NUMBERS.fullmatch(inside):
        return [inside]
    if not inside.startswith(("'", '"')):  # a single name in brackets, such as [Refused], is a list only among lists
        return [member.strip() for member in inside.split(",")] if "," in inside or has_lists else None
    if re.search(r"['\"]: ", inside):  # a dictionary as Python writes it
        inside = " ".join(re.findall(r"\[(.*?)\]", inside))
    return [re.sub(r"\\(.)", r"\1", "".join(groups)) for groups in _QUOTED.findall(inside)]


def _members(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        named = [value[key] for key in _LABEL_STUDIO_KEYS if key in value]
        value = named or list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from _members(member)
    elif isinstance(value, str):
        yield " ".join(value.split())
