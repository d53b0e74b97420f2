"""The property test of `tests/history`, with one new seed after another.

    python -m tests.performance.histories MINUTES [FIRST_SEED]

It exits with 1 if any history disagrees with the plain model, and prints that history's seed.
"""

import sys
import tempfile
import time
import traceback
from collections import Counter
from itertools import count
from pathlib import Path

from tests.history.random_history import RandomHistory

STEPS = 120


def main(minutes, first_seed=1000):
    deadline = time.monotonic() + 60 * minutes
    tally = Counter()
    for seed in count(first_seed):
        if time.monotonic() > deadline:
            break
        with tempfile.TemporaryDirectory() as folder:
            try:
                tally += RandomHistory(Path(folder), seed).run(STEPS)
            except Exception:
                tally["failed histories"] += 1
                print(f"Seed {seed}:\n{traceback.format_exc()}", flush=True)
        tally["histories"] += 1
    print(dict(tally))
    return int(tally["failed histories"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
