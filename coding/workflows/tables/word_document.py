"""The Word document for a paper: methods, tables, figures, quotations, agreement, and the codebook as an appendix."""

from itertools import groupby
from typing import IO

from coding.domain.code_tree import all_nodes
from coding.formats.word_documents import TEXT_INCHES, Manuscript, TableCell
from coding.stats.agreement import Coefficient
from coding.workflows.tables.contents import Contents, references_of
from coding.workflows.tables.figures import describe_figure, render_figure
from coding.workflows.tables.records import (
    BannerTable,
    Cell,
    Column,
    format_change,
    format_interval,
    format_letters,
    format_p,
    format_percent,
)

_MAX_COLUMNS = 6  # of shares; a wider table is continued below
_SHARE_INCHES = 0.72
_P_INCHES = 0.5


def write_word_document(out: IO[bytes], contents: Contents) -> None:
    """Write the document."""
    document = Manuscript(contents.project)
    has_several_groups = len(contents.groups) > 1
    document.add_heading("Methods")
    methods = contents.methods()
    for group, paragraph in methods.items():
        if has_several_groups:
            document.add_heading(group, level=2)
        document.add_paragraph(paragraph)
    for paragraph in filter(None, [contents.comparison_methods, *contents.study.notes]):
        document.add_paragraph(paragraph)
    document.add_heading("Results")
    for table in contents.study.tables:
        _add_table(document, table)
        document.add_caption("Figure", table.title)
        document.add_figure(render_figure(table, ".png"), f"{table.title}. The table above holds its numbers.")
        document.add_note(describe_figure(table))
    _add_quotations(document, contents)
    _add_agreement(document, contents)
    if references := references_of(" ".join([*methods.values(), contents.comparison_methods])):
        document.add_heading("References")
        for reference in references:
            document.add_paragraph(reference)
    _add_codebook(document, contents)
    document.save(out)


def _share_cell(cell: Cell, *, bold: bool) -> TableCell:
    interval = format_interval(cell)
    below = interval if cell.low is None else "" if cell.low == cell.high else f"[{interval}]"
    return TableCell(format_percent(cell.estimate), format_letters(cell), below, bold)


