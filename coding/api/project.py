"""`Project`, the entry to the API: the main job from import to export, with the other parts as its attributes."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from coding.api.audit import ProjectAudit
from coding.api.base import File, Names, as_list
from coding.api.codebook import ProjectCodebook
from coding.api.coders import ProjectCoders
from coding.api.explanation import Explanation
from coding.api.history import ProjectDeletions, ProjectImports
from coding.api.importing import ImportingMethods
from coding.api.keeping import KeepingMethods
from coding.api.language_model import ProjectLanguageModel
from coding.api.models import ProjectModels
from coding.api.quotations import ProjectMemos, ProjectQuotations
from coding.api.respondents import ProjectRespondents
from coding.api.reviewing import ReviewingMethods
from coding.api.tables import ProjectTables
from coding.domain.errors import InvalidInputError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress
from coding.domain.responses import Response
from coding.formats.writers.rows import open_output_file
from coding.models.kinds.registry import AUTO
from coding.models.search.plan import Search
from coding.store.database import Database
from coding.workflows.codebook import editing
from coding.workflows.exporting.columns import ExportOptions
from coding.workflows.exporting.exports import ExportRequest, write_export
from coding.workflows.projects.question_groups import list_groups
from coding.workflows.results.coded_table import load_complete_table
from coding.workflows.results.methods_report import render_methods_report
from coding.workflows.results.shares import Results, estimate_shares
from coding.workflows.results.tally import Breakdown
from coding.workflows.suggestions import stored_models
from coding.workflows.suggestions.deletions import Deletion, find_smallest_deletion
from coding.workflows.suggestions.opinions import opinions_on
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.training import trainer
from coding.workflows.training.recipe import Recipe

_OTHER_DOCUMENT_SUFFIXES = (".docx", ".doc", ".odt", ".rtf", ".pdf", ".xlsx", ".csv", ".tex")


class Project(ImportingMethods, ReviewingMethods, KeepingMethods):
    """A project's folder, and the question group in it to work on.

    Whatever the user can put right raises a `SurveyCoderError`, and changes nothing. Beside the errors that it lists,
    a method can raise one if the group does not exist, if another program is writing to the project
    (`ProjectBusyError`), or if the disk is full or the project is damaged (`StorageError`).

    Args:
        folder: The project's folder.
        group: The name of the question group to work on. It may be left out where the project has only one.
        create: Allow a project that does not exist yet. The first import creates it.

    Attributes:
        folder: The project's folder, as a `Path`.
        codebook: Adds, edits, merges and splits the group's codes.
        models: Lists, chooses, saves and loads the group's models.
        coders: Assigns blind coding, and measures the coders' agreement.
        audit: Draws audits, and accepts predictions on their strength.
        respondents: Joins variables to respondents, and excludes or erases respondents.
        language_model: Asks a language model for a second opinion.
        tables: Makes the tables and figures of a paper.
        quotations: Proposes, marks and lists quotations.
        memos: Writes and lists notes on codes and responses.
        imports: Lists the imports, and takes any of them back.
        deleted: Lists and recovers deleted groups and questions.

    Raises:
        NotFoundError: The folder is not a project, and `create` is not set.
        StorageError: The project is damaged.
        UnavailableError: The project was made by a newer version of Survey Coder.
    """

    def _attach(self, database: Database, group: str | None) -> None:
        super()._attach(database, group)
        self.codebook = ProjectCodebook(database, group)
        self.models = ProjectModels(database, group)
        self.coders = ProjectCoders(database, group)
        self.audit = ProjectAudit(database, group)
        self.respondents = ProjectRespondents(database, group)
        self.language_model = ProjectLanguageModel(database, group)
        self.tables = ProjectTables(database, group)
        self.quotations = ProjectQuotations(database, group)
        self.memos = ProjectMemos(database, group)
        self.imports = ProjectImports(database, group)
        self.deleted = ProjectDeletions(database, group)

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r}, {self._group_name!r})"

    def group(self) -> Group:
        """Read the question group that this object works on.

        Returns:
            The group as it is now, with its questions and codebook. It does not follow later changes.

        Raises:
            NotFoundError: The project has no group of that name.
            InvalidInputError: The project has several groups, and none was named.
            NotReadyError: Nothing has been imported yet.
        """
        return self._group()

    def groups(self) -> list[Group]:
        """List the project's question groups.

        Returns:
            Every group, oldest first.
        """
        return list_groups(self._database)

    def in_group(self, name: str) -> Self:
        """Open the same project, to work on another question group.

        Args:
            name: The group's name. If there is no such group yet, an import creates it.

        Returns:
            A new `Project`. This one keeps its group.
        """
        other = copy(self)
        other._attach(self._database, name)
        return other

    def describe_question(self, name: str, *, wording: str | None = None, attributes: Names | None = None) -> None:
        """Set a question's wording or attributes. An argument that is left out keeps its value.

        Args:
            name: The question's name.
            wording: The question as it was asked.
            attributes: What it shares with other questions, such as `like`. They take effect at the next training.

        Raises:
            NotFoundError: The group has no question of that name.
        """
        group = self._group()
        question = group.question(name)
        if wording is not None:
            question = replace(question, wording=wording)
        if attributes is not None:
            question = replace(question, attributes=tuple(as_list(attributes)))
        editing.edit_questions(self._database, group, [question])

    def train(
        self,
        model: str = AUTO,
        *,
        effort: str = "standard",
        preset: str | None = None,
        search: int | Search | None = None,
        keep_active: bool = False,
        start_from: StoredModel | int | None = None,
        progress: Progress = no_progress,
        **settings: Any,
    ) -> StoredModel:
        """Train a model on what people have coded, and make it active. It returns once every response has a suggestion.

        Args:
            model: The kind of model, such as `linear`, or `auto` to have one chosen.
            effort: How much time `auto` may take: `quick`, `standard` or `thorough`.
            preset: The name of a ready-made choice of kind and settings.
            search: Search for the best settings: a number of trials, or a `Search`.
            keep_active: Leave the active model active, and only store the new one beside it.
            start_from: A fine-tuned model of another group or from a file, or its number. Fine-tuning starts from what
                it has learnt. Its codes need not be the same.
            progress: Called with the share done and a message.
            **settings: Settings of the kind of model, such as `seed` and `encoder`.

        Returns:
            The new model. Its scores on held-out responses are in `about.evaluation`.

        Raises:
            NotFoundError: There is no such kind of model, preset or model to start from.
            InvalidInputError: A setting has a value that is not allowed, or the choices do not go together.
            NotReadyError: Too few responses are coded.
            UnavailableError: Pretrained weights that the model needs cannot be downloaded.
        """
        search_plan = Search(search) if isinstance(search, int) else search
        recipe = Recipe.of(
            model,
            preset=preset,
            settings=settings,
            search=search_plan,
            effort=effort,
            keep_active=keep_active,
            start_from=start_from.id if isinstance(start_from, StoredModel) else start_from,
        )
        return trainer.train(self._database, self._group(), recipe, progress)

    def smallest_deletion(
        self, text: str, *, model: StoredModel | str | int | None = None, question: str | None = None
    ) -> Deletion | None:
        """Search for the fewest words of a text without which one of its suggested codes is no longer suggested.

        Args:
            text: The text to code.
            model: A model, its number, or a kind. By default, the active one.
            question: The name of the question that the text answers. By default, the group's first.

        Returns:
            The deletion, or None if none of up to six words was found.

        Raises:
            NotReadyError: The group has no model.
            NotFoundError: There is no such model or question.
        """
        group = self._group()
        predictor = stored_models.open_model(group, stored_models.find_model(self._database, group, model))
        return find_smallest_deletion(predictor, Response(text, group.question(question)))

    def explain(
        self,
        text: str,
        *,
        model: StoredModel | str | int | None = None,
        question: str | None = None,
        gradients: bool = False,
    ) -> Explanation:
        """Suggest codes for any text, and say which words are behind them. Nothing is stored.

        Args:
            text: The text to code.
            model: A model, its number, or a kind, which stands for the newest of that kind. By default, the active one.
            question: The name of the question that the text answers. By default, the group's first.
            gradients: Explain by integrated gradients, instead of by the model's usual method.

        Returns:
            Each code's probability, and a value for each word and code. A notebook shows it as a chart.

        Raises:
            NotReadyError: The group has no model.
            NotFoundError: The group has no such model or question.
        """
        group = self._group()
        predictor = stored_models.open_model(group, stored_models.find_model(self._database, group, model))
        response = Response(text, group.question(question))
        if gradients:
            return Explanation(**vars(predictor.attribute(response, predictor.codes)))
        explanation = predictor.explain(response, *opinions_on(self._database, group, [response]))
        return Explanation(**vars(explanation))

    def shares(
        self,
        by: Names | None = None,
        *,
        categories: bool = False,
        per_respondent: bool = False,
        weighted: bool = True,
        sampling_error: bool | None = None,
        strata: str | None = None,
        clusters: str | None = None,
    ) -> Results:
        """Estimate each code's share of the responses, corrected by the audit, with a 95% interval.

        While some responses are neither decided nor covered by a complete audit, the shares are uncorrected and have
        no interval.

        Args:
            by: Also give the shares for each value of this variable: `question`, `wave` or a kept column. With
                several, give them for each combination.
            categories: Count the net of every parent, at every level, instead of the codes under it.
            per_respondent: Count respondents instead of responses. Where each gave several responses, a round of
                the audit must have drawn whole respondents.
            weighted: Use the survey weights, if the group has any.
            sampling_error: Widen the intervals by the survey's sampling error, to speak of the population. By
                default, that is done with `by` alone. Pass False to compare the subgroups of a census.
            strata: The kept column that holds the survey's strata. It implies `sampling_error`.
            clusters: The kept column that holds the survey's clusters. It implies `sampling_error`.

        Returns:
            The shares, overall and for each value of `by`, with notes on what their intervals cover.

        Raises:
            NotReadyError: There are no responses or codes to count, some responses have neither codes nor
                suggestions, or the audits do not allow shares of respondents.
            NotFoundError: The group has no variable of that name.
            InvalidInputError: `by` has too many values, `by` is `question` with `per_respondent`, or no response has a
                weight.
        """
        breakdown = Breakdown(
            by=tuple(as_list(by or ())),
            counting="categories" if categories else "codes",
            per_respondent=per_respondent,
            weighted=weighted,
            sampling_error=bool(by) if sampling_error is None else sampling_error,
            strata=strata,
            clusters=clusters,
        )
        return estimate_shares(load_complete_table(self._database, self._group()), breakdown)

    def report(self, file: File) -> None:
        """Write the methods report: the codebook, who coded what, agreement, audit, shares and a methods paragraph.

        Args:
            file: Where to write it, as one HTML file that needs nothing else.

        Raises:
            InvalidInputError: The file's name is that of another format, such as Word.
            StorageError: The file cannot be written.
        """
        if Path(file).suffix.lower() in _OTHER_DOCUMENT_SUFFIXES:
            raise InvalidInputError(
                f"The methods report is a web page, so “{Path(file).name}” needs to end in .html. For a Word file with "
                "the tables and the methods paragraph, use `tables`."
            )
        with open_output_file(Path(file)) as out:
            out.write(render_methods_report(self._database, self._group()).encode())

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
        """Write the codes to a file for analysis. If the export fails, an older file of that name stays as it is.

        Args:
            file: Where to write. Its suffix chooses the format: `.csv`, `.xlsx`, `.sav`, `.dta` or `.jsonl`.
                With `.qdpx`, all groups are written as a REFI-QDA project, for NVivo, MAXQDA or ATLAS.ti.
            what: `responses` for a row for each response, `respondents` for a row for each respondent across all
                groups, `history` for a row for each decision, or `regression` for predictions beside audited codes.
            suggestions: Fill undecided responses with the model's suggestions. For `responses` and `respondents`.
            names: Write one column of code names, instead of a column for each code. For the same two.
            mask: Replace likely e-mail addresses and phone numbers. Names and ids are not masked.
            progress: Called with the share done and a message.

        Returns:
            The number of rows written.

        Raises:
            NotFoundError: There is no export of that name.
            InvalidInputError: The file has another suffix, or the export does not take one of the options.
            NotReadyError: `suggestions` needs a model, or `regression` needs a complete audit.
            StorageError: The file cannot be written.
        """
        request = ExportRequest(
            database=self._database,
            group_name=self._group_name,
            suffix=Path(file).suffix,
            options=ExportOptions(suggestions=suggestions, names=names, mask=mask),
            progress=progress,
        )
        with open_output_file(Path(file)) as out:
            return write_export(what, request, out)
