"""A cache for the work that models can reuse: taggers' output, word clusters, word vectors and embeddings."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from coding.runtime.drafts import draft_of

T = TypeVar("T")
Arrays = dict[str, NDArray[Any]]

_FINGERPRINT_LENGTH = 24  # hexadecimal digits; they appear in the names of stored files


def fingerprint(parts: Iterable[object]) -> str:
    """Return a short hash of the parts' text, for use as a key or in a file name."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(str(part).encode("utf-8", "replace") + b"\0")
    return digest.hexdigest()[:_FINGERPRINT_LENGTH]


class Cache:
    """Computed results, kept in memory and, given a folder, on disk. A missing or damaged entry is computed again."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._memory: dict[Hashable, Any] = {}

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the value for `key`, and compute it on first use. It is kept in memory only."""
        if key not in self._memory:
            self._memory[key] = compute()
        value: T = self._memory[key]
        return value

    def arrays(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return the arrays called `name`, from memory, from disk, or by computing and storing them."""
        return self.memo(name, lambda: self._load_or_compute_arrays(name, compute))

    def tags(
        self, name: str, texts: Sequence[str], compute: Callable[[list[str]], Iterator[tuple[str, list[str]]]]
    ) -> list[list[str]]:
        """Return each text's tags.

        `compute` is given the texts not seen before, and yields (text, tags). Each result is stored as it arrives.
        """
        known = self.memo(name, lambda: self._load_tags(name))
        keys = {text: fingerprint([text]) for text in texts}
        missing = [text for text, key in keys.items() if key not in known]
        if missing:
            for text, tags in compute(missing):
                known[keys[text]] = tags
                self._append_tags(name, keys[text], tags)
        return [known[keys[text]] for text in texts]

    def _append_tags(self, name: str, key: str, tags: list[str]) -> None:
        if self.folder:
            with suppress(OSError):
                self.folder.mkdir(exist_ok=True)
                with (self.folder / f"{name}.jsonl").open("a", encoding="utf-8") as file:
                    file.write(json.dumps([key, tags]) + "\n")

    def _load_tags(self, name: str) -> dict[str, list[str]]:
        known = {}
        if self.folder:
            with suppress(OSError), (self.folder / f"{name}.jsonl").open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError):  # a line cut short by a kill
                        key, tags = json.loads(line)
                        known[key] = tags
        return known

    def _load_or_compute_arrays(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        if self.folder:
            with suppress(OSError, SafetensorError):
                return load_file(self.folder / f"{name}.safetensors")
        arrays = compute()
        self.put(name, arrays)
        return arrays

    def put(self, name: str, arrays: Arrays) -> None:
        """Store the arrays on disk only. The file is written whole or not at all."""
        if self.folder:
            with suppress(OSError, SafetensorError):
                self.folder.mkdir(exist_ok=True)
                with draft_of(self.folder / f"{name}.safetensors") as draft:
                    save_file(arrays, draft)
