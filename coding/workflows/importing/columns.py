"""Which column of a file holds what: as the user says, or as a first guess."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANK_CELLS, YES_CELLS
from coding.formats.table import Table, export_code_positions, has_our_wave_column

# The normalized column names that suggest each role.
_ID = re.compile(r"(.*[ _.-])?id|(case|respondent|response|record|resp|participant|user)[ _]?(id)?")
_CODES = re.compile(r"(.*[ _])?(codes?|labels?|categor(y|ies)|themes?|topics?)[ _]?\d*")
_QUESTION = re.compile(r"(question|item)([ _]?(id|name))?")
_WEIGHT = re.compile(r"(.*[ _])?(weight|wt|wgt)s?\d*")
_TEXT = re.compile(r"text|answer|response|verbatim|comments?")

# The normalized column names that are never guessed for any role.
_NOT_CODES = re.compile(r".*(zip|post|postal|area|country|state|region|completion|access|status)[ _]?code")
_PLATFORM_METADATA = re.compile(
    r"timestamp|.*_timestamp|.*_complete|.*___\w+|(start|end|recorded) ?date|recipient\w+|e-?mail( ?address)?|address"
)

_REDCAP_EVENT_COLUMNS = ("redcap_event_name", "Event Name")
_REDCAP_INSTANCE_COLUMNS = {"redcap_repeat_instance", "Repeat Instance"}
_REDCAP_LEADING_COLUMNS = 3  # the column of events is looked for among this many

_SAMPLE_ROWS = 2000  # the guess looks at no more
# Only columns of these cells are guessed to hold codes. Columns that the user names may hold any cell of `YES_CELLS`
# or `NO_CELLS` in `coding.formats.cells`.
_GUESSED_INDICATOR_CELLS = {"1", "0", "1.0", "0.0", "x"} | BLANK_CELLS
_WORD = re.compile(r"[^\W\d_]{2,12}")

_MIN_PROSE_SCORE = 1.5  # a column with a lower prose score is not taken for responses
_MAX_PROSE_SCORE_RATIO = 3  # nor is a column that the best one outscores by more than this factor

_Sample = dict[str, list[str]]
"""The first cells of each column, by the column's name."""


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


def find_wave_column(table: Table) -> str | None:
    """Return the column of waves in one of our exports or sheets, or the column of events in REDCap's, or None."""
    if has_our_wave_column(table.columns):
        return "wave"
    return next((name for name in _REDCAP_EVENT_COLUMNS if name in table.columns[:_REDCAP_LEADING_COLUMNS]), None)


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


def guess_columns(table: Table) -> Columns:
    """Guess the role of each column from its name and its first cells, for the user to confirm."""
    if table.is_our_export:
        return _columns_of_our_export(table)
    sample: _Sample = {}
    for position, name in enumerate(table.columns):
        sample[name] = [cells[position].strip() for _, cells in table.rows[:_SAMPLE_ROWS]]
    unassigned = [name for name in table.columns if not _is_never_guessed(name)]

    question = _take_column(_QUESTION, unassigned, sample)
    id_column = _take_column(_ID, unassigned, sample)
    weight = _take_column(_WEIGHT, unassigned, sample)
    codes = _find_columns(_CODES, unassigned, sample)
    unassigned = [name for name in unassigned if name not in codes and name not in _REDCAP_EVENT_COLUMNS]

    wave = find_wave_column(table)
    if id_column is None and table.wordings.get("V1") == "ResponseID":  # Qualtrics's older format
        id_column = "V1"
    # An id column that repeats (an interviewer's, say) would only get the file refused.
    if id_column and not _identifies_rows(sample, id_column, question, read_waves(table, wave)):
        id_column = None

    is_from_platform = bool(table.wordings) and not table.labelled_variables  # whose 0/1 columns are ticked boxes
    indicators = [] if codes or is_from_platform else _longest_indicator_run(sample, unassigned)
    return Columns(
        text=_guess_text_columns(sample, unassigned, indicators, only_one=bool(codes or indicators)),
        id=id_column,
        question=question,
        codes=codes,
        code_columns=(indicators[0], indicators[-1]) if indicators else None,
        weight=weight,
        wave=wave,
    )


def _columns_of_our_export(table: Table) -> Columns:
    code_columns = [table.columns[position] for position in export_code_positions(table.columns)]
    has_names = code_columns == ["codes", "unknown"]
    return Columns(
        text=["text"],
        id="id",
        question="question",
        codes=["codes"] if has_names else (),
        code_columns=(code_columns[0], code_columns[-1]) if code_columns and not has_names else None,
        wave=find_wave_column(table),
    )


def _is_never_guessed(name: str) -> bool:
    normalized = normalize_text(name)
    return bool(_NOT_CODES.fullmatch(normalized) or _PLATFORM_METADATA.fullmatch(normalized))


def _find_columns(pattern: re.Pattern[str], names: Sequence[str], sample: _Sample) -> list[str]:
    """Return the columns that hold anything and whose names match the pattern."""
    return [name for name in names if pattern.fullmatch(normalize_text(name)) and any(sample[name])]


def _take_column(pattern: re.Pattern[str], unassigned: list[str], sample: _Sample) -> str | None:
    """Remove the first matching column from `unassigned`, and return it."""
    matches = _find_columns(pattern, unassigned, sample)
    if not matches:
        return None
    unassigned.remove(matches[0])
    return matches[0]


def _identifies_rows(sample: _Sample, id_column: str, question_column: str | None, waves: list[str]) -> bool:
    """Return whether every sampled row has an id, and no id repeats within a question and a wave."""
    ids = sample[id_column]
    questions = sample[question_column] if question_column else [""] * len(ids)
    return all(ids) and len(set(zip(ids, questions, waves, strict=False))) == len(ids)


def _guess_text_columns(
    sample: _Sample, unassigned: Sequence[str], indicators: Sequence[str], *, only_one: bool
) -> list[str]:
    """Return the column that is named like responses, or else the columns that read most like prose."""
    scores = {name: _prose_score(sample[name]) for name in unassigned if name not in indicators}
    columns = _find_columns(_TEXT, unassigned, sample)[:1]
    if not columns and scores:
        threshold = max(_MIN_PROSE_SCORE, max(scores.values()) / _MAX_PROSE_SCORE_RATIO)
        columns = [name for name, score in scores.items() if score >= threshold]
    if not columns:
        columns = list(scores)
        only_one = True
    if only_one:
        return sorted(columns, key=lambda name: scores.get(name, 0))[-1:]
    return columns


def _prose_score(values: list[str]) -> float:
    """Return the words for each filled cell, counting a repeated cell once, or -1 for an empty column.

    The score is high for many words that differ from row to row, and low for numbers, dates and ticked options.
    """
    filled = [value for value in values if value]
    if not filled:
        return -1
    words = sum(len(_WORD.findall(value)) for value in set(filled) if " " in value or not value.isascii())
    return words / len(filled)


def _longest_indicator_run(sample: _Sample, candidates: list[str]) -> list[str]:
    """Return the longest run of neighbouring 0/1 columns in which at least two columns have a mark."""

    def is_indicator(name: str) -> bool:
        return name in candidates and set(map(normalize_text, sample[name])) <= _GUESSED_INDICATOR_CELLS

    def has_mark(name: str) -> bool:
        return not YES_CELLS.isdisjoint(map(normalize_text, sample[name]))

    runs = [list(run) for are_indicators, run in groupby(sample, is_indicator) if are_indicators]
    return max((run for run in runs if sum(map(has_mark, run)) > 1), key=len, default=[])
