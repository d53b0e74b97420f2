"""Exports for analysis, beside the one with a row for each response."""

from typing import IO

from coding.domain.errors import SurveyCoderError, listed
from coding.formats.dataset_writers import write_dataset
from coding.store import groups
from coding.store.database import Database
from coding.workflows.exporting.by_respondent import by_respondent
from coding.workflows.exporting.columns import (
    Wanted,
)
from coding.workflows.exporting.history import history
from coding.workflows.exporting.regression import regression


def export_dataset(
    database: Database, group: str | None, what: str, out: IO[bytes], suffix: str, wanted: Wanted
) -> int:
    """`respondents` needs no group. Returns the number of rows."""
    if wanted.names or (wanted.suggestions and what != "respondents"):
        raise SurveyCoderError(
            f"{'Code names' if wanted.names else 'Suggestions'} are no choice for “{what}”. Drop them."
        )
    if what == "respondents":
        variables = by_respondent(database, wanted)
    elif what in ("history", "regression"):
        with database.read() as db:
            found = groups.require(db, group)
        variables = (history if what == "history" else regression)(database, found, wanted.mask)
    else:
        known = listed(["responses", "respondents", "history", "regression"])
        raise SurveyCoderError(f"There is no export called “{what}”. Choose from {known}.")
    write_dataset(out, suffix, variables)
    return len(variables[0].values)
