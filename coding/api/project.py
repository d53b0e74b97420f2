"""`Project`: the main job, from import to export. The rest of the API hangs from it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from coding.api.audit import ProjectAudit
from coding.api.base import File, Names, ProjectPart, as_list, read_name_and_content
from coding.api.codebook import ProjectCodebook
from coding.api.coders import ProjectCoders
from coding.api.explanation import Explanation
from coding.api.models import ProjectModels
from coding.api.respondents import ProjectRespondents
from coding.domain.decisions import Action, Decision
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress
from coding.domain.responses import Response
from coding.formats.reading import open_input_file, read_table
from coding.formats.table import Reading
from coding.formats.writing import open_output_file
from coding.models.kinds.registry import AUTO
from coding.models.search.plan import Search
from coding.store import archives, backups, groups, responses
from coding.store.backups import Backup
from coding.store.database import Database
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.workflows.codebook import editing
from coding.workflows.exporting import by_response
from coding.workflows.exporting.columns import ExportOptions
from coding.workflows.exporting.exports import export_dataset
from coding.workflows.importing import samples
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.importer import ImportSummary, import_table
from coding.workflows.projects.backups import back_up, open_archive, restore
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.methods_report import methods_report
from coding.workflows.results.shares import Breakdown, Results, estimate_shares
from coding.workflows.review import recording
from coding.workflows.review.blind_view import BlindView
from coding.workflows.review.queues import Order, Queue, next_in_queue
from coding.workflows.review.recording import DecisionRequest
from coding.workflows.review.second_look import find_doubts
from coding.workflows.suggestions import predicting, stored_models
from coding.workflows.suggestions.similarity import rank_by_meaning
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.training import trainer
from coding.workflows.training.recipe import Recipe


class Project(ProjectPart):
    """A project's folder, and the question group to work on, which may be left out where there is only one.

    With `create`, a project that does not exist yet is made by the first import. Whatever the user can put right
    raises `SurveyCoderError`, and changes nothing.
    """

    def __init__(self, folder: File, group: str | None = None, *, create: bool = False) -> None:
        super().__init__(database := Database(Path(folder), create), group)
        self.folder = database.folder
        self.codebook = ProjectCodebook(database, group)
        self.models = ProjectModels(database, group)
        self.coders = ProjectCoders(database, group)
        self.audit = ProjectAudit(database, group)
        self.respondents = ProjectRespondents(database, group)

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r}, {self._name!r})"

    def group(self) -> Group:
        """As it is now."""
        return self._group()

    def groups(self) -> list[Group]:
        with self._database.read() as db:
            return groups.all_groups(db)

    def in_group(self, name: str) -> Self:
        """The same project, working on another group. An import makes one that is not there yet."""
        return type(self)(self.folder, name, create=True)

    def import_file(
        self,
        file: File,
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
        wave_column: str | None = None,
        reading: Reading = Reading(),
        progress: Progress = no_progress,
    ) -> ImportSummary:
        """The arguments are those of `survey-coder import`."""
        texts = as_list(text)
        table, joins = read_table(*read_name_and_content(file), reading, texts), dict.fromkeys(texts, self._name)
        columns = Columns(texts, id, question, as_list(codes), code_columns, weight, as_list(keep), wave_column, joins)
        return import_table(self._database, table, columns, coder, wave, progress)[0]

    def load_sample(self) -> ImportSummary:
        return samples.load_sample(self._database)[0]

    def load_anes(
        self, names: Names, folder: File | None = None, *, all_codes: bool = False, progress: Progress = no_progress
    ) -> list[ImportSummary]:
        """ANES 2008 groups, from `folder` or downloaded. The test tenth comes uncoded, unless `all_codes`."""
        source = Path(folder) if folder else None
        return samples.load_anes(self._database, as_list(names), source, not all_codes, progress)

    def describe_question(self, name: str, *, wording: str | None = None, attributes: Names | None = None) -> None:
        question = (group := self._group()).question(name)
        question = question if wording is None else replace(question, wording=wording)
        question = question if attributes is None else replace(question, attributes=tuple(as_list(attributes)))
        editing.edit_questions(self._database, group, [question])

    def train(
        self,
        model: str = AUTO,
        *,
        effort: str = "standard",
        preset: str | None = None,
        search: int | Search | None = None,
        progress: Progress = no_progress,
        **settings: Any,
    ) -> StoredModel:
        """Fit on what people have coded, and make the model active. `settings` include `seed` and `encoder`."""
        recipe = Recipe.of(model, preset, settings, Search(search) if isinstance(search, int) else search, effort)
        return trainer.train(self._database, self._group(), recipe, progress)

    def explain(
        self,
        text: str,
        *,
        model: StoredModel | str | int | None = None,
        question: str | None = None,
        gradients: bool = False,
    ) -> Explanation:
        """Predict and explain any text; nothing is stored. `gradients` asks for integrated gradients."""
        group = self._group()
        predictor = stored_models.open_model(group, stored_models.find_model(self._database, group, model))
        response = Response(text, group.question(question))
        found = predictor.attribute(response, predictor.codes) if gradients else predictor.explain(response)
        return Explanation(**vars(found))

    def responses(self, containing: str = "") -> list[Entry]:
        """In import order, each with where it stands and what is suggested."""
        with self._database.read() as db:
            return list(responses.entries(db, groups.require(db, self._name).id, Filter(containing)))

    def queue(
        self,
        order: str = "teach",
        limit: int = 20,
        *,
        code: str | None = None,
        coder: str = "",
        progress: Progress = no_progress,
    ) -> list[Entry]:
        """What to read next, each distinct answer once. `one-code` and `new-code` take a `code`, `blind` a `coder`."""
        group = self._group()
        queue = Queue(Order.named(order), None if code is None else group.code_id(code))
        if code is None and queue.order in (Order.ONE_CODE, Order.NEW_CODE):
            raise SurveyCoderError(f"The “{order}” queue is about one code. Name it.")
        if queue.order is Order.SECOND_LOOK:
            find_doubts(self._database, group, progress)
        with self._database.read() as db:
            blind_view = BlindView.of(db, group, coder)
        return next_in_queue(self._database, group, queue, limit, blind_view)

    def search(self, query: str, limit: int = 20) -> list[Entry]:
        """The distinct answers nearest in meaning."""
        keys = rank_by_meaning(self._database, group := self._group(), query, Filter(statuses=WITH_TEXT))[:limit]
        with self._database.read() as db:
            entries = responses.entries(db, group.id, Filter(keys=tuple(keys)))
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
    ) -> None:
        """Record a coder's own, unassisted codes for the response with that `key`, or for several as one batch.

        No codes means that none applies. `among` answers for those codes only; `propagate` copies to identical answers.
        """
        group = self._group()
        given = frozenset(map(group.code_id, as_list(codes)))
        judged = given | frozenset(group.codebook.ids if among is None else map(group.code_id, as_list(among)))
        decision = Decision(0, Action.CODE, given, judged, coder, None, unsure, reason)
        keys = [key] if isinstance(key, int) else key
        made = [DecisionRequest(replace(decision, response=one), propagate, (), among is not None) for one in keys]
        recording.record_batch(self._database, group, made)

    def undo(self, coder: str) -> None:
        """That coder's latest decision or batch."""
        recording.undo_last(self._database, self._group(), coder)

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
    ) -> Results:
        """Each code's share with its 95% interval; with `by`, also for each value of that variable."""
        predicting.complete_suggestions(self._database, group := self._group())
        wanted = Breakdown(by, categories, per_respondent, weighted, sampling_error, strata, clusters)
        return estimate_shares(CodedTable.of(self._database, group), wanted)

    def report(self, file: File) -> None:
        """The methods report, as one HTML file."""
        with open_output_file(Path(file)) as out:
            out.write(methods_report(self._database, self._group()).encode())

    def export(
        self,
        file: File,
        *,
        what: str = "responses",
        suggestions: bool = False,
        names: bool = False,
        mask: bool = False,
        progress: Progress = no_progress,
    ) -> int:
        """Write `.csv`, `.xlsx`, `.sav`, `.dta` or `.jsonl`, and return the number of rows.

        `what` may also be `respondents`, `history` or `regression`. `names` puts a table's codes in one column, and
        `mask` replaces likely e-mail addresses and phone numbers.
        """
        wanted = ExportOptions(suggestions, names, mask)
        with open_output_file(Path(file)) as out:
            if what != "responses":
                return export_dataset(self._database, self._name, what, out, Path(file).suffix, wanted)
            return by_response.export_responses(self._database, self._group(), out, Path(file).suffix, wanted, progress)

    def backups(self) -> list[Backup]:
        """Newest first."""
        return backups.of_project(self.folder)

    def back_up(self) -> Backup:
        return back_up(self._database)

    @staticmethod
    def restore(folder: File, backup: str | None = None) -> str:
        """By a backup's `name`, or the newest. It takes the folder, since a damaged project cannot be opened."""
        return restore(Path(folder).expanduser().resolve(), backup)

    def write_archive(self, file: File) -> None:
        """The whole project as one file."""
        with open_output_file(Path(file)) as out:
            archives.pack(self._database, out)

    @classmethod
    def open_archive(cls, file: File, folder: File) -> Self:
        """Unpack it as a new project."""
        with open_input_file(Path(file)) as content:
            return cls(open_archive(Path(file).name, content, Path(folder)).folder)
