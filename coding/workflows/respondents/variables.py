"""Reading respondents' ids, weights and other variables from a table, and joining them to earlier responses."""

import math
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from coding.domain.errors import InvalidInputError
from coding.domain.groups import Group
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANK_CELLS
from coding.formats.table import Table
from coding.store import groups, respondents
from coding.store.database import Connection, Database
from coding.store.respondents import Scope

_COMMA_BEFORE_THREE_DIGITS = re.compile(r"\s*[1-9]\d{0,2},\d{3}\s*")
_LARGE_WEIGHT = 100  # beside a weight this large, 1,204 may well be over a thousand
_EXAMPLE_IDS = 3  # listed from each side when no id matches


def read_ids(table: Table, column: str | None) -> list[str]:
    """Return each row's respondent id. Without a column of ids, the rows are numbered from 1."""
    if column is None:
        return [str(number) for number in range(1, len(table.rows) + 1)]
    ids = [value.strip() for value in table.values(column)]
    if "" in ids:
        raise InvalidInputError(
            f"{table.describe_row(ids.index(''))} has no id in “{column}”. Fill it in, or import without an id column "
            "to number the rows. If the data end above that row, name their last row.",
            argument="last_row",
        )
    return ids


def read_kept_columns(table: Table, weight: str | None, keep: Sequence[str]) -> list[dict[str, str]]:
    """Return each row's kept variables and its weight, by column name. The weights are checked, but stay text."""
    columns = {table.column_name(name): table.labelled_values(name) for name in keep}
    if weight:
        columns[table.column_name(weight)] = _read_weights(table, weight)
    if not columns:
        return [{}] * len(table.rows)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _read_weights(table: Table, column: str) -> list[str]:
    values = table.values(column)

    def weight_error(value: str, problem: str) -> InvalidInputError:
        number, _ = table.rows[values.index(value)]
        return InvalidInputError(f"The weight “{value}” in row {number} of “{table.name}” {problem}")

    distinct = list(dict.fromkeys(values))
    for value in distinct:
        if not 0 <= parse_weight(value) < math.inf:
            raise weight_error(value, "is not a number of 0 or more. Correct it, or choose another weight column.")
    with_comma = [value for value in distinct if "," in value]
    without_comma = [value for value in distinct if "," not in value]
    if with_comma and _commas_may_separate_thousands(with_comma, without_comma):
        raise weight_error(
            with_comma[0], "may have a decimal comma or a thousands separator. Save the weights without separators."
        )
    return values


def _commas_may_separate_thousands(with_comma: list[str], without_comma: list[str]) -> bool:
    """Return whether every comma has three digits after it, and another weight has a decimal point or is large."""
    if not all(map(_COMMA_BEFORE_THREE_DIGITS.fullmatch, with_comma)):
        return False
    return any("." in value.strip(". ") or parse_weight(value) >= _LARGE_WEIGHT for value in without_comma)


def parse_weight(cell: str) -> float:
    """Return the weight in a cell, which may have a decimal comma: 0 if it is blank, and NaN if it is no number."""
    try:
        return 0 if normalize_text(cell) in BLANK_CELLS else float(cell.replace(",", "."))
    except ValueError:
        return math.nan


@dataclass(frozen=True)
class JoinSummary:
    """Which variables were joined to how many respondents. `str(summary)` says it in words."""

    variables: list[str]
    """The names of the variables, as the file spells them."""
    matched: int
    """The number of ids that both the file and the project have."""
    unknown: list[str]
    """The ids in the file that the project does not have."""
    missing: list[str]
    """The ids in the project that the file does not have."""

    def __str__(self) -> str:
        lines = [f"{format_names(self.variables)} joined to {format_count(self.matched, 'respondent')}."]
        if self.missing:
            count = format_count(len(self.missing), "respondent")
            lines.append(f"The file has no row for {count}: {format_names(self.missing)}.")
        if self.unknown:
            count = format_count(len(self.unknown), "id")
            lines.append(f"The project lacks {count} of the file: {format_names(self.unknown)}.")
        return "\n".join(lines)


def join_variables(
    database: Database, table: Table, id_column: str, weight: str | None, keep: Sequence[str], scope: Scope
) -> JoinSummary:
    """Add a table's weight and other variables to the respondents with the same ids.

    A weight takes the place of any earlier one, so a respondent whom the file leaves out has none.
    """
    if not weight and not keep:
        raise InvalidInputError("No variable was chosen. Name a weight, or columns to keep.")
    variables_by_id = _read_variables_by_id(table, id_column, weight, keep)
    weight_name = table.column_name(weight) if weight else ""
    with database.write(backup="variables") as db:
        project_ids = respondents.ids(db, scope)
        matched_ids = [respondent_id for respondent_id in project_ids if respondent_id in variables_by_id]
        if not matched_ids:
            raise InvalidInputError(
                f"No id in “{table.name}” matches. The file has {format_names(variables_by_id, _EXAMPLE_IDS)}; the "
                f"project has {format_names(project_ids, _EXAMPLE_IDS) or 'none in that wave'}. Check the id column."
            )
        names = list(variables_by_id[matched_ids[0]])
        respondents.add_wordings(db, {name: table.wordings[name] for name in names if name in table.wordings})
        for group in groups.all_groups(db):
            if scope.group_id in (None, group.id):
                _join_to_group(db, group, scope.wave, variables_by_id, weight_name)
    known_ids = set(project_ids)
    return JoinSummary(
        variables=names,
        matched=len(matched_ids),
        unknown=[respondent_id for respondent_id in variables_by_id if respondent_id not in known_ids],
        missing=[respondent_id for respondent_id in project_ids if respondent_id not in variables_by_id],
    )


def _read_variables_by_id(
    table: Table, id_column: str, weight: str | None, keep: Sequence[str]
) -> dict[str, dict[str, str]]:
    """Return each respondent's variables. An id may repeat only with the same values."""
    variables_by_id: dict[str, dict[str, str]] = {}
    rows = zip(read_ids(table, id_column), read_kept_columns(table, weight, keep), strict=True)
    for index, (respondent_id, variables) in enumerate(rows):
        if variables_by_id.setdefault(respondent_id, variables) != variables:
            raise InvalidInputError(
                f"{table.describe_row(index)} repeats the id “{respondent_id}” with other values. Keep one row for "
                "each id, or join one wave at a time. Nothing was changed."
            )
    return variables_by_id


def _join_to_group(
    db: Connection, group: Group, wave: str | None, variables_by_id: dict[str, dict[str, str]], weight: str
) -> None:
    scope = Scope(group.id, wave)
    if variables_by_id.keys().isdisjoint(respondents.ids(db, scope)):
        return
    if not weight:
        refuse_weight_as_variable(group, next(iter(variables_by_id.values())))
    # Other waves keep their weights, so this wave's go under the name that those have.
    stored_weight = group.weight if wave is not None and group.weight else weight

    def variables_of(respondent_id: str) -> dict[str, str]:
        variables = variables_by_id.get(respondent_id, {})
        if not weight:
            return variables
        return variables | {stored_weight: variables.get(weight, "")}

    respondents.add_variables(db, scope, variables_of)
    if weight:
        groups.set_weight(db, group.id, stored_weight)


def refuse_weight_as_variable(group: Group, kept: Container[str]) -> None:
    """Raise an error if the group's weight is among the `kept` variables, where its values would go unchecked."""
    if group.weight in kept:
        raise InvalidInputError(
            f"“{group.weight}” holds the weights of “{group.name}”. Choose it as the weight, or not at all."
        )
