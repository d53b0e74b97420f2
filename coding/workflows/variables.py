"""What a file says of respondents beside their responses: ids, weights and other variables, now or later."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from coding.domain.errors import SurveyCoderError, counted, listed
from coding.domain.tokens import fold
from coding.formats.cells import BLANKS
from coding.formats.table import Table
from coding.store import groups, respondents
from coding.store.database import Database


def ids_in(table: Table, column: str | None) -> list[str]:
    if column is None:
        return [str(number) for number in range(1, len(table.rows) + 1)]
    ids = [value.strip() for value in table.values(column)]
    if "" in ids:
        raise SurveyCoderError(
            f"{table.row_named(ids.index(''))} has no id in “{column}”. Fill it in, or import without an id column to "
            "number the rows. If the data end above that row, name their last row (--last-row)."
        )
    return ids


def kept_in(table: Table, weight: str | None, keep: Sequence[str]) -> list[dict[str, str]]:
    columns = {table.named(name): table.labelled(name) for name in keep}
    if weight:
        columns = {table.named(weight): [], **columns, table.named(weight): table.values(weight)}
        for index, value in enumerate(table.values(weight)):
            if not 0 <= as_weight(value) < math.inf:
                raise SurveyCoderError(
                    f"The weight “{value}” in row {table.rows[index][0]} of “{table.name}” is not a number of 0 or "
                    "more. Correct it, or choose another weight column."
                )
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows] if columns else [{}] * len(table.rows)


def as_weight(cell: str) -> float:
    """0 where there is none, and NaN for what is no number."""
    try:
        return 0 if fold(cell) in BLANKS else float(cell.replace(",", "."))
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
        lines = [f"{listed(self.variables)} joined to {counted(self.matched, 'respondent')}."]
        if self.missing:
            lines.append(f"The file has no row for {len(self.missing):,} of the project's: {listed(self.missing)}.")
        if self.unknown:
            lines.append(f"{len(self.unknown):,} of its ids are not in the project: {listed(self.unknown)}.")
        return "\n".join(lines)


def join_variables(
    database: Database, table: Table, id_column: str, weight: str | None, keep: Sequence[str], wave: str | None = None
) -> JoinSummary:
    """In every group, and in every wave unless one is named. A weight takes the place of any earlier one."""
    if not weight and not keep:
        raise SurveyCoderError("No variable was chosen. Name a weight, or columns to keep.")
    by_id: dict[str, dict[str, str]] = {}
    for index, (key, kept) in enumerate(zip(ids_in(table, id_column), kept_in(table, weight, keep), strict=True)):
        if by_id.setdefault(key, kept) != kept:
            raise SurveyCoderError(
                f"{table.row_named(index)} repeats the id “{key}” with other values. Keep one row for each id, or "
                "join one wave at a time. Nothing was changed."
            )
    with database.write(backup="variables") as db:
        present = respondents.ids(db, wave)
        if not (matched := [key for key in present if key in by_id]):
            raise SurveyCoderError(
                f"No id in “{table.name}” is in the project{f' in the wave “{wave}”' * (wave is not None)}. The file "
                f"has {listed(by_id, 3)}; the project has {listed(present, 3) or 'none'}. Check the id column."
            )
        column = table.named(weight) if weight else ""
        for group in groups.all_groups(db):
            # Other waves keep their weights, so this wave's go under the name that those have.
            name = group.weight if wave is not None and group.weight else column
            values = {key: by_id[key] | ({name: by_id[key][column]} if column else {}) for key in matched}
            if respondents.add_variables(db, group.id, values, wave) and column:
                groups.set_weight(db, group.id, name)
    known = set(present)
    unknown, missing = [key for key in by_id if key not in known], [key for key in present if key not in by_id]
    return JoinSummary(list(by_id[matched[0]]), len(matched), unknown, missing)
