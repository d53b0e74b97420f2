"""Texts as a pretrained encoder's vectors, each computed once per project. With all of them cached, no torch."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.tokens import hash_text
from coding.models.base.cache import Arrays, Cache, fingerprint

Vectors = NDArray[np.floating[Any]]
_SHARD = 10_000
_MANY = 200  # fewer texts than this are not worth a second copy of the weights, in bf16


class Embeddings:
    """On disk, in half precision, in files that are only ever added: several processes may be at work."""

    def __init__(self, encoder: str, cache: Cache) -> None:
        self.encoder, self._cache = encoder, cache
        self._name = f"embeddings-{fingerprint([encoder])}"
        self._known: dict[int, NDArray[np.float16]] = {}
        self._files: set[str] = set()

    @classmethod
    def of(cls, encoder: str, cache: Cache) -> "Embeddings":
        return cache.memo(("embeddings", encoder), lambda: cls(encoder, cache))

    def missing(self, texts: Sequence[str]) -> list[str]:
        unknown = [text for text in dict.fromkeys(texts) if hash_text(text) not in self._known]
        if unknown and self._cache.folder:
            for path in self._cache.folder.glob(f"{self._name}-*.safetensors"):
                if path.name not in self._files:
                    with suppress(OSError, SafetensorError, KeyError):
                        stored = load_file(path)
                        self._known.update(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
                        self._files.add(path.name)
        return [text for text in unknown if hash_text(text) not in self._known]

    def vectors(self, texts: Sequence[str], progress: Progress = no_progress, keep: bool = True) -> Vectors:
        """Texts x width, each of length 1. Without `keep`, new ones are not written to the disk."""
        missing = self.missing(texts)
        for start in range(0, len(missing), _SHARD):
            from coding.models.text.encoder import pretrained_encoder

            some = missing[start : start + _SHARD]
            step = sub_progress(progress, start / len(missing), (start + len(some)) / len(missing))
            vectors = to_unit_length(pretrained_encoder(self.encoder).sums(some, len(missing) > _MANY, step)).astype(
                np.float16
            )
            keys = [hash_text(text) for text in some]
            if keep:
                shard: Arrays = {"keys": np.array(keys, dtype=np.int64), "vectors": vectors}
                self._cache.put(f"{self._name}-{uuid.uuid4().hex[:12]}", shard)
            self._known.update(zip(keys, vectors, strict=True))
        return np.array([self._known[hash_text(text)] for text in texts]).astype(np.float32)


def to_unit_length(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), dtype=np.float32)
