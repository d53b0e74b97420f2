"""Where the encoders run, and at what precision."""

import os
import time
from functools import cache

import torch

# oneDNN keeps a compiled kernel for each of the last 1,024 shapes. With batches of every length that is gigabytes.
for _variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_variable, "32")


@cache
def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@cache
def bf16_is_faster() -> bool:
    """Measured: a processor without instructions for bf16 is several times slower at it, and one with them faster."""
    if device().type != "cpu":
        return device().type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)

    def seconds(dtype: torch.dtype) -> float:
        tokens, weights = torch.ones(256, 384, dtype=dtype), torch.ones(768, 384, dtype=dtype)
        times = []
        for _ in range(6):
            started = time.perf_counter()
            torch.nn.functional.linear(tokens, weights)
            times.append(time.perf_counter() - started)
        return min(times)

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on a busy computer, threads that wait for each other would spoil the measurement
    try:
        return seconds(torch.bfloat16) * 1.2 < seconds(torch.float32)
    finally:
        torch.set_num_threads(threads)
