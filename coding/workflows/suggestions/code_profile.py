"""What a model has learnt about one code, over many responses."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coding.domain.explanation import Unit
from coding.domain.groups import Group
from coding.domain.tokens import split_terms
from coding.models.trained.predictor import Predictor
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import WITH_TEXT, Entry, Filter


class WordStrength(NamedTuple):
    word: str
    value: float
    """Its mean value in the explanations, drawn toward 0 where it is rare."""
    occurrences: int


@dataclass(frozen=True)
class CodeProfile:
    unit: Unit
    read: int
    """How many responses it rests on."""
    words: list[WordStrength]
    """Those most for the code, then those most against it, where the unit has a sign."""
    examples: list[tuple[Entry, float]]
    """With the code's probability, highest first; of equals the shorter, which shows the code more plainly."""


def profile_code(
    database: Database, group: Group, predictor: Predictor, code: str, hidden: Collection[int] = (), most: int = 12
) -> CodeProfile:
    """From responses that have the code, given or suggested, and as many spread evenly over the rest."""
    sample = {"encoder": 25, "quick": 100, "tuned": 100}.get(predictor.about.kind, 400)  # by what one explanation costs
    with database.read() as db:
        having = list(
            responses.entries(db, group.id, Filter(code=group.code_id(code), statuses=WITH_TEXT), 20 * sample)
        )
        anything = list(responses.entries(db, group.id, Filter(statuses=WITH_TEXT), 20 * sample))
    chosen = {entry.response.answer: entry for pool in (anything, having) for entry in pool[:: 1 + len(pool) // sample]}
    values: dict[str, list[float]] = defaultdict(list)
    examples, unit, keys = [], Unit.LOG_ODDS, {entry.response.key for entry in having}
    for entry in chosen.values():
        explanation = predictor.explain(entry.response)
        unit = explanation.unit
        for term, value in zip(split_terms(entry.response.text), explanation.values_for(code), strict=True):
            if any(character.isalnum() for character in term):
                values[term].append(float(value))
        if entry.response.key in keys and entry.response.key not in hidden:
            examples.append((entry, explanation.probability(code)))
    ranked = sorted(
        (WordStrength(word, float(np.sum(found)) / (len(found) + 1), len(found)) for word, found in values.items()),
        key=lambda strength: -strength.value,
    )
    words = [s for s in ranked[:most] if s.value > 0.01] + [s for s in ranked[-most // 2 :] if s.value < -0.01]
    examples.sort(key=lambda example: (-round(example[1], 2), len(example[0].response.text)))
    return CodeProfile(unit, len(chosen), words, examples[: most // 2])
