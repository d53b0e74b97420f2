"""Blind sheets, for a coder on another computer to fill in and send back."""

from collections.abc import Sequence
from typing import IO

from coding.domain.codebook import Codebook
from coding.domain.decisions import Status
from coding.domain.errors import InvalidInputError, NotReadyError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress
from coding.domain.tokens import normalize_text
from coding.formats.cells import NO_CODE, unescape_formula
from coding.formats.marks import YES_CELLS
from coding.formats.reading import read_table
from coding.formats.table import Table
from coding.formats.writers.datasets import write_dataset
from coding.formats.writers.variables import Variable
from coding.store import audits, codes, responses
from coding.store.database import Connection, Database
from coding.store.responses import Filter
from coding.workflows.audit.state import audits_in_use
from coding.workflows.codebook.files import codebook_variables
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.importer import import_table
from coding.workflows.importing.summary import ImportSummary
from coding.workflows.review.blind_view import BlindView
from coding.workflows.review.browsing import list_entries

_FIRST_HEADINGS = ["id", "question", "text"]
_RESERVED_HEADINGS = (*_FIRST_HEADINGS, "wave")
_CODE_QUALIFIER = " (code)"  # follows the name of a code that is called like a reserved heading


def check_sheet_suffix(suffix: str) -> None:
    """Raise `InvalidInputError` unless a sheet can be written as a file with this suffix."""
    if suffix.lower() not in (".csv", ".xlsx"):
        raise InvalidInputError(
            f"A sheet is .xlsx, which holds the codebook too, or .csv, not “{suffix}”. Change the name."
        )


def write_sheet(
    database: Database, group: Group, keys: Sequence[int], out: IO[bytes], suffix: str, *, to_fill: bool = True
) -> int:
    """Write the responses with these keys as a blind sheet, and return its number of rows.

    With `to_fill`, the sheet has an empty column for each code, and one for “no code applies”.
    """
    check_sheet_suffix(suffix)
    rows = [entry.response for entry in list_entries(database, group, Filter(keys=tuple(keys)))]
    variables = [
        Variable("id", [response.id for response in rows]),
        Variable("question", [response.question.name for response in rows]),
        Variable("text", [response.text for response in rows]),
    ]
    if any(response.wave for response in rows):
        variables.append(Variable("wave", [response.wave for response in rows]))
    if to_fill:
        headings = [NO_CODE, *map(_heading_for_code, group.codebook.names)]
        variables += [Variable(heading, [None] * len(rows)) for heading in headings]
    write_dataset(out, suffix, variables, codebook_variables(group.codebook))
    return len(rows)


def keys_waiting_for(database: Database, group: Group, coder: str) -> tuple[int, ...]:
    """Return the keys of the responses that belong on this coder's sheet. Raise `NotReadyError` if there are none."""
    with database.read() as db:
        waiting = BlindView.of(db, group, coder.strip()).waiting + _audited_keys_with_unjudged_codes(db, group)
    if not waiting:
        raise NotReadyError(f"Nothing waits for “{coder}” to code blind. Assign responses, or draw an audit.")
    return waiting


def _audited_keys_with_unjudged_codes(db: Connection, group: Group) -> tuple[int, ...]:
    """Return the responses in a complete audit's sample that have not been asked about a new code."""
    sampled = tuple(key for audit in audits_in_use(audits.of_group(db, group.id)) for key in audit.sample)
    entries = responses.entries(db, group.id, Filter(keys=sampled, statuses=(Status.CODED,)))
    return tuple(entry.response.key for entry in entries if len(entry.standing.judged) < len(group.codebook))


def import_sheet(
    database: Database,
    group: Group,
    file_name: str,
    content: bytes,
    coder: str,
    progress: Progress = no_progress,
    *,
    dry_run: bool = False,
) -> ImportSummary:
    """Import a filled-in sheet as one coder's blind coding.

    A 1 or an x in a cell is a yes. A row with no mark is left for later.
    """
    if not coder.strip():
        raise InvalidInputError("A sheet counts as one coder's blind coding. Say whose it is.")
    table = read_table(file_name, content, expected_columns=["id", NO_CODE])
    if NO_CODE not in table.columns or table.columns[: len(_FIRST_HEADINGS)] != _FIRST_HEADINGS:
        raise InvalidInputError(
            f"“{file_name}” is not a blind sheet, or its first columns were changed. Import it as any other file."
        )
    with database.read() as db:  # the codebook may have changed while the sheet was away
        all_codes = Codebook((*codes.former_codes(db, group.id), *group.codebook))
    first = table.columns.index(NO_CODE)
    last = _find_last_code_column(file_name, table, first, all_codes)
    _restore_code_names(table, first, last)
    columns = Columns(
        ["text"],
        id="id",
        question="question",
        code_columns=(NO_CODE, table.columns[last]),
        groups={"text": group.name},
    )
    return import_table(database, table, columns, coder, "", progress, dry_run=dry_run)[0]


def _find_last_code_column(file_name: str, table: Table, first: int, all_codes: Codebook) -> int:
    """Return the position of the last code's column. Raise an error if any other column after `first` has marks."""
    last = first
    for position in range(first + 1, len(table.columns)):
        heading = table.columns[position]
        if all_codes.find(_code_for_heading(heading)):
            last = position
        elif any(normalize_text(cells[position]) in YES_CELLS for _, cells in table.rows):
            raise InvalidInputError(
                f"“{file_name}” has marks under “{heading}”, which is no code. Add the code, or remove the column."
            )
    return last


def _restore_code_names(table: Table, first: int, last: int) -> None:
    """Change the headings from `first` to `last` back to the names of their codes, in place."""
    leading_headings = table.columns[: len(_RESERVED_HEADINGS)]
    for position in range(first, last + 1):
        name = _code_for_heading(table.columns[position])
        # A trailing space keeps the heading distinct, and is not part of a code's name.
        table.columns[position] = f"{name} " if name.lower() in leading_headings else name


def _heading_for_code(name: str) -> str:
    return name + _CODE_QUALIFIER if name.lower() in _RESERVED_HEADINGS else name


def _code_for_heading(heading: str) -> str:
    return unescape_formula(heading).removesuffix(_CODE_QUALIFIER)
