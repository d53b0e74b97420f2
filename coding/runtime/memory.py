"""Tuning Python's garbage collector, in the processes that are ours alone: the command, the app and its worker."""

import gc

_ALLOCATIONS_PER_COLLECTION = 200_000
_COLLECTIONS_PER_OLDER_COLLECTION = 20


def reduce_garbage_collection() -> None:
    """Make the garbage collector run less often. By default it takes most of the time of reading 100,000 responses."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION, _COLLECTIONS_PER_OLDER_COLLECTION, _COLLECTIONS_PER_OLDER_COLLECTION)
