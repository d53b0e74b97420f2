"""The public Python API. It only delegates: the work is in `coding.workflows`."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from coding.domain.codebook import Code
from coding.domain.decisions import Action, Decision
from coding.domain.explanation import Explanation
from coding.domain.groups import Group
from coding.domain.progress import Progress, silent
from coding.domain.responses import Response
from coding.formats.tables import read_bytes, read_table
from coding.formats.writing import replacing
from coding.models.kinds import AUTO
from coding.models.search.plan import Search
from coding.store import groups, responses
from coding.store.database import Database
from coding.store.responses import Entry, Filter
from coding.workflows import (
    catalogue,
    codebooks,
    examples,
    exchange,
    exporting,
    importing,
    reviewing,
    suggesting,
    training,
)
from coding.workflows.catalogue import StoredModel
from coding.workflows.coded import read_coded
from coding.workflows.columns import Columns
from coding.workflows.estimate import Forecast, forecast
from coding.workflows.importing import ImportSummary
from coding.workflows.learning_curve import Curve, learning_curve
from coding.workflows.recipe import Recipe

Names = str | Sequence[str]


class Project:
    """A folder of question groups. `group` may be left out wherever the project has only one.

    Whatever the user can put right raises `SurveyCoderError`, and changes nothing.
    """

    def __init__(self, folder: str | Path, create: bool = False) -> None:
        """With `create`, a project that does not exist yet is made by the first import."""
        self._database = Database(Path(folder), create)

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    @property
    def folder(self) -> Path:
        return self._database.folder

    def groups(self) -> list[Group]:
        with self._database.read() as db:
            return groups.all_groups(db)

    def group(self, name: str | None = None) -> Group:
        with self._database.read() as db:
            return groups.require(db, name)

    def import_file(
        self,
        file: str | Path,
        text: Names,
        *,
        id: str | None = None,
        question: str | None = None,
        codes: Names = (),
        code_columns: tuple[str, str] | None = None,
        weight: str | None = None,
        keep: Names = (),
        coder: str = "",
        wave: str = "",
        group: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        progress: Progress = silent,
    ) -> ImportSummary:
        """Import a CSV or Excel file. The arguments are those of `survey-coder import`."""
        table = read_table(Path(file).name, read_bytes(Path(file)), sheet, encoding)
        texts = _listed(text)
        columns = Columns(
            texts, id, question, _listed(codes), code_columns, weight, _listed(keep), dict.fromkeys(texts, group)
        )
        return importing.import_table(self._database, table, columns, coder, wave, progress)[0]

    def load_sample(self) -> ImportSummary:
        return examples.load_sample(self._database)[0]

    def load_anes(
        self, names: Names, folder: str | Path | None = None, *, all_codes: bool = False, progress: Progress = silent
    ) -> list[ImportSummary]:
        """ANES 2008 groups, from `folder` or downloaded. The test tenth comes uncoded, unless `all_codes`."""
        return examples.load_anes(
            self._database, _listed(names), Path(folder) if folder else None, not all_codes, progress
        )

    def import_codebook(self, file: str | Path, *, group: str | None = None) -> str:
        """From a file with the columns `name` and, optionally, `definition`. Returns what was done."""
        table = read_table(Path(file).name, read_bytes(Path(file)))
        return codebooks.add_codes(self._database, group, codebooks.codes_in_table(table))

    def add_codes(self, definitions: Mapping[str, str], *, group: str | None = None) -> str:
        return codebooks.add_codes(self._database, group, [Code(*code) for code in definitions.items()])

    def rename_code(self, old: str, new: str, *, group: str | None = None) -> None:
        found = self.group(group)
        edited = [replace(code, name=new) for code in found.codebook if code.id == found.code_id(old)]
        codebooks.edit_codes(self._database, found, edited)

    def describe_question(
        self, name: str, *, wording: str | None = None, attributes: Names | None = None, group: str | None = None
    ) -> None:
        found = self.group(group)
        question = found.question(name)
        question = question if wording is None else replace(question, wording=wording)
        question = question if attributes is None else replace(question, attributes=tuple(_listed(attributes)))
        codebooks.edit_questions(self._database, found, [question])

    def train(
        self,
        model: str = AUTO,
        *,
        effort: str = "standard",
        preset: str | None = None,
        search: int | Search | None = None,
        group: str | None = None,
        progress: Progress = silent,
        **settings: Any,
    ) -> StoredModel:
        """Fit on what people have coded, and make the model active. `settings` include `seed` and `encoder`."""
        recipe = Recipe.of(model, preset, settings, Search(search) if isinstance(search, int) else search, effort)
        return training.train(self._database, self.group(group), recipe, progress)

    def estimate(self, effort: str = "standard", *, group: str | None = None) -> Forecast:
        """How long `train` would take here, and what it would download."""
        return forecast(read_coded(self._database, self.group(group)), Recipe.of(effort=effort))

    def learning_curve(self, *, group: str | None = None, progress: Progress = silent) -> Curve:
        """Would coding 200 more help?"""
        return learning_curve(self._database, self.group(group), progress)

    def models(self, *, group: str | None = None) -> list[StoredModel]:
        """Newest first."""
        return catalogue.stored_models(self._database, self.group(group))

    def use_model(self, model: str | int, *, group: str | None = None, progress: Progress = silent) -> StoredModel:
        """Make a model active: by its number, or the newest of a kind."""
        found = self.group(group)
        stored = catalogue.find_model(self._database, found, model)
        suggesting.activate(self._database, found, stored, progress)
        return stored

    def save_model(self, file: str | Path, model: str | int | None = None, *, group: str | None = None) -> None:
        found = self.group(group)
        with replacing(Path(file)) as out:
            exchange.write_model_file(found, catalogue.find_model(self._database, found, model), out)

    def load_model(self, file: str | Path, *, group: str | None = None, progress: Progress = silent) -> StoredModel:
        """Load a model file and make it active. The result's `mismatches` names what did not match."""
        content = io.BytesIO(read_bytes(Path(file)))
        return exchange.load_model_file(self._database, self.group(group), Path(file).name, content, progress)

    def explain(
        self,
        text: str,
        *,
        model: str | int | None = None,
        question: str | None = None,
        gradients: bool = False,
        group: str | None = None,
    ) -> Explanation:
        """Predict and explain any text; nothing is stored. `gradients` asks for integrated gradients."""
        found = self.group(group)
        predictor = catalogue.open_model(found, catalogue.find_model(self._database, found, model))
        response = Response(text, found.question(question))
        return predictor.attribute(response, predictor.codes) if gradients else predictor.explain(response)

    def responses(self, containing: str = "", *, group: str | None = None) -> list[Entry]:
        """In import order, each with where it stands and what is suggested."""
        with self._database.read() as db:
            return list(responses.entries(db, groups.require(db, group).id, Filter(containing)))

    def decide(
        self, key: int, codes: Names, coder: str, *, unsure: bool = False, reason: str = "", group: str | None = None
    ) -> None:
        """Record a coder's own, unassisted codes for the response with that `key`. No codes means none applies."""
        found = self.group(group)
        given, judged = frozenset(map(found.code_id, _listed(codes))), frozenset(found.codebook.ids)
        reviewing.record(
            self._database, found, [Decision(key, Action.CODE, given, judged, coder, None, unsure, reason)]
        )

    def undo(self, coder: str, *, group: str | None = None) -> None:
        reviewing.undo_last(self._database, self.group(group), coder)

    def export(
        self,
        file: str | Path,
        *,
        suggestions: bool = False,
        names: bool = False,
        group: str | None = None,
        progress: Progress = silent,
    ) -> int:
        """Write `.csv` or `.jsonl`, and return the number of rows. `names` puts a CSV's codes in one column."""
        found, layout = self.group(group), exporting.Layout.NAMES if names else exporting.Layout.COLUMNS
        with replacing(Path(file)) as out:
            return exporting.export(self._database, found, out, Path(file).suffix, suggestions, layout, progress)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
