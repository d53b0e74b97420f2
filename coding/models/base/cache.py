"""Work that models can keep: taggers' output, word clusters, word vectors and embeddings."""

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


def fingerprint(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in parts:
        digest.update(str(item).encode("utf-8", "replace") + b"\0")
    return digest.hexdigest()[:24]


class Cache:
    """Kept in memory and, given a folder, on disk. A missing or damaged entry is computed again."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._memory: dict[Hashable, Any] = {}

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """In memory only."""
        if key not in self._memory:
            self._memory[key] = compute()
        value: T = self._memory[key]
        return value

    def arrays(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        return self.memo(name, lambda: self._stored_arrays(name, compute))

    def tags(
        self, name: str, texts: Sequence[str], compute: Callable[[list[str]], Iterator[tuple[str, list[str]]]]
    ) -> list[list[str]]:
        """Each text's tags. `compute` yields (text, tags) for those not seen before; each is kept as it comes."""
        known = self.memo(name, lambda: self._stored_tags(name))
        keys = {text: fingerprint([text]) for text in texts}
        missing = [text for text, key in keys.items() if key not in known]
        for text, tags in compute(missing) if missing else ():
            known[keys[text]] = tags
            if self.folder:
                with suppress(OSError):
                    self.folder.mkdir(exist_ok=True)
                    with (self.folder / f"{name}.jsonl").open("a", encoding="utf-8") as file:
                        file.write(json.dumps([keys[text], tags]) + "\n")
        return [known[keys[text]] for text in texts]

    def _stored_tags(self, name: str) -> dict[str, list[str]]:
        known = {}
        if self.folder:
            with suppress(OSError), (self.folder / f"{name}.jsonl").open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError):  # a line cut short by a kill
                        key, tags = json.loads(line)
                        known[key] = tags
        return known

    def _stored_arrays(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        if self.folder:
            with suppress(OSError, SafetensorError):
                return load_file(self.folder / f"{name}.safetensors")
        arrays = compute()
        self.put(name, arrays)
        return arrays

    def put(self, name: str, arrays: Arrays) -> None:
        """On disk only, whole or not at all."""
        if self.folder:
            with suppress(OSError, SafetensorError):
                self.folder.mkdir(exist_ok=True)
                with draft_of(self.folder / f"{name}.safetensors") as draft:
                    save_file(arrays, draft)
