"""The public Python API. It only delegates: the work is in `coding.workflows`."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from coding.domain.codebook import Code
from coding.domain.decisions import Action, Decision
from coding.domain.errors import SurveyCoderError
from coding.domain.explanation import Explanation
from coding.domain.groups import Group
from coding.domain.progress import Progress, silent
from coding.domain.responses import Response
from coding.formats.tables import read_bytes, read_table
from coding.formats.writing import replacing
from coding.models.kinds import AUTO
from coding.models.search.plan import Search
from coding.store import audits, groups, responses
from coding.store.audits import Audit
from coding.store.database import Database
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.workflows import (
    accepting,
    auditing,
    catalogue,
    codebook_files,
    codebooks,
    examples,
    exchange,
    exporting,
    importing,
    reviewing,
    sheets,
    suggesting,
    training,
)
from coding.workflows.blinding import Blindfold
from coding.workflows.catalogue import StoredModel
from coding.workflows.census import Census
from coding.workflows.coded import read_coded
from coding.workflows.coders import Agreement, agreement, assign, withdraw
from coding.workflows.columns import Columns
from coding.workflows.datasets import export_dataset
from coding.workflows.estimate import Forecast, forecast
from coding.workflows.importing import ImportSummary
from coding.workflows.learning_curve import Curve, learning_curve
from coding.workflows.likeness import by_meaning
from coding.workflows.queues import Order, Queue, upcoming
from coding.workflows.recipe import Recipe
from coding.workflows.report import methods_report
from coding.workflows.results import Breakdown, Results, results
from coding.workflows.reviewing import Made
from coding.workflows.second_look import find_doubts
from coding.workflows.themes import Themes, as_codes, find_themes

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
        """From a file with the column `name`, and any of the others that `export_codebook` writes."""
        table = read_table(Path(file).name, read_bytes(Path(file)))
        return codebooks.add_codes(self._database, group, codebook_files.codes_in_table(table))

    def export_codebook(self, file: str | Path, *, group: str | None = None) -> None:
        if Path(file).suffix.lower() != ".csv":
            raise SurveyCoderError(f"A codebook is written as .csv, which opens in Excel. Rename “{Path(file).name}”.")
        with replacing(Path(file)) as out:
            codebook_files.write_codebook(self.group(group).codebook, out)

    def add_codes(self, definitions: Mapping[str, str], *, group: str | None = None) -> str:
        return codebooks.add_codes(self._database, group, [Code(*code) for code in definitions.items()])

    def edit_code(
        self,
        code: str,
        *,
        name: str | None = None,
        definition: str | None = None,
        number: str | None = None,
        parent: str | None = None,
        examples: Names | None = None,
        exclusive: bool | None = None,
        group: str | None = None,
    ) -> None:
        """Change what is given. Decisions and models follow a new name."""
        found, phrases = self.group(group), None if examples is None else tuple(_listed(examples))
        given: dict[str, Any] = {"name": name, "definition": definition, "number": number, "parent": parent}
        given |= {"examples": phrases, "exclusive": exclusive}
        edited = replace(found.code(code), **{key: value for key, value in given.items() if value is not None})
        codebooks.edit_codes(self._database, found, [edited])

    def require_one_code(self, required: bool = True, *, group: str | None = None) -> None:
        """Every suggestion is then exactly one code."""
        codebooks.edit_codes(self._database, self.group(group), [], required)

    def merge_codes(self, names: Sequence[str], into: str, *, group: str | None = None) -> str:
        return codebooks.merge(self._database, self.group(group), _listed(names), into)

    def split_code(self, name: str, into: Sequence[str], *, group: str | None = None) -> str:
        """Responses that had the code are unknown on the new ones, and wait in the `new-code` queue."""
        return codebooks.split(self._database, self.group(group), name, list(map(Code, _listed(into))))

    def retire_code(self, name: str, *, group: str | None = None) -> str:
        return codebooks.retire(self._database, self.group(group), name)

    def undo_codebook_change(self, *, group: str | None = None) -> str:
        """The history is `group().changes`."""
        return codebooks.undo_change(self._database, self.group(group))

    def themes(
        self, count: int | None = None, *, misfits: bool = False, group: str | None = None, progress: Progress = silent
    ) -> Themes:
        """Among all responses, or with `misfits` among those that no code fits. Nothing is stored."""
        return find_themes(self._database, self.group(group), count, misfits, progress=progress)

    def adopt_themes(self, themes: Themes, names: Mapping[int, str], *, group: str | None = None) -> str:
        """Add codes, by the themes' positions from 0. Themes with one name become one code."""
        return codebooks.add_codes(self._database, group, as_codes(themes.themes, names, self.group(group).codebook))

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

    def queue(
        self,
        order: str = "teach",
        limit: int = 20,
        *,
        code: str | None = None,
        coder: str = "",
        group: str | None = None,
        progress: Progress = silent,
    ) -> list[Entry]:
        """The responses to read next, each distinct answer once. `one-code` and `new-code` take a `code`,
        and `blind` a `coder`."""
        found = self.group(group)
        queue = Queue(Order.named(order), None if code is None else found.code_id(code))
        if code is None and queue.order in (Order.ONE_CODE, Order.NEW_CODE):
            raise SurveyCoderError(f"The “{order}” queue is about one code. Name it.")
        if queue.order is Order.SECOND_LOOK:
            find_doubts(self._database, found, progress)
        with self._database.read() as db:
            blindfold = Blindfold.of(db, found, coder)
        return upcoming(self._database, found, queue, limit, blindfold)

    def search(self, query: str, limit: int = 20, *, group: str | None = None) -> list[Entry]:
        """The distinct answers nearest in meaning."""
        found = self.group(group)
        keys = by_meaning(self._database, found, query, Filter(statuses=WITH_TEXT))[:limit]
        with self._database.read() as db:
            entries = responses.entries(db, found.id, Filter(keys=tuple(keys)))
            return sorted(entries, key=lambda entry: keys.index(entry.response.key))

    def decide(
        self,
        key: int | Sequence[int],
        codes: Names,
        coder: str,
        *,
        among: Names | None = None,
        propagate: bool = False,
        unsure: bool = False,
        reason: str = "",
        group: str | None = None,
    ) -> None:
        """Record a coder's own, unassisted codes for the response with that `key`, or for several as one batch.

        No codes means that none applies. `among` answers for those codes only; `propagate` copies to identical answers.
        """
        found = self.group(group)
        given = frozenset(map(found.code_id, _listed(codes)))
        judged = given | frozenset(found.codebook.ids if among is None else map(found.code_id, _listed(among)))
        made = [
            Made(
                Decision(one, Action.CODE, given, judged, coder, None, unsure, reason), propagate, (), among is not None
            )
            for one in ([key] if isinstance(key, int) else key)
        ]
        reviewing.record_batch(self._database, found, made)

    def undo(self, coder: str, *, group: str | None = None) -> None:
        reviewing.undo_last(self._database, self.group(group), coder)

    def assign(self, coders: Names, overlap: int, each: int = 0, *, seed: int = 0, group: str | None = None) -> str:
        """A round of blind coding: `overlap` random responses for all the coders, and `each` more apiece."""
        return assign(self._database, self.group(group), _listed(coders), overlap, each, seed)

    def withdraw(self, coder: str, *, group: str | None = None) -> str:
        """Take back what was assigned to a coder and is not done."""
        return withdraw(self._database, self.group(group), coder)

    def write_sheet(self, file: str | Path, coder: str, *, group: str | None = None) -> int:
        """What waits for this coder, as a blind sheet to fill in."""
        found = self.group(group)
        with replacing(Path(file)) as out:
            return sheets.write_sheet(
                self._database, found, sheets.waiting_for(self._database, found, coder), out, Path(file).suffix
            )

    def import_sheet(self, file: str | Path, coder: str, *, group: str | None = None) -> ImportSummary:
        return sheets.import_sheet(self._database, self.group(group), Path(file).name, read_bytes(Path(file)), coder)

    def agreement(self, *, round: int | None = None, with_model: bool = False, group: str | None = None) -> Agreement:
        return agreement(self._database, self.group(group), round, with_model)

    def audit_outlook(self, size: int, *, group: str | None = None) -> auditing.Outlook:
        """What precision an audit of that size would buy."""
        return auditing.outlook(self._database, self.group(group), size)

    def draw_audit(
        self,
        file: str | Path,
        size: int,
        *,
        seed: int = 0,
        by_respondent: bool = False,
        group: str | None = None,
        progress: Progress = silent,
    ) -> Audit:
        """Freeze the predictions, and write the sample: as a plain `.csv`, or as an `.xlsx` sheet to fill in."""
        found, suffix = self.group(group), Path(file).suffix.lower()
        with replacing(Path(file)) as out:
            sheets.write_sheet(self._database, found, (), io.BytesIO(), suffix)  # a bad name must not cost a draw
            audit = auditing.draw(self._database, found, size, seed, by_respondent, progress)
            sheets.write_sheet(self._database, found, audit.sample, out, suffix, to_fill=suffix == ".xlsx")
        return audit

    def abandon_audit(self, *, group: str | None = None) -> None:
        """The one under way. What has been coded for it stays."""
        auditing.abandon(self._database, self.group(group))

    def audits(self, *, group: str | None = None) -> list[Audit]:
        with self._database.read() as db:
            return audits.of_group(db, groups.require(db, group).id)

    def auto_accept(self, max_error: float, *, dry_run: bool = False, group: str | None = None) -> accepting.Acceptance:
        """Mark as `automatic` as many responses as the latest audit allows, at that share of wrong sets."""
        return (accepting.preview if dry_run else accepting.accept)(self._database, self.group(group), max_error)

    def undo_auto_accept(self, *, group: str | None = None) -> int:
        return accepting.undo_acceptance(self._database, self.group(group))

    def shares(
        self,
        by: str | None = None,
        *,
        categories: bool = False,
        per_respondent: bool = False,
        weighted: bool = True,
        sampling_error: bool = False,
        strata: str | None = None,
        clusters: str | None = None,
        group: str | None = None,
    ) -> Results:
        """Each code's share with its 95% interval; with `by`, also for each value of that variable."""
        found = self.group(group)
        suggesting.complete_suggestions(self._database, found)
        wanted = Breakdown(by, categories, per_respondent, weighted, sampling_error, strata, clusters)
        return results(Census.of(self._database, found), wanted)

    def report(self, file: str | Path, *, group: str | None = None) -> None:
        """The methods report, as one HTML file."""
        with replacing(Path(file)) as out:
            out.write(methods_report(self._database, self.group(group)).encode())

    def export(
        self,
        file: str | Path,
        *,
        what: str = "responses",
        suggestions: bool = False,
        names: bool = False,
        group: str | None = None,
        progress: Progress = silent,
    ) -> int:
        """Write `.csv`, `.xlsx`, `.sav`, `.dta` or `.jsonl`, and return the number of rows.

        `what` may also be `respondents`, `history` or `regression`. `names` puts a table's codes in one column.
        """
        suffix, layout = Path(file).suffix, exporting.Layout.NAMES if names else exporting.Layout.COLUMNS
        if what != "responses" and (suggestions or names):
            raise SurveyCoderError(
                f"Suggestions and code names are choices for the responses, not for “{what}”. Drop them."
            )
        with replacing(Path(file)) as out:
            if what == "responses":
                return exporting.export(self._database, self.group(group), out, suffix, suggestions, layout, progress)
            return export_dataset(
                self._database, None if what == "respondents" else self.group(group), what, out, suffix
            )


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
