"""Writing a study's tables to a file, in the format that its suffix names."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from coding.domain.errors import InvalidInputError
from coding.formats.writers.datasets import write_dataset
from coding.formats.writers.rows import open_output_file
from coding.formats.writers.variables import Variable
from coding.runtime.paths import ASSETS
from coding.store.database import Database
from coding.workflows.tables import records
from coding.workflows.tables.banner import Study
from coding.workflows.tables.contents import Contents
from coding.workflows.tables.records import BannerTable

FIGURE_SUFFIXES = (".svg", ".png")
SUFFIXES = (".xlsx", ".docx", ".html", ".csv", *FIGURE_SUFFIXES)


def check_suffix(suffix: str) -> None:
    """Raise `InvalidInputError` unless tables can be written as a file with this suffix."""
    if suffix.lower() not in SUFFIXES:
        raise InvalidInputError(f"Tables are written as {', '.join(SUFFIXES)}, not “{suffix}”. Change the name.")


def write_table_files(database: Database, study: Study, path: Path) -> list[Path]:
    """Write the tables, and return the files. Each figure is a file of its own, numbered if there are several."""
    suffix = path.suffix.lower()
    parts = {path: study}
    if suffix in FIGURE_SUFFIXES and len(study.tables) > 1:
        numbered = enumerate(study.tables, start=1)
        parts = {path.with_stem(f"{path.stem}-{number}"): replace(study, tables=[table]) for number, table in numbered}
    for file, part in parts.items():
        with open_output_file(file) as out:
            write_tables(database, part, out, suffix)
    return list(parts)


def write_tables(database: Database, study: Study, out: IO[bytes], suffix: str) -> None:
    """Write the tables to `out`. As a figure, only the first is written. Each writer is imported only if it is used."""
    check_suffix(suffix)
    if suffix == ".csv":
        write_dataset(out, suffix, _one_row_for_each_cell(study.tables))
    elif suffix == ".xlsx":
        from coding.workflows.tables.workbook import write_workbook

        write_workbook(out, Contents.of(database, study))
    elif suffix == ".docx":
        from coding.workflows.tables.word_document import write_word_document

        write_word_document(out, Contents.of(database, study))
    elif suffix == ".html":
        out.write(_render_web_page(Contents.of(database, study)).encode())
    else:
        from coding.workflows.tables.figures import render_figure

        out.write(render_figure(study.tables[0], suffix))


def _render_web_page(contents: Contents) -> str:
    from jinja2 import Environment

    from coding.workflows.tables.figures import describe_figure, render_figure

    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string((ASSETS / "tables.html").read_text(encoding="utf-8")).render(
        contents=contents,
        records=records,
        describe_figure=describe_figure,
        figure_of=lambda table: base64.b64encode(render_figure(table, ".svg")).decode(),
    )


def _one_row_for_each_cell(tables: Sequence[BannerTable]) -> list[Variable]:
    """Return the tables in long form, for R or Stata. A total has an empty `level`."""
    rows: list[dict[str, Any]] = [
        {
            "group": table.group,
            "question": table.question or "",
            "by": table.by or "",
            "level": column.level if column.letter else "",
            "letter": column.letter,
            "code": row.code,
            "net": int(row.net),
            "estimate": cell.estimate,
            "low": cell.low,
            "high": cell.high,
            "above": " ".join(cell.above),
            "change": cell.change and cell.change.estimate,
            "change_low": cell.change and cell.change.low,
            "change_high": cell.change and cell.change.high,
            "p": row.p,
            "n": column.n,
            "weighted_n": column.weighted_n,
            "effective_n": column.effective_n,
        }
        for table in tables
        for row in table.rows
        for column, cell in zip(table.all_columns, table.all_cells(row), strict=True)
    ]
    return [Variable(name, [row[name] for row in rows]) for name in rows[0]]
