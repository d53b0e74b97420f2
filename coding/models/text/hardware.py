"""Where the encoders run, and at what precision."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from threadpoolctl import ThreadpoolController

from coding.domain.errors import UnavailableError
from coding.domain.phrases import format_names
from coding.runtime.environment import DEVICE_VARIABLE

# oneDNN keeps a compiled kernel for each of the last 1,024 shapes. With batches of every length that is gigabytes.
for _variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_variable, "32")

_MIN_BF16_SPEEDUP = 1.2  # bf16 is used only if it measures more than this many times as fast
_TIMING_RUNS = 6  # the fastest counts


@cache
def device() -> torch.device:
    """Return the device that the user has set or else, if there is one, an NVIDIA card, or else the processor.

    Apple's MPS can kill a process whose threads use it at once, as the app's do. So it is used only if it is asked
    for, and only by a process that computes in its main thread, as a training does.
    """
    available = {"cuda": torch.cuda.is_available(), "cpu": True, "mps": torch.backends.mps.is_available()}
    name = os.environ.get(DEVICE_VARIABLE, "").lower() or ("cuda" if available["cuda"] else "cpu")
    if not available.get(name):
        choices = format_names(each for each, is_available in available.items() if is_available)
        raise UnavailableError(f"This computer has no device “{name}”. Set {DEVICE_VARIABLE} to one of {choices}.")
    is_main_thread = threading.current_thread() is threading.main_thread()
    return torch.device("cpu" if name == "mps" and not is_main_thread else name)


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


@cache
def _numerical_libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute in one thread. On a busy computer, several would spend most of a small job waiting for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _numerical_libraries().limit(limits=1):  # NumPy's idle threads would keep another core busy
            yield
    finally:
        torch.set_num_threads(threads)
