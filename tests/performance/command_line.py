"""Accuracy, time and memory of `import`, `train` and `export` on ANES's fixed split, against their targets.

    python -m tests.performance.command_line DATA_FOLDER [GROUP] [KIND]

Run it on an idle machine. It exits with 1 if a target is missed.
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from coding import Project
from tests.surveys import ROOT, anes_file, command, f1_of_export

# group, options of train, least sample F1, most seconds, most gigabytes
RUNS = [
    ("party", "--model auto", 0.712, 300, 2.5),
    ("DE", "--model auto", 0.65, 300, 3.5),
    ("party", "--model linear", 0.65, 60, 2),
    ("party", "--model lstm", 0.65, 300, 2),
    ("terrorists", "--model linear --search 40", 0.78, None, None),
    ("terrorists", "--model vectors", 0.65, None, None),
    ("cheney", "--model rnn", 0.93, None, None),
    ("cheney", "--model lstm", 0.93, None, None),
]


def measured(*arguments):
    """Seconds to the first suggestions and to the end, and the peak gigabytes of the command and its workers."""
    started, peak, first = time.monotonic(), 0, None
    process = psutil.Popen([sys.executable, "-m", "coding", *map(str, arguments)], cwd=ROOT, stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        first = first or (Project(arguments[1]).group().active_model and time.monotonic() - started)
        time.sleep(0.2)
    assert process.returncode == 0
    return first or time.monotonic() - started, time.monotonic() - started, peak / 1e9


def main(data, *only):
    missed = False
    print("| Group | `train` | Sample F1 | First suggestions, s | Seconds | Memory, GB | Targets |")
    print("|---" * 7 + "|")
    for group, options, least_f1, most_seconds, most_memory in RUNS:
        if not {group, options.split()[1]} >= set(only):
            continue
        with tempfile.TemporaryDirectory() as name:
            file, project, out = (Path(name) / part for part in ("in.csv", "project", "out.jsonl"))
            arguments, truth = anes_file(file, group, Path(data))
            command("import", project, file, *arguments)
            first, seconds, memory = measured("train", project, *options.split())
            command("export", project, out, "--suggestions")
            f1 = f1_of_export(out, truth)
        met = f1 >= least_f1 and seconds <= (most_seconds or seconds) and memory <= (most_memory or memory)
        targets = f"{least_f1}" + (f", {most_seconds} s, {most_memory} GB" if most_seconds else "")
        if "auto" in options:
            met, targets = met and first <= 15, f"{targets}, first within 15 s"
        verdict = "met" if met else "MISSED"
        print(
            f"| {group} | `{options}` | {f1:.3f} | {first:.0f} | {seconds:.0f} | {memory:.1f} | {targets}: {verdict} |",
            flush=True,
        )
        missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
