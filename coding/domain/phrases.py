"""Pieces of the sentences that users read: counts, and lists of names."""

from collections.abc import Iterable


def format_names(names: Iterable[object], most: int = 8) -> str:
    """Quote and join names for a message. Beyond `most` names, say only how many more there are."""
    quoted = [f"“{name}”" for name in names]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest} more" if rest > 0 else "")


def format_count(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 code" or "1,200 codes". The plural is made by adding an s."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
