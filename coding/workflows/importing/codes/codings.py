"""What a file says of its responses' codes."""

from typing import NamedTuple

from coding.domain.codebook import Code


class Coding(NamedTuple):
    """What a file says of one response's codes. Codes are given by their `code_key`."""

    given: frozenset[str]
    """The codes that apply."""
    judged: frozenset[str] | None = None
    """The codes that have a yes or a no. None stands for the whole codebook, apart from `unknown`."""
    unknown: frozenset[str] = frozenset()
    """The codes that one of our exports lists as having neither."""


class ExistingCodes(NamedTuple):
    """The codes that a file names, and how it codes each row."""

    codes: list[Code]
    codings: list[Coding | None]
    """One for each row. It is None where the row is not coded."""
