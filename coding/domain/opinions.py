"""A language model's second opinion on an answer. It is evidence for our models, and never a decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from coding.domain.codebook import Codebook
from coding.domain.decisions import CodeIds
from coding.domain.labels import NO, UNKNOWN, YES, Labels
from coding.domain.phrases import format_names


@dataclass(frozen=True, slots=True)
class Opinion:
    """What a language model replied about one distinct answer."""

    marked: CodeIds
    """The ids of the codes that it gave."""
    asked: CodeIds
    """The ids of the codes that it was asked about. It says nothing about a code that came later."""
    reason: str = ""
    """Its reason, in its own words."""
    model: str = ""
    """The language model's name."""
    is_current: bool = True
    """False if the codebook has changed since it was asked."""


def mark_matrix(opinions: Sequence[Opinion | None], code_ids: Sequence[int | None]) -> Labels:
    """Return the marks as answers × codes. They are UNKNOWN where there is no opinion."""

    @cache
    def row_of(marked: CodeIds, asked: CodeIds) -> list[int]:
        return [YES if code_id in marked else NO if code_id in asked else UNKNOWN for code_id in code_ids]

    marks = np.full((len(opinions), len(code_ids)), UNKNOWN, dtype=np.int8)
    for row, opinion in enumerate(opinions):
        if opinion:
            marks[row] = row_of(opinion.marked, opinion.asked)
    return marks


def describe_opinion(opinion: Opinion, codebook: Codebook) -> str:
    """Return an opinion in words that make plain whose it is."""
    when = "" if opinion.is_current else ", before the codebook changed,"
    codes = format_names(codebook.names_of(opinion.marked)) or "no code"
    reason = f" Its reason: {opinion.reason}" if opinion.reason else ""
    return f"The language model “{opinion.model}”{when} gave {codes}.{reason}"
