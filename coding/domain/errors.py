"""Errors meant for users, and the phrases they are made of."""

import errno


class SurveyCoderError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class TaskCancelledError(SurveyCoderError):
    """The user stopped a long task."""


class DamagedProjectError(SurveyCoderError):
    """The project's database cannot be read, and a backup has to take its place."""


class NameTakenError(SurveyCoderError):
    """A code was to be renamed to another's name, which is most likely a wish to merge them."""

    def __init__(self, code: str, other: str) -> None:
        super().__init__(f"There is a code “{other}” already. Choose another name, or merge “{code}” into it.")
        self.code, self.other = code, other


class RejectedDecisionError(SurveyCoderError):
    """A decision that can never be stored, however often it is sent."""


class UnavailableError(SurveyCoderError):
    """Pretrained weights or a library are not on this computer, and cannot be had."""


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def user_message(error: BaseException) -> str | None:
    """None for a bug. Any library may run out of memory or of disk, at any point."""
    if isinstance(error, MemoryError):
        return "This computer ran out of memory. Close other programs, or work on a smaller part of the data."
    if is_full_disk(error):
        return "A disk is full. Free some space and try again."
    return str(error) if isinstance(error, SurveyCoderError) else None
