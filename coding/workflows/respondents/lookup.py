"""Looking up a project's waves, its respondents' variables, and who is excluded."""

from dataclasses import dataclass

from coding.store import groups, respondents
from coding.store.database import Database
from coding.store.respondents import RespondentKey, Scope


@dataclass(frozen=True)
class ScopeChoices:
    """What a user can choose from when saying which respondents an action applies to."""

    waves: list[str]
    has_several_groups: bool
    groups_share_ids: bool
    """Whether an id is one person in all groups. It is not if they number the rows of different files."""


def read_scope_choices(database: Database) -> ScopeChoices:
    """Return the project's waves, and whether an action can apply to several groups at once."""
    with database.read() as db:
        return ScopeChoices(
            waves=respondents.waves(db),
            has_several_groups=len(groups.ids(db)) > 1,
            groups_share_ids=groups.groups_share_ids(db),
        )


def list_variable_names(database: Database) -> list[str]:
    """Return the names of the variables that were kept or joined."""
    with database.read() as db:
        return respondents.variable_names(db)


def list_variable_values(database: Database, name: str, scope: Scope) -> list[str]:
    """Return the distinct values of a variable, sorted as text."""
    with database.read() as db:
        return sorted(set(respondents.variable(db, name, scope).values()))


def list_excluded(database: Database, group_id: int | None) -> dict[RespondentKey, str]:
    """Return the reason for each exclusion, by id and wave: from one group's results, or from any if it is None."""
    with database.read() as db:
        return respondents.excluded(db, group_id)
