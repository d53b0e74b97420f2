"""Codes, and the codebook that the questions of a group share."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from coding.domain.tokens import normalize_text

_WHOLE_NUMBER = regex.compile(r"0*(\d+)(?:[.,]0+)?")
_PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’‚‛´`ʼ′", "'") | dict.fromkeys("“”„‟«»", '"') | dict.fromkeys("‐‑‒–—−", "-")
)
_INVISIBLE = regex.compile("[\\u00ad\\u200b\\u200e\\u200f\\u2060\\ufeff]")
_SPACED_PUNCTUATION = regex.compile(r" ?([-/]) ?")


def code_key(name: str) -> str:
    """Return the key that all spellings of one code share, such as `Taxes` and `taxes `, or `1`, `1.0` and `01`."""
    number = _WHOLE_NUMBER.fullmatch(name.strip())
    return number[1] if number else normalize_text(name)


def plain_key(name: str) -> str:
    """Return a `code_key` that also ignores typography: kinds of quotation mark and dash, and spaces round them."""
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", name.translate(_PLAIN_PUNCTUATION)))
    return code_key(_SPACED_PUNCTUATION.sub(r"\1", plain))


@dataclass(frozen=True)
class Code:
    """One label that a response can be given."""

    name: str
    """The name that coders and exports show."""
    definition: str = ""
    """When the code applies."""
    id: int = 0
    """The code's identity in the project, which a rename keeps. It is 0 outside a project."""
    number: str = ""
    """The user's own number for the code, such as 12 or 3.1."""
    parent: str = ""
    """The name of the category that the code belongs to, if any."""
    examples: tuple[str, ...] = ()
    """Texts that the code applies to."""
    exclusive: bool = False
    """Whether the code is never suggested together with another, like "don't know"."""


@dataclass(frozen=True)
class Codebook:
    """The codes of a question group, in order. Iterating over a codebook yields its codes."""

    codes: tuple[Code, ...] = ()
    """The codes, in codebook order."""
    one_code: bool = False
    """Whether every response gets exactly one code."""

    def __iter__(self) -> Iterator[Code]:
        return iter(self.codes)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the codes, in codebook order."""
        return tuple(code.name for code in self.codes)

    @cached_property
    def ids(self) -> tuple[int, ...]:
        """The ids of the codes, in codebook order."""
        return tuple(code.id for code in self.codes)

    def find(self, name: str) -> Code | None:
        """Return the code with that name, ignoring case, spacing and typography, or None if there is none."""
        return self._by_name.get(code_key(name)) or self._by_plain_name.get(plain_key(name))

    def numbered(self, number: str) -> Code | None:
        """Return the code that the user gave that number, or None if there is none."""
        return self._by_number.get(code_key(number))

    def names_of(self, ids: frozenset[int]) -> list[str]:
        """Return the names of the codes with these ids, in codebook order."""
        return [code.name for code in self.codes if code.id in ids]

    @cached_property
    def _by_name(self) -> dict[str, Code]:
        return {code_key(code.name): code for code in self.codes}

    @cached_property
    def _by_plain_name(self) -> dict[str, Code]:
        return {plain_key(code.name): code for code in self.codes}

    @cached_property
    def _by_number(self) -> dict[str, Code]:
        return {code_key(code.number): code for code in self.codes if code.number}
