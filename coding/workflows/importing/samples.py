"""Loading the surveys that need no file of the user's: the built-in sample, and ANES 2008."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coding.domain.codebook import Codebook, code_key
from coding.domain.labels import YES
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Question
from coding.formats.cells import join_names
from coding.formats.reading import read_table
from coding.runtime.paths import ASSETS
from coding.samples import anes
from coding.store.database import Database
from coding.workflows.codebook.files import read_codes_from_file
from coding.workflows.importing.codes.codings import Coding
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.importer import import_batches
from coding.workflows.importing.parsing import ImportBatch, ImportRow, parse_table
from coding.workflows.importing.summary import ImportSummary

SAMPLE_GROUP = "neighbourhood"
SAMPLE_ABOUT = (
    "A sample for trying the app. Its responses are model-written and its codes model-labelled, so scores on it say "
    "nothing about real surveys."
)
_SAMPLE_WORDINGS = {
    "like": "What do you like most about the area where you live?",
    "change": "What would you most like to change about the area where you live?",
}
_WITHHELD_CODES = "anes_codes"
_DOWNLOAD_PROGRESS = 0.5  # the part of the progress bar that a download takes


def load_sample(database: Database, *, dry_run: bool = False) -> list[ImportSummary]:
    """Import the built-in sample survey, with its codebook, into a group of its own."""
    codes, _ = read_codes_from_file(*_read_sample_file("codebook.csv"))
    table = read_table(*_read_sample_file("responses.csv"))
    columns = Columns(text=["text"], id="id", question="question", codes=["codes"])
    _, [batch] = parse_table(table, columns, wave="", codebook=Codebook(tuple(codes)))
    questions = {name: Question(name, wording) for name, wording in _SAMPLE_WORDINGS.items()}
    rows = [
        row._replace(response=replace(row.response, question=questions[row.response.question.name]))
        for row in batch.rows
    ]
    batch = ImportBatch(group=SAMPLE_GROUP, rows=rows, codes=codes, about=SAMPLE_ABOUT)
    return import_batches(database, "The sample survey", [batch], dry_run=dry_run)


def _read_sample_file(name: str) -> tuple[str, bytes]:
    return name, (ASSETS / "sample" / name).read_bytes()


def load_anes(
    database: Database,
    names: Sequence[str],
    folder: Path | None = None,
    leave_test_uncoded: bool = True,
    progress: Progress = no_progress,
    *,
    dry_run: bool = False,
) -> list[ImportSummary]:
    """Import the named question groups of ANES 2008 from `folder`, or download them if no folder is given.

    With `leave_test_uncoded`, the poster's test tenth comes without its codes, so that there is something to review.
    The professional codes of those responses are then kept in the variable `anes_codes`, which no model sees.
    """
    folder = folder or anes.download(list(names), sub_progress(progress, 0, _DOWNLOAD_PROGRESS))
    batches = []
    for name in names:
        survey = anes.read_group(folder, name)
        uncoded = anes.fixed_test_rows(folder, name) if leave_test_uncoded else np.zeros(len(survey.labels), dtype=bool)
        rows = _build_anes_rows(survey, uncoded)
        batches.append(
            ImportBatch(
                group=name,
                rows=rows,
                codes=survey.codebook.codes,
                about=anes.CREDIT,
                per_response=frozenset([_WITHHELD_CODES]),
            )
        )
    return import_batches(
        database, "ANES 2008", batches, progress=sub_progress(progress, _DOWNLOAD_PROGRESS, 1), dry_run=dry_run
    )


def _build_anes_rows(survey: anes.CodedSurvey, uncoded: NDArray[np.bool_]) -> list[ImportRow]:
    """Return the survey's rows to import. `uncoded`, of shape (responses,), marks those whose codes are withheld."""
    rows = []
    for response, labels, is_uncoded in zip(survey.responses, survey.labels, uncoded, strict=True):
        names = [survey.codebook.names[column] for column in np.flatnonzero(labels == YES)]
        if is_uncoded:
            rows.append(ImportRow(response, coding=None, kept={_WITHHELD_CODES: join_names(names)}))
        else:
            rows.append(ImportRow(response, coding=Coding(frozenset(map(code_key, names))), kept={}))
    return rows
