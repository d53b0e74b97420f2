"""`project.audit`"""

import io
from pathlib import Path

from coding.api.base import File, ProjectPart
from coding.domain.progress import Progress, no_progress
from coding.formats.writing import open_output_file
from coding.store import audits
from coding.store.audits import Audit
from coding.workflows.audit import auto_accept, sampling
from coding.workflows.audit.auto_accept import Acceptance
from coding.workflows.audit.sampling import AuditPlan
from coding.workflows.reliability import sheets


class ProjectAudit(ProjectPart):
    def all(self) -> list[Audit]:
        """Oldest first."""
        group = self._group()
        with self._database.read() as db:
            return audits.of_group(db, group.id)

    def plan(self, size: int) -> AuditPlan:
        """What precision an audit of that size would buy."""
        return sampling.plan_audit(self._database, self._group(), size)

    def draw(
        self, file: File, size: int, *, seed: int = 0, by_respondent: bool = False, progress: Progress = no_progress
    ) -> Audit:
        """Freeze the predictions, and write the sample: as a plain `.csv`, or as an `.xlsx` sheet to fill in."""
        group, suffix = self._group(), Path(file).suffix.lower()
        with open_output_file(Path(file)) as out:
            sheets.write_sheet(self._database, group, (), io.BytesIO(), suffix)  # a bad name must not cost a draw
            audit = sampling.draw_audit(self._database, group, size, seed, by_respondent, progress)
            sheets.write_sheet(self._database, group, audit.sample, out, suffix, to_fill=suffix == ".xlsx")
        return audit

    def abandon(self) -> None:
        """The one under way. What has been coded for it stays."""
        sampling.abandon_audit(self._database, self._group())

    def auto_accept(self, max_error: float, *, dry_run: bool = False) -> Acceptance:
        """Mark as `automatic` as many responses as the latest audit allows, at that share of wrong sets."""
        return (auto_accept.preview_acceptance if dry_run else auto_accept.accept_automatically)(
            self._database, self._group(), max_error
        )

    def undo_auto_accept(self) -> int:
        """Returns how many responses are no longer automatic."""
        return auto_accept.undo_acceptance(self._database, self._group())
