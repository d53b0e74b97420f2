"""Which column of a file holds what: as the user says, or as a first guess."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANKS, MARKS
from coding.formats.table import Table

_PLATFORM = re.compile(  # what survey platforms record beside the answers
    r"timestamp|.*_timestamp|.*_complete|.*___\w+|(start|end|recorded) ?date|recipient\w+|e-?mail( ?address)?|address"
)
_EVENT = ("redcap_event_name", "Event Name")

_ID = re.compile(r"(.*[ _.-])?id|(case|respondent|response|record|resp|participant|user)[ _]?(id)?")
_CODES = re.compile(r"(.*[ _])?(codes?|labels?|categor(y|ies)|themes?|topics?)[ _]?\d*")
_NOT_CODES = re.compile(r".*(zip|post|postal|area|country|state|region|completion|access|status)[ _]?code")
_QUESTION = re.compile(r"(question|item)([ _]?(id|name))?")
_WEIGHT = re.compile(r"(.*[ _])?(weight|wt|wgt)s?\d*")
_TEXT = re.compile(r"text|answer|response|verbatim|comments?")


@dataclass(frozen=True)
class Columns:
    text: Sequence[str]
    id: str | None = None
    """Without it, the row number is the id."""
    question: str | None = None
    """Without it, each text column is a question."""
    codes: Sequence[str] = ()
    """Columns of code names, separated by semicolons."""
    code_columns: tuple[str, str] | None = None
    """The first and last of a run of indicator columns."""
    weight: str | None = None
    keep: Sequence[str] = ()
    wave: str | None = None
    """The column that names each row's wave."""
    groups: Mapping[str, str | None] = field(default_factory=dict)
    """The group that each text column joins. One that is not named joins the project's only group."""


def find_wave_column(table: Table) -> str | None:
    """The column of waves in one of our exports or sheets, or of events in REDCap's."""
    if table.columns[:4] == ["id", "question", "text", "wave"]:
        return "wave"
    return next((name for name in _EVENT if name in table.columns[:3]), None)


def read_waves(table: Table, column: str | None) -> list[str]:
    """In REDCap, a form that is filled in again within one event is a wave of its own."""
    waves = [value.strip() for value in table.labelled(column)] if column else [""] * len(table.rows)
    for name in {"redcap_repeat_instance", "Repeat Instance"} & set(table.columns):
        forms, turns = table.columns[table.columns.index(name) - 1], table.values(name)
        parts = zip(waves, table.values(forms), turns, strict=True)
        waves = [" ".join(filter(None, each)) if each[2] else each[0] for each in parts]
    return waves


def guess_columns(table: Table) -> Columns:
    if table.is_our_export:
        return replace(_of_our_export(table.columns), wave=find_wave_column(table))
    sample = {name: [cells[i].strip() for _, cells in table.rows[:2000]] for i, name in enumerate(table.columns)}
    free = dict.fromkeys(name for name in table.columns if not _passed_over(normalize_text(name)))

    def take(pattern: re.Pattern[str], most: int | None = 1) -> list[str]:
        found = [name for name in free if pattern.fullmatch(normalize_text(name)) and any(sample[name])][:most]
        for name in found:
            del free[name]
        return found

    question, ids, weight, codes = take(_QUESTION), take(_ID), take(_WEIGHT), take(_CODES, None)
    free = {name: None for name in free if name not in _EVENT}
    # An id column that repeats (an interviewer's, say) would only get the file refused.
    ids, wave = ids or ["V1"] * (table.wordings.get("V1") == "ResponseID"), find_wave_column(table)
    keys = list(zip(*(sample[name] for name in ids + question), read_waves(table, wave), strict=False))
    if ids and (len(set(keys)) < len(keys) or not all(sample[ids[0]])):
        ids = []
    from_platform = bool(table.wordings) and not table.labelled_variables  # its 0/1 columns are ticked boxes
    indicators = [] if codes or from_platform else _longest_indicator_run(sample, list(free))
    prose = {name: _prose_score(sample[name]) for name in free if name not in indicators}
    text = take(_TEXT) or [name for name, score in prose.items() if score >= max(1.5, max(prose.values()) / 3)]
    text = text or sorted(prose, key=prose.__getitem__)[-1:]
    if codes or indicators:
        text = sorted(text, key=lambda name: prose.get(name, 0))[-1:]
    return Columns(
        text,
        id=next(iter(ids), None),
        question=next(iter(question), None),
        codes=codes,
        code_columns=(indicators[0], indicators[-1]) if indicators else None,
        weight=next(iter(weight), None),
        wave=wave,
    )


def _passed_over(name: str) -> bool:
    return bool(_NOT_CODES.fullmatch(name) or _PLATFORM.fullmatch(name))


def _of_our_export(names: list[str]) -> Columns:
    codes = names[3 + (names[3] == "wave") : names.index("status")]
    if codes == ["codes", "unknown"]:
        return Columns(["text"], "id", "question", codes=["codes"])
    return Columns(["text"], "id", "question", code_columns=(codes[0], codes[-1]) if codes else None)


def _prose_score(values: list[str]) -> float:
    """High for many words that differ from row to row; low for numbers, dates and ticked options."""
    given = [value for value in values if value]
    words = sum(
        len(re.findall(r"[^\W\d_]{2,12}", value)) for value in set(given) if " " in value or not value.isascii()
    )
    return words / len(given) if given else -1


def _longest_indicator_run(sample: dict[str, list[str]], names: list[str]) -> list[str]:
    def is_indicator(name: str) -> bool:
        return (
            name in names
            and {normalize_text(value) for value in sample[name]} <= {"1", "0", "1.0", "0.0", "x"} | BLANKS
        )

    runs = [list(run) for indicator, run in groupby(sample, is_indicator) if indicator]
    marked = [run for run in runs if sum(bool(MARKS & set(map(normalize_text, sample[name]))) for name in run) > 1]
    return max(marked, key=len, default=[])
