"""`project.coders` and `project.audit`"""

from pathlib import Path

from coding.api.base import File, Names, ProjectPart, as_list, read_name_and_content
from coding.formats.writing import open_output_file
from coding.workflows.importing.importer import ImportSummary
from coding.workflows.reliability import agreement, assignment, sheets
from coding.workflows.reliability.agreement import Agreement
from coding.workflows.review import recording


class ProjectCoders(ProjectPart):
    def assign(self, names: Names, overlap: int, each: int = 0, *, seed: int = 0) -> str:
        """A round of blind coding: `overlap` random responses for all the coders, and `each` more apiece."""
        return assignment.assign_round(self._database, self._group(), as_list(names), overlap, each, seed)

    def withdraw(self, coder: str) -> str:
        """Take back what was assigned to a coder and is not done."""
        return assignment.withdraw_assignments(self._database, self._group(), coder)

    def write_sheet(self, file: File, coder: str) -> int:
        """What waits for this coder, as a blind sheet to fill in. Returns its number of rows."""
        keys = sheets.keys_waiting_for(self._database, group := self._group(), coder)
        with open_output_file(Path(file)) as out:
            return sheets.write_sheet(self._database, group, keys, out, Path(file).suffix)

    def import_sheet(self, file: File, coder: str) -> ImportSummary:
        return sheets.import_sheet(self._database, self._group(), *read_name_and_content(file), coder)

    def agreement(self, *, round: int | None = None, with_model: bool = False) -> Agreement:
        return agreement.measure_agreement(self._database, self._group(), round, with_model)

    def settle(self, key: int, codes: Names, coder: str, *, reason: str = "") -> None:
        """Decide the disputed response with that `key`, in view of what its coders said."""
        group = self._group()
        recording.settle_dispute(self._database, group, key, map(group.code_id, as_list(codes)), coder, reason)
