"""A first guess at which column of a file holds what, for the user to confirm."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from coding.domain.tokens import normalize_text
from coding.formats.marks import BLANK_CELLS, TICKS, YES_CELLS
from coding.formats.numbers import read_numbers
from coding.formats.table import Table, export_code_positions
from coding.workflows.importing.columns import REDCAP_EVENT_COLUMNS, Columns, find_wave_column, read_waves

# The normalized column names that suggest each role.
_ID = re.compile(r"(.*[ _.-])?id|(case|respondent|response|record|resp|participant|user)[ _]?(id)?")
_CODES = re.compile(r"(.*[ _])?(codes?|labels?|categor(y|ies)|themes?|topics?)[ _]?\d*")
_QUESTION = re.compile(r"(question|item)([ _]?(id|name))?")
_WEIGHT = re.compile(r"(.*[ _])?(weight|wt|wgt)s?\d*")
_TEXT = re.compile(r"text|answer|response|verbatim|comments?")

# The normalized column names that are never guessed for any role.
_NOT_CODES = re.compile(r".*(zip|post|postal|area|country|state|region|completion|access|status)[ _]?code")
_PLATFORM_METADATA = re.compile(
    r".*_timestamp|.*_complete|.*___\w+|.*\(choice=.*\)|(start|end|recorded) ?date|recipient\w+|e-?mail( ?address)?"
    r"|address|(first|last|full)?[ _]?name|name_(first|last)|(start|completion|last modified) time"
    # Google Forms in its common languages, Kobo's own columns, and the topics that Qualtrics's Text iQ adds.
    r"|timestamp|zeitstempel|horodateur|marca temporal|carimbo de data/hora|tijdstempel|informazioni cronologiche"
    r"|sygnatura czasowa|_(uuid|submi\w+|status|notes|tags|validation_status)"
    r"|.* - ((parent )?topics|topic sentiment \w+|topic hierarchy.*|sentiment( \w+)?|actionability|effort|emotion.*)"
)
_TICK_BOX = re.compile(r"(.+?)(/.+|\[.+\])")  # in Kobo and LimeSurvey: the question, then the option
_MOMENT = re.compile(r"\d{1,4}[-./]\d\d?[-./]\d{1,4}[ T,]+\d\d?[:.]\d\d.{0,20}")
_BODY_MEASURE = re.compile(r"(.*[ _])?(height|bmi|kg|lbs?)([ _].*)?")  # beside one, a weight is that of a body
_BODY_WEIGHTS = (30, 400)  # in kilograms or pounds
_REDCAP_COLUMN = re.compile(r"redcap_\w+|\w+_complete|Complete\?")

_SAMPLE_ROWS = 2000  # the guess looks at no more
# Only columns of these cells are guessed to hold codes. Columns that the user names may hold any cell of `YES_CELLS`
# or `NO_CELLS` in `coding.formats.marks`.
_GUESSED_INDICATOR_CELLS = {"1", "0", "1.0", "0.0", "x"} | TICKS | BLANK_CELLS
_WORD = re.compile(r"[^\W\d_]{2,12}")

_MIN_PROSE_SCORE = 1.5  # a column with a lower prose score is not taken for responses
_MAX_PROSE_SCORE_RATIO = 3  # nor is a column that the best one outscores by more than this factor

_Sample = dict[str, list[str]]
"""The first cells of each column, by the column's name."""


def guess_columns(table: Table) -> Columns:
    """Guess the role of each column from its name and its first cells, for the user to confirm."""
    if table.is_our_export:
        return _columns_of_our_export(table)
    sample = _sample_of(table)
    unassigned = [name for name in table.columns if not _is_never_guessed(name, table, sample[name])]

    question = _take_column(_QUESTION, unassigned, sample)
    id_column = (
        unassigned.pop(0)
        if table.columns[0] in unassigned and _is_from_redcap(sample)
        else _take_column(_ID, unassigned, sample)
    )
    weight = _take_column(_WEIGHT, unassigned, sample)
    if weight and not _may_be_survey_weight(weight, sample):
        weight = None
    codes = _find_columns(_CODES, unassigned, sample)
    unassigned = [name for name in unassigned if name not in codes and name not in REDCAP_EVENT_COLUMNS]

    wave = find_wave_column(table)
    if id_column is None and table.wordings.get("V1") == "ResponseID":  # Qualtrics's older format
        id_column = "V1"
    # An id column that repeats (an interviewer's, say) would only get the file refused.
    if id_column and not _identifies_rows(sample, id_column, question, read_waves(table, wave)):
        id_column = None

    is_from_platform = bool(table.wordings) and not table.labelled_variables  # whose 0/1 columns are ticked boxes
    indicators = [] if codes or is_from_platform else _longest_indicator_run(sample, unassigned)
    if len(indicators) > 1 and all(map(_TICK_BOX.fullmatch, indicators)) and not _are_named_as_codes(indicators):
        unassigned = [
            name for name in unassigned if name not in indicators and not indicators[0].startswith(f"{name}/")
        ]
        indicators = []
    open_ended = [name for name in table.open_ended if name in unassigned and read_numbers(sample[name]) is None]
    text = open_ended or _guess_text_columns(sample, unassigned, indicators, only_one=bool(codes or indicators))
    return Columns(
        text=text,
        id=id_column,
        question=question,
        codes=codes,
        code_columns=(indicators[0], indicators[-1]) if indicators else None,
        weight=weight,
        wave=wave,
    )


