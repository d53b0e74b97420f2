"""The API for audits: `project.audit`."""

from pathlib import Path

from coding.api.base import File, ProjectPart
from coding.domain.progress import Progress, no_progress
from coding.formats.writing import open_output_file
from coding.store.audits import Audit
from coding.workflows.audit import auto_accept, sampling
from coding.workflows.audit.auto_accept import Acceptance
from coding.workflows.audit.sampling import AuditPlan
from coding.workflows.reliability import sheets


class ProjectAudit(ProjectPart):
    """A group's audits: random samples that people code blind, to correct the shares and bound the model's error."""

    def all(self) -> list[Audit]:
        """List the group's audits.

        Returns:
            Every audit, complete or not, oldest first.
        """
        return sampling.list_audits(self._database, self._group())

    def plan(self, size: int) -> AuditPlan:
        """Estimate how precise the shares would be after an audit of this size. Nothing is drawn.

        The estimate rests on the model's own probabilities, so it is a guide only.

        Args:
            size: The number of responses that would be coded blind.

        Returns:
            The expected precision. `str()` puts it into words.

        Raises:
            NotReadyError: The group has no model, or no unread response has a suggestion.
        """
        return sampling.plan_audit(self._database, self._group(), size)

    def draw(
        self, file: File, size: int, *, seed: int = 0, by_respondent: bool = False, progress: Progress = no_progress
    ) -> Audit:
        """Freeze the model's predictions, draw a random sample to be coded blind, and write the sample to a file.

        An earlier audit that nobody has begun to code is replaced.

        Args:
            file: Where to write the sample: a `.csv` file for a plain list, or `.xlsx` for a sheet to fill in.
            size: The number of responses to draw, or of respondents with `by_respondent`. 300 to 500 is usual.
            seed: The seed of the random draw.
            by_respondent: Draw whole respondents. Shares of respondents need this, and `auto_accept` cannot use it.
            progress: Called with the share done and a message.

        Returns:
            The new audit. Its `sample` holds the keys of the responses to code.

        Raises:
            InvalidInputError: The size is below 2, the seed is negative, or the file has another suffix.
            NotReadyError: The group has no model, an audit is under way, a dispute is open, or people have decided
                every response.
            ProjectBusyError: Responses were added while the audit was being drawn.
            StorageError: The file cannot be written.
        """
        group = self._group()
        suffix = Path(file).suffix.lower()
        with open_output_file(Path(file)) as out:
            sheets.check_sheet_suffix(suffix)  # first, so that a bad name does not cost a draw
            audit = sampling.draw_audit(
                self._database, group, size, seed, by_respondent=by_respondent, progress=progress
            )
            sheets.write_sheet(self._database, group, audit.sample, out, suffix, to_fill=suffix == ".xlsx")
        return audit

    def abandon(self) -> None:
        """Give up the audit that is under way. The decisions that were made for it stay.

        Raises:
            NotReadyError: No audit is under way, or responses have been accepted on its strength.
        """
        sampling.abandon_audit(self._database, self._group())

    def auto_accept(self, max_error: float, *, dry_run: bool = False) -> Acceptance:
        """Accept as many predictions unread as the audit allows. They get the source `automatic`.

        Where added responses have an audit of their own, each call takes one audit, so call it once for each.

        Args:
            max_error: The largest share of accepted responses that may have a wrong set of codes, such as 0.05. The
                bound holds with 95% confidence.
            dry_run: Only work out what would be accepted, and change nothing.

        Returns:
            How many responses qualify, and the bound on their error. `str()` puts it into words.

        Raises:
            InvalidInputError: `max_error` is not between 0 and 1.
            NotReadyError: There is no audit, the latest is not complete, it drew whole respondents, or its sample has
                not been asked about a new code.
        """
        if dry_run:
            return auto_accept.preview_acceptance(self._database, self._group(), max_error)
        return auto_accept.accept_automatically(self._database, self._group(), max_error)

    def undo_auto_accept(self) -> int:
        """Undo the automatic acceptance of the most recent audit that has one.

        Returns:
            The number of responses that are no longer automatic.

        Raises:
            NotReadyError: Nothing has been accepted automatically.
        """
        return auto_accept.undo_acceptance(self._database, self._group())
