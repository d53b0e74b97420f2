"""Where the encoders run, and at what precision."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

# oneDNN keeps a compiled kernel for each of the last 1,024 shapes. With batches of every length that is gigabytes.
for _variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_variable, "32")

_MIN_BF16_SPEEDUP = 1.2  # bf16 is used only if it measures more than this many times as fast
_TIMING_RUNS = 6  # the fastest counts


@cache
def device() -> torch.device:
    """Return the GPU if there is one, and otherwise the processor."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@cache
def bf16_is_faster() -> bool:
    """Return whether bf16 is faster than full precision on this device.

    On a processor it is measured: one with instructions for bf16 is faster at it, and one without is several
    times slower.
    """
    if device().type != "cpu":
        return device().type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    with one_thread():
        return _time_matrix_product(torch.bfloat16) * _MIN_BF16_SPEEDUP < _time_matrix_product(torch.float32)


def _time_matrix_product(dtype: torch.dtype) -> float:
    """Return the seconds taken by a product of about the size that a small encoder computes."""
    tokens = torch.ones(256, 384, dtype=dtype)
    weights = torch.ones(768, 384, dtype=dtype)
    seconds = []
    for _ in range(_TIMING_RUNS):
        started = time.perf_counter()
        torch.nn.functional.linear(tokens, weights)
        seconds.append(time.perf_counter() - started)
    return min(seconds)


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute in one thread. On a busy computer, several would spend most of a small job waiting for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
