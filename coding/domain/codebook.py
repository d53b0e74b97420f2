"""Codes and the codebook that a question group shares."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from coding.domain.tokens import normalize_text

_WHOLE_NUMBER = regex.compile(r"0*(\d+)(?:[.,]0+)?")


def code_key(name: str) -> str:
    """What two spellings of one code share: `Taxes` and `taxes `, or `1`, `1.0` and `01`."""
    number = _WHOLE_NUMBER.fullmatch(name.strip())
    return number[1] if number else normalize_text(name)


@dataclass(frozen=True)
class Code:
    name: str
    definition: str = ""
    id: int = 0
    """Its identity in the project, which a rename keeps; 0 outside a project."""
    number: str = ""
    """The user's own, such as 12 or 3.1."""
    parent: str = ""
    """The category that it belongs to."""
    examples: tuple[str, ...] = ()
    exclusive: bool = False
    """Never suggested together with another code, like "don't know"."""


@dataclass(frozen=True)
class Codebook:
    codes: tuple[Code, ...] = ()
    one_code: bool = False
    """Every response gets exactly one."""

    def __iter__(self) -> Iterator[Code]:
        return iter(self.codes)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(code.name for code in self.codes)

    @cached_property
    def ids(self) -> tuple[int, ...]:
        return tuple(code.id for code in self.codes)

    @cached_property
    def _by_key(self) -> dict[str, Code]:
        return {code_key(code.name): code for code in self.codes}

    def find(self, name: str) -> Code | None:
        return self._by_key.get(code_key(name))

    def numbered(self, number: str) -> Code | None:
        return self._by_number.get(code_key(number))

    @cached_property
    def _by_number(self) -> dict[str, Code]:
        return {code_key(code.number): code for code in self.codes if code.number}

    def names_of(self, ids: frozenset[int]) -> list[str]:
        """The names of these codes, in codebook order."""
        return [code.name for code in self.codes if code.id in ids]
