"""How the time of imports grows with the number of coders, and Excel's export beside CSV's.

    python -m tests.performance.growth

It exits with 1 if ten times the coders take over twelve times as long.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from coding import Project
from tests.performance.measuring import large_file
from tests.surveys import write_csv

MOST_RATIO = 12
RESPONSES = 1000
CODES = 30


def seconds_of(work, *arguments, **options):
    started = time.process_time()
    work(*arguments, **options)
    return time.process_time() - started


def import_coders(folder, count):
    """Every coder codes every response, and gives one in five another code than most do."""
    random = np.random.default_rng(0)
    project = Project(folder / f"team-{count}", create=True)
    seconds = 0
    for coder in range(count):
        given = np.where(random.random(RESPONSES) < 0.2, random.integers(CODES, size=RESPONSES), np.arange(RESPONSES))
        rows = [[row, f"answer {row}", f"Code {code % CODES}"] for row, code in enumerate(given)]
        file = write_csv(folder / "coder.csv", [["id", "text", "codes"], *rows])
        seconds += seconds_of(project.import_file, file, "text", id="id", codes="codes", coder=f"Coder {coder}")
    return seconds


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        import_coders(folder, 1)  # loads the libraries
        few, many = import_coders(folder, 5), import_coders(folder, 50)
        print(f"Imports of 5 coders: {few:.2f} s. Of 50: {many:.2f} s, which is {many / few:.1f} times as long.")
        project = Project(folder / "large", create=True)
        project.import_file(large_file(folder / "in.csv", 30_000, coded=30_000), "text", id="id", codes="codes")
        csv, excel = (seconds_of(project.export, folder / f"out{suffix}") for suffix in (".csv", ".xlsx"))
        print(f"Export of 30,000 coded responses: CSV {csv:.2f} s, Excel {excel:.2f} s, a ratio of {excel / csv:.1f}.")
    return int(many > MOST_RATIO * few)


if __name__ == "__main__":
    sys.exit(main())
