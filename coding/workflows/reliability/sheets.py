"""Blind sheets, for a coder on another computer to fill in and send back."""

from collections.abc import Sequence
from typing import IO

from coding.domain.codebook import Codebook
from coding.domain.decisions import Status
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress
from coding.domain.tokens import normalize_text
from coding.formats.cells import MARKS, NO_CODE, unescape_formula
from coding.formats.dataset_writers import Variable, write_dataset
from coding.formats.reading import read_table
from coding.store import audits, codes, responses
from coding.store.database import Database
from coding.store.responses import Filter
from coding.workflows.audit.frames import audits_in_use
from coding.workflows.codebook.files import codebook_variables
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.importer import ImportSummary, import_table
from coding.workflows.review.blind_view import BlindView


def write_sheet(
    database: Database, group: Group, keys: Sequence[int], out: IO[bytes], suffix: str, to_fill: bool = True
) -> int:
    """With `to_fill`, an empty column for each code and one for “no code applies”. Returns the number of rows."""
    if suffix.lower() not in (".csv", ".xlsx"):
        raise SurveyCoderError(
            f"A sheet is .xlsx, which holds the codebook too, or .csv, not “{suffix}”. Change the name."
        )
    with database.read() as db:
        found = [entry.response for entry in responses.entries(db, group.id, Filter(keys=tuple(keys)))]
    variables = [
        Variable("id", [response.id for response in found]),
        Variable("question", [response.question.name for response in found]),
        Variable("text", [response.text for response in found]),
        *[Variable("wave", [response.wave for response in found])] * any(response.wave for response in found),
    ]
    if to_fill:
        taken = ("id", "question", "text", "wave")
        names = [f"{name} (code)" if name.lower() in taken else name for name in group.codebook.names]
        variables += [Variable(name, [None] * len(found)) for name in (NO_CODE, *names)]
    write_dataset(out, suffix, variables, codebook_variables(group.codebook))
    return len(found)


def keys_waiting_for(database: Database, group: Group, coder: str) -> tuple[int, ...]:
    with database.read() as db:
        waiting = BlindView.of(db, group, coder.strip()).waiting
        audited = tuple(key for audit in audits_in_use(audits.of_group(db, group.id)) for key in audit.sample)
        entries = responses.entries(db, group.id, Filter(keys=audited, statuses=(Status.CODED,)))
        waiting += tuple(e.response.key for e in entries if len(e.standing.judged) < len(group.codebook))  # a new code
    if not waiting:
        raise SurveyCoderError(f"Nothing waits for “{coder}” to code blind. Assign responses, or draw an audit.")
    return waiting


def import_sheet(
    database: Database, group: Group, name: str, content: bytes, coder: str, progress: Progress = no_progress
) -> ImportSummary:
    """A 1 or an x in a cell is a yes. A row with no mark is left for later."""
    if not coder.strip():
        raise SurveyCoderError("A sheet counts as one coder's blind coding. Say whose it is.")
    table = read_table(name, content, wanted=["id", NO_CODE])
    if NO_CODE not in table.columns or table.columns[:3] != ["id", "question", "text"]:
        raise SurveyCoderError(
            f"“{name}” is not a blind sheet, or its first columns were changed. Import it as any other file."
        )
    with database.read() as db:
        ever = Codebook((*codes.former_codes(db, group.id), *group.codebook))
    start = table.columns.index(NO_CODE)
    known = [i for i, heading in enumerate(table.columns) if i > start and ever.find(_code_name(heading))]
    for i, heading in enumerate(table.columns):
        if i > start and i not in known and any(normalize_text(cells[i]) in MARKS for _, cells in table.rows):
            raise SurveyCoderError(
                f"“{name}” has marks under “{heading}”, which is no code. Add the code, or remove the column."
            )
    end = max(known, default=start)
    table.columns[start : end + 1] = [
        name if (name := _code_name(heading)).lower() not in table.columns[:4] else f"{name} "
        for heading in table.columns[start : end + 1]
    ]
    columns = Columns(
        ["text"], "id", "question", code_columns=(NO_CODE, table.columns[end]), groups={"text": group.name}
    )
    return import_table(database, table, columns, coder, "", progress)[0]


def _code_name(heading: str) -> str:
    return unescape_formula(heading).removesuffix(" (code)")
