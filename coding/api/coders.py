"""The API for work with several coders: `project.coders`."""

from pathlib import Path

from coding.api.base import File, Names, ProjectPart, as_list, read_name_and_content
from coding.formats.reading import read_table
from coding.formats.table import Reading
from coding.formats.writers.datasets import write_dataset
from coding.formats.writers.rows import open_output_file
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.summary import ImportSummary
from coding.workflows.reliability import agreement, assignment, settling, sheets
from coding.workflows.reliability.agreement import Agreement
from coding.workflows.reliability.model_comparison import ModelComparison, compare_model_with_coders
from coding.workflows.reliability.settling import Settlement
from coding.workflows.reliability.study_agreement import AgreementRow, agreement_variables, measure_study_agreement
from coding.workflows.review import recording


class ProjectCoders(ProjectPart):
    """Blind coding by several coders: assignments, sheets, agreement, and the settling of disputes."""

    def assign(self, names: Names, overlap: int, each: int = 0, *, seed: int = 0) -> str:
        """Start a round of blind coding, by sharing out random undecided responses.

        Args:
            names: The coders' names.
            overlap: The number of responses that all of them code. Agreement is measured on these.
            each: The number of further responses that each codes alone.
            seed: The seed of the random draw.

        Returns:
            A sentence that says what was assigned.

        Raises:
            InvalidInputError: There are no coders or no responses to share out, an overlap has fewer than two coders,
                or too few responses are undecided, unassigned and unseen by these coders.
        """
        return str(assignment.assign_round(self._database, self._group(), as_list(names), overlap, each, seed))

    def withdraw(self, coder: str, *, round: int | None = None) -> str:
        """Take back the assigned responses that a coder has not coded yet.

        Args:
            coder: The coder's name.
            round: The number of the only round to withdraw from. By default, all of them.

        Returns:
            A sentence that says how many responses were withdrawn.
        """
        return str(assignment.withdraw_assignments(self._database, self._group(), coder, round))

    def write_sheet(self, file: File, coder: str) -> int:
        """Write the responses that wait for a coder as a blind sheet, to be filled in on another computer.

        Args:
            file: Where to write the sheet: `.xlsx`, which holds the codebook too, or `.csv`.
            coder: The coder's name.

        Returns:
            The number of responses on the sheet.

        Raises:
            NotReadyError: No round or audit has responses for this coder.
            InvalidInputError: The file has another suffix.
            StorageError: The file cannot be written.
        """
        group = self._group()
        keys = sheets.keys_waiting_for(self._database, group, coder)
        with open_output_file(Path(file)) as out:
            return sheets.write_sheet(self._database, group, keys, out, Path(file).suffix)

    def import_sheet(self, file: File, coder: str, *, dry_run: bool = False) -> ImportSummary:
        """Import a filled-in sheet as a coder's blind coding.

        Args:
            file: The sheet. A 1 or an x in a cell is a yes, and a row with no mark is left for later.
            coder: The name of the coder who filled it in.
            dry_run: Only say what would change, and change nothing.

        Returns:
            What the import changed. `str()` puts it into words.

        Raises:
            InvalidInputError: The coder's name is empty, the file is not a blind sheet, or it has marks in a column
                that is no code.
        """
        group = self._group()
        file_name, content = read_name_and_content(file)
        return sheets.import_sheet(self._database, group, file_name, content, coder, dry_run=dry_run)

    def agreement(self, *, round: int | None = None, with_model: bool = False) -> Agreement:
        """Measure how well the coders agree. Only blind decisions count, from before any dispute was settled.

        Args:
            round: The number of one round of assignments, counted from 1. By default, all blind coding counts.
            with_model: Count the model as one more coder, on the answers that it had not been trained on.

        Returns:
            Krippendorff's alpha and Cohen's kappa with their 95% intervals, for each code and over all codes.

        Raises:
            NotFoundError: The group has no round with that number.
        """
        return agreement.measure_agreement(self._database, self._group(), round, with_model=with_model)

    def study_agreement(self, file: File | None = None) -> list[AgreementRow]:
        """Measure the agreement for the whole study, by question, code and parent.

        It covers every question group, unless the project was opened on one.

        Args:
            file: Where to write the table, if anywhere, in any format of `Project.export` but `.qdpx`.

        Returns:
            A row for the whole study if it has several groups, then rows for each group, and for each question.
        """
        rows = measure_study_agreement(self._database, self._groups())
        if file is not None:
            with open_output_file(Path(file)) as out:
                write_dataset(out, Path(file).suffix, agreement_variables(rows))
        return rows

    def compare_with_model(self) -> ModelComparison | None:
        """Test whether the model agrees with the coders as well as they agree with each other.

        This is the alternative annotator test, on predictions that did not see the responses' codes.

        Returns:
            The result, or None unless two coders have coded at least 30 of the same responses blind.
        """
        return compare_model_with_coders(self._database, self._group())

    def settle(self, key: int, codes: Names, coder: str, *, reason: str = "") -> None:
        """Decide a disputed response, in view of what its coders said.

        Args:
            key: The response's key, as in `entry.response.key`.
            codes: The names of the codes that apply. An empty list means that none applies.
            coder: The name of the person who settles the dispute.
            reason: Why, for the decision history.

        Raises:
            NotFoundError: No response with that key is in dispute, or the codebook has no code of that name.
        """
        group = self._group()
        recording.settle_dispute(self._database, group, key, map(group.code_id, as_list(codes)), coder, reason)

    def settle_all(self, primary: str, *, dry_run: bool = False) -> Settlement:
        """Settle every dispute as a primary coder decided. Agreement stays as it is, and `imports.undo` takes it back.

        Args:
            primary: The name of the coder whose codes win.
            dry_run: Only say what would change, and change nothing.

        Returns:
            How many disputes were settled, and how many are left because that coder had no say in them.

        Raises:
            NotFoundError: That coder has no part in any dispute.
        """
        return settling.settle_for_primary(self._database, self._group(), primary, dry_run=dry_run)

    def settle_from_file(
        self,
        file: File,
        *,
        text: str | None = None,
        id: str | None = None,
        question: str | None = None,
        codes: Names = (),
        code_columns: tuple[str, str] | None = None,
        wave: str = "",
        wave_column: str | None = None,
        reading: Reading = Reading(),
        dry_run: bool = False,
    ) -> Settlement:
        """Make the codes of a consensus file final. Agreement stays as it is, and `imports.undo` takes it back.

        No response is added, and no text is changed. A column that is not named is guessed.

        Args:
            file: A table with the agreed codes, in any format that can be imported.
            text: The column of responses. It is needed only if there are no ids.
            id: The column of respondents' ids.
            question: The column that names each row's question.
            codes: Columns of codes, with semicolons between the codes in a cell.
            code_columns: The first and the last of a run of 0/1 columns, one for each code.
            wave: The wave that the file is about.
            wave_column: The column that names each row's wave.
            reading: How to read the file, if it is not read as it should be.
            dry_run: Only say what would change, and change nothing.

        Returns:
            How many disputes were settled, and what else changed.

        Raises:
            NotFoundError: The file has no column of that name.
            InvalidInputError: The file has no codes, or none of its rows fits a response.
        """
        group = self._group()
        table = read_table(*read_name_and_content(file), reading, list(filter(None, [text, id])))
        named = Columns(as_list(text or ()), id, question, as_list(codes), code_columns, wave=wave_column)
        columns = settling.complete_columns(group, table, named)
        return settling.settle_from_table(self._database, group, table, columns, wave, dry_run=dry_run)