def _add_table(document: Manuscript, table: BannerTable) -> None:
    document.add_caption("Table", table.title)
    further: dict[str, list[TableCell]] = {}
    if table.is_over_time and len(table.columns) > 1:
        changes = (format_change(row.cells[-1].change) for row in table.rows)
        further["Last change"] = [TableCell(value, below=interval) for value, interval in changes]
    if any(row.p is not None for row in table.rows):
        further["p"] = [TableCell(format_p(row.p)) for row in table.rows]
    count = len(table.all_columns)
    parts = -(-(count + len(further) // 2) // _MAX_COLUMNS)
    for part in range(parts):
        positions = range(count * part // parts, count * (part + 1) // parts)
        if part:
            document.add_paragraph("(continued)", "Caption")
        _add_part(document, table, positions, further if part == parts - 1 else {})
    document.add_note(" ".join(table.notes))


def _add_part(document: Manuscript, table: BannerTable, positions: range, further: dict[str, list[TableCell]]) -> None:
    columns = [table.all_columns[position] for position in positions]
    rows = [[TableCell(heading, bold=True) for heading in ("Code", *(each.heading for each in columns), *further)]]
    for number, row in enumerate(table.rows):
        shares = [_share_cell(table.all_cells(row)[position], bold=row.net) for position in positions]
        label = TableCell(row.label, bold=row.net, indent=row.depth)
        rows.append([label, *shares, *(cells[number] for cells in further.values())])
    for title, numbers in _bases(columns).items():
        rows.append([TableCell(text) for text in (title, *numbers, *[""] * len(further))])
    share_inches = _SHARE_INCHES if len(columns) > 3 else 1.1
    inches = [share_inches] * len(columns) + [_P_INCHES if name == "p" else 0.9 for name in further]
    document.add_table(rows, [TEXT_INCHES - sum(inches), *inches])


def _bases(columns: list[Column]) -> dict[str, list[str]]:
    """Return the rows of bases. Without weights, they would all be the same."""
    bases = {"Base (n)": [f"{column.n:,}" for column in columns]}
    if any(abs(column.weighted_n - column.n) + abs(column.effective_n - column.n) > 1e-6 for column in columns):
        bases["Weighted base"] = [f"{column.weighted_n:,.0f}" for column in columns]
        bases["Effective base"] = [f"{column.effective_n:,.0f}" for column in columns]
    return bases


def _add_quotations(document: Manuscript, contents: Contents) -> None:
    if contents.quotations:
        document.add_heading("Quotations")
    for (group, code), quotations in groupby(contents.quotations, lambda quoted: (quoted.group, quoted.code)):
        document.add_heading(f"{group}: {code}" if len(contents.groups) > 1 else code, level=2)
        for quoted in quotations:
            document.add_paragraph(f"“{quoted.text}” ({quoted.source})", "Quote")


def _coefficient_cell(coefficient: Coefficient) -> TableCell:
    value, low, high = coefficient
    return TableCell("–") if value is None else TableCell(f"{value:.2f}", below=f"[{low:.2f}, {high:.2f}]")


def _add_agreement(document: Manuscript, contents: Contents) -> None:
    """Add each question's agreement, and each code's over the group's questions. The workbook has the full table."""
    if not contents.agreement:
        return
    document.add_heading("Agreement between coders")
    document.add_caption("Table", "Agreement between coders who coded blind, before any disagreement was settled")
    pooled = {row.group for row in contents.agreement if row.question is None}
    rows = [[TableCell(text, bold=True) for text in ("Question and code", "Coded twice", "Given", "Alpha", "Kappa")]]
    for row in contents.agreement:
        if row.code and row.question and row.group in pooled:
            continue
        group, question, code = row.titles
        heading = f"{group}: {question}" if len(contents.groups) > 1 and row.group else question if row.group else group
        label = TableCell(code, indent=1, bold=row.net) if row.code else TableCell(heading, bold=True)
        counts = [TableCell("" if count is None else f"{count:,}") for count in (row.responses, row.given)]
        rows.append([label, *counts, _coefficient_cell(row.alpha), _coefficient_cell(row.kappa)])
    document.add_table(rows, [3.1, 0.8, 0.7, 0.95, 0.95])
    document.add_note(
        "Krippendorff's alpha and Cohen's kappa, with 95% bootstrap intervals. “Given” counts the responses to which "
        "any coder gave the code. A dash stands where no coder varied."
    )


def _add_codebook(document: Manuscript, contents: Contents) -> None:
    document.add_heading("Appendix: codebook", on_new_page=True)
    for group in contents.groups:
        if len(contents.groups) > 1:
            document.add_heading(group.name, level=2)
        for question in group.questions:
            if question.wording:
                document.add_paragraph(f"{question.name}: “{question.wording}”")
        nodes = all_nodes(group.codebook)
        columns = {
            "Definition": [node.code.definition if node.code else "" for node in nodes],
            "Examples": [
                "; ".join(f"“{contents.masked(text)}”" for text in node.code.examples) if node.code else ""
                for node in nodes
            ],
        }
        columns = {heading: cells for heading, cells in columns.items() if any(cells)}
        rows = [[TableCell(heading, bold=True) for heading in ("Code", *columns)]]
        for position, node in enumerate(nodes):
            name = f"{node.code.number} {node.label}".strip() if node.code else node.label
            label = TableCell(name, bold=bool(node.children), indent=len(node.path) - 1)
            rows.append([label, *(TableCell(cells[position]) for cells in columns.values())])
        inches = {0: [TEXT_INCHES], 1: [2.3, 4.2], 2: [1.8, 2.6, 2.1]}[len(columns)]
        document.add_table(rows, inches, text_columns=len(inches))
