"""What an import brought, in numbers and in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coding.domain.groups import DEFAULT_GROUP
from coding.domain.phrases import DRY_RUN_NOTICE, format_count, format_names
from coding.workflows.respondents.variables import describe_losses

_MAX_CHANGES_LISTED = 10
_EXCERPT_CHARACTERS = 80  # of each changed text


@dataclass
class ImportSummary:
    """What an import brought into one group. `str(summary)` says it in words."""

    group: str
    """The group's name."""
    added: int = 0
    """The number of new responses."""
    blank: int = 0
    """How many of the new responses have no text."""
    known: int = 0
    """The number of the file's responses that the group had already."""
    coded: int = 0
    """The number of responses, new or known, that got a decision."""
    disputed: int = 0
    """How many of the coded responses now differ from another coder's codes."""
    new_codes: list[str] = field(default_factory=list)
    """The names of the codes that were added to the codebook."""
    changed: list[tuple[str, str, str]] = field(default_factory=list)
    """The id, old text and new text of each response whose text changed. Its earlier codes no longer count."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what had to be guessed or passed over in the file."""
    note_arguments: list[str] = field(default_factory=list)
    """The arguments of `Reading` that the notes tell you to give if a guess is wrong, such as `sheet`."""
    recoded: int = 0
    """How many of the coded responses had other final codes before."""
    replaced: dict[str, int] = field(default_factory=dict)
    """By variable, the number of respondents who had another value before."""
    lost_weights: int = 0
    """The number of respondents who counted in weighted results before, and now have no weight."""
    extends_codebook: bool = False
    """Whether the new codes join a codebook that had codes already."""
    dry_run: bool = False
    """Whether this only says what the import would do."""
    code_counts: dict[str, int] = field(default_factory=dict)
    """By the name of each code in the file, the number of rows that have it."""
    weight: str = ""
    """The column that was read as the survey weight, if any."""
    part: str = ""
    """In an import of several parts, the file, sheet and text columns that this summary is about."""

    @property
    def changes_existing(self) -> bool:
        """Whether the import changes a text, a coding, a variable, a weight or a codebook that the project had."""
        changes = (self.changed, self.recoded, self.disputed, self.replaced, self.lost_weights, self.extends_codebook)
        return any(changes)

    @property
    def counts(self) -> str:
        """One sentence with the numbers of responses. It names no respondent, and quotes no response."""
        blank = f" ({self.blank:,} without text)" if self.blank else ""
        known = f", {self.known:,} there already" if self.known else ""
        group = "" if self.group == DEFAULT_GROUP else f"“{self.group}”: "
        return f"{group}{format_count(self.added, 'response')} added{blank}{known}, {self.coded:,} coded."

    def __str__(self) -> str:
        lines = [DRY_RUN_NOTICE, self.counts] if self.dry_run else [self.counts]
        if self.part:
            lines[-1] = f"{self.part}: {self.counts}"
        if self.dry_run and self.code_counts:
            counts = [f"“{name}” {count:,}" for name, count in self.code_counts.items()]
            lines.append(f"Codes in the file, with their counts: {', '.join(counts)}.")
        if self.weight:
            lines.append(f"Results are weighted by “{self.weight}”.")
        if self.new_codes:
            lines.append(f"{format_count(len(self.new_codes), 'new code')}: {format_names(self.new_codes)}.")
        if self.recoded:
            lines.append(f"The final codes of {format_count(self.recoded, 'response')} changed.")
        if self.disputed:
            lines.append(
                f"{self.disputed:,} differ from another coder's codes, and wait in Review to be settled. You can "
                "also settle them all at once."
            )
        if self.changed:
            lines.append(
                f"The text of {format_count(len(self.changed), 'response')} changed; earlier codes no longer count:"
            )
            for respondent_id, old, new in self.changed[:_MAX_CHANGES_LISTED]:
                lines.append(f"  {respondent_id}: “{old[:_EXCERPT_CHARACTERS]}” is now “{new[:_EXCERPT_CHARACTERS]}”")
        return "\n".join(lines + describe_losses(self.replaced, self.lost_weights) + self.notes)


def describe_all(summaries: Sequence[ImportSummary]) -> str:
    """Put the summaries of one import into words. A dry run says only once that it is one."""
    texts = list(map(str, summaries))
    return "\n".join([*texts[:1], *(text.removeprefix(f"{DRY_RUN_NOTICE}\n") for text in texts[1:])])
