"""The parts of the API that take things back: `project.imports` and `project.deleted`."""

from coding.api.base import ProjectPart
from coding.store.history.deletions import Deletion
from coding.store.history.imports import Import
from coding.workflows.importing.taking_back import ImportRemoval, list_imports, take_back_import
from coding.workflows.projects import organising


class ProjectImports(ProjectPart):
    """The files that have changed the project, in all its groups: responses, sheets, variables and codebooks."""

    def all(self) -> list[Import]:
        """List the imports. One that changed nothing is not among them.

        Returns:
            Every import, newest first, including those that have been taken back.
        """
        return list_imports(self._database)

    def undo(self, number: int | None = None, *, codes_only: bool = False, dry_run: bool = False) -> ImportRemoval:
        """Take an import back, and keep the unrelated work that was done since. A backup is made first.

        Its responses go, with any later decisions on them. The texts, codes, variables and weights that it replaced
        come back. Its new codes go, unless people have given or edited them. Running jobs are cancelled.

        Args:
            number: The import's number. By default, the latest that has not been taken back.
            codes_only: Take back its codes alone, and keep its responses, texts and variables.
            dry_run: Only say what would happen, including how many later decisions would go.

        Returns:
            What was removed and put back. `str()` puts it into words.

        Raises:
            NotReadyError: There is no import to take back.
            NotFoundError: There is no import with that number, or it has been taken back already.
        """
        return take_back_import(self._database, number, codes_only=codes_only, dry_run=dry_run)


class ProjectDeletions(ProjectPart):
    """The project's deleted groups and questions."""

    def all(self) -> list[Deletion]:
        """List what can be recovered.

        Returns:
            Every deleted group and question, newest first.
        """
        return organising.list_deletions(self._database)

    def recover(self, number: int | None = None) -> str:
        """Bring a deleted group or question back, with all its responses and decisions.

        Args:
            number: The deletion's number. By default, the latest.

        Returns:
            A sentence that says what is back. If its name had been taken meanwhile, it has a number after the name.

        Raises:
            NotReadyError: Nothing is deleted, or the question's group has to be recovered first.
            NotFoundError: There is no deletion with that number.
        """
        return organising.recover(self._database, number)
