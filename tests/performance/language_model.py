"""Our own cost for each request to a language model, and a run against a real server with a kill and a resume.

    python -m tests.performance.language_model DATA_FOLDER [URL MODEL]

The cost is measured against the replay server. With an address, the real server is asked about 20 answers to `US`.
It exits with 1 if a request costs us 10 ms or more, or if the resumed run loses or repeats a reply.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from coding import Project
from coding.benchmark.second_opinion.replay_server import MODEL, replaying, serve
from coding.benchmark.surveys import read_survey
from coding.stats.metrics import sample_f1
from coding.store.database import Database
from coding.workflows.suggestions.opinions import opinions_on
from tests.surveys import ROOT, write_csv

MAX_MILLISECONDS = 10
REAL_ANSWERS = 20
KILLED_AFTER = 5


def create_project(folder, survey, rows):
    project = Project(folder, create=True)
    project.codebook.add(dict.fromkeys(survey.codebook.names, ""))
    texts = [["text"], *([survey.responses[row].text] for row in rows)]
    project.import_file(write_csv(folder.parent / "in.csv", texts), "text")
    return project


def milliseconds_per_request(folder, survey):
    """The whole run's time for each request. It includes the replay server's, so it is an upper bound."""
    project = create_project(folder / "cost", survey, range(len(survey.labels)))
    with serve(replaying({response.text: survey.codebook.names[:2] for response in survey.responses})) as url:
        project.language_model.connect(url, MODEL)
        started = time.monotonic()
        coverage = project.language_model.run()
    assert not coverage.left
    return 1000 * (time.monotonic() - started) / coverage.answered


def survives_a_kill(folder, survey, test, url, name):
    rows = np.flatnonzero(test)[:REAL_ANSWERS]
    project = create_project(folder / "real", survey, rows)
    language_model = project.language_model
    language_model.connect(url, name)
    print(language_model.check())
    process = subprocess.Popen([sys.executable, "-m", "coding", "language-model", "run", project.folder], cwd=ROOT)
    while process.poll() is None and language_model.coverage().answered < KILLED_AFTER:
        time.sleep(1)
    process.kill()
    process.wait()
    kept = language_model.coverage().answered
    asked = []
    started = time.monotonic()
    coverage = language_model.run(progress=lambda done, _: asked.extend([done] if done else []))
    print(f"{kept} replies outlived the kill. The next run asked {len(asked)} in {time.monotonic() - started:.0f} s.")
    print(coverage, language_model.runs()[-1].settings)
    group = project.group()
    opinions = opinions_on(Database(project.folder), group, [entry.response for entry in project.responses()])
    marks = np.array([[bool(each) and code in each.marked for code in group.codebook.ids] for each in opinions])
    print(f"Sample F1 of its marks, with a failure as no code: {sample_f1(survey.labels[rows], marks):.3f}")
    return kept >= KILLED_AFTER and kept + len(asked) == coverage.answers


if __name__ == "__main__":
    survey, test = read_survey(Path(sys.argv[1]), "US")
    with tempfile.TemporaryDirectory() as scratch:
        cost = milliseconds_per_request(Path(scratch), survey)
        print(f"A request costs at most {cost:.1f} ms.", flush=True)
        survived = not sys.argv[2:] or survives_a_kill(Path(scratch), survey, test, *sys.argv[2:])
    sys.exit(cost >= MAX_MILLISECONDS or not survived)
