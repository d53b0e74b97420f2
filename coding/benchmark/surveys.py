"""The coded surveys that the benchmark runs on, and a project made from one as a user would make it."""

import io
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coding.domain.groups import Group
from coding.domain.labels import CodeSets, Probabilities
from coding.formats.reading import read_table
from coding.formats.writing import write_csv
from coding.samples import anes, global_concerns
from coding.samples.anes import CodedSurvey
from coding.store import groups
from coding.store.database import Database
from coding.workflows.exporting.by_response import export_responses
from coding.workflows.exporting.columns import ExportOptions
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.importer import import_table

Rows = NDArray[np.bool_]


def read_survey(folder: Path, name: str) -> tuple[CodedSurvey, Rows]:
    """With its test rows."""
    if name in global_concerns.NAMES:
        return global_concerns.read_survey(folder, name)
    return anes.read_group(folder, name), anes.fixed_test_rows(folder, name)


@dataclass(frozen=True)
class ScratchProject:
    """A throwaway project. Response number n is the survey's row n - 1."""

    database: Database

    @property
    def group(self) -> Group:
        with self.database.read() as db:
            return groups.require(db, None)

    def exported(self, rows: NDArray[np.intp]) -> tuple[CodeSets, Probabilities, NDArray[np.float64]]:
        """The sets, probabilities and confidence that `export --suggestions` gives these rows."""
        export_responses(self.database, self.group, out := io.BytesIO(), ".jsonl", ExportOptions(suggestions=True))
        lines, names = out.getvalue().splitlines(), self.group.codebook.names
        records = [json.loads(lines[row]) for row in rows]
        return (
            np.array([[name in (record["codes"] or ()) for name in names] for record in records]),
            np.array([[(record["probabilities"] or {}).get(name, 0) for name in names] for record in records]),
            np.array([record["confidence"] or 0 for record in records]),
        )


@contextmanager
def scratch_project(survey: CodedSurvey, coded: Rows) -> Iterator[ScratchProject]:
    """Imported from a plain file: code names without definitions, and question names without attributes."""
    names = survey.codebook.names
    rows = (
        [response.id, response.question.name, response.text, *(str(label) * bool(known) for label in labels)]
        for response, labels, known in zip(survey.responses, survey.labels, coded, strict=True)
    )
    write_csv(file := io.BytesIO(), ["id", "question", "text", *names], rows)
    columns = Columns(["text"], "id", "question", code_columns=(names[0], names[-1]))
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder), create=True)
        import_table(database, read_table("survey.csv", file.getvalue()), columns)
        yield ScratchProject(database)
