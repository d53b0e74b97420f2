"""Store a tangled project of format 3, with the four exports that its own release wrote.

It has to run on commit 055c1a7, as `PYTHONPATH=CHECKOUT python tests/stored/make_migration_3.py`. It has been run, and
`migration-3` must not change. The responses are model-written.
"""

import csv
import shutil
import tempfile
from pathlib import Path

from coding import Project

TARGET = Path(__file__).parent / "migration-3"
CUES = {"Jobs": "wages", "Tax": "levy", "Fees": "tolls"}


def answer(number):
    codes = [code for position, code in enumerate(CUES) if number >> position & 1]
    return f"thought {number} " + " ".join(CUES[code] for code in codes), ";".join(codes) or "(no code)"


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def make(scratch):
    project = Project(scratch / "project", create=True)
    panel = project.in_group("panel")
    for wave, weight in (("2025", "wt"), ("2026", "wt2")):
        rows = [["id", "q", "text", "codes", "age", "seconds", weight]]
        for row in range(40):
            text, codes = answer(row + int(wave))
            rows.append([f"p{row // 2}", "ab"[row % 2], text, codes * (row < 24), 20 + row // 2, row, 1 + row // 2 % 3])
        options = {"question": "q", "codes": "codes", "keep": ["age", "seconds"], "weight": weight, "wave": wave}
        panel.import_file(write(scratch / "panel.csv", rows), "text", id="id", **options)
    other = project.in_group("other")
    rows = [
        ["id", "text", "codes", "age", "town"],
        *([f"p{row}", *answer(row), 20 + row % 7, "Ys"] for row in range(12)),
    ]
    other.import_file(
        write(scratch / "other.csv", rows), "text", id="id", codes="codes", keep=["age", "town"], wave="2025"
    )
    project.respondents.exclude("p1", reason="a test run")
    other.respondents.exclude("p2", reason="misread the question")
    panel.decide(1, "Tax", "ann")
    panel.decide(1, "Jobs", "Kim", unsure=True, reason="hard")
    panel.coders.settle(1, "Tax", "lead")
    panel.decide(2, "Jobs", "kim")
    panel.undo("kim")
    other.codebook.merge(["Tax", "Fees"], "Money")
    panel.train("linear")
    for key in panel.audit.draw(scratch / "audit.csv", 10).sample:
        panel.decide(key, ["Jobs"] if key % 2 else ["Tax"], "lee")

    TARGET.mkdir()
    for backup in project.backups()[1:]:
        backup.path.unlink()
    shutil.make_archive(TARGET / "project", "zip", project.folder, ".")
    project.export(TARGET / "respondents.csv", what="respondents")
    for group in (panel, other):
        for what in ("responses", "history", "regression"):
            group.export(TARGET / f"{what}-{group.group().name}.csv", what=what)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
