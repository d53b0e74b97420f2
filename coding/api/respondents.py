"""`project.respondents`"""

from collections.abc import Mapping

from coding.api.base import File, Names, ProjectPart, as_list, read_name_and_content
from coding.formats.reading import read_table
from coding.formats.table import Reading
from coding.store.respondents import Scope, excluded
from coding.workflows.respondents import erasing, exclusion
from coding.workflows.respondents.variables import JoinSummary, join_variables


class ProjectRespondents(ProjectPart):
    """By id, in every group and wave unless one is named."""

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
        table = read_table(*read_name_and_content(file), reading, [id, *as_list(keep), weight or id])
        return join_variables(self._database, table, id, weight, as_list(keep), self._scope(wave))

    def exclude(
        self, ids: Names = (), *, where: Mapping[str, str] | None = None, wave: str | None = None, reason: str = ""
    ) -> str:
        """Leave them out of results. `where` chooses by kept variables, as in `{"Status": "Survey Preview"}`."""
        return exclusion.exclude(self._database, as_list(ids), where or {}, self._scope(wave), reason)

    def include(self, ids: Names = (), *, where: Mapping[str, str] | None = None, wave: str | None = None) -> str:
        return exclusion.include(self._database, as_list(ids), where or {}, self._scope(wave))

    def excluded(self) -> dict[tuple[str, str], str]:
        """The reason, by id and wave."""
        group_id = self._group().id if self._name else None
        with self._database.read() as db:
            return excluded(db, group_id)

    def purge(self, ids: Names, *, wave: str | None = None) -> str:
        """Erase them for good, from backups too, and retire the models that may have read them."""
        return erasing.purge(self._database, as_list(ids), self._scope(wave))

    def _scope(self, wave: str | None) -> Scope:
        return exclusion.resolve_scope(self._database, self._name, wave)
