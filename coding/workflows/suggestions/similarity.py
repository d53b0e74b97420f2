"""Finding responses by meaning: those coded already that resemble one, and those that match a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from coding.domain.decisions import Status
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress
from coding.domain.responses import Response
from coding.models.text.embeddings import Vectors
from coding.store import decisions, responses
from coding.store.database import Database
from coding.store.responses import Entry, Filter
from coding.workflows.suggestions.text_vectors import TextVectors

_MOST_CODED, _LEAST_LIKENESS = 6000, 0.4


@dataclass(frozen=True, eq=False)
class _Precedents:
    meanings: TextVectors
    keys: list[int]
    vectors: Vectors


def find_similar_coded(database: Database, group: Group, some: Sequence[Response], most: int = 3) -> list[list[Entry]]:
    """For each, the most similar other responses that people have coded, with their codes as they are now."""
    with database.read() as db:
        latest = decisions.latest_id(db)
        coded = responses.count(db, group.id, Filter(statuses=(Status.CODED,)))
    known = _precedents(database.folder, group, latest // (1 + min(coded // 100, 20)))
    if not known.keys or not some:
        return [[] for _ in some]
    likeness = known.meanings.vectors([response.text for response in some]) @ known.vectors.T
    nearest = [
        [
            known.keys[i]
            for i in np.argsort(-row)[: most + 1]
            if row[i] > _LEAST_LIKENESS and known.keys[i] != response.key
        ]
        for response, row in zip(some, likeness, strict=True)
    ]
    only = Filter(keys=tuple(key for keys in nearest for key in keys), statuses=(Status.CODED,))
    with database.read() as db:
        found = {entry.response.key: entry for entry in responses.entries(db, group.id, only)}
    return [[found[key] for key in keys if key in found][:most] for keys in nearest]


@lru_cache(maxsize=2)
def _precedents(folder: Path, group: Group, moment: int) -> _Precedents:
    """`moment` moves on with every decision in a small project, and with every twentieth in a large one."""
    database = Database(folder)
    with database.read() as db:
        coded = responses.distinct_answers(db, group.id, Filter(statuses=(Status.CODED,), by_people=True), _MOST_CODED)
    meanings = TextVectors.of(database, group, texts := [response.text for response in coded])
    return _Precedents(meanings, [response.key for response in coded], meanings.vectors(texts))


def rank_by_meaning(
    database: Database, group: Group, query: str, only: Filter, progress: Progress = no_progress
) -> list[int]:
    """The keys of the distinct answers that pass the filter, the most like the query first."""
    with database.read() as db:
        found = list(responses.distinct_answers(db, group.id, only))
    if not found:
        return []
    meanings = TextVectors.of(database, group)
    likeness = (
        meanings.vectors([response.text for response in found], progress) @ meanings.vectors([query], keep=False)[0]
    )
    return [found[row].key for row in np.argsort(-likeness, kind="stable")]
