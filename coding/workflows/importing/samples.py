"""The surveys that come ready to load: the built-in sample, and ANES 2008."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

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
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.existing_codes import Coding
from coding.workflows.importing.importer import ImportSummary, import_batches
from coding.workflows.importing.parsing import ImportBatch, ImportRow, parse_table

SAMPLE_GROUP = "neighbourhood"
SAMPLE_ABOUT = (
    "A sample for trying the app. Its responses are model-written and its codes model-labelled, so scores on it say "
    "nothing about real surveys."
)
_SAMPLE_WORDINGS = {
    "like": "What do you like most about the area where you live?",
    "change": "What would you most like to change about the area where you live?",
}


def load_sample(database: Database) -> list[ImportSummary]:
    codes, _ = read_codes_from_file(*_sample_file("codebook.csv"))
    columns = Columns(["text"], id="id", question="question", codes=["codes"])
    [parsed] = parse_table(read_table(*_sample_file("responses.csv")), columns, "", Codebook(tuple(codes)))
    questions = {name: Question(name, wording) for name, wording in _SAMPLE_WORDINGS.items()}
    rows = [
        row._replace(response=replace(row.response, question=questions[row.response.question.name]))
        for row in parsed.rows
    ]
    return import_batches(database, [ImportBatch(SAMPLE_GROUP, rows, codes, SAMPLE_ABOUT)])


def _sample_file(name: str) -> tuple[str, bytes]:
    return name, (ASSETS / "sample" / name).read_bytes()


def load_anes(
    database: Database,
    names: Sequence[str],
    folder: Path | None = None,
    leave_test_uncoded: bool = True,
    progress: Progress = no_progress,
) -> list[ImportSummary]:
    """From `folder`, or else downloaded.

    The poster's test tenth can come without its codes, to have something to review. The professional codes of
    those responses are then kept in the column `anes_codes`, which no model sees.
    """
    folder = folder or anes.download(list(names), sub_progress(progress, 0, 0.5))
    deliveries = []
    for name in names:
        group = anes.read_group(folder, name)
        uncoded = anes.fixed_test_rows(folder, name) if leave_test_uncoded else np.zeros(len(group.labels), dtype=bool)
        rows = []
        for response, labels, withhold in zip(group.responses, group.labels, uncoded, strict=True):
            given = [group.codebook.names[column] for column in np.flatnonzero(labels == YES)]
            if withhold:
                rows.append(ImportRow(response, None, {"anes_codes": join_names(given)}))
            else:
                rows.append(ImportRow(response, Coding(frozenset(map(code_key, given))), {}))
        deliveries.append(ImportBatch(name, rows, group.codebook.codes, anes.CREDIT))
    return import_batches(database, deliveries, progress=sub_progress(progress, 0.5, 1))
