"""Joining weights and other variables from a file to the respondents with the same ids."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from coding.domain.errors import InvalidInputError
from coding.domain.groups import Group
from coding.domain.phrases import DRY_RUN_NOTICE, format_count, format_names
from coding.formats.table import Table
from coding.store import groups
from coding.store.database import Connection, Database
from coding.store.history import imports
from coding.store.respondents import records, source_types, variables
from coding.store.respondents.records import Scope
from coding.store.respondents.variables import ResponseVariables
from coding.workflows.respondents.choosing import match_ids
from coding.workflows.respondents.columns import find_source_types, read_ids, read_kept_columns
from coding.workflows.respondents.variables import (
    VariableWriter,
    describe_losses,
    find_weightless,
    refuse_weight_as_variable,
)

_EXAMPLE_IDS = 3  # listed from each side when no id matches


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
    replaced: dict[str, int] = field(default_factory=dict)
    """By variable, the number of respondents who had another value before."""
    lost_weights: int = 0
    """The number of respondents who counted in weighted results before, and now have no weight."""
    reweighted: list[str] = field(default_factory=list)
    """The names of the groups that were weighted by another variable before."""
    dry_run: bool = False
    """Whether this only says what the join would do."""

    @property
    def changes_existing(self) -> bool:
        """Whether the join replaces a value or a weight that the project had."""
        return bool(self.replaced or self.lost_weights or self.reweighted)

    def __str__(self) -> str:
        lines = [DRY_RUN_NOTICE] if self.dry_run else []
        lines.append(f"{format_names(self.variables)} joined to {format_count(self.matched, 'respondent')}.")
        if self.reweighted:
            lines.append(f"These weights take the place of the earlier ones in {format_names(self.reweighted)}.")
        lines += describe_losses(self.replaced, self.lost_weights)
        if self.missing:
            count = format_count(len(self.missing), "respondent")
            lines.append(f"The file has no row for {count}: {format_names(self.missing)}.")
        if self.unknown:
            count = format_count(len(self.unknown), "id")
            lines.append(f"The project lacks {count} of the file: {format_names(self.unknown)}.")
        return "\n".join(lines)


def join_variables(
    database: Database,
    table: Table,
    id_column: str,
    weight: str | None,
    keep: Sequence[str],
    scope: Scope,
    *,
    dry_run: bool = False,
) -> JoinSummary:
    """Add a table's weight and other variables to the respondents with the same ids. Nobody else is changed."""
    if not weight and not keep:
        raise InvalidInputError("No variable was chosen. Name a weight, or columns to keep.")
    values_by_id = _read_variables_by_id(table, id_column, weight, keep)
    names = list(next(iter(values_by_id.values())))
    with imports.recording(database, "variables", dry_run=dry_run) as db:
        record_of = {respondent: record for record, respondent in records.within(db, scope).items()}
        matches = match_ids(values_by_id, record_of)
        if not matches:
            project_ids = format_names(dict.fromkeys(respondent.id for respondent in record_of), _EXAMPLE_IDS)
            raise InvalidInputError(
                f"No id in “{table.name}” matches. The file has {format_names(values_by_id, _EXAMPLE_IDS)}; the "
                f"project has {project_ids or 'none in that wave'}. Check the id column."
            )
        values = {record_of[each]: values_by_id[given] for given, found in matches.items() for each in found}
        variables.add_wordings(db, {name: table.wordings[name] for name in names if name in table.wordings})
        source_types.put(db, find_source_types(table, names, id_column=None))
        join = _Join(db, values, table.column_name(weight) if weight else "", scope)
        lost_weights = join.run()
        summary = JoinSummary(
            variables=names,
            matched=len(matches),
            unknown=[given for given in values_by_id if given not in matches],
            missing=list(dict.fromkeys(each.id for each, record in record_of.items() if record not in values)),
            replaced=join.writer.replaced,
            lost_weights=lost_weights,
            reweighted=[group.name for group in join.groups_with_new_weight if group.weight],
            dry_run=dry_run,
        )
        if join.writer.has_changed or join.groups_with_new_weight:
            joined = f"{format_names(names)} joined to {format_count(len(matches), 'respondent')}."
            imports.finish(db, "variables", table.name, joined)
    return summary


def _read_variables_by_id(
    table: Table, id_column: str, weight: str | None, keep: Sequence[str]
) -> dict[str, dict[str, str]]:
    """Return each respondent's variables. An id may repeat only with the same values."""
    values_by_id: dict[str, dict[str, str]] = {}
    rows = zip(read_ids(table, id_column), read_kept_columns(table, weight, keep), strict=True)
    for index, (respondent_id, values) in enumerate(rows):
        if values_by_id.setdefault(respondent_id, values) != values:
            raise InvalidInputError(
                f"{table.describe_row(index)} repeats the id “{respondent_id}” with other values. Keep one row for "
                "each id, or join one wave at a time. Nothing was changed."
            )
    return values_by_id


class _Join:
    """Stores the values of a join, by the respondents' records, within the caller's transaction."""

    def __init__(self, db: Connection, values: Mapping[int, dict[str, str]], weight: str, scope: Scope) -> None:
        self.db = db
        self.values = values
        self.weight = weight
        self.scope = scope
        self.targets: dict[int, list[ResponseVariables]] = defaultdict(list)
        for response in variables.within(db, scope):
            if response.record in values:
                self.targets[response.record].append(response)
        group_ids = sorted({response.group_id for targets in self.targets.values() for response in targets})
        self.groups = [groups.get(db, group_id) for group_id in group_ids]
        self.weight_of_group = {group.id: self._choose_weight(group) for group in self.groups}
        self.writer = VariableWriter(db, weights=set(self.weight_of_group.values()))

    def _choose_weight(self, group: Group) -> str:
        """Return the variable that is to weight a group. People who are not in the file keep their weights under it."""
        if not self.weight:
            refuse_weight_as_variable(group, next(iter(self.values.values())))
            return group.weight
        covers_everybody = records.within(self.db, Scope(group.id)).keys() <= self.values.keys()
        return self.weight if covers_everybody else group.weight or self.weight

    def run(self) -> int:
        """Store the values and the choice of weights, and return the number of respondents who lose their weight."""
        weighted = self.groups if self.weight else []
        weightless_before = [find_weightless(self.db, group, group.weight) for group in weighted]
        for record, targets in self.targets.items():
            values = self.values[record]
            if self.weight:
                values = values | {self.weight_of_group[each.group_id]: values[self.weight] for each in targets}
            answers_elsewhere = bool(self.scope.group_id) and len(records.groups_answered(self.db, record)) > 1
            self.writer.correct(targets, values, spare_others=answers_elsewhere)
        lost: set[int] = set()
        for group, before in zip(weighted, weightless_before, strict=True):
            groups.set_weight(self.db, group.id, self.weight_of_group[group.id])
            lost |= find_weightless(self.db, group, self.weight_of_group[group.id]) - before
        return len(lost)

    @property
    def groups_with_new_weight(self) -> list[Group]:
        """The groups, as they were before, whose weights are now in another variable."""
        return [group for group in self.groups if group.weight != self.weight_of_group[group.id]]
