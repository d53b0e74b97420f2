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

_AT_ONCE = 300  # new texts that the encoder reads while a page waits


def chosen_encoder(database: Database, group: Group) -> str:
    """That of the group's quick model, or else the one for its language."""
    used = (model.about.settings["encoder"] for model in list_models(database, group) if model.replaceable)
    with database.read() as db:
        count = responses.count(db, group.id)
    return next(used, "") or _for_language(database.folder, group.id, count)


@lru_cache(maxsize=16)
def _for_language(folder: Path, group_id: int, count: int) -> str:
    """`count` only makes it look again after an import."""
    with Database(folder).read() as db:
        return encoder_for(
            [response.text for response in responses.distinct_answers(db, group_id, Filter(statuses=WITH_TEXT), 2000)]
        )


def quick_settings(database: Database, group: Group) -> QuickSettings:
    encoder = chosen_encoder(database, group)
    return QuickSettings(encoder=encoder, embeddings=find_local_weights(encoder) is not None)


@dataclass(frozen=True)
class TextVectors:
    embeddings: Embeddings | None
    """Without the encoder, texts are compared by their spelling."""

    @classmethod
    def of(cls, database: Database, group: Group, at_once: Sequence[str] = ()) -> Self:
        """It does without the encoder too if that has yet to read many of the texts wanted `at_once`."""
        settings = quick_settings(database, group)
        embeddings = Embeddings.of(settings.encoder, shared_project_cache(database.folder))
        unread = len(embeddings.missing(at_once))
        return cls(embeddings if settings.embeddings and unread <= min(_AT_ONCE, len(at_once) / 2) else None)

    def vectors(self, texts: Sequence[str], progress: Progress = no_progress, keep: bool = True) -> Vectors:
        """Each of length 1, so that a product of two is their likeness."""
        if self.embeddings and texts:
            return self.embeddings.vectors(texts, progress, keep)
        return to_unit_length(_hasher().transform([text[:2000] for text in texts] or [""]).toarray())[: len(texts)]


@cache
def _hasher() -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    return HashingVectorizer(analyzer="char_wb", ngram_range=(4, 4), n_features=384, dtype=np.float32)
