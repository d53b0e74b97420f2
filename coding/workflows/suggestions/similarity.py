"""Finding responses by meaning: the coded ones that resemble a response, and those that match a search."""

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

_MAX_INDEXED = 6000  # distinct coded answers that a response is compared with
_MIN_SIMILARITY = 0.4  # the cosine that a coded response must exceed to count as similar
# A larger index is rebuilt less often: after every decision with under 100 coded responses, after every second one
# from 100, and so on, up to every 21st.
_CODED_PER_SKIPPED_DECISION = 100
_MAX_SKIPPED_DECISIONS = 20


@dataclass(frozen=True, eq=False)
class _CodedIndex:
    text_vectors: TextVectors
    keys: list[int]
    vectors: Vectors
    """One row for each key."""


def find_similar_coded(
    database: Database, group: Group, targets: Sequence[Response], limit: int = 3
) -> list[list[Entry]]:
    """Return, for each target, the most similar other responses that people have coded, with their current codes."""
    with database.read() as db:
        last_decision = decisions.latest_id(db)
        coded_count = responses.count(db, group.id, Filter(statuses=(Status.CODED,)))
    skipped = min(coded_count // _CODED_PER_SKIPPED_DECISION, _MAX_SKIPPED_DECISIONS)
    index = _build_index(database.folder, group, last_decision // (1 + skipped))
    if not index.keys or not targets:
        return [[] for _ in targets]

    similarities = index.text_vectors.vectors([target.text for target in targets]) @ index.vectors.T
    nearest_keys = []
    for target, similarity in zip(targets, similarities, strict=True):
        rows = np.argsort(-similarity)[: limit + 1]  # one more, since the target itself may be among them
        keys = [index.keys[row] for row in rows if similarity[row] > _MIN_SIMILARITY]
        nearest_keys.append([key for key in keys if key != target.key])

    only = Filter(keys=tuple(key for keys in nearest_keys for key in keys), statuses=(Status.CODED,))
    with database.read() as db:
        still_coded = {entry.response.key: entry for entry in responses.entries(db, group.id, only)}
    similar = []
    for keys in nearest_keys:
        similar.append([still_coded[key] for key in keys if key in still_coded][:limit])
    return similar


@lru_cache(maxsize=2)
def _build_index(folder: Path, group: Group, version: int) -> _CodedIndex:
    """Turn the coded answers into vectors. `version` only tells the cache when to do that again."""
    database = Database(folder)
    with database.read() as db:
        coded = responses.distinct_answers(db, group.id, Filter(statuses=(Status.CODED,), by_people=True), _MAX_INDEXED)
    texts = [response.text for response in coded]
    text_vectors = TextVectors.of(database, group, texts)
    return _CodedIndex(text_vectors, [response.key for response in coded], text_vectors.vectors(texts))


def rank_by_meaning(
    database: Database, group: Group, query: str, only: Filter, progress: Progress = no_progress
) -> list[int]:
    """Return the keys of the distinct answers that pass the filter, the most similar to the query first."""
    with database.read() as db:
        candidates = list(responses.distinct_answers(db, group.id, only))
    if not candidates:
        return []
    text_vectors = TextVectors.of(database, group)
    vectors = text_vectors.vectors([response.text for response in candidates], progress)
    similarity = vectors @ text_vectors.vectors([query], keep=False)[0]
    return [candidates[row].key for row in np.argsort(-similarity, kind="stable")]
