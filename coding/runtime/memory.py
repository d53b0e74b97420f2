"""For the processes that are ours alone: the command, the app and its worker."""

import gc


def reduce_garbage_collection() -> None:
    """By default, Python's collector takes most of the time that reading 100,000 responses does."""
    gc.set_threshold(200_000, 20, 20)
