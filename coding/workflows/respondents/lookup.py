"""Looking up a project's waves, its respondents' variables, and who is excluded."""

from coding.domain.responses import distinct_ids
from coding.store.database import Database
from coding.store.respondents import exclusions, records, variables
from coding.store.respondents.records import Scope
from coding.workflows.respondents.choosing import records_by_value


def list_waves(database: Database) -> list[str]:
    """Return the project's waves, sorted. Responses without a wave count as the wave with an empty name."""
    with database.read() as db:
        return records.waves(db)


def list_variable_names(database: Database) -> list[str]:
    """Return the names of the variables that were kept or joined."""
    with database.read() as db:
        return variables.names(db)


def list_variable_values(database: Database, name: str, scope: Scope) -> list[str]:
    """Return the distinct values of a variable, sorted as text."""
    with database.read() as db:
        return sorted(records_by_value(db, name, scope))


def list_excluded(database: Database, group_id: int | None) -> dict[tuple[str, str], str]:
    """Return the reason for each exclusion, by id and wave: from one group's results, or from any if it is None.

    An id that several people there have is given in full, so that it can be used to bring the person back.
    """
    with database.read() as db:
        excluded = exclusions.of_group(db, group_id)
        has_row_numbers = excluded and records.numberings_in_use(db)
        ids = distinct_ids(records.within(db, Scope(group_id)).values() if has_row_numbers else excluded)
    return {(ids[respondent], respondent.wave): reason for respondent, reason in excluded.items()}
