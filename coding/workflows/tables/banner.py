"""Working out banner tables: shares and nets by subgroup, with their bases, letters and tests."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, count, product
from string import ascii_uppercase

import numpy as np

from coding.domain.code_tree import Node
from coding.domain.errors import NotFoundError, NotReadyError
from coding.domain.groups import DEFAULT_GROUP, Group
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.stats.sampling.comparisons import (
    OverallTest,
    adjust_p_values,
    p_value_of_difference,
    rao_scott_by_code,
    rao_scott_test,
)
from coding.stats.sampling.intervals import Floats
from coding.store.database import Database
from coding.workflows.results.coded_table import CodedTable, load_complete_table
from coding.workflows.results.levels import MISSING
from coding.workflows.results.notes import advise_on_uncorrected, write_notes
from coding.workflows.results.subgroups import Comparison, Figures, Subgroup, as_numbers, note_single_clusters
from coding.workflows.results.tally import Counted
from coding.workflows.tables.records import (
    SMALL_BASE,
    UNTESTED_BASE,
    BannerTable,
    Cell,
    Column,
    Difference,
    Row,
    format_p,
)
from coding.workflows.tables.settings import TableSettings

SIGNIFICANCE = 0.05
_MAX_SHARES_IN_OVERALL_TEST = 4000  # its matrix of covariances has the square of this many entries
_CORRECTIONS = {
    "none": "with no correction for the number of comparisons",
    "holm": "after Holm's correction over the table",
    "fdr": "at a false discovery rate of 5% over the table (Benjamini and Hochberg)",
}


@dataclass(frozen=True)
class Study:
    """The tables of some groups, with what they were made from."""

    settings: TableSettings
    sources: list[CodedTable]
    """The groups that have any table."""
    tables: list[BannerTable]
    notes: list[str]
    """Sentences on the groups and tables that had to be left out."""
    hidden: Container[int] = ()
    """The keys of the responses that are being coded blind, which no document may quote."""


def build_tables(
    database: Database, groups: Sequence[Group], settings: TableSettings, progress: Progress = no_progress
) -> Study:
    """Make the tables of these groups. A group that cannot have them is passed over with a note, unless all are."""
    study = Study(settings, sources=[], tables=[], notes=[])
    refusals: list[Exception] = [NotReadyError("This project has no responses yet. Import a file first.")]
    for position, group in enumerate(groups):
        source = load_complete_table(
            database, group, sub_progress(progress, position / len(groups), (position + 1) / len(groups))
        )
        by = [name for name in settings.by if all(map(source.find_variable, split_crossing(source, name)))]
        by = by if by and len(groups) > 1 else list(settings.by)
        try:
            study.tables.extend(list(tables_of_group(source, settings, by, name_group=len(groups) > 1)))
        except (NotReadyError, NotFoundError) as refusal:
            refusals.append(refusal)
            study.notes.append(f"“{group.name}” has no tables. {refusal}")
            continue
        study.sources.append(source)
        if lacking := [name for name in settings.by if name not in by]:
            study.notes.append(f"“{group.name}” has no variable {format_names(lacking)}.")
    if not study.tables:
        raise refusals[-1]
    return study


def split_crossing(source: CodedTable, by: str) -> list[str]:
    """Return the variables that a banner variable crosses, such as `country*sex`. Usually there is just one."""
    return [by] if source.find_variable(by) else [name.strip() for name in by.split("*")]


def tables_of_group(
    source: CodedTable, settings: TableSettings, by: Sequence[str], *, name_group: bool = False
) -> Iterator[BannerTable]:
    """Yield a group's table for each variable or, without any, one table of everybody."""
    filters: dict[str | None, Mapping[str, Sequence[str]]] = {None: settings.where}
    if settings.each_question and len(source.questions.names) > 1:
        passing = np.unique(source.questions.of_row[source.counted & source.passes(settings.where)])
        names = [source.questions.names[position] for position in passing]
        filters = {name: {**settings.where, "question": [name]} for name in names} or filters
    for question, where in filters.items():
        comparison = Comparison(source, settings.breakdown(where))
        builder = _TableBuilder(comparison, settings, question, name_group=name_group)
        yield from map(builder.build, by) if by else [builder.build(None)]


