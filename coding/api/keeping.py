"""The methods of `Project` that rename, delete, back up and archive."""

import logging
from pathlib import Path
from typing import Self

from coding.api.base import File, ProjectPart
from coding.formats.reading import open_input_file
from coding.formats.writers.rows import open_output_file
from coding.store.copies.backups import Backup
from coding.store.database import Database
from coding.workflows.projects import backups, folders, organising


class KeepingMethods(ProjectPart):
    """A base of `Project`."""

    def __init__(self, folder: File, group: str | None = None, *, create: bool = False) -> None:
        self._attach(Database(Path(folder), create=create), group)
        if warning := folders.describe_stray_copies(self._database):
            logging.getLogger("coding").warning(warning)

    def _attach(self, database: Database, group: str | None) -> None:
        """Make this object work on that project and group."""
        ProjectPart.__init__(self, database, group)
        self.folder = database.folder

    def rename(self, name: str) -> None:
        """Rename the project's folder. This object follows it, and running jobs are cancelled.

        Args:
            name: The new name. Characters that a file system would refuse are left out.

        Raises:
            InvalidInputError: The name is empty or taken, or the folder holds other folders than the project's.
        """
        self._attach(Database(folders.rename_project(self._database, name)), self._group_name)

    def delete(self) -> str:
        """Delete the whole project, so that `Project.recover` can bring it back. Running jobs are cancelled.

        Returns:
            Sentences that say where the project lies meanwhile.

        Raises:
            InvalidInputError: The folder holds other folders than the project's.
        """
        return folders.delete_project(self._database)

    @classmethod
    def recover(cls, folder: File) -> Self:
        """Bring a deleted project back. If its name has been taken meanwhile, it gets a number after the name.

        Args:
            folder: The folder that the project had.

        Returns:
            The project.

        Raises:
            NotFoundError: No project was deleted there.
        """
        return cls(folders.recover_project(folders.find_deleted_project(Path(folder).expanduser().resolve())))

    def rename_group(self, name: str) -> str:
        """Rename the question group that this object works on. The object follows it.

        Args:
            name: The new name.

        Returns:
            A sentence that says what was renamed.

        Raises:
            InvalidInputError: The name is empty, or another group has it.
        """
        sentence = organising.rename_group(self._database, self._group(), name)
        self._attach(self._database, self._group_name and name)
        return sentence

    def delete_group(self) -> str:
        """Delete the question group that this object works on. `project.deleted` can recover it.

        Returns:
            A sentence that says what was deleted.
        """
        return organising.delete_group(self._database, self._group())

    def rename_question(self, question: str, name: str) -> str:
        """Rename a question. Models keep working, and a file that uses the old name still reaches the question.

        Args:
            question: The question's present name.
            name: The new name.

        Returns:
            A sentence that says what was renamed.

        Raises:
            NotFoundError: The group has no such question.
            InvalidInputError: The new name is empty, or another question has it.
        """
        return organising.rename_question(self._database, self._group(), question, name)

    def delete_question(self, question: str) -> str:
        """Delete a question with its responses and their decisions. `project.deleted` can recover it.

        Args:
            question: The question's name.

        Returns:
            A sentence that says what was deleted.

        Raises:
            NotFoundError: The group has no such question.
        """
        return organising.delete_question(self._database, self._group(), question)

    def backups(self) -> list[Backup]:
        """List the project's backups.

        Returns:
            Every backup, newest first.
        """
        return backups.list_backups(self.folder)

    def back_up(self) -> Backup:
        """Make a backup of the project now.

        Returns:
            The new backup. `restore` takes its `name`.
        """
        return backups.back_up(self._database)

    @staticmethod
    def restore(folder: File, backup: str | None = None) -> str:
        """Put a project back as it was at one of its backups. Its present state is kept among the backups.

        Args:
            folder: The project's folder. This method needs no `Project`, since a damaged project cannot be opened.
            backup: The backup's `name`. By default, the newest.

        Returns:
            A message that says which backup was restored.

        Raises:
            NotFoundError: The project has no backup, or none of that name.
        """
        return str(backups.restore(Path(folder).expanduser().resolve(), backup))

    def write_archive(self, file: File) -> None:
        """Write the whole project as one file, to keep or to send to a colleague.

        Args:
            file: Where to write the archive.

        Raises:
            StorageError: The file cannot be written.
        """
        with open_output_file(Path(file)) as out:
            backups.write_archive(self._database, out)

    @classmethod
    def open_archive(cls, file: File, folder: File) -> Self:
        """Unpack an archive as a new project.

        Args:
            file: An archive that `write_archive` wrote.
            folder: The new project's folder.

        Returns:
            The new project.

        Raises:
            InvalidInputError: The file is not an archive or is damaged, or the folder exists already.
        """
        with open_input_file(Path(file)) as archive:
            database = backups.open_archive(Path(file).name, archive, Path(folder))
        return cls(database.folder)
