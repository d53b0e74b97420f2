"""What a model has learnt about one code, over many responses."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coding.domain.explanation import Unit
from coding.domain.groups import Group
from coding.domain.tokens import split_terms
from coding.models.kinds.registry import KINDS
from coding.models.trained.predictor import Predictor
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import WITH_TEXT, Entry, Filter

_POOL_PER_SAMPLED = 20  # a sample is spread over at most this many times as many responses
_MIN_STRENGTH = 0.01  # a word whose mean value is nearer to 0 is not listed
_MAX_WORDS_FOR = 12
_MAX_WORDS_AGAINST = 6


class WordStrength(NamedTuple):
    """How strongly one word speaks for or against a code."""

    word: str
    value: float
    """The word's mean value in the explanations, drawn toward 0 if the word is rare."""
    occurrences: int


@dataclass(frozen=True)
class CodeProfile:
    """A code's strongest words, according to one model."""

    unit: Unit
    responses_read: int
    """How many responses the profile rests on."""
    words: list[WordStrength]
    """The words most for the code and then, if the unit has a sign, the words most against it."""


def profile_code(database: Database, group: Group, predictor: Predictor, code: str) -> CodeProfile:
    """Profile a code from responses that have it, given or suggested, and as many spread evenly over the rest."""
    sample_size = KINDS[predictor.about.kind].profile_sample
    pool_size = _POOL_PER_SAMPLED * sample_size
    with database.read() as db:
        has_code = Filter(code=group.code_id(code), statuses=WITH_TEXT)
        with_code = list(responses.entries(db, group.id, has_code, pool_size))
        with_text = list(responses.entries(db, group.id, Filter(statuses=WITH_TEXT), pool_size))
    sample = _spread_evenly(with_text, sample_size) + _spread_evenly(with_code, sample_size)
    distinct = {entry.response.answer: entry for entry in sample}

    unit = Unit.LOG_ODDS
    values_by_word: dict[str, list[float]] = defaultdict(list)
    for entry in distinct.values():
        explanation = predictor.explain(entry.response)
        unit = explanation.unit
        for term, value in zip(split_terms(entry.response.text), explanation.values_for(code), strict=True):
            if any(character.isalnum() for character in term):
                values_by_word[term].append(float(value))
    return CodeProfile(
        unit=unit,
        responses_read=len(distinct),
        words=_strongest_words(values_by_word),
    )


def _spread_evenly(pool: list[Entry], size: int) -> list[Entry]:
    return pool[:: 1 + len(pool) // size]


def _strongest_words(values_by_word: Mapping[str, list[float]]) -> list[WordStrength]:
    strengths = [
        WordStrength(word=word, value=float(np.sum(values)) / (len(values) + 1), occurrences=len(values))
        for word, values in values_by_word.items()
    ]
    strengths.sort(key=lambda strength: -strength.value)
    words_for = [strength for strength in strengths[:_MAX_WORDS_FOR] if strength.value > _MIN_STRENGTH]
    words_against = [strength for strength in strengths[-_MAX_WORDS_AGAINST:] if strength.value < -_MIN_STRENGTH]
    return words_for + words_against