def _letters() -> Iterator[str]:
    for length in count(1):
        yield from map("".join, product(ascii_uppercase, repeat=length))


class _TableBuilder:
    """Builds the tables of one group or question, which share their total and their rows."""

    def __init__(
        self, comparison: Comparison, settings: TableSettings, question: str | None, *, name_group: bool
    ) -> None:
        self.comparison = comparison
        self.tally = comparison.tally
        self.settings = settings
        self.question = question
        self.name_group = name_group
        overall = comparison.overall()
        self.total = Column("All", "", *overall.base)
        self.total_cells = self._cells(overall.figures)
        self.notes = write_notes(self.tally, comparison.breakdown)

    def _cells(self, figures: Figures) -> list[Cell]:
        arrays = np.where(self.tally.never_asked, np.nan, [figures.estimate.value, *figures.estimate.bounds()])
        return [Cell(*numbers) for numbers in zip(*map(as_numbers, arrays), strict=True)]

    def build(self, by: str | None) -> BannerTable:
        source = self.tally.table
        variables = list(map(source.require_variable, split_crossing(source, by))) if by else []
        by = "*".join(variables) or None
        by_level = self.comparison.by_level(variables) if variables else {}
        subgroups = list(by_level.values())
        columns = [
            Column(level, letter, *each.base)
            for (level, each), letter in zip(by_level.items(), _letters(), strict=False)
        ]
        tested = [
            position
            for position, column in enumerate(columns)
            if len(column.stars) < 2 and column.level != MISSING and not subgroups[position].is_one_cluster
        ]
        cells = [self._cells(subgroup.figures) for subgroup in subgroups]
        self._add_letters(cells, subgroups, columns, tested)
        if (by or "").casefold() == "wave":
            self._add_changes(cells, subgroups, columns)
        test, p_values = self._test_all([subgroups[position] for position in tested])
        rows = [
            Row(
                code=self.tally.names[column],
                net=self.tally.columns[column].is_net,
                label=label,
                depth=depth,
                total=self.total_cells[column],
                cells=[by_row[column] for by_row in cells or [self.total_cells]],
                p=p_values[column],
            )
            for column, label, depth in self._rows_in_order()
        ]
        return BannerTable(
            group=source.group.name,
            question=self.question,
            by=by,
            title=self._title(variables),
            total=self.total,
            columns=columns or [self.total],
            rows=rows,
            test=test,
            legend=self._legend(columns, rows, test, is_tested=len(tested) > 1),
            coverage=[*self.notes, *note_single_clusters(by_level)],
            advice=advise_on_uncorrected(self.tally),
        )

    def _rows_in_order(self) -> Iterator[tuple[int, str, int]]:
        """Yield each row's column of the tally, its label and its depth. A parent's own code is under its net."""
        position_of = {counted: position for position, counted in enumerate(self.tally.columns)}

        def size(node: Node) -> float:
            return self.total_cells[position_of[Counted(node, is_net=bool(node.children))]].estimate or 0

        def walk(nodes: Sequence[Node], depth: int) -> Iterator[tuple[int, str, int]]:
            for node in nodes if self.settings.codebook_order else sorted(nodes, key=size, reverse=True):
                if not node.children:
                    yield position_of[Counted(node, is_net=False)], node.label, depth
                    continue
                yield position_of[Counted(node, is_net=True)], f"{node.label} (net)", depth
                yield from walk(node.children, depth + 1)
                if node.code:
                    yield position_of[Counted(node, is_net=False)], f"{node.label} (this code itself)", depth + 1

        return walk(list(dict.fromkeys(counted.node.path[0] for counted in self.tally.columns)), depth=0)

    def _add_letters(
        self, cells: list[list[Cell]], subgroups: Sequence[Subgroup], columns: Sequence[Column], tested: Sequence[int]
    ) -> None:
        pairs = list(combinations(tested, 2))
        if not pairs:
            return
        differences = [
            self.comparison.difference(subgroups[first], subgroups[second]).estimate for first, second in pairs
        ]
        p_values = np.where(self.tally.never_asked, np.nan, list(map(p_value_of_difference, differences)))
        for pair, row in zip(
            *np.nonzero(adjust_p_values(p_values, self.settings.correction) < SIGNIFICANCE), strict=True
        ):
            higher, lower = pairs[pair] if differences[pair].value[row] > 0 else reversed(pairs[pair])
            cell = cells[higher][row]
            cells[higher][row] = cell._replace(above=(*cell.above, columns[lower].letter))

    def _add_changes(self, cells: list[list[Cell]], subgroups: Sequence[Subgroup], columns: Sequence[Column]) -> None:
        for wave in range(1, len(subgroups)):
            if columns[wave].level == MISSING:
                continue
            changes = self._cells(self.comparison.difference(subgroups[wave], subgroups[wave - 1]))
            for row, (estimate, low, high, *_) in enumerate(changes):
                if estimate is not None:
                    cells[wave][row] = cells[wave][row]._replace(change=Difference(estimate, low, high))

    def _test_all(self, subgroups: Sequence[Subgroup]) -> tuple[OverallTest | None, list[float | None]]:
        """Return the test over all the codes that every subgroup has a corrected share of, and each row's p-value."""
        p_values: Floats = np.full(len(self.tally.names), np.nan)
        overall = None
        design = self.comparison.design
        design_df = design.degrees_of_freedom if design else self.total.n - 1
        for number, (columns, asked) in enumerate(self.tally.parts):
            estimates = [estimate for subgroup in subgroups if (estimate := subgroup.by_part[number])]
            if len(estimates) < 2:
                continue
            where_asked = [subgroup for subgroup in subgroups if subgroup.by_part[number]]
            sizes = np.array([subgroup.base.weighted_n for subgroup in where_asked])
            corrected = ~np.isnan([subgroup.figures.estimate.below[columns] for subgroup in where_asked]).any(axis=0)
            corrected &= ~self.tally.never_asked[columns]
            p_values[columns] = np.where(corrected, rao_scott_by_code(estimates, sizes, design_df), np.nan)
            codes = corrected & np.array([not self.tally.columns[column].is_net for column in columns])
            if asked[self.tally.weights > 0].all() and 0 < codes.sum() * len(estimates) <= _MAX_SHARES_IN_OVERALL_TEST:
                overall = overall or rao_scott_test(estimates, sizes, codes, design_df)
        return overall, as_numbers(p_values)

    def _title(self, variables: Sequence[str]) -> str:
        group = self.tally.table.group
        if self.question or len(group.questions) == 1:
            question = group.question(self.question)
            # A column that is merely called "text" says nothing to a reader.
            is_named = (
                question.wording or self.question or question.name.casefold() not in ("text", "answer", "response")
            )
            subject = f"“{question.label}”" if is_named else ""
        else:
            subject = ""
        if not subject and (self.name_group or group.name != DEFAULT_GROUP):
            subject = f"“{group.name}”"
        title = f"Codes of the answers to {subject}" if subject else "Codes of the answers"
        if variables:
            title += f", by {' and '.join(variables)}"
        conditions = [f"{name} is {' or '.join(values)}" for name, values in self.settings.where.items()]
        return f"{title}, where {' and '.join(conditions)}" if conditions else title

    def _legend(
        self, columns: Sequence[Column], rows: Sequence[Row], test: OverallTest | None, *, is_tested: bool
    ) -> list[str]:
        noun = self.comparison.breakdown.row_noun
        stars = {column.stars for column in (self.total, *columns)}
        correction = _CORRECTIONS[self.settings.correction]
        notes = {
            f"Percent of {noun}s with text, and 95% intervals. A {noun} can have several codes.": True,
            f"A net counts a {noun} once, whichever of its codes it has.": any(row.net for row in rows),
            f"A letter names a column whose share is lower, at p < .05, {correction}.": is_tested,
            "p tests whether a row differs between the columns.": any(row.p is not None for row in rows),
            f"* Effective base under {SMALL_BASE}.": "*" in stars,
            f"** Effective base under {UNTESTED_BASE}, and not tested.": "**" in stars,
        }
        sentences = [sentence for sentence, applies in notes.items() if applies]
        if test:
            p = format_p(test.p)
            sentences.append(
                f"Rao–Scott test over all codes: F({test.df1:.1f}, {test.df2:,.0f}) = {test.statistic:.2f}, "
                f"p {p if p.startswith('<') else '= ' + p}."
            )
        return sentences
