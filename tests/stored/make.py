"""Store a small project of today's format, with one model of each kind, and what it must go on saying.

    python -m tests.stored.make

Run it once for each new format. Never run it again for a format that has been released.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from coding import Project
from coding.models.kinds.registry import KINDS
from coding.store.schema import FORMAT
from tests.surveys import exported, tiny_encoder_in, toy_rows, write_csv

HERE = Path(__file__).parent
ENCODER = "tiny-encoder"
SMALL = {
    "quick": {"encoder": ENCODER},
    "tuned": {"encoder": ENCODER, "epochs": 2, "precision": "full"},
    "encoder": {"encoder": ENCODER, "epochs": 2},
    "lstm": {"dimensions": 8, "hidden": 8, "epochs": 3},
    "rnn": {"dimensions": 8, "hidden": 8, "epochs": 3},
    "vectors": {"dimensions": 2},
    "linear": {},
}


def what_it_says(project):
    group = project.group()
    return {
        "records": exported(project, suggestions=True),
        "codebook": [[code.name, code.definition, code.number, code.parent, *code.examples] for code in group.codebook],
        "changes": [change.summary for change in group.changes],
        "agreement": project.coders.agreement().to_json()["responses"],
        "shares": {name: share.estimate for name, share in project.shares().codes.items()},
        "models": {
            model.about.kind: project.explain("we need more wages", model=model.id).probabilities.tolist()
            for model in project.models.all()
        },
    }


def make(scratch):
    tiny_encoder_in(scratch / "weights" / ENCODER)
    project = Project(scratch / "project", create=True)
    rows = [
        [f"{i:03}", text, (";".join(codes) or "(no code)") * (i < 30), 1 + i % 3, "ab"[i % 2]]
        for i, (text, codes) in enumerate(toy_rows(44))
    ]
    file = write_csv(scratch / "made up.csv", [["id", "text", "codes", "weight", "region"], *rows])
    project.import_file(file, "text", id="id", codes="codes", weight="weight", keep="region", coder="kim", wave="1")
    project.codebook.add({"Pay": "Wages", "War": ""})
    project.codebook.merge(["Jobs", "Pay"], "Work")
    project.codebook.retire("War")
    project.codebook.edit("Work", number="7", parent="Economy", examples=["a job"])
    truth = [[{"Jobs": "Work"}.get(code, code) for code in codes] for _, codes in toy_rows(44)]
    project.coders.assign(["ann", "lee"], 2)
    for coder in ("ann", "lee"):
        for entry in project.queue("blind", coder=coder):
            project.decide(entry.response.key, truth[entry.response.key - 1], coder)
    project.decide(44, "Work", "kim", unsure=True, reason="hard to say")
    project.decide(43, "Taxes", "kim")
    project.undo("kim")
    project.respondents.exclude("002", reason="a test run")
    assert set(SMALL) == set(KINDS)
    for kind in sorted(SMALL, key=lambda kind: kind == "quick"):
        project.train(kind, **SMALL[kind])
    project.decide(list(project.audit.draw(scratch / "audit.csv", 5).sample), "Work", "lee")

    target = HERE / f"format-{FORMAT}"
    target.mkdir()
    project.write_archive(target / "project.scproject")
    project.models.save(target / "linear.scmodel", "linear")
    shutil.make_archive(target / "weights", "zip", scratch, "weights")
    (target / "says.json").write_text(json.dumps(what_it_says(project)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SURVEY_CODER_HOME"] = folder
        make(Path(folder))
