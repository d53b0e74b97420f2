"""Exports for analysis, beside the one with a row for each response."""

from typing import IO

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_names
from coding.formats.dataset_writers import write_dataset
from coding.store import groups
from coding.store.database import Database
from coding.workflows.exporting.by_respondent import respondent_variables
from coding.workflows.exporting.columns import (
    ExportOptions,
)
from coding.workflows.exporting.history import history_variables
from coding.workflows.exporting.regression import regression_variables


def export_dataset(
    database: Database, group: str | None, what: str, out: IO[bytes], suffix: str, wanted: ExportOptions
) -> int:
    """`respondents` needs no group. Returns the number of rows."""
    if wanted.names or (wanted.suggestions and what != "respondents"):
        raise SurveyCoderError(
            f"{'Code names' if wanted.names else 'Suggestions'} are no choice for “{what}”. Drop them."
        )
    if what == "respondents":
        variables = respondent_variables(database, wanted)
    elif what in ("history", "regression"):
        with database.read() as db:
            found = groups.require(db, group)
        variables = (history_variables if what == "history" else regression_variables)(database, found, wanted.mask)
    else:
        known = format_names(["responses", "respondents", "history", "regression"])
        raise SurveyCoderError(f"There is no export called “{what}”. Choose from {known}.")
    write_dataset(out, suffix, variables)
    return len(variables[0].values)
