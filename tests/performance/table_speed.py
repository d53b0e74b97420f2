"""Banner tables of 100 codes by five variables, as an Excel file, at 10,000, 100,000 and 1,000,000 responses.

    python -m tests.performance.table_speed

It exits with 1 if 100,000 responses take over 10 seconds or 1.5 GB, or ten times the responses over 12 times as long.
"""

import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np

from tests.performance.measuring import measured
from tests.surveys import write_csv

SIZES = (10_000, 100_000, 1_000_000)
CODES = 100
LEVELS = {"sex": 2, "region": 9, "education": 4, "party": 5, "age": 70}
MAX_SECONDS = 10
MAX_GIGABYTES = 1.5
MAX_RATIO = 12


def coded_rows(count):
    """Yield a weighted survey in which each response has up to three codes, under ten parents."""
    random = np.random.default_rng(0)
    yield ["id", "text", "codes", "weight", *LEVELS]
    for row in range(count):
        codes = ";".join(f"Topic {code % 10}->Code {code}" for code in set(random.integers(CODES, size=3)))
        yield [row, f"answer {row}", codes, round(random.lognormal(0, 0.4), 3), *random.integers(list(LEVELS.values()))]


def time_tables(folder, count):
    project = folder / str(count)
    file = write_csv(folder / "in.csv", coded_rows(count))
    roles = ["--text=text", "--id=id", "--codes=codes", "--weight=weight"]
    imported = measured("import", project, file, *roles, *(f"--keep={name}" for name in LEVELS))
    run = measured("tables", project, folder / "tables.xlsx", *(f"--by={name}" for name in LEVELS))
    assert not imported.status + run.status, imported.said + run.said
    print(f"{count:,} responses: {run.seconds:.1f} s, {run.gigabytes:.2f} GB", flush=True)
    return run


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        runs = [time_tables(Path(scratch), count) for count in SIZES]
    ratio = max(larger.seconds / smaller.seconds for smaller, larger in pairwise(runs))
    print(f"Ten times the responses took at most {ratio:.1f} times as long.")
    sys.exit(runs[1].seconds > MAX_SECONDS or runs[1].gigabytes > MAX_GIGABYTES or ratio > MAX_RATIO)
