"""`project.coders` and `project.audit`"""

import io
from pathlib import Path

from coding.domain.progress import Progress, silent
from coding.formats.writing import replacing
from coding.project.part import File, Names, Part, as_list, name_and_content
from coding.store import audits
from coding.store.audits import Audit
from coding.workflows.audit import auto_accept, sampling
from coding.workflows.audit.auto_accept import Acceptance
from coding.workflows.audit.sampling import Outlook
from coding.workflows.importing.importer import ImportSummary
from coding.workflows.reliability import agreement, assignment, sheets
from coding.workflows.reliability.agreement import Agreement
from coding.workflows.review import recording


class ProjectCoders(Part):
    def assign(self, names: Names, overlap: int, each: int = 0, *, seed: int = 0) -> str:
        """A round of blind coding: `overlap` random responses for all the coders, and `each` more apiece."""
        return assignment.assign(self._database, self._group(), as_list(names), overlap, each, seed)

    def withdraw(self, coder: str) -> str:
        """Take back what was assigned to a coder and is not done."""
        return assignment.withdraw(self._database, self._group(), coder)

    def write_sheet(self, file: File, coder: str) -> int:
        """What waits for this coder, as a blind sheet to fill in. Returns its number of rows."""
        keys = sheets.waiting_for(self._database, group := self._group(), coder)
        with replacing(Path(file)) as out:
            return sheets.write_sheet(self._database, group, keys, out, Path(file).suffix)

    def import_sheet(self, file: File, coder: str) -> ImportSummary:
        return sheets.import_sheet(self._database, self._group(), *name_and_content(file), coder)

    def agreement(self, *, round: int | None = None, with_model: bool = False) -> Agreement:
        return agreement.agreement(self._database, self._group(), round, with_model)

    def settle(self, key: int, codes: Names, coder: str, *, reason: str = "") -> None:
        """Decide the disputed response with that `key`, in view of what its coders said."""
        group = self._group()
        recording.settle_dispute(self._database, group, key, map(group.code_id, as_list(codes)), coder, reason)


class ProjectAudit(Part):
    def all(self) -> list[Audit]:
        """Oldest first."""
        group = self._group()
        with self._database.read() as db:
            return audits.of_group(db, group.id)

    def plan(self, size: int) -> Outlook:
        """What precision an audit of that size would buy."""
        return sampling.outlook(self._database, self._group(), size)

    def draw(
        self, file: File, size: int, *, seed: int = 0, by_respondent: bool = False, progress: Progress = silent
    ) -> Audit:
        """Freeze the predictions, and write the sample: as a plain `.csv`, or as an `.xlsx` sheet to fill in."""
        group, suffix = self._group(), Path(file).suffix.lower()
        with replacing(Path(file)) as out:
            sheets.write_sheet(self._database, group, (), io.BytesIO(), suffix)  # a bad name must not cost a draw
            audit = sampling.draw(self._database, group, size, seed, by_respondent, progress)
            sheets.write_sheet(self._database, group, audit.sample, out, suffix, to_fill=suffix == ".xlsx")
        return audit

    def abandon(self) -> None:
        """The one under way. What has been coded for it stays."""
        sampling.abandon(self._database, self._group())

    def auto_accept(self, max_error: float, *, dry_run: bool = False) -> Acceptance:
        """Mark as `automatic` as many responses as the latest audit allows, at that share of wrong sets."""
        return (auto_accept.preview if dry_run else auto_accept.accept)(self._database, self._group(), max_error)

    def undo_auto_accept(self) -> int:
        """Returns how many responses are no longer automatic."""
        return auto_accept.undo_acceptance(self._database, self._group())
