"""`project.tables`: banner tables, their figures, and the files to hand in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from coding.api.base import File, Names, ProjectPart, as_list
from coding.domain.progress import Progress, no_progress
from coding.workflows.results.coded_table import load_complete_table
from coding.workflows.tables import settings as table_settings
from coding.workflows.tables.banner import build_tables
from coding.workflows.tables.co_occurrence import CoOccurrence, count_co_occurrence
from coding.workflows.tables.new_themes import NewTheme, find_new_themes
from coding.workflows.tables.records import BannerTable
from coding.workflows.tables.settings import TableSettings
from coding.workflows.tables.writing import check_suffix, write_table_files


@dataclass(frozen=True)
class Tables:
    """The tables of a study."""

    tables: list[BannerTable]
    """A table for each question group and variable."""
    notes: list[str]
    """Sentences on the groups and tables that had to be left out."""
    files: list[Path]
    """The files that were written."""

    def to_json(self) -> dict[str, Any]:
        """Return the tables as plain data for JSON."""
        return {"tables": [table.to_json() for table in self.tables], "notes": self.notes}


class ProjectTables(ProjectPart):
    """The tables and figures of a paper. They cover every question group, unless the project was opened on one."""

    def make(
        self,
        file: File | None = None,
        *,
        by: Names | None = None,
        where: Mapping[str, Names] | None = None,
        each_question: bool | None = None,
        per_respondent: bool | None = None,
        weighted: bool | None = None,
        census: bool | None = None,
        strata: str | None = None,
        clusters: str | None = None,
        correction: str | None = None,
        codebook_order: bool | None = None,
        quote_with: Names | None = None,
        mask: bool | None = None,
        saved: str | None = None,
        save_as: str | None = None,
        progress: Progress = no_progress,
    ) -> Tables:
        """Make tables with codes and nets down, and subgroups across, from the corrected shares.

        Args:
            file: Where to write them, if anywhere: `.xlsx`, `.docx`, `.html` or `.csv`. With `.svg` or `.png`, each
                table's figure is written, with its number after the name if there are several.
            by: The variables to put across, such as `wave`, `question` or a kept column. Each gets a table. `a*b`
                crosses two.
            where: Count only the responses with these values, as in `{"country": ["France", "Poland"]}`.
            each_question: Give each question its own tables. By default, each question group gets them.
            per_respondent: Count respondents instead of responses.
            weighted: Pass False to leave the survey weights out.
            census: Say that the respondents are everybody of interest. By default, sampling error is included.
            strata: The variable that holds the survey's strata.
            clusters: The variable that holds the survey's clusters.
            correction: Allow for a table's many comparisons in its letters: `holm` or `fdr`. The default is `none`.
            codebook_order: Order the rows as in the codebook. By default, the largest come first.
            quote_with: The variables to print beside each quotation, in place of the respondent's id.
            mask: Replace likely e-mail addresses and phone numbers in quotations.
            saved: The name of a saved set of tables to start from. Any other argument overrides what it says.
            save_as: Save these choices under this name, to run them again on the next wave.
            progress: Called with the share done and a message.

        Returns:
            The tables.

        Raises:
            NotReadyError: No group has responses and codes to count.
            NotFoundError: There is no such variable, value or saved set.
            InvalidInputError: The file has another suffix, a variable has too many values, or the choices conflict.
        """
        if file is not None:
            check_suffix(Path(file).suffix)
        choices: dict[str, Any] = {
            "by": None if by is None else as_list(by),
            "where": None if where is None else {name: as_list(values) for name, values in where.items()},
            "each_question": each_question,
            "per_respondent": per_respondent,
            "weighted": weighted,
            "census": census,
            "strata": strata,
            "clusters": clusters,
            "correction": correction,
            "codebook_order": codebook_order,
            "quote_with": None if quote_with is None else as_list(quote_with),
            "mask": mask,
        }
        start = TableSettings() if saved is None else table_settings.require_table_set(self._database, saved)
        if where is not None:
            choices["where"] = {**start.where, **choices["where"]}
        settings = replace(start, **{name: value for name, value in choices.items() if value is not None})
        study = build_tables(self._database, self._groups(), settings, progress)
        files = [] if file is None else write_table_files(self._database, study, Path(file))
        if save_as is not None:
            table_settings.save_table_set(self._database, save_as, settings)
        return Tables(study.tables, study.notes, files)

    def saved(self) -> list[str]:
        """List the saved sets of tables.

        Returns:
            Their names.
        """
        return list(table_settings.list_table_sets(self._database))

    def arrange(self, variable: str, *, order: Sequence[str] = (), bands: Sequence[float] = ()) -> str:
        """Set how all results arrange a variable. With neither `order` nor `bands`, it is automatic again.

        Args:
            variable: `wave`, `question` or a kept column.
            order: Its values in order. Those left out, such as a later wave, follow them.
            bands: For a number, where each band but the first begins, as in `[30, 50, 65]`.

        Returns:
            A sentence that says what was set.

        Raises:
            NotFoundError: The project has no such variable.
            InvalidInputError: Both an order and bands are given.
        """
        return table_settings.arrange_variable(self._database, variable, order, bands)

    def co_occurrence(self) -> CoOccurrence:
        """Count how often each code of the group is given together with each other code.

        Returns:
            The full matrix.
        """
        table = load_complete_table(self._database, self._group())
        return count_co_occurrence(table, table.counted)

    def new_themes(self, wave: str | None = None, *, progress: Progress = no_progress) -> list[NewTheme]:
        """Find the themes that are far more common in a wave of the group than in the waves before it.

        Args:
            wave: The wave's name. By default, the last.
            progress: Called with the share done and a message.

        Returns:
            The new themes, with the one that has grown most first.

        Raises:
            NotReadyError: The group has only one wave, or too few responses.
            NotFoundError: The group has no such wave, or it is the first.
        """
        return find_new_themes(self._database, load_complete_table(self._database, self._group()), wave, progress)
