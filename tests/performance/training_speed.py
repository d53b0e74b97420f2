"""The default training in 32 bits beside version 1.0.0: processor time, memory and accuracy, on `party`.

    python -m tests.performance.training_speed CHECKOUT_OF_055c1a7 DATA_FOLDER [500] [all]

oneDNN is held to AVX2, so both versions find bf16 slow, as on a processor without it. It exits with 1 if a target is
missed.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from coding.benchmark.surveys import read_survey
from coding.stats.metrics import sample_f1
from tests.performance.against_release import succeeded
from tests.performance.curves_of_release import write_survey
from tests.surveys import ROOT

MOST_RATIOS = {"500": 1 / 2, "all": 2 / 3}
MOST_GIGABYTES = 2


def train(checkout, folder, file, survey, test_rows):
    names = survey.codebook.names
    columns = ["--text=text", "--id=id", "--question=question", f"--code-columns={names[0]}:{names[-1]}"]
    succeeded("import", folder, file, *columns, checkout=checkout)
    run = succeeded("train", folder, checkout=checkout)
    succeeded("export", folder, folder / "out.jsonl", "--suggestions", checkout=checkout)
    records = map(json.loads, (folder / "out.jsonl").read_bytes().splitlines())
    suggested = np.array([[name in (each["codes"] or ()) for name in names] for each in records])
    score = sample_f1(survey.labels[test_rows], suggested[test_rows])
    print(f"{folder.name}: {run.processor_seconds:.0f} s, {run.gigabytes:.2f} GB, sample F1 {score:.3f}", flush=True)
    return run


def main(release, data, *sizes):
    os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    survey, test_rows = read_survey(Path(data), "party")
    order = np.random.default_rng(0).permutation(np.flatnonzero(~test_rows))
    is_met = True
    for size in sizes or MOST_RATIOS:
        with tempfile.TemporaryDirectory() as scratch:
            coded = set(order if size == "all" else order[: int(size)])
            file = write_survey(Path(scratch) / "party.csv", survey, np.ones_like(test_rows), coded)
            new = train(ROOT, Path(scratch) / "now", file, survey, test_rows)
            old = train(release, Path(scratch) / "release", file, survey, test_rows)
        ratio = new.processor_seconds / old.processor_seconds
        print(f"With {size} coded, training takes {ratio:.2f} of the release's processor time.", flush=True)
        is_met &= ratio <= MOST_RATIOS[size] and new.gigabytes < MOST_GIGABYTES
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
