"""The part of the API that builds and changes a codebook: `project.codebook`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from coding.api.base import File, Names, ProjectPart, as_list, read_name_and_content
from coding.domain.codebook import Code
from coding.domain.progress import Progress, no_progress
from coding.formats.table import Reading
from coding.formats.writers.rows import open_output_file
from coding.workflows.codebook import editing
from coding.workflows.codebook.arranging import move_codes
from coding.workflows.codebook.files import write_codebook
from coding.workflows.codebook.themes import Themes, find_themes, themes_to_codes


class ProjectCodebook(ProjectPart):
    """Builds and changes the codebook of a question group. Every change is kept in a history, and can be undone.

    The codes themselves are `project.group().codebook`, and their history is `project.group().changes`.
    """

    def add(self, definitions: Mapping[str, str]) -> str:
        """Add codes to the codebook.

        A code that is there already gets the new definition, unless that is empty. A retired code comes back with
        its decisions.

        Args:
            definitions: The definition of each code, by its name. A definition may be empty.

        Returns:
            A sentence that says how many codes were added and updated.

        Raises:
            InvalidInputError: A name is empty or reserved, two names are the same, or there are too many codes.
        """
        codes = [Code(name, definition) for name, definition in definitions.items()]
        return str(editing.add_codes(self._database, self._group_name, codes))

    def import_file(self, file: File, *, reading: Reading = Reading(), dry_run: bool = False) -> str:
        """Add the codes in a file to the codebook, and fill in the codes that are there already.

        Args:
            file: A table with the column `name`, and any of `definition`, `number`, `parent`, `examples` and
                `exclusive`, as `export` writes them. It may also be a REFI-QDA codebook (`.qdc`) or project (`.qdpx`).
            reading: The sheet, the encoding, the header row or the last row, where they are not found by themselves.
            dry_run: Only say what would change, and change nothing.

        Returns:
            A sentence that says how many codes were added and updated, then a line for each guess about the file.

        Raises:
            InvalidInputError: The file is no table, or its codes cannot stand together in one codebook.
        """
        name, content = read_name_and_content(file)
        return str(
            editing.import_codes(self._database, self._group_name, name, content, reading=reading, dry_run=dry_run)
        )

    def export(self, file: File) -> None:
        """Write the codebook to a file that `import_file` can read.

        Args:
            file: The file to write. Its suffix, such as `.csv`, `.xlsx` or `.qdc`, chooses the format.

        Raises:
            SurveyCoderError: The suffix names no known format, or the file cannot be written.
        """
        path = Path(file)
        with open_output_file(path) as out:
            write_codebook(out, path.suffix, self._group().codebook)

    def edit(
        self,
        code: str,
        *,
        name: str | None = None,
        definition: str | None = None,
        number: str | None = None,
        parent: str | None = None,
        examples: Names | None = None,
        exclusive: bool | None = None,
    ) -> None:
        """Rename or describe a code. Whatever is not given stays as it is.

        Args:
            code: The code's present name.
            name: Its new name. Decisions and models follow a rename.
            definition: What the code means.
            number: Your own number for the code, such as `12` or `3.1`.
            parent: The category that the code belongs to.
            examples: One or more phrases that the code applies to. They replace the present examples.
            exclusive: Whether the code is never suggested together with another, like "don't know".

        Raises:
            NotFoundError: The codebook has no such code.
            InvalidInputError: The new name is empty, or another code has that name or number.
        """
        group = self._group()
        fields: dict[str, Any] = {
            "name": name,
            "definition": definition,
            "number": number,
            "parent": parent,
            "examples": None if examples is None else tuple(as_list(examples)),
            "exclusive": exclusive,
        }
        changes = {field: value for field, value in fields.items() if value is not None}
        editing.edit_codes(self._database, group, [replace(group.code(code), **changes)])

    def require_one_code(self, required: bool = True) -> None:
        """Make every suggestion exactly one code.

        Args:
            required: False allows any number of codes again.
        """
        editing.edit_codes(self._database, self._group(), [], one_code=required)

    def merge(self, codes: Sequence[str], into: str) -> str:
        """Merge several codes into one. A response has the merged code if it had any of them.

        Args:
            codes: The names of the codes.
            into: The name of the merged code. If a code has that name already, it is merged too.

        Returns:
            A sentence that says what was merged.

        Raises:
            NotFoundError: The codebook lacks one of the codes.
            InvalidInputError: The merge has fewer than two codes.
        """
        return str(editing.merge_codes(self._database, self._group(), as_list(codes), into))

    def split(self, code: str, into: Sequence[str]) -> str:
        """Split one code into several.

        Responses that had the code are unknown on the new codes, and wait in the `new-code` queue. Responses that
        did not have it get none of them.

        Args:
            code: The name of the code to split.
            into: The names of two or more new codes.

        Returns:
            A sentence that says what was split.

        Raises:
            NotFoundError: The codebook has no such code.
            InvalidInputError: Fewer than two new codes were named, or one of the names is taken.
        """
        new_codes = [Code(name) for name in as_list(into)]
        return str(editing.split_code(self._database, self._group(), code, new_codes))

    def retire(self, code: Names) -> str:
        """Take a code out of use. Its decisions are kept, and come back if its name is added again.

        Args:
            code: The code's name, or several names.

        Returns:
            A sentence that says what was retired.

        Raises:
            NotFoundError: The codebook has no such code.
        """
        return str(editing.retire_codes(self._database, self._group(), as_list(code)))

    def move(self, codes: Names, *, parent: str | None = None, before: str | None = None) -> str:
        """Put codes under a category, or in front of another code. The codebook's order is that of exports and tables.

        Args:
            codes: The names of the codes.
            parent: Their new category: a code, a heading, or an empty string for the top of the tree.
            before: The name of the code that they are to precede. Without `parent`, they also take its category.

        Returns:
            A sentence that says what was moved.

        Raises:
            NotFoundError: The codebook lacks one of the codes.
            InvalidInputError: No place is named, or a code would come to lie under itself.
        """
        return str(move_codes(self._database, self._group(), as_list(codes), parent=parent, before=before))

    def undo(self) -> str:
        """Undo the latest change to the codebook that is not undone yet.

        Returns:
            A sentence that says what was undone.

        Raises:
            NotReadyError: There is no change to undo.
            InvalidInputError: The change added a code that responses have been given since. Retire it instead.
        """
        return str(editing.undo_change(self._database, self._group()))

    def redo(self) -> str:
        """Put back the change that was undone last.

        Returns:
            A sentence that says what was redone.

        Raises:
            NotReadyError: Nothing was undone since the codebook's last change.
        """
        return str(editing.redo_change(self._database, self._group()))

    def themes(self, count: int | None = None, *, misfits: bool = False, progress: Progress = no_progress) -> Themes:
        """Find themes among the responses. Nothing is stored; `adopt` turns themes into codes.

        The first call downloads a language model, if it is not on this computer yet.

        Args:
            count: The number of themes. By default it follows the survey's size.
            misfits: Whether to look only among the responses that no code fits.
            progress: A function that is called with the share of the work that is done, and a message.

        Returns:
            The themes, the largest first, with a map of the responses.

        Raises:
            InvalidInputError: `count` is less than 2.
            NotReadyError: There are fewer than 10 different responses to look among.
        """
        return find_themes(self._database, self._group(), count, misfits=misfits, progress=progress)

    def adopt(self, themes: Themes, names: Mapping[int, str]) -> str:
        """Add themes to the codebook as codes, with typical responses as their examples.

        Args:
            themes: The result of `themes`.
            names: The code's name for each theme, by the theme's position from 0. Themes with the same name become
                one code. Themes with an empty name, or with none, are dropped.

        Returns:
            A sentence that says how many codes were added and updated.

        Raises:
            InvalidInputError: No theme was given a name.
        """
        codes = themes_to_codes(themes.themes, names, self._group().codebook)
        return str(editing.add_codes(self._database, self._group_name, codes))
