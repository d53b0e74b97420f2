"""`project.respondents`"""

from collections.abc import Mapping

from coding.formats.reading import read_table
from coding.formats.table import Reading
from coding.project.part import File, Names, Part, as_list, name_and_content
from coding.store.respondents import excluded
from coding.workflows import respondents
from coding.workflows.variables import JoinSummary, join_variables


class ProjectRespondents(Part):
    """By id, in all groups, and in every wave unless one is named."""

    def join(
        self,
        file: File,
        id: str,
        *,
        weight: str | None = None,
        keep: Names = (),
        wave: str | None = None,
        reading: Reading = Reading(),
    ) -> JoinSummary:
        """Add weights or other variables that came later than the responses."""
        table = read_table(*name_and_content(file), reading, [id, *as_list(keep), weight or id])
        return join_variables(self._database, table, id, weight, as_list(keep), wave)

    def exclude(
        self, ids: Names = (), *, where: Mapping[str, str] | None = None, wave: str | None = None, reason: str = ""
    ) -> str:
        """Leave them out of results. `where` chooses by kept variables, as in `{"Status": "Survey Preview"}`."""
        return respondents.exclude(self._database, as_list(ids), where or {}, wave, reason)

    def include(self, ids: Names = (), *, where: Mapping[str, str] | None = None, wave: str | None = None) -> str:
        return respondents.include(self._database, as_list(ids), where or {}, wave)

    def excluded(self) -> dict[tuple[str, str], str]:
        """The reason, by id and wave."""
        with self._database.read() as db:
            return excluded(db)

    def purge(self, ids: Names, *, wave: str | None = None) -> str:
        """Erase them for good, from backups too, and retire the models that may have read them."""
        return respondents.purge(self._database, as_list(ids), wave)
