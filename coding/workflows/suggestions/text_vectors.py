"""Texts as vectors, for whatever compares responses by meaning. Nothing here downloads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress
from coding.models.base.settings import QuickSettings
from coding.models.text.downloads import find_local_weights
from coding.models.text.embeddings import Embeddings, Vectors, to_unit_length
from coding.models.text.language import encoder_for
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import WITH_TEXT, Filter
from coding.workflows.suggestions.stored_models import list_models, shared_project_cache

_MAX_UNCACHED_TEXTS = 300  # new texts that the encoder may read while a page waits
_LANGUAGE_SAMPLE = 2000  # distinct answers from which the group's language is told
_MAX_HASHED_CHARACTERS = 2000  # how much of a text is compared by its spelling


def chosen_encoder(database: Database, group: Group) -> str:
    """Return the encoder of the group's quick model, or else the encoder for the group's language."""
    encoders = (model.about.settings["encoder"] for model in list_models(database, group) if model.replaceable)
    with database.read() as db:
        response_count = responses.count(db, group.id)
    return next(encoders, "") or _encoder_for_language(database.folder, group.id, response_count)


@lru_cache(maxsize=16)
def _encoder_for_language(folder: Path, group_id: int, response_count: int) -> str:
    """Choose an encoder by the responses' language. `response_count` only renews the cache after an import."""
    with Database(folder).read() as db:
        sample = responses.distinct_answers(db, group_id, Filter(statuses=WITH_TEXT), _LANGUAGE_SAMPLE)
    return encoder_for([response.text for response in sample])


def quick_settings(database: Database, group: Group) -> QuickSettings:
    """Return settings for a quick model that uses the group's encoder, if that is on this computer."""
    encoder = chosen_encoder(database, group)
    return QuickSettings(encoder=encoder, embeddings=find_local_weights(encoder) is not None)


@dataclass(frozen=True)
class TextVectors:
    """Turns texts into vectors: an encoder's embeddings, or hashed character n-grams."""

    embeddings: Embeddings | None
    """None if texts are compared by their spelling."""

    @classmethod
    def of(cls, database: Database, group: Group, needed_now: Sequence[str] = ()) -> Self:
        """Use embeddings if the encoder is installed and most of the texts `needed_now` are cached; else n-grams."""
        settings = quick_settings(database, group)
        embeddings = Embeddings.of(settings.encoder, shared_project_cache(database.folder))
        uncached = len(embeddings.missing_clauses(needed_now))
        is_mostly_cached = uncached <= min(_MAX_UNCACHED_TEXTS, len(needed_now) / 2)
        return cls(embeddings if settings.embeddings and is_mostly_cached else None)

    def vectors(self, texts: Sequence[str], progress: Progress = no_progress, keep: bool = True) -> Vectors:
        """Return vectors of length 1, as texts × dimensions, so that the product of two is their similarity.

        With `keep`, new embeddings are added to the project's cache.
        """
        if self.embeddings and texts:
            return self.embeddings.answer_vectors(texts, progress, keep)
        shortened = [text[:_MAX_HASHED_CHARACTERS] for text in texts]
        counts = _ngram_hasher().transform(shortened or [""]).toarray()  # it refuses an empty list
        return to_unit_length(counts)[: len(texts)]


@cache
def _ngram_hasher() -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    return HashingVectorizer(analyzer="char_wb", ngram_range=(4, 4), n_features=384, dtype=np.float32)
