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
    codes: tuple[str, ...]
    settings: Any
    """What it was fitted with, and whatever fitting chose."""

    @classmethod
    def fit(
        cls, data: TrainingSet, settings: Any, progress: Progress = no_progress, previous: Self | None = None
    ) -> Self:
        """`previous` was fitted to much of these data with these settings; what it worked out is not done again."""

    def probabilities(self, responses: Sequence[Response]) -> Probabilities: ...

    def explain(self, response: Response) -> Explanation: ...

    def save(self, folder: Path) -> None: ...

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self: ...


@runtime_checkable
class Attributable(Protocol):
    """A model that offers Captum's integrated gradients."""

    def attribute(self, response: Response, codes: Sequence[str]) -> Explanation:
        """Attributions for `codes`; the rows of other codes are 0."""


class DivergedError(ArithmeticError):
    """The loss stopped being a number."""


class OutOfTimeError(Exception):
    """Raised by a progress callback when a trial's time is up. A model that has a usable state may keep it."""
