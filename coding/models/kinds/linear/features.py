"""The feature families of Table 2. Every feature knows the words that caused it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from coding.domain.progress import Progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_terms
from coding.models.base.cache import Arrays, Cache, fingerprint
from coding.models.base.settings import LinearSettings
from coding.models.base.storage import pack_words, unpack_words
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.linear.brown import brown_clusters
from coding.models.kinds.linear.taggers import named_entities, parts_of_speech

Occurrence = tuple[str, tuple[int, ...]]
"""A feature's name, and the positions of its words."""


@dataclass
class FeatureExtractor:
    """Finds each family's features in responses."""

    cache: Cache
    clusters: dict[str, int] = field(default_factory=dict)
    """Each word's Brown cluster."""

    @classmethod
    def prepare(cls, data: TrainingSet, settings: LinearSettings, progress: Progress) -> "FeatureExtractor":
        """Return an extractor, after the slow tagging and clustering that the settings need. That work is cached."""
        if settings.entities != "off":
            named_entities([response.text for response in data.responses], data.cache, sub_progress(progress, 0, 0.8))
        if settings.tags != "off":
            parts_of_speech([response.text for response in data.responses], data.cache)
        if settings.clusters == "off":
            return cls(data.cache)
        return cls(data.cache, _cached_clusters(data, sub_progress(progress, 0.8, 1)))

    def occurrences(self, family: str, responses: Sequence[Response]) -> list[list[Occurrence]]:
        """Return, for each response, every occurrence of a feature of one family."""
        texts = [response.text for response in responses]
        match family:
            case "unigrams":
                return [_one_per_word(split_terms(text)) for text in texts]
            case "bigrams":
                return [_bigrams(text) for text in texts]
            case "conjoined":
                return [_words_with_traits(response) for response in responses]
            case "clusters":
                return [_one_per_word(self._cluster_names(text)) for text in texts]
            case "tags":
                return [_one_per_word(tags) for tags in parts_of_speech(texts, self.cache)]
            case "entities":
                return [_one_per_word(tags) for tags in named_entities(texts, self.cache)]
            case _:
                return [[(response.question.name, ())] for response in responses]

    def _cluster_names(self, text: str) -> list[str]:
        return [str(self.clusters.get(term, "")) for term in split_terms(text)]


def _one_per_word(names: Sequence[str]) -> list[Occurrence]:
    """Return a feature for each word. An empty name means that the word has none."""
    return [(name, (position,)) for position, name in enumerate(names) if name]


def _bigrams(text: str) -> list[Occurrence]:
    return [(" ".join(pair), (position, position + 1)) for position, pair in enumerate(pairwise(split_terms(text)))]


def _words_with_traits(response: Response) -> list[Occurrence]:
    occurrences: list[Occurrence] = []
    for position, term in enumerate(split_terms(response.text)):
        for trait in response.question.traits:
            occurrences.append((f"{term} {trait}", (position,)))
    return occurrences


def _cached_clusters(data: TrainingSet, progress: Progress) -> dict[str, int]:
    def compute() -> Arrays:
        clusters = brown_clusters([split_terms(text) for text in data.texts], progress=progress)
        return {"words": pack_words(list(clusters)), "clusters": np.array(list(clusters.values()), dtype=np.int32)}

    arrays = data.cache.arrays(f"clusters-{fingerprint(data.texts)}", compute)
    return dict(zip(unpack_words(arrays["words"]), arrays["clusters"].tolist(), strict=True))


class FeatureIndex:
    """Numbers one family's features as they appear, and reads each response only once.

    A search fits hundreds of models to the same responses; they share an index through the cache.
    """

    def __init__(self, family: str, extractor: FeatureExtractor) -> None:
        self.family = family
        self.extractor = extractor
        self.column: dict[str, int] = {}
        self._rows: dict[tuple[str, str], NDArray[np.int32]] = {}  # 2 x features: columns, counts

    def counts(self, responses: Sequence[Response]) -> sparse.csr_array:
        """Return the counts, as responses x all the features seen so far."""
        keys = [(response.text, response.question.name) for response in responses]
        unread = {key: response for key, response in zip(keys, responses, strict=True) if key not in self._rows}
        extracted = self.extractor.occurrences(self.family, list(unread.values()))
        for key, occurrences in zip(unread, extracted, strict=True):
            counts = Counter(self.column.setdefault(name, len(self.column)) for name, _ in occurrences)
            self._rows[key] = np.array([list(counts), list(counts.values())], dtype=np.int32)
        rows = [self._rows[key] for key in keys]
        columns, values = np.concatenate([np.empty((2, 0), dtype=np.int32), *rows], axis=1)
        starts = np.cumsum([0, *(row.shape[1] for row in rows)], dtype=np.int32)
        return sparse.csr_array((values.astype(np.float64), columns, starts), (len(rows), len(self.column)))
