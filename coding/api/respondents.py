"""`project.respondents`: joining variables to respondents, excluding them from results, and erasing them."""

from collections.abc import Mapping

from coding.api.base import File, Names, ProjectPart, as_list, read_name_and_content
from coding.formats.reading import read_table
from coding.formats.table import Reading
from coding.store.respondents.records import Scope
from coding.workflows.respondents import choosing, erasing, exclusion, lookup
from coding.workflows.respondents.joining import JoinSummary, join_variables


class ProjectRespondents(ProjectPart):
    """A project's respondents, chosen by the ids that they were imported with.

    A call applies to every wave unless it names one, and to every question group unless the project was opened on
    one. A row number counts only within its own file. Where it is not one person, give it with the file's name, as in
    `data.csv:1`, or name a group or a wave.
    """

    def join(
        self,
        file: File,
        id: str,
        *,
        weight: str | None = None,
        keep: Names = (),
        wave: str | None = None,
        reading: Reading = Reading(),
        dry_run: bool = False,
    ) -> JoinSummary:
        """Add weights or other variables from a file to the respondents with the same ids.

        Args:
            file: The path of a table with a row for each respondent, in any format that can be imported.
            id: The file's column of ids.
            weight: The column of survey weights. They replace the earlier weights of the people in the file, and of
                nobody else.
            keep: The other columns to add as variables.
            wave: The only wave to add them to. By default, all waves.
            reading: How to read the file, if it is not read as it should be.
            dry_run: Only say what would change, and change nothing.

        Returns:
            How many ids matched, which did not, and what was replaced.

        Raises:
            NotFoundError: The file, a sheet, a column or the group does not exist.
            InvalidInputError: The file cannot be read, no variable is named, a weight is not a number of 0 or more,
                an id is blank or repeats with other values, no id matches, or an id is not one person.
        """
        name, content = read_name_and_content(file)
        expected_columns = [id, *as_list(keep), weight or id]
        table = read_table(name, content, reading, expected_columns)
        return join_variables(self._database, table, id, weight, as_list(keep), self._scope(wave), dry_run=dry_run)

    def exclude(
        self, ids: Names = (), *, where: Mapping[str, str] | None = None, wave: str | None = None, reason: str = ""
    ) -> str:
        """Leave respondents out of results. Their responses and codes stay in the project.

        Args:
            ids: The id of a respondent, or of several.
            where: Also exclude everybody whose variables have all these values, as in `{"Status": "Survey Preview"}`.
                Case and spacing do not matter.
            wave: The only wave to exclude them from. By default, all waves.
            reason: Why they are excluded, such as "failed the attention check".

        Returns:
            A sentence that says how many were excluded, and how many are in all.

        Raises:
            NotFoundError: An id, a variable, a value or the group does not exist. Nothing is changed.
            InvalidInputError: Neither `ids` nor `where` is given, or an id is not one person.
        """
        return str(exclusion.exclude(self._database, as_list(ids), where or {}, self._scope(wave), reason))

    def include(self, ids: Names = (), *, where: Mapping[str, str] | None = None, wave: str | None = None) -> str:
        """Bring excluded respondents back into results.

        Args:
            ids: The id of a respondent, or of several.
            where: Also bring back everybody whose variables have all these values.
            wave: The only wave to bring them back into. By default, all waves.

        Returns:
            A sentence that says how many were brought back, and how many are still excluded.

        Raises:
            NotFoundError: An id, a variable, a value or the group does not exist. Nothing is changed.
            InvalidInputError: Neither `ids` nor `where` is given, or an id is not one person.
        """
        return str(exclusion.include(self._database, as_list(ids), where or {}, self._scope(wave)))

    def excluded(self) -> dict[tuple[str, str], str]:
        """List the respondents who are left out of results.

        Returns:
            The reason for each exclusion, by id and wave. An unnamed wave is an empty string.

        Raises:
            NotFoundError: The project was opened on a group that does not exist.
        """
        group_id = self._group().id if self._group_name else None
        return lookup.list_excluded(self._database, group_id)

    def purge(self, ids: Names, *, wave: str | None = None) -> str:
        """Erase respondents for good, from the project, its caches and its backups.

        This cannot be undone. Running jobs are cancelled, and models that may have read the responses are retired.
        Exports, archives and model files that were made earlier still hold the respondents.

        Args:
            ids: The id of a respondent, or of several.
            wave: The only wave to erase them from. By default, all waves.

        Returns:
            A few sentences that say what was erased, what is left, and how many models were retired.

        Raises:
            NotFoundError: An id is neither in the project nor in its backups, or the group does not exist. Nothing is
                changed.
            InvalidInputError: No id is given, or an id is not one person.
        """
        return str(erasing.purge(self._database, as_list(ids), self._scope(wave)))

    def _scope(self, wave: str | None) -> Scope:
        return choosing.resolve_scope(self._database, self._group_name, wave)
