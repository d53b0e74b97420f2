"""Pieces of the sentences that users read: counts, and lists of names."""

import itertools
from collections.abc import Iterable, Sequence

from coding.domain.tokens import normalize_text

DRY_RUN_NOTICE = "Nothing has been changed yet. This is what would happen:"


def format_names(names: Iterable[object], most: int = 8) -> str:
    """Quote and join names for a message. Beyond `most` names, say only how many more there are."""
    quoted = [f"“{name}”" for name in names]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest} more" if rest > 0 else "")


def format_count(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 code" or "1,200 codes". The plural is made by adding an s."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_rows(numbers: Sequence[int], most: int = 8) -> str:
    """Return words such as "row 7" or "rows 7, 9". Beyond `most` rows, say only how many more there are."""
    rest = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return f"row{'' if len(numbers) == 1 else 's'} {', '.join(map(str, numbers[:most]))}{rest}"


def unused_name(name: str, taken: Iterable[str]) -> str:
    """Return the name or, if it is taken, the first free one of "name (2)", "name (3)" and so on."""
    used = set(map(normalize_text, taken))
    candidates = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    return next(candidate for candidate in candidates if normalize_text(candidate) not in used)
