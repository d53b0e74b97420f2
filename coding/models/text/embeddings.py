"""A pretrained encoder's vector for each text, computed once per project. Cached vectors are read without torch."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.tokens import hash_text
from coding.models.base.cache import Arrays, Cache, fingerprint
from coding.models.text.clauses import split_clauses

Vectors = NDArray[np.floating[Any]]
_TEXTS_PER_FILE = 10_000
_MIN_TEXTS_FOR_BF16 = 201  # fewer texts are not worth a second copy of the weights, in bf16
_MIN_LENGTH = 1e-9  # keeps a zero vector from being divided by zero


class Embeddings:
    """One encoder's embeddings, cached in memory and on disk in half precision.

    Files are only ever added, never changed, because several processes may share the cache.
    """

    def __init__(self, encoder: str, cache: Cache) -> None:
        self.encoder = encoder
        self._cache = cache
        self._file_prefix = f"embeddings-{fingerprint([encoder])}"
        self._by_hash: dict[int, NDArray[np.float16]] = {}
        self._loaded_files: set[str] = set()

    @classmethod
    def of(cls, encoder: str, cache: Cache) -> "Embeddings":
        """Return the instance that all users of this encoder and cache share."""
        return cache.memo(("embeddings", encoder), lambda: cls(encoder, cache))

    def missing(self, texts: Sequence[str]) -> list[str]:
        """Return the distinct texts that have no embedding yet, in memory or on disk."""
        not_in_memory = [text for text in dict.fromkeys(texts) if hash_text(text) not in self._by_hash]
        if not_in_memory:
            self._load_new_files()
        return [text for text in not_in_memory if hash_text(text) not in self._by_hash]

    def vectors(self, texts: Sequence[str], progress: Progress = no_progress, keep: bool = True) -> Vectors:
        """Return the embeddings, as texts x width, each of length 1. Without `keep`, new ones stay in memory only."""
        missing = self.missing(texts)
        in_bf16 = len(missing) >= _MIN_TEXTS_FOR_BF16
        for start in range(0, len(missing), _TEXTS_PER_FILE):
            chunk = missing[start : start + _TEXTS_PER_FILE]
            step = sub_progress(progress, start / len(missing), (start + len(chunk)) / len(missing))
            self._compute(chunk, step, in_bf16=in_bf16, keep=keep)
        return np.array([self._by_hash[hash_text(text)] for text in texts]).astype(np.float32)

    def missing_clauses(self, texts: Sequence[str]) -> list[str]:
        """Return the distinct texts for which `answer_vectors` would have to run the encoder."""
        clauses = {text: [clause.text for clause in split_clauses(text)] for text in texts}
        missing = set(self.missing(list(chain.from_iterable(clauses.values()))))
        return [text for text, parts in clauses.items() if not missing.isdisjoint(parts)]

    def answer_vectors(self, texts: Sequence[str], progress: Progress = no_progress, keep: bool = True) -> Vectors:
        """Return what `vectors` does, but made of the embeddings of each text's clauses, which the quick model needs.

        Reading the texts whole as well would double the work, for a gain in F1 of under 0.01.
        """
        clauses = [[clause.text for clause in split_clauses(text)] for text in texts]
        return join_clause_vectors(clauses, self.vectors(list(chain.from_iterable(clauses)), progress, keep))

    def _load_new_files(self) -> None:
        if not self._cache.folder:
            return
        for path in self._cache.folder.glob(f"{self._file_prefix}-*.safetensors"):
            if path.name not in self._loaded_files:
                with suppress(OSError, SafetensorError, KeyError):
                    stored = load_file(path)
                    self._by_hash.update(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
                    self._loaded_files.add(path.name)

    def _compute(self, texts: list[str], progress: Progress, *, in_bf16: bool, keep: bool) -> None:
        from coding.models.text.encoder import pretrained_encoder

        sums = pretrained_encoder(self.encoder).summed_states(texts, in_bf16, progress)
        vectors = to_unit_length(sums).astype(np.float16)
        hashes = [hash_text(text) for text in texts]
        if keep:
            arrays: Arrays = {"keys": np.array(hashes, dtype=np.int64), "vectors": vectors}
            self._cache.put(f"{self._file_prefix}-{uuid.uuid4().hex[:12]}", arrays)
        self._by_hash.update(zip(hashes, vectors, strict=True))


def join_clause_vectors(clauses: Sequence[Sequence[str]], vectors: Vectors) -> Vectors:
    """Return texts x width, from each text's clauses and all their `vectors`. A longer clause counts for more."""
    if not clauses:
        return vectors
    weights = np.array([len(clause.split()) + 1 for clause in chain.from_iterable(clauses)], dtype=np.float32)
    starts = np.cumsum([0, *map(len, clauses[:-1])])
    return to_unit_length(np.add.reduceat(vectors * weights[:, None], starts))


def to_unit_length(vectors: Vectors) -> Vectors:
    """Scale each vector along the last axis to length 1. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, _MIN_LENGTH), dtype=np.float32)
