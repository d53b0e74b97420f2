"""Reading the plan of a study: a table with a row for each file, sheet or question that is to be imported."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import cast

from coding.domain.errors import InvalidInputError
from coding.domain.tokens import normalize_text
from coding.formats.cells import split_names
from coding.formats.marks import YES_CELLS
from coding.formats.reading import read_bytes, read_table
from coding.formats.table import Reading
from coding.workflows.importing.columns import Columns, RepeatedIds
from coding.workflows.importing.importer import ImportPart

_OPTIONS = (
    *("file", "sheet", "encoding", "header row", "last row", "transposed", "text", "id", "question", "codes"),
    *("first code column", "last code column", "blank means no code", "repeated ids", "coder", "weight", "keep"),
    *("wave", "wave column", "group"),
)
_CONSTANT_PREFIX = "constant "


def read_plan(plan: Path, group: str | None) -> list[ImportPart]:
    """Return the parts that a plan lists. Files are looked for beside it. A part without a group goes to `group`."""
    table = read_table(plan.name, read_bytes(plan), Reading(header_row=1), ["file", "text"])
    headings = {}
    for column in table.columns:
        heading = normalize_text(column).replace("_", " ").replace("-", " ")
        if heading not in _OPTIONS and not heading.startswith(_CONSTANT_PREFIX):
            raise InvalidInputError(
                f"The plan “{plan.name}” has a column “{column}”. For a variable with one value in each file, call it "
                f"“constant {column}”. Its other columns may be: {', '.join(_OPTIONS)}."
            )
        headings[heading if heading in _OPTIONS else column] = column
    read_once = cache(lambda path, reading, text: read_table(path.name, read_bytes(path), reading, text))
    parts = []
    for index, (_, row) in enumerate(table.rows):
        cells = dict.fromkeys(_OPTIONS, "") | dict(zip(headings, map(str.strip, row), strict=True))
        numbers = [cells["header row"], cells["last row"]]
        if not cells["file"] or not cells["text"] or not all(each.isdecimal() for each in numbers if each):
            raise InvalidInputError(
                f"{table.describe_row(index)} needs a “file” and a “text”, and whole numbers for any rows. Correct it."
            )
        header_row, last_row = (int(number) if number else None for number in numbers)
        is_transposed = normalize_text(cells["transposed"]) in YES_CELLS
        reading = Reading(cells["sheet"] or None, cells["encoding"] or None, header_row, last_row, is_transposed)
        columns = _columns_of(cells, group)
        part_table = read_once(plan.parent / Path(cells["file"]).expanduser(), reading, tuple(columns.text))
        parts.append(ImportPart(part_table, columns, cells["coder"], cells["wave"]))
    return parts


def _columns_of(cells: Mapping[str, str], group: str | None) -> Columns:
    text = split_names(cells["text"])
    ends = [cell for cell in (cells["first code column"], cells["last code column"]) if cell]
    return Columns(
        text=text,
        id=cells["id"] or None,
        question=cells["question"] or None,
        codes=split_names(cells["codes"]),
        code_columns=(ends[0], ends[-1]) if ends else None,
        weight=cells["weight"] or None,
        keep=split_names(cells["keep"]),
        wave=cells["wave column"] or None,
        groups=dict.fromkeys(text, cells["group"] or group),
        constants={
            name[len(_CONSTANT_PREFIX) :]: cell for name, cell in cells.items() if name not in _OPTIONS and cell
        },
        blank_means_no_code=normalize_text(cells["blank means no code"]) in YES_CELLS,
        repeated_ids=cast(RepeatedIds, normalize_text(cells["repeated ids"]) or "refuse"),
    )
