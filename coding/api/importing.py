"""The methods of `Project` that import responses."""

from collections.abc import Mapping
from pathlib import Path

from coding.api.base import File, Names, ProjectPart, as_list, read_name_and_content
from coding.domain.progress import Progress, no_progress
from coding.formats.reading import read_table
from coding.formats.table import Reading
from coding.workflows.importing import samples
from coding.workflows.importing.columns import Columns, RepeatedIds
from coding.workflows.importing.importer import import_parts, import_table
from coding.workflows.importing.study_plan import read_plan
from coding.workflows.importing.summary import ImportSummary


class ImportingMethods(ProjectPart):
    """A base of `Project`."""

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
        constants: Mapping[str, str] | None = None,
        coder: str = "",
        wave: str = "",
        wave_column: str | None = None,
        recode: Mapping[str, str] | None = None,
        blank_means_no_code: bool = False,
        repeated_ids: RepeatedIds = "refuse",
        reading: Reading = Reading(),
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> ImportSummary:
        """Import responses from a file, with any codes that they already have.

        Args:
            file: A CSV, Excel, OpenDocument, SPSS, Stata or JSON Lines file.
            text: The column of responses, or several.
            id: The column of respondents' ids. Without it, the row number is the id.
            question: The column that names each row's question. Without it, each text column is a question.
            codes: Columns of existing codes, by name or number. A cell may hold several.
            code_columns: The first and the last of a run of 0/1 columns, one for each existing code.
            weight: The column of survey weights.
            keep: Columns to carry into results and exports.
            constants: Variables with one value for the whole file, as in `{"country": "France"}`.
            coder: The name of the person who gave the existing codes. With it, they count as that person's blind
                coding.
            wave: The name of this file's wave, which keeps its responses apart from those of other waves.
            wave_column: The column that names each row's wave.
            recode: What to read in place of a value in the columns of codes, as in `{"Bus": "Transport"}`. Names
                joined by semicolons split it, and an empty string has it ignored. In 0/1 columns, give `yes` or `no`.
            blank_means_no_code: A response without any code in the file was read, and no code applies.
            repeated_ids: Of rows with one id, keep the `first`, the `last` or `both`, or `combine` their codes.
            reading: The sheet, the encoding, the header row or the last row, where they are not found by themselves.
            dry_run: Only say what would change, and change nothing.
            progress: Called with the share done and a message.

        Returns:
            What was added and changed. `str()` puts it into words.

        Raises:
            NotFoundError: The file has no column or sheet of that name.
            InvalidInputError: The file is not a table that can be read, or its content cannot be imported as it is.
        """
        text_columns = as_list(text)
        file_name, content = read_name_and_content(file)
        table = read_table(file_name, content, reading, text_columns)
        columns = Columns(
            text=text_columns,
            id=id,
            question=question,
            codes=as_list(codes),
            code_columns=code_columns,
            weight=weight,
            keep=as_list(keep),
            wave=wave_column,
            constants=constants or {},
            recode=recode or {},
            blank_means_no_code=blank_means_no_code,
            repeated_ids=repeated_ids,
            groups=dict.fromkeys(text_columns, self._group_name),
        )
        return import_table(self._database, table, columns, coder, wave, progress, dry_run=dry_run)[0]

    def import_study(
        self, plan: File, *, dry_run: bool = False, progress: Progress = no_progress
    ) -> list[ImportSummary]:
        """Import several files, sheets or coded questions at once: all of them or none, as one import.

        Args:
            plan: A table with a row for each part. It needs the columns `file` and `text`, and may have `sheet`, `id`,
                `codes`, `coder`, `group`, `constant country` and others. Files are looked for beside the plan.
            dry_run: Only say what would change, and change nothing.
            progress: Called with the share done and a message.

        Returns:
            What was added and changed, for each part.

        Raises:
            NotFoundError: A file, a sheet or a column does not exist.
            InvalidInputError: The plan or one of its files cannot be read, or cannot be imported as it is.
        """
        parts = read_plan(Path(plan).expanduser(), self._group_name)
        return import_parts(self._database, parts, progress, dry_run=dry_run)

    def load_sample(self) -> ImportSummary:
        """Import the built-in sample survey, as the group `neighbourhood`.

        Its responses are model-written and its codes model-labelled, so scores on it say nothing about real surveys.

        Returns:
            What was added.
        """
        return samples.load_sample(self._database)[0]

    def load_anes(
        self, names: Names, folder: File | None = None, *, all_codes: bool = False, progress: Progress = no_progress
    ) -> list[ImportSummary]:
        """Import question groups of the American National Election Study (ANES) of 2008.

        Args:
            names: The groups, such as `party`, `issues` or `cheney`.
            folder: The folder that holds the ANES files. Without it, they are downloaded.
            all_codes: Import every response's codes. By default the test tenth comes uncoded, to be reviewed.
            progress: Called with the share done and a message.

        Returns:
            What was added, for each group.

        Raises:
            NotFoundError: ANES has no group of that name, or the folder lacks one of its files.
            UnavailableError: The files cannot be downloaded.
        """
        data_folder = Path(folder).expanduser() if folder else None
        return samples.load_anes(
            self._database, as_list(names), data_folder, leave_test_uncoded=not all_codes, progress=progress
        )
