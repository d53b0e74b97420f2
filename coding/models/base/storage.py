"""Models on disk are safetensors and JSON, so that opening a colleague's file runs no code."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from coding.models.base.cache import Arrays


def save_parts(folder: Path, facts: dict[str, Any], arrays: Arrays, prefix: str = "") -> None:
    """Write a model's facts as JSON and its arrays as safetensors. A model within a model has a `prefix`."""
    (folder / f"{prefix}model.json").write_text(json.dumps(facts), encoding="utf-8")
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    save_file(contiguous, folder / f"{prefix}weights.safetensors")


def load_parts(folder: Path, prefix: str = "") -> tuple[dict[str, Any], Arrays]:
    """Read the facts and the arrays that `save_parts` wrote."""
    facts = json.loads((folder / f"{prefix}model.json").read_text(encoding="utf-8"))
    return facts, load_file(folder / f"{prefix}weights.safetensors")


def pack_words(words: Sequence[str]) -> NDArray[np.uint8]:
    """Encode strings as an array of bytes, because safetensors holds only arrays."""
    return np.frombuffer(json.dumps(list(words)).encode(), dtype=np.uint8)


def unpack_words(array: NDArray[np.uint8]) -> list[str]:
    """Decode the strings that `pack_words` encoded."""
    words: list[str] = json.loads(array.tobytes())
    return words
