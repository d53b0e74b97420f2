"""Errors meant for users, and the phrases they are made of."""

from collections.abc import Iterable


class SurveyCoderError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class Cancelled(SurveyCoderError):
    """The user stopped a long task."""


class Damaged(SurveyCoderError):
    """The project's database cannot be read, and a backup has to take its place."""


class NameTaken(SurveyCoderError):
    """A code was to be renamed to another's name, which is most likely a wish to merge them."""

    def __init__(self, code: str, other: str) -> None:
        super().__init__(f"There is a code “{other}” already. Choose another name, or merge “{code}” into it.")
        self.code, self.other = code, other


class Rejected(SurveyCoderError):
    """A decision that can never be stored, however often it is sent."""


class Unavailable(SurveyCoderError):
    """Pretrained weights or a library are not on this computer, and cannot be had."""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [f"“{name}”" for name in names]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
