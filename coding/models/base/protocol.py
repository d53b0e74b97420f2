"""What every kind of model takes and offers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

from coding.domain.explanation import Explanation
from coding.domain.labels import Probabilities
from coding.domain.progress import Progress, no_progress
from coding.domain.responses import Response
from coding.models.base.cache import Cache
from coding.models.base.training_set import TrainingSet


class Model(Protocol):
    """The interface of every kind of model."""

    codes: tuple[str, ...]
    """The names of the codes, in the order of the columns of `probabilities`."""
    settings: Any
    """The settings that the model was fitted with, including any that fitting chose."""

    @classmethod
    def fit(
        cls, data: TrainingSet, settings: Any, progress: Progress = no_progress, previous: Self | None = None
    ) -> Self:
        """Fit a new model to the data.

        `previous` is a model that was fitted to much of these data with these settings. Its work is not repeated.
        """

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        """Return the probability of each code, as responses x codes."""

    def explain(self, response: Response) -> Explanation:
        """Return what each word of the response contributes to each code."""

    def save(self, folder: Path) -> None:
        """Write the model's files into the folder."""

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        """Read a model that `save` wrote."""


@runtime_checkable
class Attributable(Protocol):
    """A model that offers Captum's integrated gradients."""

    def attribute(self, response: Response, codes: Sequence[str]) -> Explanation:
        """Return the attributions for `codes`. The rows of other codes are 0."""


class DivergedError(ArithmeticError):
    """The loss stopped being a number."""


class OutOfTimeError(Exception):
    """Raised by a progress callback when a trial's time is up. A model that has a usable state may keep it."""
