"""The errors that users see. Each message names the cause and the remedy."""

import errno


class SurveyCoderError(Exception):
    """The base of every error that the user can put right. The message names the cause and the remedy.

    Attributes:
        argument: The name of the argument that would put it right, such as `group`, or an empty string.
    """

    def __init__(self, *args: object, argument: str = "") -> None:
        super().__init__(*args)
        self.argument = argument


class InvalidInputError(SurveyCoderError):
    """A file, an argument or a setting cannot be used as it is."""


class NotFoundError(SurveyCoderError):
    """A project, group, code, model, column or other thing was named, and there is none of that name."""


class NotReadyError(SurveyCoderError):
    """The project is not in the state that the action needs: another step has to come first."""


class ProjectBusyError(SurveyCoderError):
    """Another program or job is working on the project. The same call may succeed later."""


class StorageError(SurveyCoderError):
    """Something could not be read or written: the disk is full or read-only, or stored files are damaged."""


class UnavailableError(SurveyCoderError):
    """This installation lacks something that it needs, such as pretrained weights, a library or a newer version."""


class DamagedProjectError(StorageError):
    """The project's database cannot be read, and has to be restored from a backup."""


class NameTakenError(InvalidInputError):
    """A code was to be renamed to another code's name. The user most likely wants to merge the two."""

    def __init__(self, code: str, other: str) -> None:
        super().__init__(f"There is a code “{other}” already. Choose another name, or merge “{code}” into it.")
        self.code = code
        self.other = other


class RejectedDecisionError(InvalidInputError):
    """A decision can never be stored, however often it is sent."""


class TaskCancelledError(SurveyCoderError):
    """A long task was stopped before it finished."""


def is_full_disk(error: BaseException) -> bool:
    """Return whether the error means that a disk or a quota is full."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def user_message(error: BaseException) -> str | None:
    """Return the message to show for an error, or None if the error is a bug.

    Running out of memory or of disk space is no bug, and can happen inside any library.
    """
    if isinstance(error, MemoryError):
        return "This computer ran out of memory. Close other programs, or work on a smaller part of the data."
    if is_full_disk(error):
        return "A disk is full. Free some space and try again."
    return str(error) if isinstance(error, SurveyCoderError) else None


class ConsentError(NotReadyError):
    """Texts would leave this computer for a language model, and nobody has agreed to that for the project."""

    def __init__(self, destination: str) -> None:
        super().__init__(
            f"This would send texts to {destination}, off this computer. Nothing was sent. Agree to it only if your "
            "ethics approval allows it.",
            argument="consent",
        )
        self.destination = destination
