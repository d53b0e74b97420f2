"""What the benchmarks share: a made-up survey of any size, and a command's time and memory."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from typing import NamedTuple

import numpy as np

from tests.surveys import ROOT, write_csv


def large_file(path, rows, coded=2000, codes=30):
    """Up to a dozen made-up words of 5,000 by Zipf's law, and a cue word for each code. Nearly all differ."""
    random = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in random.choice(list("aeioubdfgklmnprst"), (5000, 5))])
    chances = 1 / np.arange(1, len(words) + 1)

    def made():
        yield ["id", "text", "codes", "age"]
        for start in range(0, rows, 10_000):
            drawn = random.choice(words, (min(10_000, rows - start), 12), p=chances / chances.sum()).tolist()
            for number, some in enumerate(drawn, start):
                given = {number * 7 % codes, number * number % codes}
                text = " ".join([*some[: 3 + number % 10], *(f"cue{code}" for code in given)])
                yield [f"r{number}", text, ";".join(f"Code {code}" for code in given) * (number < coded), number % 5]

    return write_csv(path, made())


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    status: int
    said: str
    processor_seconds: float


def measured(*arguments, cap=12 * 10**9, checkout=ROOT):
    """Of one `survey-coder` command, which fails rather than address more bytes than the cap. Linux only."""
    with tempfile.TemporaryFile("w+") as said:
        started = time.monotonic()
        command = [sys.executable, "-m", "coding", *map(str, arguments)]
        capped = partial(resource.setrlimit, resource.RLIMIT_AS, (cap, cap))
        process = subprocess.Popen(command, cwd=checkout, stdout=said, stderr=said, preexec_fn=capped)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        said.seek(0)
        seconds = time.monotonic() - started
        return Run(seconds, used.ru_maxrss / 1e6, process.returncode, said.read(), used.ru_utime + used.ru_stime)
