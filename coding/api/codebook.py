"""`project.codebook`"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from coding.api.base import File, Names, ProjectPart, as_list, read_name_and_content
from coding.domain.codebook import Code
from coding.domain.progress import Progress, no_progress
from coding.formats.dataset_writers import write_dataset
from coding.formats.writing import open_output_file
from coding.workflows.codebook import editing
from coding.workflows.codebook.files import codebook_variables
from coding.workflows.codebook.themes import Themes, find_themes, themes_to_codes


class ProjectCodebook(ProjectPart):
    """The codes themselves are `project.group().codebook`, and their history is `project.group().changes`."""

    def add(self, definitions: Mapping[str, str]) -> str:
        """By name. A code that is there already gets the definition."""
        return editing.add_codes(self._database, self._name, [Code(*code) for code in definitions.items()])

    def import_file(self, file: File) -> str:
        """From a file with the column `name`, and any of the others that `export` writes."""
        return editing.import_codes(self._database, self._name, *read_name_and_content(file))

    def export(self, file: File) -> None:
        with open_output_file(Path(file)) as out:
            write_dataset(out, Path(file).suffix, codebook_variables(self._group().codebook))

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
        """Change what is given. Decisions and models follow a new name."""
        group, phrases = self._group(), None if examples is None else tuple(as_list(examples))
        given: dict[str, Any] = {"name": name, "definition": definition, "number": number, "parent": parent}
        given |= {"examples": phrases, "exclusive": exclusive}
        edited = replace(group.code(code), **{key: value for key, value in given.items() if value is not None})
        editing.edit_codes(self._database, group, [edited])

    def require_one_code(self, required: bool = True) -> None:
        """Every suggestion is then exactly one code."""
        editing.edit_codes(self._database, self._group(), [], required)

    def merge(self, codes: Sequence[str], into: str) -> str:
        return editing.merge_codes(self._database, self._group(), as_list(codes), into)

    def split(self, code: str, into: Sequence[str]) -> str:
        """Responses that had the code are unknown on the new ones, and wait in the `new-code` queue."""
        return editing.split_code(self._database, self._group(), code, list(map(Code, as_list(into))))

    def retire(self, code: str) -> str:
        return editing.retire_code(self._database, self._group(), code)

    def undo(self) -> str:
        return editing.undo_change(self._database, self._group())

    def themes(self, count: int | None = None, *, misfits: bool = False, progress: Progress = no_progress) -> Themes:
        """Among all responses, or with `misfits` among those that no code fits. Nothing is stored."""
        return find_themes(self._database, self._group(), count, misfits, progress=progress)

    def adopt(self, themes: Themes, names: Mapping[int, str]) -> str:
        """Add codes, by the themes' positions from 0. Themes with one name become one code."""
        return editing.add_codes(
            self._database, self._name, themes_to_codes(themes.themes, names, self._group().codebook)
        )
