"""Names for variables that SPSS and Stata accept."""

import unicodedata
from collections.abc import Sequence

import regex

_MAX_STEM_CHARACTERS = 27  # Stata allows 32 in a name, and a repeated name needs room for a suffix
_MAX_STEM_BYTES = 52  # SPSS allows 64
_RESERVED_NAMES = {  # by SPSS or by Stata
    *("all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"),
    *("byte", "double", "float", "if", "in", "int", "long", "strl", "using"),
}
# Inside an SPSS file, each name is cut to this many bytes. The pieces of a long text take a shorter stem, and a digit.
_SHORT_NAME_BYTES = 8
_PIECE_STEM_BYTES = 5


def legal_names(headings: Sequence[str]) -> list[str]:
    """Return a distinct name for each heading that both SPSS and Stata accept.

    A legal name in small letters is kept, so a code called Status never takes the place of `status`.
    """
    names: list[str] = []
    original_names = set(headings)
    for heading in headings:
        stem = _legal_stem(heading)
        name = stem
        while name in names or (name in original_names and name != heading):
            name = f"{stem}_{len(names) + name.count('_')}" if name == stem else f"{name}x"
        names.append(name)
    return names


def _legal_stem(heading: str) -> str:
    """Return the heading in small letters. Accents go, unless it also has letters that ASCII lacks, such as ß or я."""
    decomposed = unicodedata.normalize("NFKD", heading).lower()
    if regex.search(r"(?![a-z])\p{L}", decomposed):
        stem: str = regex.sub(r"[^\p{L}\p{M}0-9]+", "_", unicodedata.normalize("NFC", decomposed)).strip("_")
    else:
        stem = regex.sub(r"[^a-z0-9]+", "_", decomposed.encode("ascii", "ignore").decode()).strip("_")
    if not stem[:1].isalpha() or stem in _RESERVED_NAMES or regex.fullmatch(r"str\d+", stem):
        stem = f"v_{stem}"
    return stem[:_MAX_STEM_CHARACTERS].encode()[:_MAX_STEM_BYTES].decode(errors="ignore").rstrip("_")


def set_long_texts_apart(names: Sequence[str], long_texts: set[str]) -> list[str]:
    """Put a number before the name of each long text whose short name would clash, since SPSS would then split it."""
    distinct: list[str] = []
    for position, name in enumerate(names, 1):
        start = name.encode()[:_SHORT_NAME_BYTES]
        is_taken = any(earlier.encode()[:_SHORT_NAME_BYTES] == start for earlier in distinct)
        is_like_a_piece = any(
            other.encode()[:-1] == start[:_PIECE_STEM_BYTES] and other[-1].isdigit() and other != name
            for other in names
        )
        distinct.append(f"t{position}_{name}" if name in long_texts and (is_taken or is_like_a_piece) else name)
    return distinct
