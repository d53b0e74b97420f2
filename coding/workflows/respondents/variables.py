"""What a file says of respondents beside their responses: ids, weights and other variables, now or later."""

import math
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.phrases import format_count, format_names
from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANKS
from coding.formats.table import Table
from coding.store import groups, respondents
from coding.store.database import Connection, Database
from coding.store.respondents import Scope


def read_ids(table: Table, column: str | None) -> list[str]:
    if column is None:
        return [str(number) for number in range(1, len(table.rows) + 1)]
    ids = [value.strip() for value in table.values(column)]
    if "" in ids:
        raise SurveyCoderError(
            f"{table.row_named(ids.index(''))} has no id in “{column}”. Fill it in, or import without an id column to "
            "number the rows. If the data end above that row, name their last row (--last-row)."
        )
    return ids


def read_kept_columns(table: Table, weight: str | None, keep: Sequence[str]) -> list[dict[str, str]]:
    columns = {table.named(name): table.labelled(name) for name in keep}
    if weight:
        columns[table.named(weight)] = _weights(table, weight)
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows] if columns else [{}] * len(table.rows)


def _weights(table: Table, column: str) -> list[str]:
    values = table.values(column)

    def refuse(value: str, why: str) -> None:
        raise SurveyCoderError(
            f"The weight “{value}” in row {table.rows[values.index(value)][0]} of “{table.name}” {why}"
        )

    for value in (distinct := dict.fromkeys(values)):
        if not 0 <= parse_weight(value) < math.inf:
            refuse(value, "is not a number of 0 or more. Correct it, or choose another weight column.")
    commas = [value for value in distinct if "," in value]
    could_be_thousands = commas and all(re.fullmatch(r"\s*[1-9]\d{0,2},\d{3}\s*", value) for value in commas)
    if could_be_thousands and any(
        "." in value.strip(". ") or parse_weight(value) >= 100 for value in distinct.keys() - commas
    ):
        refuse(commas[0], "may have a decimal comma or a thousands separator. Save the weights without separators.")
    return values


def parse_weight(cell: str) -> float:
    """0 where there is none, and NaN for what is no number."""
    try:
        return 0 if normalize_text(cell) in BLANKS else float(cell.replace(",", "."))
    except ValueError:
        return math.nan


@dataclass(frozen=True)
class JoinSummary:
    variables: list[str]
    matched: int
    unknown: list[str]
    """Ids of the file that the project does not have."""
    missing: list[str]
    """Ids of the project that the file does not have."""

    def __str__(self) -> str:
        lines = [f"{format_names(self.variables)} joined to {format_count(self.matched, 'respondent')}."]
        if self.missing:
            lines.append(
                f"The file has no row for {format_count(len(self.missing), 'respondent')}: {format_names(self.missing)}."
            )
        if self.unknown:
            lines.append(
                f"The project lacks {format_count(len(self.unknown), 'id')} of the file: {format_names(self.unknown)}."
            )
        return "\n".join(lines)


def join_variables(
    database: Database, table: Table, id_column: str, weight: str | None, keep: Sequence[str], scope: Scope
) -> JoinSummary:
    """A weight takes the place of any earlier one, so whoever the file leaves out has none."""
    if not weight and not keep:
        raise SurveyCoderError("No variable was chosen. Name a weight, or columns to keep.")
    by_id: dict[str, dict[str, str]] = {}
    for index, (key, kept) in enumerate(
        zip(read_ids(table, id_column), read_kept_columns(table, weight, keep), strict=True)
    ):
        if by_id.setdefault(key, kept) != kept:
            raise SurveyCoderError(
                f"{table.row_named(index)} repeats the id “{key}” with other values. Keep one row for each id, or "
                "join one wave at a time. Nothing was changed."
            )
    with database.write(backup="variables") as db:
        present = respondents.ids(db, scope)
        if not (matched := [key for key in present if key in by_id]):
            raise SurveyCoderError(
                f"No id in “{table.name}” matches. The file has {format_names(by_id, 3)}; the project has "
                f"{format_names(present, 3) or 'none in that wave'}. Check the id column."
            )
        respondents.add_wordings(
            db, {name: table.wordings[name] for name in by_id[matched[0]] if name in table.wordings}
        )
        for group in (group for group in groups.all_groups(db) if scope.group_id in (None, group.id)):
            _join(db, group, scope.wave, by_id, table.named(weight) if weight else "")
    known = set(present)
    unknown, missing = [key for key in by_id if key not in known], [key for key in present if key not in by_id]
    return JoinSummary(list(by_id[matched[0]]), len(matched), unknown, missing)


def _join(db: Connection, group: Group, wave: str | None, by_id: dict[str, dict[str, str]], weight: str) -> None:
    if by_id.keys().isdisjoint(respondents.ids(db, scope := Scope(group.id, wave))):
        return
    if not weight:
        refuse_weight_as_variable(group, next(iter(by_id.values())))
    # Other waves keep their weights, so this wave's go under the name that those have.
    name = group.weight if wave is not None and group.weight else weight

    def values_of(key: str) -> dict[str, str]:
        values = by_id.get(key, {})
        return values | {name: values.get(weight, "")} if weight else values

    respondents.add_variables(db, scope, values_of)
    if weight:
        groups.set_weight(db, group.id, name)


def refuse_weight_as_variable(group: Group, kept: Container[str]) -> None:
    """A weight that came as any other column would go unchecked."""
    if group.weight in kept:
        raise SurveyCoderError(
            f"“{group.weight}” holds the weights of “{group.name}”. Choose it as the weight, or not at all."
        )
