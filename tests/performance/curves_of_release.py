"""The benchmark's learning curves for version 1.0.0, on the same rows, through that version's own Python API.

    python -m tests.performance.curves_of_release CHECKOUT DATA_FOLDER RESULTS_FILE STUDY SEEDS STOPS GROUP...

For example, `curve-quick 0,1,2 0,100,300,1000 party US`. Each result is added to the file as `STUDY@1.0.0`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from coding.benchmark.curves import CURVE_STUDIES, read_definitions, rows_of_curve
from coding.benchmark.results import Cell, Result, add_result
from coding.benchmark.surveys import read_survey
from coding.stats.metrics import sample_f1
from tests.surveys import write_csv

# It runs in the release's checkout. The projects of one survey pass their embeddings on, which saves only time.
TRAIN_EACH = """
import json, shutil, sys
from pathlib import Path
from coding import Project

task = json.load(sys.stdin)
cache = Path(task["cache"])
cache.mkdir(exist_ok=True)
for file, seed in task["runs"]:
    project = Project(file + ".project", create=True)
    project.import_file(file, "text", id="id", question="question", code_columns=task["code_columns"])
    for name, definition in task["definitions"].items():
        project.codebook.edit(name, definition=definition)
    shutil.copytree(cache, project.folder / "cache", dirs_exist_ok=True)
    project.train(effort=task["effort"], seed=seed)
    project.export(file + ".jsonl", suggestions=True)
    for embeddings in (project.folder / "cache").glob("embeddings-*"):
        shutil.copy(embeddings, cache)
"""


def write_survey(path, survey, in_project, coded):
    rows = [["id", "question", "text", *survey.codebook.names]]
    for position, row in enumerate(np.flatnonzero(in_project)):
        response = survey.responses[row]
        labels = survey.labels[row] if position in coded else [""] * len(survey.codebook)
        rows.append([response.id, response.question.name, response.text, *labels])
    return str(write_csv(path, rows))


def score(file, survey, test_rows, in_project):
    records = [json.loads(line) for line in Path(f"{file}.jsonl").read_bytes().splitlines()]
    suggested = np.array([[name in (each["codes"] or ()) for name in survey.codebook.names] for each in records])
    return sample_f1(survey.labels[test_rows], suggested[test_rows[in_project]])


def main(checkout, data, results, study, seeds, stops, *groups):
    seeds, stops = (list(map(int, numbers.split(","))) for numbers in (seeds, stops))
    _, effort, with_definitions = CURVE_STUDIES[study]
    for group in groups:
        survey, test_rows = read_survey(Path(data), group)
        rows = {seed: rows_of_curve(test_rows, seed) for seed in seeds}
        with tempfile.TemporaryDirectory() as folder:
            files = {
                (seed, stop): write_survey(Path(folder) / f"{seed}-{stop}.csv", survey, in_project, set(order[:stop]))
                for seed, (in_project, order) in rows.items()
                for stop in stops
            }
            task = {
                "runs": [(file, seed) for (seed, _), file in files.items()],
                "cache": str(Path(results).resolve().with_name(f"release-cache-{group}")),
                "code_columns": [survey.codebook.names[0], survey.codebook.names[-1]],
                "definitions": read_definitions(Path(data), group) if with_definitions else {},
                "effort": effort,
            }
            subprocess.run(
                [sys.executable, "-c", TRAIN_EACH], input=json.dumps(task).encode(), cwd=checkout, check=True
            )
            for seed in seeds:
                scores = {str(stop): score(files[seed, stop], survey, test_rows, rows[seed][0]) for stop in stops}
                add_result(Path(results), Result(Cell(group, f"{study}@1.0.0", seed=seed), scores))
                print(group, seed, scores, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
