"""100 kills at random moments of import, review, merge and training; then eight coders writing while a model trains.

    python -m tests.performance.faults

It exits with 1 if an acknowledged change is lost, a change is left half made, or a file is damaged.
"""

import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

from coding import Project
from coding.domain.resolution import resolve_standing
from coding.store import decisions
from coding.store.database import Database
from tests.performance.measuring import large_file
from tests.surveys import ROOT

KILLS, ROWS, WAVE, CODERS, SECONDS = 100, 3000, 300, 8, 60
TASKS = {"import": 0.6, "review": 0.3, "merge": 4.0, "train": 6.0}
"""With the seconds within which each is killed, which are enough to finish it more than once."""


def work(task, folder, name):
    """In the process that gets killed. A line is printed once the product has said that the change is saved."""
    project = Project(folder)
    print("ready", flush=True)
    for turn in count():
        if task == "import":
            project.import_file(Path(folder).parent / "wave.csv", "text", id="id", codes="codes", wave=f"{name} {turn}")
        elif task == "review":
            project.decide(1000 + turn % 2000, "Code 9", name, reason=f"{name} {turn}")
        elif task == "merge" and project.group().codebook.find("Both"):
            project.codebook.undo()
        elif task == "merge":
            project.codebook.merge(["Code 1", "Code 2"], "Both")
        else:
            turn = project.train("linear", penalty=1.0).id
        print(f"{name} {turn}", flush=True)


def start(task, project, name):
    command = [sys.executable, "-m", "tests.performance.faults", task, project.folder, name]
    process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "ready\n"
    return process


def stop(process):
    assert process.poll() is None, "it failed by itself"
    process.kill()
    return process.communicate()[0].split("\n")[:-1]


def check(project, task, acknowledged, steps_before=0):
    group, entries = Project(project.folder).group(), project.responses()
    for path in (project.folder / "project.sqlite", *(backup.path for backup in project.backups())):
        with closing(sqlite3.connect(path)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert not db.execute("PRAGMA foreign_key_check").fetchall()
    with Database(project.folder).read() as db:
        logs = decisions.of_group(db, group.id)
    for entry in entries:
        assert entry.standing == resolve_standing(logs.get(entry.response.key, []), blank=False, changes=group.changes)
    waves = Counter(entry.response.wave for entry in entries)
    assert all(size == (WAVE if wave else ROWS) for wave, size in waves.items())
    assert all(entry.suggestion for entry in entries[:ROWS])
    assert project.explain("cue9").suggested
    assert bool(group.codebook.find("Both")) != bool(group.codebook.find("Code 1"))
    if task == "import":
        assert set(acknowledged) <= set(waves)
    elif task == "review":
        assert set(acknowledged) <= {decision.reason for log in logs.values() for decision in log}
    elif task == "merge":  # each merge or undo is one step, and one more may have been saved but not yet acknowledged
        assert 0 <= steps(group) - steps_before - len(acknowledged) <= 1
    else:
        assert {int(line.split()[-1]) for line in acknowledged} <= {model.id for model in project.models.all()}


def steps(group):
    return sum(1 + change.undone for change in group.changes)


def main(folder):
    project, chance = Project(folder / "project", create=True), random.Random(0)
    project.import_file(large_file(folder / "in.csv", ROWS, 600), "text", id="id", codes="codes")
    project.train("linear", penalty=1.0)
    large_file(folder / "wave.csv", WAVE, 30, codes=1)
    saved, in_flight = Counter(), Counter()
    for kill in range(KILLS):
        task, before = list(TASKS)[kill % len(TASKS)], steps(project.group())
        process = start(task, project, f"kill {kill}")
        time.sleep(chance.uniform(0, TASKS[task]))
        saved[task] += len(acknowledged := stop(process))
        in_flight[task] += (project.folder / "project.sqlite-journal").exists()
        check(project, task, acknowledged, before)
        print(kill, task, len(acknowledged), file=sys.stderr, flush=True)
    print(f"{KILLS} kills lost none of these acknowledged changes: {dict(saved)}.")
    print(f"Kills in the middle of a write: {dict(in_flight)}.")

    trainer, coders = (
        start("train", project, "trainer"),
        [start("review", project, f"coder {n}") for n in range(CODERS)],
    )
    time.sleep(SECONDS)
    models, made = stop(trainer), [stop(coder) for coder in coders]
    check(project, "train", models)
    check(project, "review", [line for lines in made for line in lines])
    assert models
    assert all(made)
    print(
        f"{CODERS} coders saved {sorted(map(len, made))} decisions while {len(models)} models trained, and lost none."
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        work(*sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
