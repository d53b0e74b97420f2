"""Which column of a file holds what, and how its cells are to be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from coding.formats.table import Table, has_our_wave_column

REDCAP_EVENT_COLUMNS = ("redcap_event_name", "Event Name")
_REDCAP_INSTANCE_COLUMNS = {"redcap_repeat_instance", "Repeat Instance"}
_REDCAP_LEADING_COLUMNS = 3  # the column of events is looked for among this many

RepeatedIds = Literal["refuse", "first", "last", "both", "combine"]
"""What to do with rows that share an id: keep the first, the last or both, or combine their codes."""


@dataclass(frozen=True)
class Columns:
    """The role of each column in an import."""

    text: Sequence[str]
    """The columns of responses."""
    id: str | None = None
    """The column of respondents' ids. Without one, the rows are numbered."""
    question: str | None = None
    """The column that names each row's question. Without one, each text column is a question."""
    codes: Sequence[str] = ()
    """The columns of code names, separated by semicolons."""
    code_columns: tuple[str, str] | None = None
    """The first and last of a run of indicator columns, one for each code."""
    weight: str | None = None
    """The column of survey weights."""
    keep: Sequence[str] = ()
    """Other columns to keep as variables."""
    wave: str | None = None
    """The column that names each row's wave."""
    groups: Mapping[str, str | None] = field(default_factory=dict)
    """The group that each text column joins. A column that is not listed joins the project's only group."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """Variables that the file lacks, and that have one value for all its respondents, such as their country."""
    recode: Mapping[str, str] = field(default_factory=dict)
    """What to read in place of a value in the columns of codes. An empty string has it ignored."""
    blank_means_no_code: bool = False
    """Whether a response without any code in the file was read, and no code applies."""
    repeated_ids: RepeatedIds = "refuse"


def find_wave_column(table: Table) -> str | None:
    """Return the column of waves in one of our exports or sheets, or the column of events in REDCap's, or None."""
    if has_our_wave_column(table.columns):
        return "wave"
    return next((name for name in REDCAP_EVENT_COLUMNS if name in table.columns[:_REDCAP_LEADING_COLUMNS]), None)


def read_waves(table: Table, column: str | None) -> list[str]:
    """Return each row's wave. In REDCap, a form that is filled in again within one event is a wave of its own."""
    waves = [value.strip() for value in table.labelled_values(column)] if column else [""] * len(table.rows)
    for instance_column in _REDCAP_INSTANCE_COLUMNS & set(table.columns):
        form_column = table.columns[table.columns.index(instance_column) - 1]
        waves = [
            " ".join(filter(None, (wave, form, instance))) if instance else wave
            for wave, form, instance in zip(
                waves, table.values(form_column), table.values(instance_column), strict=True
            )
        ]
    return waves
