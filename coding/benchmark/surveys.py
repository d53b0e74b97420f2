"""The coded surveys that the benchmark runs on, and a project made from one as a user would make it."""

import io
import json
import shutil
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
from coding.formats.writers.rows import write_csv
from coding.models.base.cache import Cache
from coding.samples import anes, global_concerns
from coding.samples.anes import CodedSurvey
from coding.store import groups
from coding.store.database import Database
from coding.workflows.codebook.editing import add_or_update_codes
from coding.workflows.exporting.by_response import export_responses
from coding.workflows.exporting.columns import ExportOptions
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.importer import import_table
from coding.workflows.suggestions.stored_models import project_cache

Rows = NDArray[np.bool_]


def read_survey(folder: Path, name: str) -> tuple[CodedSurvey, Rows]:
    """Read a coded survey, and return it with the mask of its test rows."""
    if name in global_concerns.NAMES:
        return global_concerns.read_survey(folder, name)
    return anes.read_group(folder, name), anes.fixed_test_rows(folder, name)


@dataclass(frozen=True)
class ScratchProject:
    """A throwaway project. Response number n is the survey's row n - 1."""

    database: Database

    @property
    def group(self) -> Group:
        """The project's only group, as it is now."""
        with self.database.read() as db:
            return groups.require(db, None)

    def export_suggestions(self, rows: NDArray[np.intp]) -> tuple[CodeSets, Probabilities, NDArray[np.float64]]:
        """Return the sets, probabilities and confidence that an export with suggestions gives these rows.

        The first two are rows x codes.
        """
        file = io.BytesIO()
        export_responses(self.database, self.group, file, ".jsonl", ExportOptions(suggestions=True))
        lines = file.getvalue().splitlines()
        names = self.group.codebook.names
        sets = []
        probabilities = []
        confidence = []
        for row in rows:
            record = json.loads(lines[row])
            sets.append([name in (record["codes"] or ()) for name in names])
            probabilities.append([(record["probabilities"] or {}).get(name, 0) for name in names])
            confidence.append(record["confidence"] or 0)
        return np.array(sets), np.array(probabilities), np.array(confidence)


@contextmanager
def scratch_project(
    survey: CodedSurvey, coded: Rows, cache: Cache | None = None, *, with_definitions: bool = False
) -> Iterator[ScratchProject]:
    """Make a temporary project from the survey, in which only the `coded` rows have their codes.

    It is imported from a plain file, so questions have no attributes. The project borrows the embeddings in `cache`,
    and gives its own back.
    """
    names = survey.codebook.names
    rows = []
    for response, labels, is_coded in zip(survey.responses, survey.labels, coded, strict=True):
        code_cells = [str(label) if is_coded else "" for label in labels]
        rows.append([response.id, response.question.name, response.text, *code_cells])
    file = io.BytesIO()
    write_csv(file, ["id", "question", "text", *names], rows)
    columns = Columns(["text"], id="id", question="question", code_columns=(names[0], names[-1]))
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder), create=True)
        import_table(database, read_table("survey.csv", file.getvalue()), columns)
        project = ScratchProject(database)
        if with_definitions:
            with database.write() as db:
                add_or_update_codes(db, project.group, survey.codebook.codes, "")
        _copy_embeddings(cache.folder if cache else None, project_cache(database).folder)
        yield project
        _copy_embeddings(project_cache(database).folder, cache.folder if cache else None)


def _copy_embeddings(source: Path | None, target: Path | None) -> None:
    if source and target:
        target.mkdir(exist_ok=True)
        for file in source.glob("embeddings-*.safetensors"):
            if not (target / file.name).exists():
                shutil.copyfile(file, target / file.name)
