"""The API for audits: `project.audit`."""

from pathlib import Path

from coding.api.base import File, ProjectPart
from coding.domain.progress import Progress, no_progress
from coding.formats.writers.rows import open_output_file
from coding.store.audits import Audit
from coding.workflows.audit import auto_accept, sampling
from coding.workflows.audit.auto_accept import Acceptance
from coding.workflows.reliability import sheets
from coding.workflows.results import precision
from coding.workflows.results.precision import AuditPlan


class ProjectAudit(ProjectPart):
    """A group's audit: one random sample, drawn in rounds and coded blind, that teaches a model and corrects it."""

    def all(self) -> list[Audit]:
        """List the audit's rounds.

        Returns:
            Every round, complete or not, oldest first.
        """
        return sampling.list_audits(self._database, self._group())

    def plan(self, size: int | None = None, *, margin: float | None = None) -> AuditPlan:
        """Say how precise the shares are so far, and what another round would buy. Nothing is drawn.

        The forecast takes the model as it is today, so it errs on the high side.

        Args:
            size: The size of the round. By default, it is the size advised for the margin.
            margin: The half-width that no 95% interval should exceed, such as 0.02. By default it is the margin
                that was named in the app, or else 0.02.

        Returns:
            The precision so far and to expect, and the decisions that the margin needs. `str()` puts it into words.

        Raises:
            InvalidInputError: The margin is not between 0 and 0.5.
            NotReadyError: The group has no responses or no codebook.
        """
        group = self._group()
        margin = precision.chosen_margin(self._database, group) if margin is None else margin
        return precision.read_outlook(self._database, group).plan(margin, size)

    def draw(
        self, file: File, size: int, *, seed: int = 0, by_respondent: bool = False, progress: Progress = no_progress
    ) -> Audit:
        """Draw a round to be coded blind, and write it to a file. It adds to the earlier rounds, and needs no model.

        An answer that many gave is drawn once, and counts for all of them. A round that nobody has begun is replaced.

        Args:
            file: Where to write the sample: a `.csv` file for a plain list, or `.xlsx` for a sheet to fill in.
            size: The number of answers to draw, or of respondents with `by_respondent`. 100 to 300 is usual.
            seed: The seed of the random draw.
            by_respondent: Draw whole respondents. Shares of respondents need this where each gave several answers.
            progress: Called with the share done and a message.

        Returns:
            The new round. Its `sample` holds the keys of the responses to code.

        Raises:
            InvalidInputError: The size is below 2, the seed is negative, or the file has another suffix.
            NotReadyError: The group has no codebook, a round is under way, or people have decided every response.
            ProjectBusyError: The responses or the codebook changed while the round was being drawn.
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
        """Give up the round that is under way. The decisions that were made for it stay.

        Raises:
            NotReadyError: No round is under way, or responses have been accepted on its strength.
        """
        sampling.abandon_audit(self._database, self._group())

    def auto_accept(
        self,
        max_error: float | None = None,
        *,
        min_kappa: float | None = None,
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> Acceptance:
        """Accept as many predictions unread as the audit allows. They get the source `automatic`.

        Give one of the two standards. Its bound holds with 95% confidence. If anything qualifies, it takes the place
        of whatever was accepted before.

        Args:
            max_error: The largest share of accepted responses that may have a wrong set of codes, such as 0.05.
            min_kappa: The least kappa between the accepted codes and a person's blind coding, such as 0.8.
            dry_run: Only work out what would be accepted, and change nothing.
            progress: Called with the share done and a message.

        Returns:
            How many responses qualify, the bound, and each code's agreement. `str()` puts it into words.

        Raises:
            InvalidInputError: Neither standard or both are given, or one is not between 0 and 1.
            NotReadyError: There is no audit, a round is not complete, or the sample has not been asked about a new
                code.
            ProjectBusyError: The project changed while the predictions were being tested.
        """
        act = auto_accept.preview_acceptance if dry_run else auto_accept.accept_automatically
        return act(self._database, self._group(), max_error=max_error, min_kappa=min_kappa, progress=progress)

    def undo_auto_accept(self) -> int:
        """Undo the most recent automatic acceptance.

        Returns:
            The number of responses that are no longer automatic.

        Raises:
            NotReadyError: Nothing has been accepted automatically.
        """
        return auto_accept.undo_acceptance(self._database, self._group())
