"""The same data and seed give the same numbers, to the last bit, each time that the program is started."""

import os
import subprocess
import sys
from pathlib import Path

TRAIN_AND_PREDICT = """
import sys
from coding.models.kinds.registry import KINDS
from tests.surveys import toy_set

responses = toy_set(20, seed=3).responses
encoder = {"encoder": sys.argv[1]}
for kind, changes in {"linear": {}, "quick": encoder, "tuned": encoder | {"epochs": 1}}.items():
    model = KINDS[kind].model.fit(toy_set(), KINDS[kind].defaults.changed(**changes))
    print(kind, model.probabilities(responses).tolist(), model.explain(responses[0]).values.tolist())
"""


def test_the_order_of_pythons_sets_changes_no_number(tiny_encoder):
    encoder = tiny_encoder()
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", TRAIN_AND_PREDICT, encoder],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            text=True,
        ).splitlines()
        for hash_seed in ("1", "2")
    )
    assert [line.split()[0] for line in first] == ["linear", "quick", "tuned"]
    assert first == second
