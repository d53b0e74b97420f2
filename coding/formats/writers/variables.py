"""One column of an export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from coding.domain.responses import Described, SourceType

YES_NO = {0: "No", 1: "Yes"}


@dataclass(frozen=True)
class Variable:
    """One column of an export, with its labels."""

    name: str
    """The heading in a spreadsheet. For SPSS and Stata, a legal name is derived from it."""
    values: Sequence[str | float | None]
    """One value for each row: text, or numbers with None for missing."""
    label: str = ""
    value_labels: dict[int, str] = field(default_factory=dict)
    origin: Described | None = None
    """What the variable is in the project, if it came from the user's file."""
    source_type: SourceType | None = None
    """How the variable was stored in the user's SPSS or Stata file. An export to either gives it that type again."""

    @property
    def numeric(self) -> bool:
        """Whether the variable is stored as numbers: it has value labels, or holds no text."""
        return bool(self.value_labels) or not any(isinstance(value, str) for value in self.values)


def rows_of(variables: Sequence[Variable]) -> Iterator[tuple[str | float | None, ...]]:
    """Yield each row's values."""
    return zip(*(variable.values for variable in variables), strict=True)


def texts_of(variables: Sequence[Variable]) -> Iterator[str]:
    """Yield every value that is text."""
    for variable in variables:
        for value in variable.values:
            if isinstance(value, str):
                yield value
