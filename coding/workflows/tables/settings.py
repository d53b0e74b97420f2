"""What a user can choose about tables, and keeping those choices to run them again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import get_args

from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text
from coding.stats.sampling.comparisons import Correction
from coding.store.database import Database
from coding.store.respondents import arrangements, variables
from coding.store.respondents.arrangements import Arrangement
from coding.workflows.results.tally import Breakdown


@dataclass(frozen=True, kw_only=True)
class TableSettings:
    """Which tables to make, and how."""

    by: Sequence[str] = ()
    """The variables to put across the top. Each gets a table of its own. `a*b` crosses two."""
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Count only the responses that have, for each of these variables, one of its values."""
    each_question: bool = False
    """Whether each question gets its own tables, instead of each question group."""
    per_respondent: bool = False
    """Whether respondents are counted, instead of responses."""
    weighted: bool = True
    """Whether the survey weights are used, if there are any."""
    census: bool = False
    """Whether the respondents are everybody of interest, so that there is no sampling error."""
    strata: str | None = None
    """The variable that holds the survey's strata."""
    clusters: str | None = None
    """The variable that holds the survey's clusters."""
    correction: Correction = "none"
    """How a table's letters allow for its many comparisons: `none`, `holm` or `fdr`."""
    codebook_order: bool = False
    """Whether the rows follow the codebook, instead of their size."""
    quote_with: Sequence[str] = ()
    """The variables that stand beside each quotation."""
    mask: bool = False
    """Whether likely e-mail addresses and phone numbers are masked in quotations."""

    def __post_init__(self) -> None:
        if self.correction not in get_args(Correction):
            choices = format_names(get_args(Correction))
            raise InvalidInputError(f"There is no correction “{self.correction}”. Choose from {choices}.")
        if self.census and (self.strata or self.clusters):
            raise InvalidInputError("A census has no strata or clusters. Leave out either the one or the others.")

    def breakdown(self, where: Mapping[str, Sequence[str]]) -> Breakdown:
        """Return what the estimator is to count, under this filter."""
        return Breakdown(
            where=where,
            counting="both",
            per_respondent=self.per_respondent,
            weighted=self.weighted,
            sampling_error=not self.census,
            strata=self.strata,
            clusters=self.clusters,
        )


def save_table_set(database: Database, name: str, settings: TableSettings) -> str:
    """Keep the settings under a name, in place of any of that name. Return a sentence that says so."""
    if not name.strip():
        raise InvalidInputError("A set of tables needs a name. Type one.")
    with database.write() as db:
        arrangements.put_table_set(db, name.strip(), asdict(settings))
    return f"The set of tables “{name.strip()}” is saved."


def list_table_sets(database: Database) -> dict[str, TableSettings]:
    """Return the saved sets of tables, by name."""
    known = {each.name for each in fields(TableSettings)}
    with database.read() as db:
        stored = arrangements.table_sets(db)
    return {name: TableSettings(**{key: saved[key] for key in known & set(saved)}) for name, saved in stored.items()}


def require_table_set(database: Database, name: str) -> TableSettings:
    """Return the saved set of tables with that name."""
    saved = list_table_sets(database)
    if name not in saved:
        remedy = f"Choose from {format_names(saved)}." if saved else "Save one first."
        raise NotFoundError(f"There is no saved set of tables “{name}”. {remedy}")
    return saved[name]


def arrange_variable(database: Database, variable: str, order: Sequence[str] = (), bands: Sequence[float] = ()) -> str:
    """Set the order of a variable's values, or the numbers at which its bands begin. By default it is automatic."""
    if (order and bands) or not all(map(math.isfinite, bands)):
        raise InvalidInputError("A variable gets either an order of its values, or numbers at which bands begin.")
    with database.write() as db:
        names = ["question", "wave", *variables.names(db)]
        name = next((name for name in names if normalize_text(name) == normalize_text(variable)), None)
        if name is None:
            raise NotFoundError(f"The project has no variable “{variable}”. It has {format_names(names, most=30)}.")
        arrangements.put(db, name, Arrangement(tuple(order), tuple(sorted(set(map(float, bands))))))
    how = "in your bands" if bands else "in your order" if order else "automatically"
    return f"Results now arrange “{name}” {how}."


def parse_bands(text: str) -> list[float]:
    """Return the numbers in typed text, such as "30, 50, 65"."""
    try:
        return [float(number) for number in text.replace(",", " ").split()]
    except ValueError:
        raise InvalidInputError(f"Bands are the numbers at which they begin, such as 30,50,65, not “{text}”.") from None