def guess_coded_questions(table: Table) -> list[str]:
    """Return the text columns of a sheet in which each of several questions is followed by its own codes."""
    sample = _sample_of(table)
    prose = [
        name
        for name in table.columns
        if not _is_never_guessed(name, table, sample[name])
        and not _CODES.fullmatch(normalize_text(table.headings.get(name, name)))
        and _prose_score(sample[name]) >= _MIN_PROSE_SCORE
    ]
    guesses = {name: guess_codes_after(table, name, prose) for name in prose}
    coded = [name for name, guess in guesses.items() if guess.codes or guess.code_columns]
    return coded if len(coded) > 1 and not table.is_our_export else []


def guess_codes_after(table: Table, text_column: str, text_columns: Sequence[str]) -> Columns:
    """Guess the codes of one of several text columns, among the columns between it and the next."""
    following = list(takewhile(lambda name: name not in text_columns, table.columns[table.position(text_column) + 1 :]))
    sample = _sample_of(table, following)
    codes = [name for name in following if _CODES.fullmatch(normalize_text(table.headings.get(name, name)))]
    indicators = _longest_indicator_run(sample, following)
    if indicators and set(codes) <= set(indicators):
        return Columns([text_column], code_columns=(indicators[0], indicators[-1]))
    return Columns([text_column], codes=codes)


def _sample_of(table: Table, columns: Sequence[str] | None = None) -> _Sample:
    return {
        name: [cells[position].strip() for _, cells in table.rows[:_SAMPLE_ROWS]]
        for position, name in enumerate(table.columns)
        if columns is None or name in columns
    }


def _is_from_redcap(sample: _Sample) -> bool:
    """Return whether the file has REDCap's own columns, and its first field can be an id."""
    first, *others = sample
    is_redcaps = any(map(_REDCAP_COLUMN.fullmatch, others)) or others[:1] == ["Event Name"]
    return is_redcaps and not any(" " in cell for cell in sample[first])


def _may_be_survey_weight(column: str, sample: _Sample) -> bool:
    """Return whether a column holds numbers, and is no bare "weight" that may be that of a body."""
    numbers = read_numbers(sample[column])
    if numbers is None or normalize_text(column) != "weight":
        return numbers is not None
    lightest, heaviest = _BODY_WEIGHTS
    is_among_measures = any(_BODY_MEASURE.fullmatch(normalize_text(name)) for name in sample)
    return not is_among_measures and not all(lightest <= number <= heaviest for number in numbers.values.values())


def _are_named_as_codes(indicators: Sequence[str]) -> bool:
    """Return whether columns such as "Themes/Transport" are named as codes, and are no survey's tick boxes."""
    questions = {match[1] for name in indicators if (match := _TICK_BOX.fullmatch(name))}
    is_one_question = len(questions) < len(indicators)
    return not is_one_question or any(_CODES.fullmatch(normalize_text(question)) for question in questions)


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


def _is_never_guessed(name: str, table: Table, cells: list[str]) -> bool:
    """Return whether a column is the platform's own, holds times, or is a ticked box that repeats its option."""
    normalized = normalize_text(name)
    if _NOT_CODES.fullmatch(normalized) or _PLATFORM_METADATA.fullmatch(normalized):
        return True
    filled = set(filter(None, cells))
    is_ticked_box = len(filled) == 1 and table.wordings.get(name, "").endswith(f": {min(filled)}")
    return is_ticked_box or (bool(filled) and all(map(_MOMENT.fullmatch, filled)))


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


def guess_parts(table: Table, earlier: Sequence[Columns]) -> list[Columns]:
    """Return an `earlier` file's choices if this table has their columns, or else a guess for each coded question."""
    named = {
        column
        for each in earlier
        for column in (
            *each.text,
            *each.codes,
            *(each.code_columns or ()),
            *each.keep,
            each.id,
            each.question,
            each.weight,
            each.wave,
        )
    }
    if earlier and named - {None} <= set(table.columns):
        return list(earlier)
    guess = guess_columns(table)
    questions = guess_coded_questions(table)
    coded = [guess_codes_after(table, text, questions) for text in questions]
    return [replace(guess, text=each.text, codes=each.codes, code_columns=each.code_columns) for each in coded] or [
        guess
    ]
